"""Writing the formats that have a word and its numbers in each row: word2vec's two, and GloVe's."""

import logging
from collections.abc import Iterator

import numpy as np
import orjson

from preprocessing.errors import UserError
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS
from preprocessing.vectors.text_format import holds_word
from preprocessing.vectors.word_vectors import Matrix, WordVectors

logger = logging.getLogger(__name__)

_BLOCK_NUMBERS = 1 << 17


def row_pieces(vectors: WordVectors, *, binary: bool, header: bool) -> Iterator[bytes]:
    """The file's bytes."""
    words = _spell(vectors.words, binary)
    if header:
        yield b"%d %d\n" % vectors.matrix.shape
    elif words and words[0].startswith("\ufeff"):
        yield "\ufeff".encode()  # A reader takes the first for a byte-order mark.
    step = _BLOCK_NUMBERS // vectors.dim
    for start in range(0, len(words), step):
        names, block = words[start : start + step], vectors.matrix[start : start + step]
        if not (finite := np.isfinite(block).all(axis=1)).all():
            raise UserError(f"The vector of {names[finite.argmin()]!r} is not finite, so nothing is written.")
        rows = _packed(block) if binary else _decimal(block)
        yield b"".join([b"%b %b\n" % (name.encode(), row) for name, row in zip(names, rows, strict=True)])


def _packed(block: Matrix) -> list[bytes]:
    return [row.tobytes() for row in block.astype("<f4", copy=False)]


def _decimal(block: Matrix) -> list[bytes]:
    # orjson prints the shortest decimal that gives the float32 back, many times faster than formatting does.
    return orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b",", b" ").split(b"] [")


def _spell(words: list[str], binary: bool) -> list[str]:
    """The words as the format can hold them."""
    for word in words:
        fits = "\n" not in word if binary else word.isalnum() or holds_word(word)
        if not fits or not 0 < len(word) <= MAX_WORD_CHARACTERS:
            raise UserError(
                f"The word {word[:60]!r} would not read back. A word has 1 to {MAX_WORD_CHARACTERS:,} "
                "characters and no line end. Replace white space in it with _."
            )
    phrases = [word for word in words if " " in word]
    if phrases:
        outcome = "The binary format gets _ in its place" if binary else "gensim needs the .bin format for it"
        logger.warning("Words with a space: %d, the first %r. %s.", len(phrases), phrases[0], outcome)
    return [word.replace(" ", "_") for word in words] if binary and phrases else words
