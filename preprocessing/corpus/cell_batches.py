"""Batches of co-occurrence cells, for GloVe."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from preprocessing.corpus.batches import Batches, ids_spec
from preprocessing.corpus.cells import Cells
from preprocessing.corpus.share import Share
from preprocessing.native import Longs, aligned

MOST_CELLS_A_READ = 3 << 20
MOST_CELLS_A_BUNDLE = 8_000_000  # Its arrays are small enough for `keep_freed_memory`.


class _Read(NamedTuple):
    """The tiles of some groups on one diagonal."""

    diagonal: int
    groups: Longs
    size: int


class _Plan:
    """A worker's reads of about `size` cells, dealt into bundles whose reads stay together in every epoch."""

    def __init__(self, cells: Cells, size: int, seed: int, share: Share) -> None:
        self._seed = seed
        self.reads: list[_Read] = []
        for diagonal, tile_sizes in enumerate(cells.sizes):
            groups = np.flatnonzero(tile_sizes)
            # Where there are fewer tiles than workers, they all take the same ones.
            groups = groups[share.of(len(groups))] if len(groups) >= share.workers else groups
            if parts := min(len(groups), math.ceil(tile_sizes[groups].sum() / size)):
                for part in np.array_split(groups, parts):
                    self.reads.append(_Read(diagonal, part, int(tile_sizes[part].sum())))
        self._bundle_of: list[int] = []
        self.bundles, room = 0, 0
        for read in self.reads:
            if read.size > room:
                self.bundles, room = self.bundles + 1, MOST_CELLS_A_BUNDLE
            room -= read.size
            self._bundle_of.append(self.bundles)

    def shuffled(self, epoch: int) -> list[list[int]]:
        """The numbers of each bundle's reads."""
        bundles: dict[int, list[int]] = {}
        for read in np.random.default_rng([self._seed, epoch]).permutation(len(self.reads)).tolist():
            bundles.setdefault(self._bundle_of[read], []).append(read)
        return list(bundles.values())


class TileBatches(Batches):
    """Whole tiles: `({"words", "runs", "contexts", "tiles", "turns"}, ln X)`, as `Glove`'s kernel takes them.

    A batch is the tiles of one diagonal that fit in `size` cells. With `bundles` it is several of those,
    which gives the same result in fewer steps and more memory. With `keeps`, each is read only once.
    """

    signature = (
        {
            "words": ids_spec(),
            "runs": tf.TensorSpec([None], tf.int64),
            "contexts": ids_spec(),
            "tiles": tf.TensorSpec([None], tf.int64),
            "turns": tf.TensorSpec([None, 4], tf.int64),
        },
        tf.TensorSpec([None], tf.float32),
    )

    def __init__(
        self, cells: Cells, size: int, seed: int, share: Share, keeps: bool = False, bundles: bool = False
    ) -> None:
        self._cells, self._keeps, self._bundles = cells, keeps, bundles
        self._plan = _Plan(cells, size, seed, share)
        self.steps = self._plan.bundles if bundles else len(self._plan.reads)

    def epoch(self, number: int) -> Iterator[Any]:
        return self.epochs(range(number, number + 1))

    def epochs(self, numbers: range) -> Iterator[Any]:
        load = cache(self._load) if self._keeps and len(numbers) > 1 else self._load
        for bundle in chain.from_iterable(map(self._plan.shuffled, numbers)):
            for reads in [bundle] if self._bundles else [[read] for read in bundle]:
                inputs, log_counts, turns = load(*sorted(reads))
                yield inputs | {"turns": np.concatenate([turns[read] for read in reads])}, log_counts

    def _load(self, *numbers: int) -> tuple[dict[str, Any], Any, dict[int, Longs]]:
        """The arrays of some reads, and the turns of each."""
        reads = [self._plan.reads[number] for number in numbers]
        counts = [len(read.groups) for read in reads]
        diagonals = np.repeat([read.diagonal for read in reads], counts)
        tiles = self._cells.read(diagonals, np.concatenate([read.groups for read in reads]))
        runs = aligned(len(tiles.sizes) + 1, np.int64)
        runs[0] = 0
        np.cumsum(tiles.sizes, out=runs[1:])
        inputs = {"words": tiles.words, "runs": runs, "contexts": tiles.contexts, "tiles": tiles.bounds[:, 1]}
        turns = map(self._turns, reads, accumulate(counts, initial=0))
        return inputs, tiles.log_counts, dict(zip(numbers, turns, strict=True))

    def _turns(self, read: _Read, first_tile: int) -> Longs:
        tiles, rows = first_tile + np.arange(len(read.groups)), read.groups
        columns = (rows + read.diagonal) % len(self._cells.bounds)
        turns = [(tiles, np.zeros_like(tiles), rows, columns), (tiles, np.ones_like(tiles), columns, rows)]
        return np.hstack(turns[: 1 + self._cells.is_mirrored(read.diagonal)]).T


class MixedCellBatches(Batches):
    """At most `size` cells from many tiles, so that few rows repeat: `({"words", "contexts"}, ln X)`."""

    signature = ({"words": ids_spec(), "contexts": ids_spec()}, tf.TensorSpec([None], tf.float32))

    def __init__(self, cells: Cells, size: int, seed: int, share: Share) -> None:
        self._cells, self._size, self._seed = cells, size, seed
        self._plan = _Plan(cells, MOST_CELLS_A_READ, seed, share)
        self.steps = sum(
            math.ceil(read.size / size) * (1 + cells.is_mirrored(read.diagonal)) for read in self._plan.reads
        )

    def epoch(self, number: int) -> Iterator[Any]:
        random = np.random.default_rng([self._seed, number, 1])
        for read in chain.from_iterable(self._plan.shuffled(number)):
            diagonal, groups, size = self._plan.reads[read]
            tiles = self._cells.read(diagonal, groups)
            pair = np.repeat(tiles.words, tiles.sizes), tiles.contexts
            for words, contexts in [pair, pair[::-1]] if self._cells.is_mirrored(diagonal) else [pair]:
                order = random.permutation(size)
                for start in range(0, size, self._size):
                    cells = order[start : start + self._size]
                    yield {"words": words[cells], "contexts": contexts[cells]}, tiles.log_counts[cells]
