"""Writing vectors in the format that the file's name asks for."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing
from preprocessing.vectors.collector import check_dim
from preprocessing.vectors.fasttext.writing import fasttext_pieces
from preprocessing.vectors.row_writing import row_pieces
from preprocessing.vectors.subwords import SubwordVectors
from preprocessing.vectors.word_vectors import WordVectors

logger = logging.getLogger(__name__)


class _Format(NamedTuple):
    name: str
    pieces: Callable[[WordVectors], Iterator[bytes]]
    keeps_subwords: bool = False


_FORMATS = {
    ".bin": _Format("word2vec binary", partial(row_pieces, binary=True, header=True)),
    ".vec": _Format("word2vec text", partial(row_pieces, binary=False, header=True)),
    ".txt": _Format("GloVe text", partial(row_pieces, binary=False, header=False)),
    ".fasttext.bin": _Format("a fastText model", fasttext_pieces, keeps_subwords=True),
}
_COMPRESSIONS = ("gz", "bz2", "xz", "zst")


def check_output_name(path: str | Path) -> None:
    """Refuse a name that `write_vectors` would refuse, before any time is spent on the vectors."""
    _format(path)
    if Path(path).is_dir():
        raise UserError(f"{path} is a folder. Name a file.")


def keeps_subwords(path: str | Path) -> bool:
    return _format(path).keeps_subwords


def write_vectors(vectors: WordVectors, path: str | Path) -> None:
    """Write .bin, .vec, .txt or .fasttext.bin, compressed if .gz, .bz2, .xz or .zst follows.

    Numbers stay exact, but for rounding in the words of a fastText model with subwords.
    """
    check_output_name(path)
    check_dim(vectors.dim, path)
    path, form = Path(path), _format(path)
    # With no threads, the bytes do not depend on the machine's cores or programs.
    with replacing(path) as unfinished, xopen(unfinished, "wb", threads=0, format=_compression(path)) as file:
        for piece in form.pieces(vectors):
            file.write(piece)
    if isinstance(vectors, SubwordVectors) and not form.keeps_subwords:
        logger.warning(
            "%s holds only the whole words, and the n-grams are dropped. "
            "A name that ends with .fasttext.bin keeps them.",
            path.name,
        )


def _compression(path: Path) -> str | None:
    return name if (name := path.suffix.lower().removeprefix(".")) in _COMPRESSIONS else None


def _format(path: str | Path) -> _Format:
    """That of the longest suffix that the name has."""
    name = (Path(path).stem if _compression(Path(path)) else Path(path).name).lower()
    if not (suffixes := list(filter(name.endswith, _FORMATS))):
        choices = ", ".join(f"{suffix} ({form.name})" for suffix, form in _FORMATS.items())
        raise UserError(f"{path} does not name a format. End it with one of {choices}.")
    return _FORMATS[max(suffixes, key=len)]
