"""Negative sampling on words that are made of character n-grams.

A word has about twenty n-grams, and stands in about six windows each time that it occurs. So a piece of the
batch composes each of its words once, trains those vectors as plain ones, and then passes their moves on.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from preprocessing.lanes import BlockedTable, as_rows, blocks_in, load, prefetch_block, store
from preprocessing.native import Floats, Ints, Longs, aligned, bare_kernel, inline
from trainer.models.engines.threads import claim
from trainer.models.engines.window_kernel import (
    Scratch,
    Windows,
    is_sound,
    new_scratch,
    piece_of,
    train_piece,
)

# A piece's n-grams stay in a core's cache. Pieces of thousands diverge, as their words' moves add up.
WINDOWS_A_PIECE = 64
# An n-gram is moved by all the words that have it. With their whole steps, fewer analogies are solved.
SHARE_OF_STEP = 2 / 3


class Spellings(NamedTuple):
    """Word w has the n-grams `rows[starts[w]:starts[w + 1]]`."""

    starts: Longs
    rows: Ints


class _Piece(NamedTuple):
    """A thread's own. The piece's word n is `words[n]`, and has row n of the two tables."""

    places: Ints  # Each word's n. It is never cleared, so a place counts only if `words` agrees.
    words: Ints
    contexts: Ints
    vectors: BlockedTable
    first_vectors: BlockedTable


def train_subword_windows(
    counter: Longs,
    losses: Any,
    windows: Windows,
    tables: Sequence[Floats],
    rate: np.float32,
    average: bool,
    spellings: Spellings,
) -> None:
    """As `train_windows`, with the n-grams' table as the third."""
    (rows, width), contexts = tables[0].shape, np.empty_like(windows.contexts[:WINDOWS_A_PIECE])
    most = min(rows, contexts.size)
    copies = (as_rows(aligned((most, width), np.float32)) for _ in range(2))
    piece = _Piece(np.empty(rows, np.int32), np.empty(most, np.int32), contexts, *copies)
    arguments: Any = *map(as_rows, tables), rate, average, spellings, piece, new_scratch(windows, width)
    _train_pieces(counter, losses, windows, *arguments)


@bare_kernel
def _train_pieces(
    counter: Longs,
    losses: Any,
    windows: Windows,
    word_vectors: BlockedTable,
    output_vectors: BlockedTable,
    ngram_vectors: BlockedTable,
    rate: np.float32,
    average: bool,
    spellings: Spellings,
    piece: _Piece,
    scratch: Scratch,
) -> None:
    number = claim(counter)
    while number < len(losses):
        given, losses[number] = piece_of(windows, number, WINDOWS_A_PIECE), np.nan
        if is_sound(given, len(word_vectors)):
            count = _renumber(given.contexts.reshape(-1), piece)
            _compose(word_vectors, ngram_vectors, spellings, piece, count)
            renumbered = Windows(given.centers, piece.contexts[: len(given.centers)], given.negatives)
            losses[number] = train_piece(renumbered, piece.vectors, output_vectors, rate, average, scratch)
            _pass_on(word_vectors, ngram_vectors, spellings, piece, count)
        number = claim(counter)


@inline
def _renumber(contexts: Ints, piece: _Piece) -> int:
    count, renumbered = 0, piece.contexts.reshape(-1)
    for nth in range(len(contexts)):
        word = contexts[nth]
        renumbered[nth] = word
        if word >= 0:
            place = np.uint32(piece.places[np.uint32(word)])
            if place >= count or piece.words[place] != word:
                place = np.uint32(count)
                piece.places[word], piece.words[count] = count, word
                count += 1
            renumbered[nth] = place
    return count


@inline
def _compose(
    word_vectors: BlockedTable, ngram_vectors: BlockedTable, spellings: Spellings, piece: _Piece, count: int
) -> None:
    for place in range(count):
        word, coming = piece.words[place], piece.words[min(place + 1, count - 1)]
        start, stop = spellings.starts[word], spellings.starts[word + 1]
        for block in range(blocks_in(word_vectors)):
            prefetch_block(word_vectors, coming, block)
            for nth in range(spellings.starts[coming], spellings.starts[coming + 1]):
                prefetch_block(ngram_vectors, spellings.rows[np.uint64(nth)], block)
            summed = load(word_vectors, word, block)
            for nth in range(start, stop):
                summed += load(ngram_vectors, spellings.rows[np.uint64(nth)], block)
            mean = summed * (1 / (1 + stop - start))
            store(piece.vectors, place, block, mean)
            store(piece.first_vectors, place, block, mean)


@inline
def _pass_on(
    word_vectors: BlockedTable, ngram_vectors: BlockedTable, spellings: Spellings, piece: _Piece, count: int
) -> None:
    for place in range(count):
        word = piece.words[place]
        for block in range(blocks_in(word_vectors)):
            step = load(piece.vectors, place, block) - load(piece.first_vectors, place, block)
            move = step * SHARE_OF_STEP
            store(word_vectors, word, block, load(word_vectors, word, block) + move)
            for nth in range(spellings.starts[word], spellings.starts[word + 1]):
                row = spellings.rows[np.uint64(nth)]
                store(ngram_vectors, row, block, load(ngram_vectors, row, block) + move)
