"""GloVe's loss, gradient and AdaGrad step in one pass over a batch of cells."""

from typing import Any

import numpy as np

from preprocessing.native import Floats, Ints, Longs, kernel
from trainer.engines.lanes import Blocks, exp_minus, load, prefetch_row, store, total
from trainer.engines.threads import claim

_CELLS_AT_ONCE = 256
_CELLS_AHEAD = 6


@kernel
def train_tiles(
    counter: Longs,
    losses: Any,
    tiles: Longs,
    words: Ints,
    contexts: Ints,
    log_counts: Floats,
    word_vectors: Blocks,
    context_vectors: Blocks,
    word_biases: Floats,
    context_biases: Floats,
    word_sums: Floats,
    context_sums: Floats,
    rate: np.float32,
    log_x_max: np.float32,
    alpha: np.float32,
    dim: int,
) -> None:
    """Update cell by cell, as `Glove` states it. Tiles must share no word and no context."""
    zero, one, mean = np.float32(0), np.float32(1), np.float32(1 / (dim + 1))
    weights = np.empty(_CELLS_AT_ONCE, np.float32)
    tile = claim(counter)
    while tile < len(losses):
        last = tiles[tile + 1] - 1
        for first in range(tiles[tile], last + 1, _CELLS_AT_ONCE):
            targets = log_counts[first : min(first + _CELLS_AT_ONCE, last + 1)]
            for nth in range(len(targets)):  # A loop of its own, which the compiler vectorises.
                weights[nth] = exp_minus(min(max(alpha * (log_x_max - targets[nth]), zero), np.float32(20)))
            loss = zero
            for nth in range(len(targets)):
                ahead = np.uint64(min(first + nth + _CELLS_AHEAD, last))
                prefetch_row(word_vectors, words[ahead])
                prefetch_row(context_vectors, contexts[ahead])
                i, j = np.uint32(words[np.uint64(first + nth)]), np.uint32(contexts[np.uint64(first + nth)])

                error = word_biases[i] + context_biases[j] - targets[nth]
                v_squared = u_squared = one  # The bias's part of the step.
                for block in range(word_vectors.shape[1]):
                    v, u = load(word_vectors, i, block), load(context_vectors, j, block)
                    error += total(v * u)
                    v_squared += total(v * v)
                    u_squared += total(u * u)
                loss += weights[nth] * error * error

                step = rate * weights[nth] * error
                v_step = step * (one / np.sqrt(word_sums[i]))  # The root need not wait for the error.
                u_step = step * (one / np.sqrt(context_sums[j]))
                for block in range(word_vectors.shape[1]):
                    v, u = load(word_vectors, i, block), load(context_vectors, j, block)
                    store(word_vectors, i, block, v - v_step * u)
                    store(context_vectors, j, block, u - u_step * v)
                word_biases[i] -= v_step
                context_biases[j] -= u_step
                word_sums[i] += step * step * mean * u_squared
                context_sums[j] += step * step * mean * v_squared
            losses[tile] += 0.5 * loss
        tile = claim(counter)
