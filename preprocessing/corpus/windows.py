"""Batches of windows with their negative samples, for skip-gram and CBOW."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from preprocessing.corpus.batches import Batches, Share, ids_spec
from preprocessing.corpus.interner import LINE_END
from preprocessing.corpus.tokens import Tokens
from preprocessing.errors import UserError, named
from preprocessing.native import Ints, Longs, aligned, bare_kernel, below, random_bits, stream

logger = logging.getLogger(__name__)

NO_WORD = -1
NOISE_POWER = 0.75
_CERTAIN = 1 << 31  # Chances are held as whole numbers out of this.
_LOW_BITS = np.uint64(_CERTAIN - 1)


class WindowBatches(Batches):
    """The windows of `size` tokens of the corpus: `{"centers", "contexts", "negatives"}`.

    Frequent words are left out at random before windows are cut. A window's reach is drawn from 1 to
    `window`, and its row of `contexts` is filled up with NO_WORD.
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
        self._keep = np.r_[keep, _CERTAIN]  # The last is LINE_END's.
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
            _draw(self._noise, negatives.reshape(-1), stream(self._seed, number, piece, 3))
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
    for nth in range(len(drawn)):
        bits = random_bits(seed, nth)
        word = below(bits, len(table))
        # One load and a mask. Two loads compile to a branch, which is mispredicted half the time.
        entry = table[np.uint64(word)]
        passed_over = (np.int64(bits & _LOW_BITS) - (entry & 0xFFFFFFFF)) >> 63
        drawn[nth] = word ^ (passed_over & (word ^ entry >> 32))


@bare_kernel
def _subsample(ids: Ints, margin: int, keep: Longs, seed: np.uint64) -> tuple[int, int, int]:
    """Thin `ids` in place. Returns the first margin's new end, the second's start, and the length."""
    first = last = length = 0
    for place in range(len(ids)):
        if place == margin:
            first = length
        if place == len(ids) - margin:
            last = length
        word = ids[place]
        ids[length] = word
        length += np.int64(random_bits(seed, place) & _LOW_BITS) < keep[word]
    return first, last, length


@bare_kernel
def _cut(ids: Ints, first: int, centers: Ints, contexts: Ints, seed: np.uint64) -> int:
    contexts[:] = NO_WORD
    count = 0
    for place in range(first, first + len(centers)):
        if ids[place] == LINE_END:
            continue
        reach = 1 + below(random_bits(seed, place), contexts.shape[1] // 2)
        filled = 0
        for side in (-1, 1):
            for distance in range(1, reach + 1):
                near = place + side * distance
                if not 0 <= near < len(ids) or ids[near] == LINE_END:
                    break
                contexts[count, filled] = ids[near]
                filled += 1
        centers[count] = ids[place]
        count += filled > 0
    return count
