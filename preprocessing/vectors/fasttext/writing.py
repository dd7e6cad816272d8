"""Writing vectors as a model that fastText and gensim open."""

from collections.abc import Iterator

import numpy as np

from preprocessing.errors import UserError
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS
from preprocessing.vectors.fasttext.layout import ENTRY_END, HEADER, MATRIX_START, MODELS, Header
from preprocessing.vectors.subwords import SubwordVectors
from preprocessing.vectors.word_vectors import Matrix, WordVectors

_BLOCK_NUMBERS = 1 << 20


def fasttext_pieces(vectors: WordVectors) -> Iterator[bytes]:
    """The file's bytes. Plain vectors make a model with no buckets. The output matrix is zeros."""
    size, dim = vectors.matrix.shape
    header, own, counts = Header(dim=dim, entries=size, words=size), vectors.matrix, np.arange(size, 0, -1)
    table = None
    if isinstance(vectors, SubwordVectors):
        ngrams, table, own = vectors.ngrams, vectors.bucket_rows, vectors.own_rows()
        header = header._replace(
            model=MODELS[vectors.model],
            buckets=ngrams.buckets,
            shortest=ngrams.shortest,
            longest=ngrams.longest,
        )
        if vectors.counts is not None:
            counts = np.maximum(vectors.counts, 1)  # gensim drops a word that was never seen.

    yield HEADER.pack(*header._replace(tokens=int(counts.sum())))
    for rows in _blocks(size, dim):
        yield b"".join(map(_entry, vectors.words[rows], counts[rows].tolist()))
    yield MATRIX_START.pack(0, size + header.buckets, dim)
    for rows in _blocks(size, dim):
        yield _packed(own[rows])
    if table is not None:
        for rows in _blocks(header.buckets, dim):
            yield _packed(table[np.arange(rows.start, rows.stop)])
    yield MATRIX_START.pack(0, size, dim)
    for rows in _blocks(size, dim):
        yield bytes(4 * dim * (rows.stop - rows.start))


def _blocks(rows: int, dim: int) -> Iterator[slice]:
    step = _BLOCK_NUMBERS // dim
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _entry(word: str, count: int) -> bytes:
    if "\0" in word or not 0 < len(word) <= MAX_WORD_CHARACTERS:
        raise UserError(
            f"The word {word[:60]!r} would not read back. "
            f"In a fastText model, a word has 1 to {MAX_WORD_CHARACTERS:,} characters and no NUL."
        )
    return word.encode() + ENTRY_END.pack(count, 0)


def _packed(block: Matrix) -> bytes:
    if not np.isfinite(block).all():
        raise UserError("The vector of a word or an n-gram is not finite, so nothing is written.")
    return block.astype("<f4", copy=False).tobytes()
