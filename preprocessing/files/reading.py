"""Opening a user's file, which may be compressed or an archive, and reading it as text.

A file is opened once and read forward, so a pipe serves as well.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from preprocessing.errors import UserError, named

MAX_LINE_CHARACTERS = 1_000_000
HEAD_BYTES = 1 << 16
CHUNK_BYTES = 1 << 17  # Larger ones leave the cache and fragment the heap.

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_NOT_READ = {
    rb"PAR1\x15": "a Parquet file. Save it as CSV or JSON Lines",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet or an office document. Save it as CSV or text, in UTF-8",
    rb"%PDF-\d": "a PDF. Save its text as UTF-8",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed with Zstandard, 7-Zip or RAR. Unpack it first",
}
_DAMAGE = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    """A file, or one file of an archive, as decompressed bytes. `head` is a copy of the first of them."""

    name: str
    stream: IO[bytes]
    head: bytes

    def chunks(self, encoding: str) -> Iterator[str]:
        """The text in pieces, with no byte-order mark. Every line ends with "\\n", but perhaps the last."""
        decoder = io.IncrementalNewlineDecoder(_decoder(encoding), translate=True)
        offset, line = 0, 1
        while True:
            data = self.stream.read(CHUNK_BYTES)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise self._misfit(error, encoding, offset + len(data), line) from None
            if offset == 0:
                text = text.removeprefix("\ufeff")
                # A stray NUL occurs in real text, but one in every few characters does not.
                if text.count("\0", 0, 1000) > max(2, min(len(text), 1000) // 20):
                    raise UserError(
                        f"{self.name} is not {encoding} text. If it is text, give {named('encoding')}."
                    )
            if text:
                yield text
            if not data:
                return
            offset += len(data)
            line += text.count("\n")

    def _misfit(self, error: UnicodeError, encoding: str, end: int, line: int) -> UserError:
        place = ""
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
            place = f" at line {line:,} (byte {end - len(error.object) + error.start + 1:,})"
        return UserError(
            f"{self.name} is not {encoding} text{place}. "
            f"Name its encoding with {named('encoding')}, such as cp1252, utf-16 or gb18030."
        )


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(
            f"{named('encoding')} {encoding} is unknown. Try utf-8, utf-16, cp1252 or gb18030."
        ) from None


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    check_encoding(encoding)
    return codecs.getincrementaldecoder(encoding)()


def line_blocks(chunks: Iterable[str], name: str) -> Iterator[list[str]]:
    """Lists of whole lines, without their ends."""
    unfinished, count = "", 0
    for chunk in chunks:
        lines = (unfinished + chunk).split("\n")
        if len(lines[0]) > MAX_LINE_CHARACTERS:  # The others lie within a chunk, which is shorter.
            raise UserError(
                f"{name}, line {count + 1:,}, is longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Shorten it, or check that this is the right file."
            )
        unfinished = lines.pop()
        count += len(lines)
        if lines:
            yield lines
    if unfinished:
        yield [unfinished]


def split_lines(chunks: Iterable[str], name: str) -> Iterator[str]:
    return chain.from_iterable(line_blocks(chunks, name))


def read_lines(path: str | Path, encoding: str) -> Iterator[str]:
    with open_member(path) as member:
        yield from split_lines(member.chunks(encoding), member.name)


def is_clutter(relative_path: str | Path) -> bool:
    """Whether a file in a folder or an archive is hidden, or was put there by the operating system."""
    parts = PurePosixPath(relative_path).parts
    litter = ("__MACOSX", "Thumbs.db", "desktop.ini")
    return any((part.startswith(".") and part != "..") or part in litter for part in parts)


def members(path: str | Path) -> Iterator[Member]:
    """The file itself, or each file of a zip or tar archive. One is closed when the next is taken."""
    with _open(path) as file:
        if _is_zip(file):
            with _open_zip(file, path) as archive:
                for name in _zipped_names(archive):
                    yield _unzip(archive, name, path)
        elif _is_tar(member := _member(str(path), file)):
            yield from _untar(member)
        else:
            yield member


@contextmanager
def open_member(path: str | Path) -> Iterator[Member]:
    """The file itself, or the only file of a zip archive, not counting a README or a licence."""
    with _open(path) as file:
        if _is_zip(file):
            with _open_zip(file, path) as archive:
                names = [name for name in _zipped_names(archive) if not _NOTES.fullmatch(Path(name).name)]
                if len(names) != 1:
                    listed = ", ".join(names[:5]) or "none"
                    raise UserError(f"{path} holds {len(names)} files ({listed}). Unzip the one you want.")
                yield _unzip(archive, names[0], path)
        elif _is_tar(member := _member(str(path), file)):
            raise UserError(f"{path} is a tar archive. Unpack it, and name the file that you want.")
        else:
            yield member


def _open(path: str | Path) -> io.BufferedReader:
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{path} is a folder. Name a file in it.") from None


def _is_zip(file: io.BufferedReader) -> bool:
    return file.peek().startswith((b"PK\3\4", b"PK\5\6"))


def _is_tar(member: Member) -> bool:
    return member.head[257:265] in (b"ustar\x0000", b"ustar  \0")


def _open_zip(file: IO[bytes], path: str | Path) -> zipfile.ZipFile:
    with _reporting_damage(str(path)):
        archive = zipfile.ZipFile(file)
    if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
        raise UserError(f"{path} is a spreadsheet or an office document. Save it as CSV or text, in UTF-8.")
    return archive


def _zipped_names(archive: zipfile.ZipFile) -> list[str]:
    return sorted(name for name in archive.namelist() if not name.endswith("/") and not is_clutter(name))


def _unzip(archive: zipfile.ZipFile, name: str, path: str | Path) -> Member:
    try:
        with _reporting_damage(str(path)):
            return _member(f"{path}/{name}", archive.open(name))
    except RuntimeError:
        raise UserError(f"{path} needs a password or a rare kind of compression. Unzip it first.") from None


def _untar(member: Member) -> Iterator[Member]:
    with _reporting_damage(member.name), tarfile.open(fileobj=member.stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and not is_clutter(entry.name) and (file := archive.extractfile(entry)):
                yield _member(f"{member.name}/{entry.name}", file)


def _member(name: str, file: IO[bytes]) -> Member:
    stream = io.BufferedReader(_Checked(name, file), HEAD_BYTES)
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, stream.peek()):
            stream = io.BufferedReader(_Checked(name, decompress(stream)), HEAD_BYTES)
            break
    head = stream.peek()
    for signature, what in _NOT_READ.items():
        if re.match(signature, head):
            raise UserError(f"{name} is {what}.")
    return Member(name, stream, head)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(f"{name} is damaged or cut off ({error}). Copy or download it again.") from None


class _Checked(io.RawIOBase):
    """Names the file in a decompressor's error, whichever reader meets it."""

    def __init__(self, name: str, file: Any) -> None:
        self.name = name
        self.file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self.name):
            return self.file.readinto(buffer)
