"""One step of a tokeniser, and what it means in plain Python."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import re2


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
                return text.lower()
            case "compose":
                return unicodedata.normalize("NFC", text)
            case "replace":
                template = self.rewrite.replace(r"\0", r"\g<0>").encode()
                # On a `str`, re2 would count characters up to each match.
                return re2.sub(self.pattern.encode(), template, _bytes(text)).decode(errors="surrogatepass")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
