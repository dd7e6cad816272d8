"""Streams of a file's bytes, whose failures name the file, whichever reader meets them."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from preprocessing.errors import UserError

HEAD_BYTES = 1 << 16
MAX_ZSTANDARD_RATIO = 1_000  # About the most that gzip can reach. Text packs to a third or a tenth.


class CutOffError(UserError):
    """Compressed data ends too soon. `read1` has given all that could be unpacked by then."""


def checked(name: str, file: Any, limit: Callable[[], int] | None = None) -> io.BufferedReader:
    """A stream whose `peek` gives HEAD_BYTES if the file has as many."""
    return io.BufferedReader(_Checked(name, file, limit), HEAD_BYTES)


def unpacked(name: str, packed: io.BufferedReader, compression: Any) -> io.BufferedReader:
    from xopen import xopen

    if compression != "zst":
        return checked(name, xopen(packed, "rb", threads=0, format=compression))

    def limited(stream: io.BufferedReader) -> io.BufferedReader:
        file = xopen(stream, "rb", threads=0, format="zst")
        return checked(name, file, lambda: MAX_ZSTANDARD_RATIO * max(stream.raw.tell(), HEAD_BYTES))

    # A trial of the first bytes finds a bomb in a moment, where a reader would work through it for long.
    trial = limited(checked(name, io.BytesIO(packed.peek())))
    with suppress(CutOffError):
        while trial.read1(HEAD_BYTES):
            pass
    return limited(packed)


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # Each library of compression has exceptions of its own.
        kind = CutOffError if isinstance(error, EOFError) else UserError
        raise kind(f"{name} is damaged or cut off ({error}). Copy or download it again.") from None


class _Checked(io.RawIOBase):
    def __init__(self, name: str, file: Any, limit: Callable[[], int] | None) -> None:
        self._name, self._file, self._limit = name, file, limit
        self._position = 0
        self._failure: UserError | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        view, size = memoryview(buffer), 0
        try:
            with reporting_damage(self._name):
                while not self._failure and size < len(view) and (got := self._file.readinto1(view[size:])):
                    size += got
        except UserError as error:
            self._failure = error  # What came before it is given first.
        if self._failure and not size:
            raise self._failure
        self._position += size
        if self._limit and self._position > self._limit():
            raise UserError(
                f"{self._name} unpacks to over {MAX_ZSTANDARD_RATIO:,} times its size, which is the limit. "
                "If it is the right file, unpack it first."
            )
        return size
