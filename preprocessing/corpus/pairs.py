"""Batches of (word, target) pairs, for the softmax skip-gram."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from preprocessing.corpus.batches import Batches, ids_spec
from preprocessing.corpus.interner import LINE_END
from preprocessing.corpus.share import Share
from preprocessing.corpus.tokens import Tokens
from preprocessing.native import Ints

TARGETS_A_WORD = 2
_MOST_TOKENS_A_PIECE = 1 << 16


class PairBatches(Batches):
    """`(words, targets)`: each word with two different places from its window, `size` pairs at a time."""

    signature = (ids_spec(), ids_spec())

    def __init__(self, tokens: Tokens, size: int, seed: int, share: Share, window: int) -> None:
        self._tokens, self._size, self._seed, self._window = tokens, size, seed, window
        self._piece_size = min(_MOST_TOKENS_A_PIECE, math.ceil(len(tokens) / (4 * share.workers)))
        self._starts = np.arange(0, len(tokens), self._piece_size)[share.worker :: share.workers]
        in_reach = (_neighbours(self._read(start), window)[1] != LINE_END for start in self._starts)
        pairs = sum(int(np.minimum(usable.sum(axis=1), TARGETS_A_WORD).sum()) for usable in in_reach)
        self.steps = math.ceil(pairs / size)

    def epoch(self, number: int) -> Iterator[Any]:
        random = np.random.default_rng([self._seed, number])
        pairs = np.empty((0, 2), np.int32)
        for start in random.permutation(self._starts):
            pairs = np.r_[pairs, random.permutation(draw_pairs(self._read(start), self._window, random))]
            while len(pairs) >= self._size:
                yield tuple(pairs[: self._size].T)
                pairs = pairs[self._size :]
        if len(pairs):
            yield tuple(pairs.T)

    def _read(self, start: int) -> Ints:
        return self._tokens.read(start, start + self._piece_size, margin=self._window)


def draw_pairs(ids: Ints, window: int, random: np.random.Generator) -> Ints:
    """The pairs of all but `window` ids at each end, in the order of the text."""
    words, neighbours = _neighbours(ids, window)
    lots = np.where(neighbours == LINE_END, np.inf, random.random(neighbours.shape))
    targets = np.take_along_axis(neighbours, np.argsort(lots)[:, :TARGETS_A_WORD], axis=1).ravel()
    return np.c_[np.repeat(words, TARGETS_A_WORD), targets][targets != LINE_END]


def _neighbours(ids: Ints, window: int) -> tuple[Ints, Ints]:
    """Each word, and the ids on both sides of it, which are LINE_END from its line's ends on."""
    spans = np.lib.stride_tricks.sliding_window_view(ids, 2 * window + 1)
    spans = spans[spans[:, window] != LINE_END]
    sides = spans[:, window - 1 :: -1], spans[:, window + 1 :]
    in_line = [np.where(np.minimum.accumulate(side, axis=1) == LINE_END, LINE_END, side) for side in sides]
    return spans[:, window], np.hstack(in_line)
