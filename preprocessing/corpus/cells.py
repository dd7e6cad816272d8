"""GloVe's co-occurrence matrix X on disk, cut into tiles.

Words are dealt into K groups by rank modulo K and renumbered so that each group's ids are consecutive.
A tile is the cells of one group's rows and one group's columns. Diagonal d is the tiles (g, g + d): they
share no vector, so threads train them side by side.

X is symmetric, so each pair is stored once, in the row of its rarer word. A tile then passes over its rows
in order, and nearly all its columns are a few hundred frequent words, which stay in a core's cache at any
dimension. The cells of a word with itself have no mirror, and form one more diagonal, number K.
"""

import logging
import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from preprocessing.console import progress_bar
from preprocessing.corpus import counting
from preprocessing.corpus.counting import Positions, SparseRows
from preprocessing.corpus.tiling import Tiles, deal
from preprocessing.corpus.tokens import Tokens
from preprocessing.errors import named
from preprocessing.files.atomic import replacing
from preprocessing.native import Longs, aligned
from preprocessing.resources import Resources, require_disk

logger = logging.getLogger(__name__)

_CELLS, _RUNS = 0, 1
# Each file's numbers, and what it has one of them for.
_FILES = {
    "words": (np.int32, _RUNS),
    "sizes": (np.uint8, _RUNS),
    "contexts": (np.int32, _CELLS),
    "log_counts": (np.float32, _CELLS),
}
_STORED_BYTES_A_CELL = 10
_WORKING_BYTES_A_CELL = 36  # A group's earlier rows, its new rows and its tiles.
_WORKING_BYTES_A_WORD = 48
_INDEXED_BYTES_A_TOKEN = 8


