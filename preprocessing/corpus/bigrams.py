"""Exact counts of the pairs of adjacent words, in a given amount of memory.

There is no table of pairs. Each pass over the corpus sorts the followers of some words into a bucket for each
word, and a bucket is then counted in an array that has a place for every word.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from preprocessing.corpus.interner import LINE_END, Bytes
from preprocessing.native import Ints, Longs, bare_kernel

Pieces = Callable[[], Iterable[Ints]]  # Each call reads the corpus's ids from the start.

_BYTES_A_FOLLOWER = 8  # Itself, and its share of the pairs that are found.
_PAIRS_AT_ONCE = 1 << 16


def frequent_bigrams(
    pieces: Pieces, counts: Longs, kinds: Bytes, least: int, memory: int
) -> Iterator[tuple[Longs, Longs, Longs]]:
    """First words, second words and counts of the pairs that occur `least` times, some at a time.

    The two words must be of the same kind, and that not 0. `counts` must be exact: they size the buckets.
    """
    room = memory // _BYTES_A_FOLLOWER
    bounds = np.r_[0, np.cumsum(counts * (kinds > 0))]
    seen, low = np.zeros(len(counts), np.int64), 0
    while bounds[low] < bounds[-1]:
        high = int(np.searchsorted(bounds, bounds[low] + room, "right")) - 1
        if high == low:
            yield _of_one_word(_overlapping(pieces()), low, kinds, least)
            low += 1
            continue
        starts = bounds[low:high] - bounds[low]
        ends, followers = starts.copy(), np.empty(bounds[high] - bounds[low], np.int32)
        for ids in _overlapping(pieces()):
            _sort_followers(ids, kinds, low, ends, followers)
        found = np.empty((len(followers) // least + 1, 3), np.int64)
        found = found[: _count_followers(followers, starts, ends, least, seen, found)]
        for start in range(0, len(found), _PAIRS_AT_ONCE):
            first, second, together = found[start : start + _PAIRS_AT_ONCE].T.copy()
            yield first + low, second, together
        low = high


def _overlapping(pieces: Iterable[Ints]) -> Iterator[Ints]:
    ids = np.empty(0, np.int32)
    for piece in pieces:
        yield (ids := np.concatenate([ids[-1:], piece]))


def _of_one_word(pieces: Iterable[Ints], word: int, kinds: Bytes, least: int) -> tuple[Longs, Longs, Longs]:
    """For a word whose bucket alone would not fit."""
    seen = np.zeros(len(kinds), np.int64)
    for ids in pieces:
        np.add.at(seen, ids[1:][(ids[:-1] == word) & (ids[1:] != LINE_END)], 1)
    followers = np.flatnonzero((seen >= least) & (kinds == kinds[word]))
    return np.full(len(followers), word), followers, seen[followers]


@bare_kernel
def _sort_followers(ids: Ints, kinds: Bytes, low: int, ends: Longs, followers: Ints) -> None:
    for place in range(1, len(ids)):
        word, follower = ids[place - 1], ids[place]
        if low <= word < low + len(ends) and follower != LINE_END and 0 < kinds[word] == kinds[follower]:
            followers[ends[word - low]] = follower
            ends[word - low] += 1


@bare_kernel
def _count_followers(
    followers: Ints, starts: Longs, ends: Longs, least: int, seen: Longs, found: Longs
) -> int:
    """`seen` is all zeros before and after. Returns the number of rows that were written to `found`."""
    rows = 0
    for word in range(len(starts)):
        bucket = followers[starts[word] : ends[word]]
        for follower in bucket:
            seen[follower] += 1
        for follower in bucket:
            if seen[follower] >= least:
                found[rows, 0], found[rows, 1], found[rows, 2] = word, follower, seen[follower]
                rows += 1
            seen[follower] = 0
    return rows
