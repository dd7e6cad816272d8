"""Reading a fastText model. The words are held in memory, and the n-grams' rows stay on disk."""

import os
import shutil
import tempfile
from collections.abc import Iterator

import numpy as np

from preprocessing.errors import UserError
from preprocessing.files.reading import CHUNK_BYTES, Member
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS, Collector, check_dim
from preprocessing.vectors.fasttext import layout
from preprocessing.vectors.fasttext.layout import ENTRY_END, HEADER, MATRIX_START, MODELS, Header
from preprocessing.vectors.fasttext.stored_rows import StoredRows
from preprocessing.vectors.subwords import Model, SubwordVectors, add_ngram_rows
from preprocessing.vectors.word_vectors import WordVectors

_MAX_ENTRY_BYTES = 4 * MAX_WORD_CHARACTERS + ENTRY_END.size


def read_fasttext(member: Member, max_vocab: int | None) -> WordVectors:
    """The vectors that fastText's `get_word_vector` gives. A supervised model's labels are left out."""
    file = _ModelFile(member)
    header = _read_header(file)
    collector = Collector(member.name, "record", None, max_vocab)
    words, counts = _read_words(file, header, collector)

    _start_matrix(file, header.words + header.buckets, header.dim)
    _read_own_rows(file, words, header.dim, collector)
    file.skip(4 * header.dim * (header.words - len(words)))
    ngrams, table = header.ngrams, None
    if ngrams:
        table = file.keep((header.buckets, header.dim))
    else:
        file.skip(4 * header.dim * header.buckets)
    _check_rest(file, header)

    own = collector.finish()
    if not (ngrams and table):
        return own
    terms = 1 + add_ngram_rows(own.matrix, own.words, ngrams, table)
    own.matrix /= terms
    count_of = dict(zip(reversed(words), reversed(counts), strict=True))  # A repeated word keeps its first.
    model: Model = "cbow" if header.model == MODELS["cbow"] else "skipgram"
    return SubwordVectors(own.words, own.matrix, ngrams, table, [count_of[word] for word in own], model)


class _ModelFile:
    """Moves forward through a model: by position in a plain file, and by reading in any other."""

    def __init__(self, member: Member) -> None:
        self.name, self._member, self._position = member.name, member, 0

    def read(self, size: int) -> bytes:
        plain = self._member.file
        data = os.pread(plain.fileno(), size, self._position) if plain else self._member.stream.read(size)
        if len(data) < size:
            raise self.damaged("it ends too soon")
        self._position += size
        return data

    def require(self, size: int) -> None:
        """Refuse at once a file that is seen to lack that many more bytes."""
        if (plain := self._member.file) and self._position + size > os.fstat(plain.fileno()).st_size:
            raise self.damaged("it is shorter than its header promises")

    def skip(self, size: int) -> None:
        self.require(size)
        if self._member.file:
            self._position += size
        else:
            for _ in self._chunks(size):
                pass

    def keep(self, shape: tuple[int, int]) -> StoredRows:
        """Pass a table, and return a way to read it later."""
        offset, size = self._position, 4 * shape[0] * shape[1]
        if self._member.file:
            self.skip(size)
            return StoredRows(self.name, self._member.file, offset, shape)
        if size > (free := shutil.disk_usage(folder := tempfile.gettempdir()).free):
            raise UserError(
                f"Unpacking the n-grams of {self.name} needs {-(-size // 2**20):,}M of disk, "
                f"but {folder} has {free // 2**20:,}M free. "
                "Unpack the file first, or set TMPDIR to a folder on another disk."
            )
        with tempfile.TemporaryFile() as copy:
            copy.writelines(self._chunks(size))
            copy.flush()
            return StoredRows(self.name, copy, 0, shape)

    def finish(self) -> None:
        self._member.stream.read(1)  # A checksum is verified only by a read that meets the end.

    def damaged(self, finding: str) -> UserError:
        return UserError(
            f"{self.name} is a damaged or cut off fastText model: {finding}. Copy or download it again."
        )

    def quantised(self) -> UserError:
        return UserError(
            f"{self.name} is a quantised fastText model (.ftz), which is not read. "
            "Use the .bin model that it was made from, or that model's .vec file."
        )

    def _chunks(self, size: int) -> Iterator[bytes]:
        return (self.read(min(CHUNK_BYTES, size - done)) for done in range(0, size, CHUNK_BYTES))


