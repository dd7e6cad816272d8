"""GloVe's co-occurrence matrix X on disk, cut into tiles.

Words are dealt into K groups by rank modulo K and renumbered so that each group's ids are consecutive.
A tile is the cells of one group's rows and one group's columns, so its vectors fit in a core's cache.
Diagonal d is the tiles (g, g + d): they share no vector, so threads train them without locks.
X is symmetric and K is odd, so diagonals 0 to K // 2 are stored, and the others are their mirrors.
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
from preprocessing.corpus.tokens import Tokens
from preprocessing.errors import named
from preprocessing.files.atomic import replacing
from preprocessing.native import Floats, Ints, Longs, aligned, stream
from preprocessing.resources import Resources, require_disk

logger = logging.getLogger(__name__)

_COLUMNS = {"words": np.int32, "contexts": np.int32, "log_counts": np.float32}
_CELL_BYTES = 12
_WORKING_BYTES_A_CELL = 48  # A group's earlier rows, its new rows, its tiles and their scratch.
_WORKING_BYTES_A_WORD = 48
_INDEXED_BYTES_A_TOKEN = 8
WORDS_A_GROUP = 2048


def group_count(vocabulary_size: int) -> int:
    """K. It depends on nothing else, so that neither threads nor memory change the result."""
    enough_for_threads = min(31, vocabulary_size // 64)
    return max(math.ceil(vocabulary_size / WORDS_A_GROUP), enough_for_threads) | 1


def dealt_order(vocabulary_size: int) -> Longs:
    """The rank of the word that has each id in the cells."""
    return np.argsort(np.arange(vocabulary_size) % group_count(vocabulary_size), kind="stable")


@dataclass(frozen=True)
class Cells:
    """A folder with a file for each of a cell's three numbers, and `bounds.npy`, which is written last."""

    folder: Path

    @property
    def exists(self) -> bool:
        return (self.folder / "bounds.npy").exists()

    @cached_property
    def bounds(self) -> Longs:
        """Group g's tile on diagonal d is cells `bounds[g, d]` to `bounds[g, d + 1]`."""
        return np.load(self.folder / "bounds.npy")

    def __len__(self) -> int:
        """The non-zero cells of X, mirrors included."""
        sizes = np.diff(self.bounds)
        return int(2 * sizes.sum() - sizes[:, 0].sum())

    def read(self, diagonal: int, groups: Sequence[int]) -> tuple[Longs, Ints, Ints, Floats]:
        """Some tiles of one diagonal: their bounds, then word ids, context ids and ln X."""
        starts, stops = self.bounds[groups, diagonal], self.bounds[groups, diagonal + 1]
        bounds = np.r_[0, np.cumsum(stops - starts)]
        words, contexts, log_counts = columns = [aligned(bounds[-1], dtype) for dtype in _COLUMNS.values()]
        for name, column in zip(_COLUMNS, columns, strict=True):
            with (self.folder / name).open("rb") as file:
                for tile, start in enumerate(starts.tolist()):
                    file.seek(4 * start)
                    file.readinto(column[bounds[tile] : bounds[tile + 1]].data)
        return bounds, words, contexts, log_counts


def count_cells(
    tokens: Tokens, window: int, weighting: str, seed: int, folder: Path, resources: Resources
) -> Cells:
    """Count X. A corpus that outgrows half of the memory is indexed a shard at a time, to the same result."""
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.iterdir():
        leftover.unlink()
    counter = _Counter(len(tokens.vocabulary), counting.distance_weights(window, weighting), seed, folder)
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

    def __init__(self, vocabulary_size: int, weights: Longs, seed: int, folder: Path) -> None:
        self.groups = group_count(vocabulary_size)
        self.diagonals = self.groups // 2 + 1
        self.bounds = np.zeros((self.groups, self.diagonals + 1), np.int64)
        self._ranks = np.arange(vocabulary_size)
        self._ids = np.argsort(dealt_order(vocabulary_size)).astype(np.int32)
        self._weights, self._seed, self._folder = weights, seed, folder
        self._written = 0
        self._writing = threading.Lock()

    def affordable_threads(self, positions: Positions, resources: Resources) -> int:
        """Count the largest group as a trial, and refuse at once a job that would not fit."""
        cells = len(self._rows(positions, 0).columns)
        waiting = sum(path.stat().st_size for path in self._folder.iterdir())
        require_disk(self._folder, _CELL_BYTES * cells * (self.groups + 1) - waiting, "Counting")
        a_thread = _WORKING_BYTES_A_CELL * cells + _WORKING_BYTES_A_WORD * len(self._ranks)
        resources.require_memory(2 * a_thread, "Counting", f"lower {named('max_vocab')} or {named('window')}")
        return min(resources.threads, resources.memory // 2 // a_thread)

    def add(self, positions: Positions, group: int, is_last_shard: bool) -> None:
        rows = self._rows(positions, group)
        if not is_last_shard:
            np.savez(self._waiting(group), *rows)
            return
        self._waiting(group).unlink(missing_ok=True)
        bounds, *columns = counting.sort_into_tiles(
            rows,
            self._ids[group],
            self._ids,
            self._diagonal(group),
            self.diagonals,
            stream(self._seed, group),
        )
        with self._writing:
            self.bounds[group] = self._written + bounds
            self._written += int(bounds[-1])
            for name, column in zip(_COLUMNS, columns, strict=True):
                with (self._folder / name).open("ab") as file:
                    file.write(column.data)

    def _rows(self, positions: Positions, group: int) -> SparseRows:
        words = self._ranks[group :: self.groups].copy()
        earlier = counting.no_rows(len(words))
        if self._waiting(group).exists():
            with np.load(self._waiting(group)) as saved:
                earlier = SparseRows(*saved.values())
        stored = (self._diagonal(group) < self.diagonals).astype(np.int32)
        return counting.count_rows(positions, words, self._weights, stored, earlier)

    def _diagonal(self, group: int) -> Ints:
        """For each word, the diagonal on which its column meets this group's rows."""
        return ((self._ranks - group) % self.groups).astype(np.int32)

    def _waiting(self, group: int) -> Path:
        return self._folder / f"rows-{group}.npz"
