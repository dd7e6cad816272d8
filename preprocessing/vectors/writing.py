"""Writing vectors in the format that the file's name asks for."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
from xopen import xopen

from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS, check_dim
from preprocessing.vectors.text_format import holds_word
from preprocessing.vectors.word_vectors import Matrix, WordVectors

logger = logging.getLogger(__name__)

_FORMATS = {".bin": "word2vec binary", ".vec": "word2vec text", ".txt": "GloVe text"}
_COMPRESSIONS = ("gz", "bz2", "xz", "zst")
_BLOCK_NUMBERS = 1 << 17


def check_output_name(path: str | Path) -> None:
    """Refuse a name that `write_vectors` would refuse, before any time is spent on the vectors."""
    if _format_suffix(Path(path)) not in _FORMATS:
        choices = ", ".join(f"{suffix} ({name})" for suffix, name in _FORMATS.items())
        raise UserError(f"{path} does not name a format. End it with one of {choices}.")
    if Path(path).is_dir():
        raise UserError(f"{path} is a folder. Name a file.")


def write_vectors(vectors: WordVectors, path: str | Path) -> None:
    """Write .bin, .vec or .txt, compressed if .gz, .bz2, .xz or .zst follows. Numbers stay exact."""
    check_output_name(path)
    check_dim(vectors.dim, path)
    path = Path(path)
    # With no threads, the bytes do not depend on the machine's cores or programs.
    with replacing(path) as partial, xopen(partial, "wb", threads=0, format=_compression(path)) as file:
        for piece in _pieces(vectors, _format_suffix(path)):
            file.write(piece)


def _compression(path: Path) -> str | None:
    return name if (name := path.suffix.lower().removeprefix(".")) in _COMPRESSIONS else None


def _format_suffix(path: Path) -> str:
    return (Path(path.stem) if _compression(path) else path).suffix.lower()


def _pieces(vectors: WordVectors, suffix: str) -> Iterator[bytes]:
    words = _spell(vectors.words, binary=suffix == ".bin")
    if suffix != ".txt":
        yield b"%d %d\n" % vectors.matrix.shape
    elif words and words[0].startswith("\ufeff"):
        yield "\ufeff".encode()  # A reader takes the first for a byte-order mark.
    step = _BLOCK_NUMBERS // vectors.dim
    for start in range(0, len(words), step):
        names, block = words[start : start + step], vectors.matrix[start : start + step]
        if not (finite := np.isfinite(block).all(axis=1)).all():
            raise UserError(f"The vector of {names[finite.argmin()]!r} is not finite, so nothing is written.")
        rows = _packed(block) if suffix == ".bin" else _decimal(block)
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
