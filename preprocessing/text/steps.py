"""One step of a tokeniser, and what it means in plain Python."""

from array import array
from dataclasses import dataclass
from typing import Literal

import re2

from preprocessing.text import unicode

_BULK_CHARACTERS = 50_000  # A shorter text is done sooner than pyarrow is imported.


@dataclass(frozen=True)
class Step:
    """Four strings, so that `dataclasses.asdict` gives JSON.

    - `repair` puts U+FFFD in place of what is not UTF-8.
    - `lower` lower-cases all of Unicode, with no language's special rules.
    - `compose` gives Unicode's normal form C.
    - `replace` puts `rewrite` in place of each match of the RE2 `pattern`. In it `\\0` is the whole match.

    In the graph, `lower` and `compose` need text that has no NUL.
    """

    name: str
    action: Literal["repair", "lower", "compose", "replace"]
    pattern: str = ""
    rewrite: str = ""

    def apply(self, text: str) -> str:
        match self.action:
            case "repair":
                return _bytes(text).decode(errors="replace")
            case "lower":
                return unicode.lower(text)
            case "compose":
                return unicode.compose(text)
            case "replace":
                pattern = unicode.with_listed_classes(self.pattern).encode()
                template = self.rewrite.replace(r"\0", r"\g<0>").encode()
                # On a `str`, re2 would count characters up to each match.
                return re2.sub(pattern, template, _bytes(text)).decode(errors="surrogatepass")

    def apply_in_bulk(self, text: str) -> str:
        """As `apply`, for a long text with many matches, each of which `re2` would handle in Python."""
        if self.action != "replace" or len(text) < _BULK_CHARACTERS:
            return self.apply(text)
        import pyarrow as pa
        from pyarrow.compute import replace_substring_regex

        data = _bytes(text)
        buffers = [None, pa.py_buffer(array("q", [0, len(data)])), pa.py_buffer(data)]
        texts = pa.Array.from_buffers(pa.large_string(), 1, buffers)  # `pa.array` would import pandas.
        pattern = unicode.with_listed_classes(self.pattern)
        pool = pa.system_memory_pool()  # The others keep what is freed.
        replaced = replace_substring_regex(texts, pattern, self.rewrite, memory_pool=pool)
        return str(replaced[0].as_buffer(), "utf-8", "surrogatepass")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
