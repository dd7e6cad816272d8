"""The kernels that count co-occurrences, a row of X at a time.

With each word's positions at hand, a row adds up in a dense array: no hash table, no sort and no merge.
X is symmetric, so a row keeps only its own word and the more frequent ones.
"""

from typing import NamedTuple

import numpy as np

from preprocessing.corpus.interner import LINE_END
from preprocessing.native import Ints, Longs, bare_kernel, prefetch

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


def count_rows(positions: Positions, words: Longs, weights: Longs, earlier: SparseRows) -> SparseRows:
    """Add to the `earlier` rows of `words` their windows in `positions`."""
    occurrences, width = np.diff(positions.starts)[words], len(positions.starts)
    most = np.minimum(np.diff(earlier.starts) + 2 * len(weights) * occurrences, words + 1).sum()
    rows = SparseRows(
        np.zeros(len(words) + 1, np.int64), np.empty(most + 1, np.int32), np.empty(most + 1, np.int64)
    )
    sums, seen = np.zeros(width, np.int64), np.empty(width, np.int32)
    _count(*positions, words, weights, *earlier, *rows, sums, seen)
    return SparseRows(rows.starts, rows.columns[: rows.starts[-1]], rows.counts[: rows.starts[-1]])


@bare_kernel
def _count(
    ids: Ints,
    word_starts: Longs,
    places: Ints,
    words: Longs,
    weights: Longs,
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
            length += np.uint64(column <= word)
            sums[column] = 0
        starts[row + 1] = length
