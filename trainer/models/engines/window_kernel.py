"""Negative sampling's loss, gradient and SGD step in one pass over a batch of windows.

A window's inputs all meet the same outputs, so its step is three small matrix products on rows in the cache.
Threads write without locks: windows seldom share a row at the same moment, and a lost step does no harm.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from preprocessing import lanes
from preprocessing.lanes import (
    LANES,
    BlockedTable,
    as_rows,
    blocks_in,
    folded,
    load,
    prefetch_block,
    store,
    where_positive,
)
from preprocessing.native import Floats, Ints, Longs, aligned, all_within, bare_kernel, inline
from trainer.models.engines.threads import claim

WINDOWS_A_PIECE = 512
_AT_ONCE = 2 if lanes.HOLDS_TWO_BLOCKS else 1
_SURE = np.float32(20)  # A score past this has no loss and no gradient in float32.


class Windows(NamedTuple):
    centers: Ints
    contexts: Ints
    negatives: Ints


class Scratch(NamedTuple):
    """A thread's own. Pair `o * input_count + i` is output o with input i, and output 0 is the true word."""

    inputs: Ints
    own_rows: Ints  # The one input's row, where that is the mean: 0.
    outputs: Ints
    coming: Ints  # The next window's outputs. Fetched all at once, they would stall the core.
    products: BlockedTable  # A register for each pair.
    factors: Floats  # By how much of the one each pair moves the other.
    factor_registers: BlockedTable  # The same memory.
    moves: BlockedTable
    mean: BlockedTable


def new_scratch(windows: Windows, width: int) -> Scratch:
    inputs = np.zeros(windows.contexts.shape[1], np.int32)
    outputs = np.zeros(1 + windows.negatives.shape[1], np.int32)
    registers = len(inputs) * len(outputs) // LANES + 1
    shapes = (registers * LANES, LANES), (registers, LANES), (len(outputs), width), (2, width)
    products, factors, moves, mean = (aligned(shape, np.float32) for shape in shapes)
    tables = map(as_rows, (factors, moves, mean))
    return Scratch(
        inputs, np.zeros(1, np.int32), outputs, outputs.copy(), as_rows(products), factors.ravel(), *tables
    )


def train_windows(
    counter: Longs, losses: Any, windows: Windows, tables: Sequence[Floats], rate: np.float32, average: bool
) -> None:
    """Update window by window. The inputs are the context words or, with `average`, their mean.

    A piece with an id that is outside the tables is left out, and its loss is NaN.
    """
    scratch = new_scratch(windows, tables[0].shape[1])
    word_vectors, output_vectors = map(as_rows, tables)
    _train_pieces(counter, losses, windows, word_vectors, output_vectors, rate, average, scratch)


@bare_kernel
def _train_pieces(
    counter: Longs,
    losses: Any,
    windows: Windows,
    word_vectors: BlockedTable,
    output_vectors: BlockedTable,
    rate: np.float32,
    average: bool,
    scratch: Scratch,
) -> None:
    number = claim(counter)
    while number < len(losses):
        piece, losses[number] = piece_of(windows, number, WINDOWS_A_PIECE), np.nan
        if is_sound(piece, len(word_vectors)):
            losses[number] = train_piece(piece, word_vectors, output_vectors, rate, average, scratch)
        number = claim(counter)


@inline
def piece_of(windows: Windows, number: int, size: int) -> Windows:
    part = slice(number * size, (number + 1) * size)
    return Windows(windows.centers[part], windows.contexts[part], windows.negatives[part])


@inline
def is_sound(windows: Windows, rows: int) -> bool:
    return (
        all_within(windows.centers, 0, rows)
        and all_within(windows.contexts.reshape(-1), -1, rows)
        and all_within(windows.negatives.reshape(-1), 0, rows)
    )


