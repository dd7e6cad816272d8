"""Telling vector files apart by their content."""

import codecs
import re
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files import downloads
from preprocessing.files.reading import check_encoding, open_member
from preprocessing.vectors.binary_format import read_binary
from preprocessing.vectors.collector import Header
from preprocessing.vectors.fasttext.layout import MAGIC
from preprocessing.vectors.fasttext.reading import read_fasttext
from preprocessing.vectors.text_format import read_text
from preprocessing.vectors.word_vectors import WordVectors

STARTER = "starter"
_STARTER_FILE = Path(__file__).parents[2] / "trainer" / "data" / "starter-vectors.vec.xz"

_OTHER_FILES = {
    rb"\x80[\2-\5]": (
        "is a Python pickle, which can run code and is not opened. "
        "If it is a gensim model that you trust, save it there with save_word2vec_format."
    ),
    rb"\x93NUMPY": "is a NumPy array, which has no words. Pass both to WordVectors, then to write_vectors.",
    rb"\x89HDF": "is an HDF5 file. Save its vectors as GloVe text or in a word2vec format.",
    rb"(?i)\s*<(!doctype html|html[\s>]\s*[^-\d\s]|\?xml )": (
        "is a web page, perhaps the error page of a failed download. Download the vectors again."
    ),
    rb"version https://git-lfs": "is a Git LFS pointer. Get the file itself with: git lfs pull",
}
_ENDS_WITH_NUMBER = re.compile(rb"[ \t]([-+.,\de]+|-?nan|-?inf)\s*$", re.IGNORECASE)

_TWO_ROWS = re.compile(rb"(\S+( -?\d+\.\d+(e-?\d+)?){10}[-+.\de ]*\r?\n){2}")  # Of ten fractions or more.


def locate_vectors(source: str | Path) -> Path:
    """The file that `source` names. Unless a file has that name, it may be starter, or one to download."""
    path = Path(source).expanduser()
    if str(source) == STARTER and not path.is_file():
        return _STARTER_FILE
    if str(source) in downloads.VECTORS and not path.is_file():
        return downloads.fetch(downloads.VECTORS[str(source)])
    if not path.exists():
        names = ", ".join([STARTER, *downloads.VECTORS])
        raise UserError(f"{source} does not exist. Name a file, or one of {names}.")
    return path


def read_vectors(source: str | Path, *, max_vocab: int | None = None, encoding: str = "utf-8") -> WordVectors:
    """Read GloVe text, word2vec text or binary, or fastText .vec or .bin: plain, compressed or in a zip.

    With `max_vocab`, reading stops after that many rows. A repeated word keeps its first vector.
    A fastText model is always in UTF-8, and gives `SubwordVectors` if it has character n-grams.
    """
    if max_vocab is not None and max_vocab < 1:
        raise UserError(f"{named('max_vocab')} must be at least 1, but it is {max_vocab}.")
    check_encoding(encoding)
    if str(source) in (STARTER, *downloads.VECTORS):
        encoding = "utf-8"  # The flag was meant for the user's own files.
    with open_member(locate_vectors(source)) as member:
        head = member.head.removeprefix(codecs.BOM_UTF8)
        for signature, what in _OTHER_FILES.items():
            if re.match(signature, head):
                raise UserError(f"{member.name} {what}")
        if member.head.startswith(MAGIC):
            return read_fasttext(member, max_vocab)
        if header := _binary_header(member.head):
            return read_binary(member, header, max_vocab, encoding)
        return read_text(member, max_vocab, encoding)


def holds_vectors(head: bytes) -> bool:
    """Whether a file that starts so is surely one of vectors, and no prose."""
    first, _, body = head.removeprefix(codecs.BOM_UTF8).partition(b"\n")
    if head.startswith(MAGIC) or (_binary_header(head) and re.search(rb"[\0-\x08]", body[:2000])):
        return True
    return bool(_TWO_ROWS.match(body if Header.parse(first.decode("latin-1")) else head))


def _binary_header(head: bytes) -> Header | None:
    """The header, if the lines under it are not text. Packed floats hold no run of digits but by chance."""
    first, _, body = head.partition(b"\n")
    lines = [line for line in body.split(b"\n") if line.strip()]
    textual = sum(1 for line in lines if _ENDS_WITH_NUMBER.search(line.rstrip()[-100:]))
    if 2 * textual > len(lines) or (textual and _is_printable(body)):
        return None
    return Header.parse(first.decode("latin-1"))


def _is_printable(data: bytes) -> bool:
    return not re.search(rb"[^\t\n\r -~]", data)
