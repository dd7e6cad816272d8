"""GloVe's loss, gradient and AdaGrad step in one pass over a batch of cells."""

from typing import Any, NamedTuple

import numpy as np

from preprocessing.lanes import (
    BlockedTable,
    blocks_in,
    exp_minus,
    folded,
    load,
    prefetch_block,
    store,
    total,
)
from preprocessing.native import Floats, Ints, Longs, all_within, inline, kernel
from trainer.models.engines.threads import claim

_CELLS_AT_ONCE = 256
_CELLS_AHEAD = 6


class SideWeights(NamedTuple):
    """The weights of the words, or of the contexts."""

    vectors: BlockedTable
    biases: Floats
    sums: Floats


class StepSettings(NamedTuple):
    rate: np.float32
    log_x_max: np.float32
    alpha: np.float32
    dim: np.float32


@kernel
def train_tiles(
    counter: Longs,
    losses: Any,
    tiles: Longs,
    words: Ints,
    contexts: Ints,
    log_counts: Floats,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
) -> None:
    """Update cell by cell, as `Glove` states it. Tiles must share no word and no context.

    A tile stops at an id that is outside the tables, and its loss is NaN.
    """
    rows = len(of_words.vectors)
    weights = np.empty(_CELLS_AT_ONCE, np.float32)
    tile = claim(counter)
    while tile < len(losses):
        for first in range(tiles[tile], tiles[tile + 1], _CELLS_AT_ONCE):
            stop = min(first + _CELLS_AT_ONCE, tiles[tile + 1])
            if not (all_within(words[first:stop], 0, rows) and all_within(contexts[first:stop], 0, rows)):
                losses[tile] = np.nan
                break
            targets = log_counts[first:stop]
            for nth in range(len(targets)):  # A loop of its own, which the compiler vectorises.
                exponent = settings.alpha * (settings.log_x_max - targets[nth])
                weights[nth] = exp_minus(min(max(exponent, np.float32(0)), np.float32(20)))
            cells = words[first:], contexts[first:], targets, weights
            losses[tile] += _train_cells(*cells, of_words, of_contexts, settings)
        tile = claim(counter)


@inline
def _train_cells(
    words: Ints,
    contexts: Ints,
    targets: Floats,
    weights: Floats,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
) -> float:
    loss, one = np.float32(0), np.float32(1)
    per_number = one / (settings.dim + one)
    for nth in range(len(targets)):
        i, j = np.uint32(words[nth]), np.uint32(contexts[nth])  # Unsigned indices spare a check.
        v, u = load(of_words.vectors, i, 0), load(of_contexts.vectors, j, 0)
        v_u, v_v, u_u = folded(v * u), folded(v * v), folded(u * u)
        for block in range(1, blocks_in(of_words.vectors)):
            v, u = load(of_words.vectors, i, block), load(of_contexts.vectors, j, block)
            v_u, v_v, u_u = v_u + folded(v * u), v_v + folded(v * v), u_u + folded(u * u)
        error = total(v_u) + (of_words.biases[i] + of_contexts.biases[j] - targets[nth])
        loss += weights[nth] * error * error

        rate = settings.rate * weights[nth]
        v_step = error * (rate / np.sqrt(of_words.sums[i]))  # The root need not wait for the error.
        u_step = error * (rate / np.sqrt(of_contexts.sums[j]))
        ahead = np.uint64(min(nth + _CELLS_AHEAD, len(words) - 1))
        for block in range(blocks_in(of_words.vectors)):
            prefetch_block(of_words.vectors, words[ahead], block)
            prefetch_block(of_contexts.vectors, contexts[ahead], block)
            v, u = load(of_words.vectors, i, block), load(of_contexts.vectors, j, block)
            store(of_words.vectors, i, block, v - v_step * u)
            store(of_contexts.vectors, j, block, u - u_step * v)
        of_words.biases[i] -= v_step
        of_contexts.biases[j] -= u_step
        mean_square = (rate * error) * (rate * error) * per_number
        of_words.sums[i] += mean_square * (total(u_u) + one)  # The one is the bias's part of the step.
        of_contexts.sums[j] += mean_square * (total(v_v) + one)
    return 0.5 * loss  # type: ignore[return-value]