def group_count(vocabulary_size: int) -> int:
    """K. It depends on nothing else, so that neither threads nor memory change the result.

    More groups keep more threads busy and are counted in less memory, but they cut rows into shorter runs.
    """
    return max(1, min(vocabulary_size // 64, 8 * max(2, math.ceil(math.sqrt(vocabulary_size) / 144))))


def dealt_order(vocabulary_size: int) -> Longs:
    """The rank of the word that has each id in the cells."""
    return np.argsort(np.arange(vocabulary_size) % group_count(vocabulary_size), kind="stable")


@dataclass(frozen=True)
class Cells:
    """A folder with a file for each array of `Tiles`, and `bounds.npy`, which is written last."""

    folder: Path

    @property
    def exists(self) -> bool:
        return (self.folder / "bounds.npy").exists()

    @cached_property
    def bounds(self) -> Longs:
        """Group g's tile on diagonal d is from `bounds[g, d]` to `bounds[g, d + 1]`, in cells and in runs."""
        return np.load(self.folder / "bounds.npy")

    @property
    def sizes(self) -> Longs:
        """The stored cells of each diagonal's tiles, [diagonals, groups]."""
        return np.diff(self.bounds[..., _CELLS]).T

    @property
    def nbytes(self) -> int:
        return sum((self.folder / name).stat().st_size for name in _FILES)

    def is_mirrored(self, diagonal: int) -> bool:
        return diagonal < len(self.bounds)

    def __len__(self) -> int:
        """The non-zero cells of X, mirrors included."""
        return int(2 * self.sizes.sum() - self.sizes[-1].sum())

    def read(self, diagonals: int | Longs, groups: Sequence[int] | Longs) -> Tiles:
        """The tile of each group, on one diagonal or on one for each."""
        starts, stops = self.bounds[groups, diagonals], self.bounds[groups, diagonals + 1]
        bounds = np.r_[[[0, 0]], np.cumsum(stops - starts, axis=0)]
        arrays = {name: aligned(bounds[-1, unit], dtype) for name, (dtype, unit) in _FILES.items()}
        for (name, array), (_, unit) in zip(arrays.items(), _FILES.values(), strict=True):
            with (self.folder / name).open("rb") as file:
                for tile, start in enumerate(starts[:, unit].tolist()):
                    file.seek(array.itemsize * start)
                    file.readinto(array[bounds[tile, unit] : bounds[tile + 1, unit]].data)
        return Tiles(bounds, **arrays)


def count_cells(tokens: Tokens, window: int, weighting: str, folder: Path, resources: Resources) -> Cells:
    """Count X. A corpus that outgrows half of the memory is indexed a shard at a time, to the same result."""
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.iterdir():
        leftover.unlink()
    counter = _Counter(len(tokens.vocabulary), counting.distance_weights(window, weighting), folder)
    shard_size = min(resources.memory // 2 // _INDEXED_BYTES_A_TOKEN, 1 << 30)
    shard_count = math.ceil(len(tokens) / shard_size)
    with progress_bar() as bar:
        task = bar.add_task("Counting co-occurrences", total=shard_count * counter.groups)
        for shard in range(shard_count):
            ids = tokens.read(shard * shard_size, (shard + 1) * shard_size, margin=window)
            positions = counting.index_positions(ids, window, len(tokens.vocabulary))
            threads = counter.affordable_threads(positions, resources)
            with ThreadPoolExecutor(threads) as pool:
                add = partial(counter.add, positions, is_last_shard=shard == shard_count - 1)
                for _ in pool.map(add, range(counter.groups)):
                    bar.advance(task)
            del ids, positions, add  # Or two shards would be in memory at once.
    with replacing(folder / "bounds.npy") as partial_bounds:
        np.save(partial_bounds, counter.bounds)
    cells = Cells(folder)
    logger.info(f"{len(cells):,} co-occurrence entries")
    return cells


class _Counter:
    """Adds shards to each group's rows. Between shards the rows wait on disk."""

    def __init__(self, vocabulary_size: int, weights: Longs, folder: Path) -> None:
        self.groups = group_count(vocabulary_size)
        self.bounds = np.zeros((self.groups, self.groups + 2, 2), np.int64)
        self._ranks = np.arange(vocabulary_size)
        self._ids = np.argsort(dealt_order(vocabulary_size)).astype(np.int32)
        self._weights, self._folder = weights, folder
        self._written = np.zeros(2, np.int64)
        self._writing = threading.Lock()

    def affordable_threads(self, positions: Positions, resources: Resources) -> int:
        """Count one group as a trial, and refuse at once a job that would not fit."""
        cells = len(self._rows(positions, 0).columns)
        waiting = sum(path.stat().st_size for path in self._folder.iterdir())
        require_disk(self._folder, _STORED_BYTES_A_CELL * cells * (self.groups + 1) - waiting, "Counting")
        a_thread = _WORKING_BYTES_A_CELL * cells + _WORKING_BYTES_A_WORD * len(self._ranks)
        resources.require_memory(2 * a_thread, "Counting", f"lower {named('max_vocab')} or {named('window')}")
        return min(resources.threads, resources.memory // 2 // a_thread)

    def add(self, positions: Positions, group: int, is_last_shard: bool) -> None:
        rows = self._rows(positions, group)
        if not is_last_shard:
            np.savez(self._waiting(group), *rows)
            return
        self._waiting(group).unlink(missing_ok=True)
        diagonal_of = ((self._ranks - group) % self.groups).astype(np.int32)
        tiles = deal(rows, self._words(group), self._ids, diagonal_of, self.groups)
        with self._writing:
            self.bounds[group] = self._written + tiles.bounds
            self._written += tiles.bounds[-1]
            for name in _FILES:
                with (self._folder / name).open("ab") as file:
                    file.write(getattr(tiles, name).data)

    def _rows(self, positions: Positions, group: int) -> SparseRows:
        earlier = counting.no_rows(len(self._words(group)))
        if self._waiting(group).exists():
            with np.load(self._waiting(group)) as saved:
                earlier = SparseRows(*saved.values())
        return counting.count_rows(positions, self._words(group), self._weights, earlier)

    def _words(self, group: int) -> Longs:
        return self._ranks[group :: self.groups].copy()

    def _waiting(self, group: int) -> Path:
        return self._folder / f"rows-{group}.npz"
