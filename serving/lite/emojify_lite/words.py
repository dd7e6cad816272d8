"""Text to the model's own tokens."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

import re2

from emojify_lite.steps import following, replacing

UNKNOWN_ID = 1
_FIRST_ID = 2


class Sentence(NamedTuple):
    text: bytes
    spaced: bytes
    """With white space between its tokens."""
    tokens: list[bytes]


class Words:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        self.ids = {word.encode(): at for at, word in enumerate(rules["words"], _FIRST_ID)}
        self._max_bytes = rules["max_bytes"]
        self._standardize = following(rules["steps"])
        self._chinese = rules["chinese"] and _Chinese(rules["chinese"], self.ids)

    def read(self, text: bytes) -> Sentence:
        spaced = self._standardize(text[: self._max_bytes])
        if self._chinese:
            spaced = self._chinese.cut(spaced)
        return Sentence(text, spaced, spaced.split())


class _Chinese:
    def __init__(self, rules: Mapping[str, Any], known: Container[bytes]) -> None:
        self._set_apart = replacing(rules["run"], "\n\\0\n")
        self._is_han = re2.compile(rules["line"].encode()).fullmatch
        self._longest, self._known = rules["longest_word"], known

    def cut(self, text: bytes) -> bytes:
        lines = self._set_apart(text).split(b"\n")
        return b" ".join(b" ".join(self._words(line)) if self._is_han(line) else line for line in lines)

    def _words(self, line: bytes) -> Iterator[bytes]:
        characters, start = b"".join(line.split()).decode(), 0
        while start < len(characters):
            word = characters[start : start + self._longest]
            while len(word) > 1 and word.encode() not in self._known:
                word = word[:-1]
            yield word.encode()
            start += len(word)
