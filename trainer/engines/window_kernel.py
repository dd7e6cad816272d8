"""Negative sampling's loss, gradient and SGD step in one pass over a batch of windows.

A window's inputs all meet the same outputs, so its step is three small matrix products on rows in the cache.
Threads write without locks: windows seldom share a row at the same moment, and a lost step does no harm.
"""

from typing import Any

import numpy as np

from preprocessing.native import Floats, Ints, Longs, inline, kernel
from trainer.engines.lanes import LANES, Blocks, exp_minus, load, prefetch_row, store, total, where_positive
from trainer.engines.threads import claim

WINDOWS_A_PIECE = 512
_SURE = np.float32(20)  # A score past this has no loss and no gradient in float32.
_REGISTER = np.dtype([("floats", np.float32, (LANES,))])


@kernel
def train_windows(
    counter: Longs,
    losses: Any,
    centers: Ints,
    contexts: Ints,
    negatives: Ints,
    word_vectors: Blocks,
    output_vectors: Blocks,
    rate: np.float32,
    average: bool,
) -> None:
    """Update window by window. The inputs are the context words or, with `average`, their mean."""
    inputs, outputs = np.empty(contexts.shape[1], np.int32), np.empty(1 + negatives.shape[1], np.int32)
    scores = np.empty((len(inputs) * len(outputs) // LANES + 1) * LANES, np.float32)
    registers = scores.view(_REGISTER).reshape(-1, 1)
    moves = np.empty((len(outputs), word_vectors.shape[1]), word_vectors.dtype)
    mean, only_row = np.empty((2, word_vectors.shape[1]), word_vectors.dtype), np.zeros(1, np.int32)
    piece = claim(counter)
    while piece < len(losses):
        last = min((piece + 1) * WINDOWS_A_PIECE, len(centers)) - 1
        loss = 0.0
        for window in range(piece * WINDOWS_A_PIECE, last + 1):
            ahead = min(window + 1, last)
            prefetch_row(word_vectors, centers[min(window + len(inputs) // 2 + 1, last)])
            prefetch_row(output_vectors, centers[ahead])
            for nth in range(negatives.shape[1]):
                prefetch_row(output_vectors, negatives[ahead, nth])

            input_count, output_count = 0, 1
            for nth in range(contexts.shape[1]):
                inputs[input_count] = contexts[window, nth]
                input_count += contexts[window, nth] >= 0
            outputs[0] = centers[window]
            for nth in range(negatives.shape[1]):
                outputs[output_count] = negatives[window, nth]
                output_count += negatives[window, nth] != centers[window]
            if input_count == 0:
                continue

            targets = output_vectors, outputs, output_count, scores, registers, moves, rate
            if average:
                _average(word_vectors, inputs, input_count, mean)
                loss += _step(mean, only_row, 1, *targets)
                _spread(mean, word_vectors, inputs, input_count)
            else:
                loss += _step(word_vectors, inputs, input_count, *targets)
        losses[piece] = loss
        piece = claim(counter)


@inline
def _step(
    input_vectors: Blocks,
    inputs: Ints,
    input_count: int,
    output_vectors: Blocks,
    outputs: Ints,
    output_count: int,
    scores: Floats,
    registers: Blocks,
    moves: Blocks,
    rate: np.float32,
) -> float:
    """One step on all pairs at once. Output 0 is the true word. `registers` is a view of `scores`."""
    blocks, pairs = input_vectors.shape[1], input_count * output_count
    used = (pairs + LANES - 1) // LANES
    for register in range(used):
        store(registers, register, 0, 0)
    # Scores are signed so that higher is worse: -u.v for the true word, and u.v for a negative.
    for block in range(blocks):
        for i in range(input_count):
            v = load(input_vectors, inputs[i], block)
            for o in range(output_count):
                scores[np.uint64(i * output_count + o)] += total(v * load(output_vectors, outputs[o], block))
    for i in range(input_count):
        scores[np.uint64(i * output_count)] *= np.float32(-1)
    for padding in range(pairs, used * LANES):
        scores[np.uint64(padding)] = -_SURE

    loss = np.float32(0)
    for register in range(used):
        softplus, sigmoid = _logistic(load(registers, register, 0))
        loss += total(softplus)
        store(registers, register, 0, sigmoid * -rate)
    for i in range(input_count):
        scores[np.uint64(i * output_count)] *= np.float32(-1)

    for block in range(blocks):
        for o in range(output_count):
            move = scores[o] * load(input_vectors, inputs[0], block)
            for i in range(1, input_count):
                move = move + scores[np.uint64(i * output_count + o)] * load(input_vectors, inputs[i], block)
            store(moves, o, block, move)
        for i in range(input_count):
            v = load(input_vectors, inputs[i], block)
            for o in range(output_count):
                v = v + scores[np.uint64(i * output_count + o)] * load(output_vectors, outputs[o], block)
            store(input_vectors, inputs[i], block, v)
        for o in range(output_count):
            store(
                output_vectors,
                outputs[o],
                block,
                load(output_vectors, outputs[o], block) + load(moves, o, block),
            )
    return loss  # type: ignore[return-value]


@inline
def _logistic(score: Any) -> tuple[Any, Any]:
    """ln(1 + e^score) and its slope. A score that is not finite gives a loss that is not finite."""
    size = where_positive(score, score, 0 - score)
    small = exp_minus(where_positive(size - _SURE, _SURE, size))
    ratio = small / (2 + small)  # ln(1 + small) is 2 atanh(ratio), whose series is quick up to 1/3.
    square = ratio * ratio
    log = ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9)))))
    return log + 0.5 * (score + size), where_positive(score, 1, small) / (1 + small)


@inline
def _average(vectors: Blocks, rows: Ints, count: int, mean: Blocks) -> None:
    """Put the mean in both rows of `mean`: the first is stepped, and the second shows by how much."""
    for block in range(vectors.shape[1]):
        summed = load(vectors, rows[0], block)
        for nth in range(1, count):
            summed = summed + load(vectors, rows[nth], block)
        store(mean, 0, block, summed * (1 / count))
        store(mean, 1, block, summed * (1 / count))


@inline
def _spread(mean: Blocks, vectors: Blocks, rows: Ints, count: int) -> None:
    for block in range(vectors.shape[1]):
        share = (load(mean, 0, block) - load(mean, 1, block)) * (1 / count)
        for nth in range(count):
            store(vectors, rows[nth], block, load(vectors, rows[nth], block) + share)
