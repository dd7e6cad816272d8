"""A sentence's distinct runs of characters and of words, each as its row, its id and whether it is words."""

from collections.abc import Mapping, Sequence
from operator import add
from typing import Any

import numpy as np
from farmhash import Fingerprint64

from emojify_lite.inputs.arrays import Ids, read_keys
from emojify_lite.words import Sentence, Words


class NgramIds:
    def __init__(self, rules: Mapping[str, Any], words: Words) -> None:
        self._keys, self._buckets = read_keys(rules["keys"]), rules["buckets"]
        self._character_runs = range(2, rules["char_ngrams"] + 1)
        self._word_runs = range(1, rules["word_ngrams"] + 1)

    def __call__(self, sentences: Sequence[Sentence]) -> Ids:
        return np.concatenate([self._ids(row, sentence.tokens) for row, sentence in enumerate(sentences)])

    def _ids(self, row: int, tokens: list[bytes]) -> Ids:
        keys = self._distinct_keys(tokens)
        places = self._keys.searchsorted(keys)
        places[self._keys[places] != keys] = len(self._keys) - 1
        ids = np.empty((len(keys), 3), np.int32)
        ids[:, 0], ids[:, 1], ids[:, 2] = row, places, keys & 1
        return ids

    def _distinct_keys(self, tokens: list[bytes]) -> Ids:
        line = b" ".join([b"", *tokens, b""]).decode(errors="replace")
        runs: list[str | bytes] = []
        # Each run is one that is a character shorter, and the next character. That is faster than slicing.
        shorter: Sequence[str] = line
        for size in self._character_runs:
            shorter = list(map(add, shorter, line[size - 1 :]))
            runs += shorter
        first_of_words = len(runs)
        for size in self._word_runs:
            runs += map(b" ".join, zip(*(tokens[at:] for at in range(size)), strict=False))
        hashes = np.fromiter(map(Fingerprint64, runs), np.uint64, len(runs))
        keys = 2 * (hashes % self._buckets).astype(np.int32)
        keys[first_of_words:] += 1
        keys.sort()  # `np.unique` takes several times as long on so few.
        is_first = np.ones(len(keys), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        return keys[is_first]
