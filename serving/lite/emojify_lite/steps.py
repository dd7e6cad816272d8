"""Following the steps of a tokeniser, which the file lists. Text is UTF-8 throughout, as it is to RE2."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import re2

from emojify_lite.errors import ModelError

Rewrite = Callable[[bytes], bytes]


def following(steps: Sequence[Mapping[str, Any]]) -> Rewrite:
    rewrites = list(map(_rewrite, steps))

    def follow(text: bytes) -> bytes:
        for rewrite in rewrites:
            text = rewrite(text)
        return text

    return follow


def _rewrite(step: Mapping[str, Any]) -> Rewrite:
    match step["action"]:
        case "repair":
            return lambda text: text.decode(errors="replace").encode()
        case "lower":
            return lambda text: text.decode().lower().encode()
        case "compose":
            return lambda text: unicodedata.normalize("NFC", text.decode()).encode()
        case "map":
            table = str.maketrans(step["table"])
            return lambda text: text.decode().translate(table).encode()
        case "replace":
            return replacing(step["pattern"], step["rewrite"])
    raise ModelError(
        f"The model's tokeniser has a step of the kind {step['action']!r}. Upgrade emojify-lite."
    )


def replacing(pattern: str, rewrite: str) -> Rewrite:
    """The rewrite is parsed here, because re2 would parse it again for every match."""
    parts = re.split(rb"\\(\d)", rewrite.encode())
    template, groups = b"%b".join(part.replace(b"%", b"%%") for part in parts[::2]), [*map(int, parts[1::2])]
    return partial(re2.compile(pattern.encode()).sub, lambda match: template % (*map(match.group, groups),))