def _read_header(file: _ModelFile) -> Header:
    if file.name.lower().endswith(".ftz"):
        raise file.quantised()
    header = Header(*HEADER.unpack(file.read(HEADER.size)))
    if header.version not in layout.VERSIONS:
        raise UserError(
            f"{file.name} is a fastText model of version {header.version}, but only 11 and 12 are read. "
            "Use the .vec file that comes with it."
        )
    sizes = header.words, header.labels, header.buckets, header.shortest, header.longest
    if (
        min(sizes) < 0
        or header.entries != header.words + header.labels
        or header.model not in MODELS.values()
    ):
        raise file.damaged("the numbers in its header do not fit together")
    if header.pruned_buckets >= 0:
        raise file.quantised()
    check_dim(header.dim, file.name)
    if header.longest > layout.MAX_NGRAM_CHARACTERS:
        raise UserError(
            f"{file.name} has n-grams of {header.longest:,} characters, but the limit is "
            f"{layout.MAX_NGRAM_CHARACTERS}. Use the .vec file that comes with it."
        )
    file.require(header.entries * ENTRY_END.size)
    return header


def _read_words(file: _ModelFile, header: Header, collector: Collector) -> tuple[list[str], list[int]]:
    """The wanted words and their counts. An empty word stands for one that is not UTF-8."""
    wanted = min(header.words, collector.max_vocab or header.words)
    words: list[str] = []
    counts: list[int] = []
    data, done, unreadable = b"", 0, 0
    while done < header.entries:
        # No more than the entries still to come must hold, so that the matrix is not read into.
        data += file.read(min(CHUNK_BYTES, (header.entries - done - 1) * ENTRY_END.size + 1))
        at, last = 0, max(0, len(data) - ENTRY_END.size + 1)
        while (end := data.find(0, at, last)) >= 0:
            count, kind = ENTRY_END.unpack_from(data, end)
            if kind != (done >= header.words):
                raise file.damaged(f"entry {done + 1:,} of its dictionary is not what its header promises")
            if done < wanted:
                words.append(_decoded(data[at:end]))
                counts.append(count)
                unreadable += not words[-1]
            at, done = end + ENTRY_END.size, done + 1
        data = data[at:]
        if len(data) > _MAX_ENTRY_BYTES:
            raise collector.long_word(done + 1)
        if 2 * unreadable > len(words) and (len(words) == wanted or unreadable > 1000):
            raise UserError(f"Most words of {file.name} are not UTF-8. Use the .vec file that comes with it.")
    return words, counts


def _decoded(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeError:
        return ""


def _start_matrix(file: _ModelFile, rows: int, dim: int) -> None:
    is_quantised, *shape = MATRIX_START.unpack(file.read(MATRIX_START.size))
    if is_quantised == 1:
        raise file.quantised()
    if is_quantised or shape != [rows, dim]:
        raise file.damaged("its matrix is not of the size that its header promises")
    file.require(4 * rows * dim)


def _read_own_rows(file: _ModelFile, words: list[str], dim: int, collector: Collector) -> None:
    step = CHUNK_BYTES // (4 * dim)
    for start in range(0, len(words), step):
        names = words[start : start + step]
        block = np.frombuffer(file.read(4 * dim * len(names)), "<f4").reshape(-1, dim)
        if not (finite := np.isfinite(block).all(axis=1)).all():
            word = names[finite.argmin()][:60]
            raise UserError(f"The vector of {word!r} in {file.name} is not finite. Copy or train it again.")
        collector.add(names, block, range(start + 1, start + len(names) + 1))


def _check_rest(file: _ModelFile, header: Header) -> None:
    """The output matrix is not needed, but finding it in its place proves that the reader kept step."""
    _, rows, dim = MATRIX_START.unpack(file.read(MATRIX_START.size))
    if dim != header.dim or not 0 <= rows <= header.entries:
        raise file.damaged("its output matrix is not where its header promises")
    file.skip(4 * rows * dim)
    file.finish()
