"""How much of each word training saw."""

from bisect import bisect_left
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from farmhash import Fingerprint64

from emojify_lite.inputs.arrays import Ids, read_keys
from emojify_lite.steps import replacing
from emojify_lite.words import Sentence, Words

_SPACES = b" \t\n\f\r"  # RE2's \s
_REMEMBERED_WORDS = 4096


class WordCounts:
    """For each word: its row, pieces and seen pieces, has it a vector, was its first letter seen."""

    def __init__(self, rules: Mapping[str, Any], words: Words) -> None:
        self._content = replacing(rules["ignored"], "")
        self._counts = lru_cache(_REMEMBERED_WORDS)(_Counter(rules, words.ids))

    def __call__(self, sentences: Sequence[Sentence]) -> Ids:
        counts = [
            (row, *self._counts(word)) for row, each in enumerate(sentences) for word in self._words(each)
        ]
        return np.array(counts, np.int32).reshape(-1, 5)

    def _words(self, sentence: Sentence) -> list[bytes]:
        return self._content(sentence.spaced).split() or sentence.spaced.translate(None, _SPACES).split()


class _Counter:
    def __init__(self, rules: Mapping[str, Any], with_vectors: Container[bytes]) -> None:
        self._keys, self._buckets = read_keys(rules["keys"]).data, rules["buckets"]
        self._length, self._with_vectors = rules["piece_length"], with_vectors

    def __call__(self, word: bytes) -> tuple[int, ...]:
        line, length = f" {word.decode(errors='replace')} ", self._length
        pieces = [line[at : at + length] for at in range(max(len(line) - length + 1, 1))]
        seen = sum(map(self._was_seen, pieces))
        return len(pieces), seen, int(word in self._with_vectors), int(self._was_seen(line[1]))

    def _was_seen(self, piece: str) -> bool:
        key = Fingerprint64(piece) % self._buckets
        return self._keys[bisect_left(self._keys, key)] == key
