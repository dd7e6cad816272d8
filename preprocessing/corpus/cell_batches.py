"""Batches of co-occurrence cells, for GloVe."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.corpus.batches import Batches, ids_spec
from preprocessing.corpus.cells import Cells
from preprocessing.corpus.share import Share
from preprocessing.native import aligned

MOST_CELLS_A_READ = 3 << 20


class TileBatches(Batches):
    """Whole tiles of one diagonal, as many as fit in `size` cells.

    A batch is `({"words", "runs", "contexts", "tiles", "mirrored"}, ln X)`, as `Glove`'s kernel takes it.
    With `keeps`, each is read from the disk only once.
    """

    signature = (
        {
            "words": ids_spec(),
            "runs": tf.TensorSpec([None], tf.int64),
            "contexts": ids_spec(),
            "tiles": tf.TensorSpec([None], tf.int64),
            "mirrored": tf.TensorSpec([], tf.bool),
        },
        tf.TensorSpec([None], tf.float32),
    )

    def __init__(self, cells: Cells, size: int, seed: int, share: Share, keeps: bool = False) -> None:
        self._cells, self._seed, self._keeps = cells, seed, keeps
        self._reads: list[tuple[int, list[int]]] = []
        self.sizes: list[int] = []
        for diagonal, tile_sizes in enumerate(cells.sizes):
            groups = np.flatnonzero(tile_sizes)
            # Where there are fewer tiles than workers, they all take the same ones.
            groups = groups[share.of(len(groups))] if len(groups) >= share.workers else groups
            if not len(groups):
                continue
            parts = min(len(groups), math.ceil(tile_sizes[groups].sum() / size))
            for part in np.array_split(groups, parts):
                self._reads.append((diagonal, part.tolist()))
                self.sizes += [int(tile_sizes[part].sum())] * (1 + cells.is_mirrored(diagonal))
        self.steps = len(self._reads)

    def epoch(self, number: int) -> Iterator[Any]:
        return self.epochs(range(number, number + 1))

    def epochs(self, numbers: range) -> Iterator[Any]:
        read = cache(self._read) if self._keeps and len(numbers) > 1 else self._read
        for number in numbers:
            yield from map(read, np.random.default_rng([self._seed, number]).permutation(self.steps).tolist())

    def _read(self, number: int) -> Any:
        diagonal, groups = self._reads[number]
        tiles = self._cells.read(diagonal, groups)
        runs = aligned(len(tiles.sizes) + 1, np.int64)
        runs[0] = 0
        np.cumsum(tiles.sizes, out=runs[1:])
        ids = {"words": tiles.words, "runs": runs, "contexts": tiles.contexts}
        layout = {"tiles": tiles.bounds[:, 1], "mirrored": self._cells.is_mirrored(diagonal)}
        return ids | layout, tiles.log_counts


class MixedCellBatches(Batches):
    """At most `size` cells from many tiles, so that few rows repeat: `({"words", "contexts"}, ln X)`."""

    signature = ({"words": ids_spec(), "contexts": ids_spec()}, tf.TensorSpec([None], tf.float32))

    def __init__(self, cells: Cells, size: int, seed: int, share: Share) -> None:
        self._tiles = TileBatches(cells, MOST_CELLS_A_READ, seed, share)
        self._size, self._seed = size, seed
        self.steps = sum(math.ceil(count / size) for count in self._tiles.sizes)

    def epoch(self, number: int) -> Iterator[Any]:
        random = np.random.default_rng([self._seed, number, 1])
        for pairs, log_counts in self._tiles.epoch(number):
            for words, contexts in sides(pairs):
                order = random.permutation(len(log_counts))
                for start in range(0, len(order), self._size):
                    cells = order[start : start + self._size]
                    yield {"words": words[cells], "contexts": contexts[cells]}, log_counts[cells]


def sides(batch: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The word and the context of each cell of some tiles and then, if they are mirrored, the two swapped."""
    pair = np.repeat(batch["words"], np.diff(batch["runs"])), batch["contexts"]
    return [pair, pair[::-1]] if batch["mirrored"] else [pair]
