"""GloVe's loss, gradient and AdaGrad step in one pass over a batch of cells.

A run of cells shares its word, whose row stays in registers. The cells' weights, errors and roots take one
lane each, so no cell waits for a sum or a root of its own.
"""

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
    total,
    where_positive,
)
from preprocessing.native import Floats, Ints, Longs, aligned, all_within, bare_kernel, inline
from trainer.models.engines.threads import claim
from trainer.models.engines.waiting import announce, last_holders, wait_for

_RUNS_AT_ONCE = 64
_RUNS_AHEAD = 3
_SUMS, _PULLS, _STEPS = 0, 1, 2  # The registers of `_Scratch.numbers`.


class Runs(NamedTuple):
    """Run n is `words[n]` with the cells from `bounds[n]` to `bounds[n + 1]`, at most sixteen."""

    bounds: Longs
    words: Ints
    contexts: Ints
    log_counts: Floats


class Turns(NamedTuple):
    """Turn n trains the runs from `starts[n]` to `stops[n]`, once the turns `after[n]` are `done`."""

    starts: Longs
    stops: Longs
    swapped: Longs
    after: Longs
    done: Any

    @classmethod
    def of(cls, tiles: Longs, turns: Longs) -> "Turns":
        """From `Glove`'s inputs of these names."""
        tile, swapped, *groups = turns.T
        after = np.column_stack([last_holders(held) for held in groups])
        return cls(tiles[:-1][tile], tiles[1:][tile], swapped.copy(), after, np.zeros(len(turns), np.uint8))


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
    most_weight: np.float32  # A run's steps start from the same row, so heavier ones would overshoot.


class _Scratch(NamedTuple):
    """A thread's own."""

    products: BlockedTable  # A register for each cell of a run.
    numbers: Floats  # Three registers with a lane for each cell.
    registers: BlockedTable  # The same memory.


def train_tiles(
    counter: Longs,
    losses: Any,
    turns: Turns,
    runs: Runs,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
) -> None:
    """Update run by run, as `Glove` states it.

    A turn stops at an id that is outside the tables or at a run that is too long, and its loss is NaN.
    """
    products, numbers = aligned((LANES, LANES), np.float32), aligned((3, LANES), np.float32)
    products[:], numbers[:] = 0, 1
    scratch = _Scratch(as_rows(products), numbers.ravel(), as_rows(numbers))
    _train(counter, losses, turns, runs, of_words, of_contexts, settings, scratch)


@bare_kernel
def _train(
    counter: Longs,
    losses: Any,
    turns: Turns,
    runs: Runs,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
    scratch: _Scratch,
) -> None:
    turn = claim(counter)
    while turn < len(losses):
        wait_for(turns.done, turns.after[turn, 0])
        wait_for(turns.done, turns.after[turn, 1])
        of_rows, of_columns = (of_contexts, of_words) if turns.swapped[turn] else (of_words, of_contexts)
        loss = 0.0
        for first in range(turns.starts[turn], turns.stops[turn], _RUNS_AT_ONCE):
            stop = min(first + _RUNS_AT_ONCE, turns.stops[turn])
            if not _are_sound(runs, first, stop, len(of_words.vectors)):
                loss = np.nan
                break
            squares = lanes.first_lane(np.float32(0))
            for run in range(first, stop):
                squares += _step(runs, np.uint64(run), of_rows, of_columns, settings, scratch)
            loss += total(squares) / 2
        losses[turn] = loss
        announce(turns.done, turn)
        turn = claim(counter)


@inline
def _are_sound(runs: Runs, first: int, stop: int, rows: int) -> bool:
    longest = np.uint64(0)
    for run in range(first, stop):
        longest = max(longest, np.uint64(runs.bounds[run + 1] - runs.bounds[run]))
    start, end = runs.bounds[first], runs.bounds[stop]
    return (
        bool(longest <= LANES and start >= 0 and end <= len(runs.contexts))
        and all_within(runs.words[first:stop], 0, rows)
        and all_within(runs.contexts[start:end], 0, rows)
    )


