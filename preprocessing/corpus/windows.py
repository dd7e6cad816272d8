"""Batches of windows with their negative samples, for skip-gram and CBOW."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from preprocessing.corpus.batches import Batches, ids_spec
from preprocessing.corpus.interner import LINE_END
from preprocessing.corpus.share import Share
from preprocessing.corpus.tokens import Tokens
from preprocessing.errors import UserError, named
from preprocessing.native import Ints, Longs, aligned, bare_kernel, below, inline, random_bits, stream

logger = logging.getLogger(__name__)

NO_WORD = -1
NOISE_POWER = 0.75
_CERTAIN = 1 << 31  # Chances are held as whole numbers out of this.
# A draw of negatives serves four windows, far enough apart to have other words and near enough to find the
# negatives' rows still in the cache.
_USES_OF_A_DRAW, _WINDOWS_APART = 4, 64
_LOW_BITS = np.uint64(_CERTAIN - 1)


class WindowBatches(Batches):
    """The windows of `size` tokens of the corpus: `{"centers", "contexts", "negatives"}`.

    Frequent words are left out at random before windows are cut. A window's reach is drawn from 1 to
    `window`, and the places of `contexts` beyond it or beyond the line hold NO_WORD.
    """

    def __init__(
        self,
        tokens: Tokens,
        size: int,
        seed: int,
        share: Share,
        window: int,
        negatives: int,
        subsample: float,
    ) -> None:
        self._tokens, self._size, self._seed, self._share = tokens, size, seed, share
        self._window, self._negatives = window, negatives
        keep = keep_chances(tokens.vocabulary.counts, subsample)
        _require_enough_kept(tokens.vocabulary.counts, keep)
        self._keep = np.r_[_CERTAIN, keep]  # The first is LINE_END's.
        self._noise = alias_table(tokens.vocabulary.counts**NOISE_POWER)
        self._pieces = math.ceil(len(tokens) / size)
        self.steps = len(share.of(self._pieces))
        self.signature = {
            "centers": ids_spec(),
            "contexts": ids_spec(2 * window),
            "negatives": ids_spec(negatives),
        }

    def epoch(self, number: int) -> Iterator[Any]:
        pieces = np.random.default_rng([self._seed, number]).permutation(self._pieces)
        for piece in pieces[self._share.of(self._pieces)].tolist():
            ids = self._tokens.read(piece * self._size, (piece + 1) * self._size, margin=self._window)
            first, last, length = _subsample(
                ids, self._window, self._keep, stream(self._seed, number, piece, 1)
            )
            centers = aligned(last - first, np.int32)
            contexts = aligned((last - first, 2 * self._window), np.int32)
            count = _cut(ids[:length], first, centers, contexts, stream(self._seed, number, piece, 2))
            negatives = aligned((count, self._negatives), np.int32)
            _draw(self._noise, negatives, stream(self._seed, number, piece, 3))
            yield {"centers": centers[:count], "contexts": contexts[:count], "negatives": negatives}


def keep_chances(counts: Longs, subsample: float) -> Longs:
    """word2vec's rule: a word with the share f of the corpus stays with the chance sqrt(t / f) + t / f."""
    rarity = subsample * counts.sum() / counts if subsample else np.ones(len(counts))
    return (np.minimum(1, np.sqrt(rarity) + rarity) * _CERTAIN).astype(np.int64)


def _require_enough_kept(counts: Longs, keep: Longs) -> None:
    """In a small corpus every word counts as frequent, so subsampling may leave next to nothing."""
    kept = counts @ (keep / _CERTAIN)
    problem = (
        f"The corpus is too small for {named('subsample')}, which keeps about {kept:.0f} of its "
        f"{counts.sum():,} tokens. Give more text, or {named('subsample', 0)}."
    )
    if kept < 2:
        raise UserError(problem)
    if kept < min(2 * len(counts), counts.sum() / 2):
        logger.warning(problem)


