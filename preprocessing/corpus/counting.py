"""The kernels that count co-occurrences, a row of X at a time.

With each word's positions at hand, a row adds up in a dense array: no hash table, no sort and no merge.
"""

from typing import NamedTuple

import numpy as np

from preprocessing.corpus.interner import LINE_END
from preprocessing.native import Floats, Ints, Longs, bare_kernel, below, prefetch, random_bits

# Counts are whole multiples of 1 / ONE, so a sum is exact however the corpus is cut. They hold up to 2^39.
ONE = 1 << 24
_POSITIONS_AHEAD = 8


class Positions(NamedTuple):
    """Word w stands in `ids` at `places[starts[w]:starts[w + 1]]`."""

    ids: Ints
    starts: Longs
    places: Ints


class SparseRows(NamedTuple):
    """Sparse rows of X: row n has `columns[starts[n]:starts[n + 1]]`, with counts in units of 1 / ONE."""

    starts: Longs
    columns: Ints
    counts: Longs


def distance_weights(window: int, weighting: str) -> Longs:
    """What a word adds at distance 1, 2 ... `window`."""
    distances = np.arange(1, window + 1) if weighting == "distance" else np.ones(window)
    return np.rint(ONE / distances).astype(np.int64)


def no_rows(count: int) -> SparseRows:
    return SparseRows(np.zeros(count + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.int64))


def index_positions(ids: Ints, margin: int, vocabulary_size: int) -> Positions:
    """Index all but `margin` ids at each end, which serve only as context."""
    starts = np.zeros(vocabulary_size + 2, np.int64)
    places = np.empty(len(ids), np.int32)
    _index(ids, margin, starts, places)
    return Positions(ids, starts[:-1], places)


@bare_kernel
def _index(ids: Ints, margin: int, starts: Longs, places: Ints) -> None:
    for place in range(margin, len(ids) - margin):
        starts[ids[place] + 2] += ids[place] != LINE_END
    for word in range(1, len(starts)):
        starts[word] += starts[word - 1]
    for place in range(margin, len(ids) - margin):
        word = ids[place]
        if word != LINE_END:
            places[starts[word + 1]] = place
            starts[word + 1] += 1


def count_rows(
    positions: Positions, words: Longs, weights: Longs, wanted: Ints, earlier: SparseRows
) -> SparseRows:
    """Add to the `earlier` rows of `words` their windows in `positions`, in the columns that are `wanted`."""
    occurrences = np.diff(positions.starts)[words]
    most = np.minimum(np.diff(earlier.starts) + 2 * len(weights) * occurrences, wanted.sum()).sum()
    rows = SparseRows(
        np.zeros(len(words) + 1, np.int64), np.empty(most + 1, np.int32), np.empty(most + 1, np.int64)
    )
    sums, seen = np.zeros(len(wanted), np.int64), np.empty(len(wanted) + 1, np.int32)
    _count(*positions, words, weights, wanted, *earlier, *rows, sums, seen)
    return SparseRows(rows.starts, rows.columns[: rows.starts[-1]], rows.counts[: rows.starts[-1]])


@bare_kernel
def _count(
    ids: Ints,
    word_starts: Longs,
    places: Ints,
    words: Longs,
    weights: Longs,
    wanted: Ints,
    earlier_starts: Longs,
    earlier_columns: Ints,
    earlier_counts: Longs,
    starts: Longs,
    columns: Ints,
    counts: Longs,
    sums: Longs,
    seen: Ints,
) -> None:
    window = len(weights)
    length = np.uint64(0)  # Unsigned indices spare Numba's check for negative ones.
    for row, word in enumerate(words):
        seen_count = np.uint64(0)
        for cell in range(earlier_starts[row], earlier_starts[row + 1]):
            sums[earlier_columns[cell]] = earlier_counts[cell]
            seen[seen_count] = earlier_columns[cell]
            seen_count += np.uint64(1)
        for occurrence in range(word_starts[word], word_starts[word + 1]):
            ahead = places[min(occurrence + _POSITIONS_AHEAD, len(places) - 1)]
            for offset in (-window, 0, window):
                prefetch(ids, ahead + offset)
            for side in (-1, 1):
                place = np.int64(places[occurrence])
                for distance in range(window):
                    place += side
                    column = ids[np.uint64(place)]
                    if column < 0:
                        break
                    # Always written and only sometimes kept, because a branch here is mispredicted.
                    seen[seen_count] = column
                    seen_count += np.uint64(sums[column] == 0)
                    sums[column] += weights[distance]
        for nth in range(seen_count):
            column = np.uint32(seen[nth])
            columns[length], counts[length] = column, sums[column]
            length += np.uint64(wanted[column])
            sums[column] = 0
        starts[row + 1] = length


def sort_into_tiles(
    rows: SparseRows, first_id: int, ids: Ints, tile_of: Ints, tile_count: int, seed: np.uint64
) -> tuple[Longs, Ints, Ints, Floats]:
    """The tiles' bounds, then each cell's word id, context id and ln X, shuffled within its tile."""
    bounds = np.zeros(tile_count + 1, np.int64)
    np.cumsum(np.bincount(tile_of[rows.columns], minlength=tile_count), out=bounds[1:])
    words, contexts = np.empty((2, bounds[-1]), np.int32)
    counts = np.empty(bounds[-1], np.float32)
    _deal(
        *rows, first_id, ids, tile_of, bounds, np.zeros(tile_count, np.int64), words, contexts, counts, seed
    )
    return bounds, words, contexts, np.log(counts, out=counts)


@bare_kernel
def _deal(
    starts: Longs,
    columns: Ints,
    fixed_counts: Longs,
    first_id: int,
    ids: Ints,
    tile_of: Ints,
    bounds: Longs,
    filled: Longs,
    words: Ints,
    contexts: Ints,
    counts: Floats,
    seed: np.uint64,
) -> None:
    for row in range(len(starts) - 1):
        for cell in range(starts[row], starts[row + 1]):
            tile = tile_of[columns[cell]]
            end = bounds[tile] + filled[tile]
            filled[tile] += 1
            # Fisher and Yates, inside out: the new cell takes a random place, whose cell goes to the end.
            place = bounds[tile] + below(random_bits(seed, cell), filled[tile])
            words[end], contexts[end], counts[end] = words[place], contexts[place], counts[place]
            words[place], contexts[place] = first_id + row, ids[columns[cell]]
            counts[place] = fixed_counts[cell] / ONE
