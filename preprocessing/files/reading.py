"""Opening a user's file, which may be compressed or an archive, and reading it as text.

A file is opened once and read forward, so a pipe serves as well.
"""

import codecs
import io
import re
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from preprocessing.errors import UserError, named
from preprocessing.files.streams import CutOffError as CutOffError
from preprocessing.files.streams import checked, reporting_damage, unpacked

MAX_LINE_CHARACTERS = 1_000_000
MAX_COPIED_BYTES = 500_000_000
CHUNK_BYTES = 1 << 17  # Larger ones leave the cache and fragment the heap.
STANDARD_INPUT = "-"

ZIP, OLE, PARQUET = rb"PK\x03\x04|PK\x05\x06", rb"\xd0\xcf\x11\xe0", rb"PAR1\x15"
_COMPRESSIONS = {
    rb"\x1f\x8b\x08": "gz",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "xz",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": "zst",
}
_NOT_READ = {
    rb"%PDF-\d": "a PDF. Save its text as UTF-8",
    rb"7z\xbc\xaf|Rar!\x1a": "compressed with 7-Zip or RAR. Unpack it first",
}
_BINARY_TABLES = {PARQUET: "a Parquet file", OLE: "a spreadsheet", ZIP: "a spreadsheet or a zip archive"}
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    """A file, or one file of an archive, as decompressed bytes. `head` is a copy of the first of them."""

    name: str
    stream: io.BufferedReader
    head: bytes
    file: IO[bytes] | None = None  # The same bytes, if they are a whole file on disk.

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For a format that has its index at the end: the file itself, or else a temporary copy."""
        if self.file:
            yield self.file
            return
        with tempfile.TemporaryFile() as copy:
            while data := self.stream.read(CHUNK_BYTES):
                copy.write(data)
                if copy.tell() > MAX_COPIED_BYTES:
                    raise UserError(
                        f"{self.name} is over the limit of {MAX_COPIED_BYTES:,} bytes for such a file in a "
                        "pipe or an archive. Save it as a file of its own."
                    )
            copy.seek(0)
            yield copy

    def chunks(self, encoding: str, errors: str = "strict") -> Iterator[str]:
        """The text in pieces, with no byte-order mark. Every line ends with "\\n", but perhaps the last."""
        check_encoding(encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
        offset, line = 0, 1
        while True:
            data = self.stream.read1(CHUNK_BYTES)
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
    with _opened(path) as (member, archive):
        if archive:
            yield from (_unzip(archive, name, member.name) for name in _zipped_names(archive))
        elif _is_tar(member):
            yield from _untar(member)
        else:
            yield member


@contextmanager
def open_member(path: str | Path, *, may_be_binary_table: bool = False) -> Iterator[Member]:
    """The file itself, or the only file of a zip archive, not counting a README or a licence."""
    with _opened(path) as (member, archive):
        if archive:
            names = [name for name in _zipped_names(archive) if not _NOTES.fullmatch(Path(name).name)]
            if len(names) != 1:
                listed = ", ".join(names[:5]) or "none"
                raise UserError(f"{path} holds {len(names)} files ({listed}). Unzip the one you want.")
            member = _unzip(archive, names[0], member.name)
        elif _is_tar(member):
            raise UserError(f"{path} is a tar archive. Unpack it, and name the file that you want.")
        if not may_be_binary_table and (what := _match(_BINARY_TABLES, member.head)):
            raise UserError(f"{member.name} is {what}, which is not read here. Save it as text, in UTF-8.")
        yield member


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Member, zipfile.ZipFile | None]]:
    """The file and, if it is a zip archive that is no workbook, its contents."""
    with _open(path) as file:
        name = "Standard input" if path == STANDARD_INPUT else str(path)
        member = _member(name, file, on_disk=file.seekable())
        if not re.match(ZIP, member.head):
            yield member, None
            return
        with member.seekable() as whole:
            with reporting_damage(name):
                archive = zipfile.ZipFile(whole)
            yield (
                Member(name, member.stream, member.head, whole),
                None if _is_workbook(archive, name) else archive,
            )


def _open(path: str | Path) -> IO[bytes]:
    if path == STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{path} is a folder. Name a file in it.") from None


def _is_tar(member: Member) -> bool:
    return member.head[257:265] in (b"ustar\x0000", b"ustar  \0")


def _is_workbook(archive: zipfile.ZipFile, name: str) -> bool:
    names = set(archive.namelist())
    if names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} and names & _OFFICE_PARTS:
        return True
    if names & _OFFICE_PARTS:
        raise UserError(f"{name} is an office document. Save it as CSV or text, in UTF-8.")
    return False


def _zipped_names(archive: zipfile.ZipFile) -> list[str]:
    return sorted(name for name in archive.namelist() if not name.endswith("/") and not is_clutter(name))


def _unzip(archive: zipfile.ZipFile, name: str, path: str) -> Member:
    with reporting_damage(path):
        try:
            return _member(f"{path}/{name}", archive.open(name))
        except RuntimeError:
            raise UserError(
                f"{path} needs a password or a rare kind of compression. Unzip it first."
            ) from None


def _untar(member: Member) -> Iterator[Member]:
    with reporting_damage(member.name), tarfile.open(fileobj=member.stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and not is_clutter(entry.name) and (file := archive.extractfile(entry)):
                yield _member(f"{member.name}/{entry.name}", file)


def _member(name: str, file: IO[bytes], on_disk: bool = False) -> Member:
    stream = checked(name, file)
    if compression := _match(_COMPRESSIONS, stream.peek()):
        stream = unpacked(name, stream, compression)
    head = stream.peek()
    if what := _match(_NOT_READ, head):
        raise UserError(f"{name} is {what}.")
    return Member(name, stream, head, file if on_disk and not compression else None)


def _match(signatures: dict[bytes, str], head: bytes) -> str | None:
    return next((what for signature, what in signatures.items() if re.match(signature, head)), None)