@inline
def _cells(runs: Runs, run: Any) -> tuple[Any, Any, Any]:
    """A run's word, its first cell and its size. Unsigned indices spare Numba's check for negative ones."""
    first = np.uint64(runs.bounds[run])
    return np.uint32(runs.words[run]), first, np.uint64(runs.bounds[run + np.uint64(1)]) - first


@inline
def _step(
    runs: Runs,
    run: Any,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
    scratch: _Scratch,
) -> Any:
    """Train a run, and return twice its cells' losses."""
    weights, errors, length = _score(runs, run, of_words, of_contexts, settings, scratch)
    pulls, sums = (settings.rate * weights) * errors, load(scratch.registers, _SUMS, 0)
    store(scratch.registers, _PULLS, 0, pulls)
    store(scratch.registers, _STEPS, 0, pulls * (1 / lanes.root(sums)))  # The root need not wait for errors.
    store(scratch.registers, _SUMS, 0, sums + pulls * pulls * (length / (settings.dim + np.float32(1))))
    damping = settings.most_weight / max(settings.most_weight, total(weights))
    _move(runs, run, of_words, of_contexts, total(pulls), damping, settings, scratch)
    return weights * errors * errors


@inline
def _score(
    runs: Runs,
    run: Any,
    of_words: SideWeights,
    of_contexts: SideWeights,
    settings: StepSettings,
    scratch: _Scratch,
) -> tuple[Any, Any, Any]:
    """The cells' weights and errors, which are zero in spare lanes, and the word's squared length."""
    i, first, size = _cells(runs, run)
    coming = runs.words[min(int(np.int64(run)) + _RUNS_AHEAD, len(runs.words) - 1)]
    v_v = lanes.first_lane(np.float32(1))  # The one is the bias's part of a step.
    for block in range(blocks_in(of_words.vectors)):
        prefetch_block(of_words.vectors, coming, block)
        v = load(of_words.vectors, i, block)
        v_v += folded(v * v)
        for cell in range(size):
            j = np.uint32(runs.contexts[first + cell])
            if block == 0:
                so_far = lanes.first_lane(of_contexts.biases[j])
                scratch.numbers[cell] = of_contexts.sums[j]
            else:
                so_far = load(scratch.products, cell, 0)
            store(scratch.products, cell, 0, so_far + folded(v * load(of_contexts.vectors, j, block)))

    in_use, targets = size - lanes.lane_numbers(), lanes.load_floats(runs.log_counts, first, size)
    exponents = settings.alpha * (settings.log_x_max - targets)
    weights = lanes.exp_minus(where_positive(exponents, where_positive(exponents - 20, 20, exponents), 0))
    errors = lanes.totals(scratch.products, 0) + (of_words.biases[i] - targets)
    return where_positive(in_use, weights, 0), where_positive(in_use, errors, 0), total(v_v)


@inline
def _move(
    runs: Runs,
    run: Any,
    of_words: SideWeights,
    of_contexts: SideWeights,
    whole_pull: np.float32,
    damping: np.float32,
    settings: StepSettings,
    scratch: _Scratch,
) -> None:
    i, first, size = _cells(runs, run)
    factor, last = damping / np.sqrt(of_words.sums[i]), np.uint64(len(runs.contexts) - 1)
    squares = lanes.first_lane(whole_pull * whole_pull)
    for block in range(blocks_in(of_words.vectors)):
        v = load(of_words.vectors, i, block)
        pulled = v * 0
        for cell in range(size):
            j = np.uint32(runs.contexts[first + cell])
            prefetch_block(of_contexts.vectors, runs.contexts[min(first + size + cell, last)], block)
            u, step = load(of_contexts.vectors, j, block), scratch.numbers[np.uint64(_STEPS * LANES) + cell]
            pulled += scratch.numbers[np.uint64(_PULLS * LANES) + cell] * u
            store(of_contexts.vectors, j, block, u - step * v)
            if block == 0:
                of_contexts.biases[j] -= step
                of_contexts.sums[j] = scratch.numbers[cell]
        store(of_words.vectors, i, block, v - factor * pulled)
        squares += folded(pulled * pulled)
    of_words.biases[i] -= factor * whole_pull
    of_words.sums[i] += total(squares) / (settings.dim + np.float32(1))