@inline
def train_piece(
    windows: Windows,
    word_vectors: BlockedTable,
    output_vectors: BlockedTable,
    rate: np.float32,
    average: bool,
    scratch: Scratch,
) -> float:
    """Step these windows in order, and return their summed loss."""
    centers, contexts, negatives = windows
    inputs, outputs, last, loss = scratch.inputs, scratch.outputs, len(centers) - 1, 0.0
    for window in range(len(centers)):
        ahead, later = min(window + 1, last), min(window + len(inputs) // 2, last)
        for block in range(blocks_in(word_vectors)):  # The word that is next to enter the windows.
            prefetch_block(word_vectors, contexts[later, len(inputs) // 2], block)
        scratch.coming[0] = centers[ahead]
        for nth in range(negatives.shape[1]):
            scratch.coming[nth + 1] = negatives[ahead, nth]

        input_count, output_count = 0, 1
        for nth in range(contexts.shape[1]):
            inputs[np.uint64(input_count)] = contexts[window, nth]
            input_count += contexts[window, nth] >= 0
        outputs[0] = centers[window]
        for nth in range(negatives.shape[1]):
            outputs[np.uint64(output_count)] = negatives[window, nth]
            output_count += negatives[window, nth] != centers[window]
        if input_count == 0:
            continue

        if average:
            _average(word_vectors, inputs, input_count, scratch.mean)
        vectors, count = (scratch.mean, 1) if average else (word_vectors, input_count)
        loss += _score(vectors, count, output_vectors, output_count, rate, average, scratch)
        _move(vectors, count, output_vectors, output_count, average, scratch)
        if average:
            _spread(scratch.mean, word_vectors, inputs, input_count)
    return loss


@inline
def _score(
    input_vectors: BlockedTable,
    input_count: int,
    output_vectors: BlockedTable,
    output_count: int,
    rate: np.float32,
    average: bool,
    scratch: Scratch,
) -> float:
    """Fill in the factors, and return the window's loss."""
    for block in range(blocks_in(input_vectors)):
        for o in range(output_count):
            if o % 2 == 0:
                prefetch_block(output_vectors, scratch.coming[o], block)
            u = load(output_vectors, scratch.outputs[o], block)
            for i in range(input_count):
                product = folded(u * load(input_vectors, 0 if average else scratch.inputs[i], block))
                if block:
                    product += load(scratch.products, o * input_count + i, 0)
                store(scratch.products, o * input_count + i, 0, product)

    loss, pairs = lanes.first_lane(np.float32(0)), input_count * output_count
    for first in range(0, pairs, LANES):
        pair = lanes.lane_numbers() + first
        sign = where_positive(input_count - pair, -1, 1)  # So that a higher score is worse.
        softplus, sigmoid = _logistic(
            where_positive(pairs - pair, sign * lanes.totals(scratch.products, first), -_SURE)
        )
        loss += softplus
        store(scratch.factor_registers, first // LANES, 0, sign * sigmoid * -rate)
    return lanes.total(loss)


@inline
def _move(
    input_vectors: BlockedTable,
    input_count: int,
    output_vectors: BlockedTable,
    output_count: int,
    average: bool,
    scratch: Scratch,
) -> None:
    """Step all pairs at once, each from the weights as they were."""
    inputs = scratch.own_rows if average else scratch.inputs
    outputs, factors = scratch.outputs, scratch.factors
    for block in range(blocks_in(input_vectors)):
        for o in range(0, output_count, _AT_ONCE):
            prefetch_block(output_vectors, scratch.coming[min(o | 1, output_count - 1)], block)
            other = min(o + _AT_ONCE, output_count) - 1
            starts = o * input_count, other * input_count
            moves = _two_sums(input_vectors, inputs, input_count, block, factors, starts, 1)
            store(scratch.moves, o, block, moves[0])
            if _AT_ONCE == 2:
                store(scratch.moves, other, block, moves[1])
        for i in range(0, input_count, _AT_ONCE):
            other = min(i + _AT_ONCE, input_count) - 1
            moves = _two_sums(output_vectors, outputs, output_count, block, factors, (i, other), input_count)
            store(input_vectors, inputs[i], block, load(input_vectors, inputs[i], block) + moves[0])
            if _AT_ONCE == 2 and other != i:
                store(
                    input_vectors, inputs[other], block, load(input_vectors, inputs[other], block) + moves[1]
                )
        for o in range(output_count):
            u = load(output_vectors, outputs[o], block)
            store(output_vectors, outputs[o], block, u + load(scratch.moves, o, block))


@inline
def _two_sums(
    table: BlockedTable,
    rows: Ints,
    count: int,
    block: int,
    factors: Floats,
    starts: tuple[int, int],
    stride: int,
) -> tuple[Any, Any]:
    """Two weighted sums of the same rows, for one load of each. A sum that is not used costs nothing."""
    row = load(table, rows[0], block)
    first, second = factors[np.uint64(starts[0])] * row, factors[np.uint64(starts[1])] * row
    for nth in range(1, count):
        row = load(table, rows[np.uint64(nth)], block)
        first += factors[np.uint64(starts[0] + nth * stride)] * row
        second += factors[np.uint64(starts[1] + nth * stride)] * row
    return first, second


@inline
def _logistic(score: Any) -> tuple[Any, Any]:
    """ln(1 + e^score) and its slope. A score that is not finite gives a loss that is not finite."""
    size = where_positive(score, score, 0 - score)
    small = lanes.exp_minus(where_positive(size - _SURE, _SURE, size))
    ratio = small / (2 + small)  # ln(1 + small) is 2 atanh(ratio), whose series is quick up to 1/3.
    square = ratio * ratio
    log = ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9)))))
    return log + 0.5 * (score + size), where_positive(score, 1, small) / (1 + small)


@inline
def _average(vectors: BlockedTable, rows: Ints, count: int, mean: BlockedTable) -> None:
    """Put the mean in both rows of `mean`: the first is stepped, and the second shows by how much."""
    for block in range(blocks_in(vectors)):
        summed = load(vectors, rows[0], block)
        for nth in range(1, count):
            summed += load(vectors, rows[np.uint64(nth)], block)
        store(mean, 0, block, summed * (1 / count))
        store(mean, 1, block, summed * (1 / count))


@inline
def _spread(mean: BlockedTable, vectors: BlockedTable, rows: Ints, count: int) -> None:
    for block in range(blocks_in(vectors)):
        share = (load(mean, 0, block) - load(mean, 1, block)) * (1 / count)
        for nth in range(count):
            store(vectors, rows[nth], block, load(vectors, rows[nth], block) + share)