def alias_table(weights: Any) -> Longs:
    """Walker's table, to draw by weight in one step.

    A word's low 32 bits are its chance to be passed over, and its high ones say for whom.
    """
    table = np.zeros(len(weights), np.int64)
    loads = weights * (len(weights) / weights.sum())
    _fill_aliases(loads, np.argsort(loads, kind="stable"), table)
    return table


@bare_kernel
def _fill_aliases(loads: Any, rising: Longs, table: Longs) -> None:
    light, heavy = 0, len(rising) - 1
    while light < heavy:
        # The heaviest word tops up the lightest. Once it is light itself, the next heaviest tops it up.
        if loads[rising[heavy]] < 1:
            word = rising[heavy]
            heavy -= 1
        else:
            word = rising[light]
            light += 1
        gap = max(0.0, 1 - loads[word])
        loads[rising[heavy]] -= gap
        table[word] = rising[heavy] << 32 | int(min(gap * _CERTAIN, _CERTAIN - 1))


@bare_kernel
def _draw(table: Longs, drawn: Ints, seed: np.uint64) -> None:
    numbers, width = drawn.reshape(-1), drawn.shape[1]
    fresh = _WINDOWS_APART * width
    for first in range(0, len(numbers), _USES_OF_A_DRAW * fresh):
        for nth in range(first, min(first + fresh, len(numbers))):
            bits = random_bits(seed, nth)
            word = below(bits, len(table))
            # One load and a mask. Two loads compile to a branch, which is mispredicted half the time.
            entry = table[np.uint64(word)]
            passed_over = (np.int64(bits & _LOW_BITS) - (entry & 0xFFFFFFFF)) >> 63
            numbers[np.uint64(nth)] = word ^ (passed_over & (word ^ entry >> 32))
        for nth in range(first + fresh, min(first + _USES_OF_A_DRAW * fresh, len(numbers))):
            numbers[np.uint64(nth)] = numbers[np.uint64(nth - fresh)]


@bare_kernel
def _subsample(ids: Ints, margin: int, keep: Longs, seed: np.uint64) -> tuple[int, int, int]:
    """Thin `ids` in place. Returns the first margin's new end, the second's start, and the length."""
    first = _thin(ids, 0, margin, 0, keep, seed)
    last = _thin(ids, margin, len(ids) - margin, first, keep, seed)
    return first, last, _thin(ids, len(ids) - margin, len(ids), last, keep, seed)


@inline
def _thin(ids: Ints, start: int, stop: int, length: int, keep: Longs, seed: np.uint64) -> int:
    for place in range(start, stop):
        word = ids[np.uint64(place)]
        ids[np.uint64(length)] = word
        length += np.int64(random_bits(seed, place) & _LOW_BITS) < keep[np.uint64(word - LINE_END)]
    return length


@bare_kernel
def _cut(ids: Ints, first: int, centers: Ints, contexts: Ints, seed: np.uint64) -> int:
    """Row n of `contexts` is the ids before and after `centers[n]`, in the order of the text."""
    window, count, line_start, line_stop = contexts.shape[1] // 2, 0, 0, 0
    for place in range(first + len(centers)):
        if place == line_stop:
            line_start = place
            while line_stop < len(ids) and ids[np.uint64(line_stop)] != LINE_END:
                line_stop += 1
        if ids[np.uint64(place)] == LINE_END:
            line_stop = place + 1
        elif place >= first and line_stop - line_start > 1:
            reach = 1 + below(random_bits(seed, place), window)
            lowest, highest = max(place - reach, line_start), min(place + reach, line_stop - 1)
            row = contexts[np.uint64(count)]
            for nth in range(window):  # Always all of them, because a branch on the reach is mispredicted.
                before, after = place - window + nth, place + 1 + nth
                row[np.uint64(nth)] = ids[np.uint64(max(before, lowest))] | (before - lowest) >> 63
                row[np.uint64(window + nth)] = ids[np.uint64(min(after, highest))] | (highest - after) >> 63
            centers[np.uint64(count)] = ids[np.uint64(place)]
            count += 1
    return count
