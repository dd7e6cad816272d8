"""Deals rows of X into tiles, and cuts each row's part of a tile into runs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from preprocessing.corpus.counting import ONE, SparseRows
from preprocessing.lanes import LANES
from preprocessing.native import Floats, Ints, Longs, bare_kernel, inline


class Tiles(NamedTuple):
    """Tile t starts at cell `bounds[t, 0]` and at run `bounds[t, 1]`. A run is a word with `sizes` cells."""

    bounds: Longs
    words: Ints
    sizes: NDArray[np.uint8]
    contexts: Ints
    log_counts: Floats


def deal(rows: SparseRows, ranks: Longs, ids: Ints, tile_of: Ints, own_tile: int) -> Tiles:
    """The rows of the words with these `ranks`. A word's cell with itself goes to `own_tile`, the last."""
    shares = np.zeros((len(ranks), own_tile + 1), np.int32)
    _count_shares(rows.starts, rows.columns, ranks, tile_of, shares)
    bounds = np.zeros((own_tile + 2, 2), np.int64)
    bounds[1:] = np.c_[shares.sum(axis=0), (-(-shares // LANES)).sum(axis=0)].cumsum(axis=0)
    cells, runs = bounds[-1]
    of_runs = np.empty(runs, np.int32), np.empty(runs, np.uint8)
    tiles = Tiles(bounds, *of_runs, np.empty(cells, np.int32), np.empty(cells, np.float32))
    places = np.empty(shares.max(initial=0) * (own_tile + 1), np.uint32).reshape(own_tile + 1, -1)
    _deal(rows, ranks, ids, tile_of, shares, bounds.copy(), places, tiles)
    np.log(tiles.log_counts, out=tiles.log_counts)
    return tiles


@bare_kernel
def _count_shares(starts: Longs, columns: Ints, ranks: Longs, tile_of: Ints, shares: Ints) -> None:
    for row, rank in enumerate(ranks):
        for cell in range(starts[row], starts[row + 1]):
            column = np.uint32(columns[np.uint64(cell)])
            shares[row, -1 if column == rank else tile_of[column]] += 1


@bare_kernel
def _deal(
    rows: SparseRows,
    ranks: Longs,
    ids: Ints,
    tile_of: Ints,
    shares: Ints,
    ends: Longs,
    cells_of: NDArray[np.uint32],
    tiles: Tiles,
) -> None:
    for row, rank in enumerate(ranks):
        shares[row] = 0
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            column = np.uint32(rows.columns[np.uint64(cell)])
            tile = np.uint32(len(cells_of) - 1 if column == rank else tile_of[column])
            cells_of[tile, np.uint32(shares[row, tile])] = cell
            shares[row, tile] += 1
        for each in range(len(cells_of)):
            _add_runs(rows, cells_of[each, : shares[row, each]], ids[rank], ids, ends[each], tiles)


@inline
def _add_runs(
    rows: SparseRows, cells: NDArray[np.uint32], word: int, ids: Ints, end: Longs, tiles: Tiles
) -> None:
    """The runs take turns, because the cells that were seen first tend to be the heaviest."""
    runs, place = -(-len(cells) // LANES), np.uint64(end[0])
    for run in range(runs):
        first = place
        for nth in range(run, len(cells), runs):
            cell = cells[np.uint64(nth)]
            tiles.contexts[place] = ids[np.uint32(rows.columns[cell])]
            tiles.log_counts[place] = rows.counts[cell] * (1 / ONE)
            place += np.uint64(1)
        tiles.words[end[1] + run], tiles.sizes[end[1] + run] = word, place - first
    end[0], end[1] = place, end[1] + runs
