"""Numbers the distinct tokens of a corpus as they stream past.

It splits as `tf.strings.split` does, in one pass where `TextVectorization.adapt` and a lookup need two.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preprocessing.errors import UserError
from preprocessing.native import Ints, Longs, bare_kernel, inline

Bytes = NDArray[np.uint8]

LINE_END = -1
MAX_TOKEN_BYTES = 10_000

_NEWLINE = ord("\n")
_EMPTY = -1
_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


class Interner:
    """An open-addressing hash table. Token n is `spellings[bounds[n]:bounds[n + 1]]`."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.empty(0, np.int32)
        self._spellings = np.empty(0, np.uint8)
        self._bounds = np.zeros(1, np.int64)
        self._counts = np.empty(0, np.int64)

    @property
    def counts(self) -> Longs:
        return self._counts[: self.size]

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + int(self._bounds[self.size]) + 16 * self.size

    def spellings(self, numbers: Longs) -> list[str]:
        spans = zip(self._bounds[numbers].tolist(), self._bounds[numbers + 1].tolist(), strict=True)
        return [str(self._spellings.data[start:stop], "utf-8") for start, stop in spans]

    def save(self, path: Path) -> None:
        bounds = self._bounds[: self.size + 1]
        np.savez(path, spellings=self._spellings[: bounds[-1]], bounds=bounds, counts=self.counts)

    @classmethod
    def load(cls, path: Path) -> "Interner":
        interner = cls()
        with np.load(path) as saved:
            interner._spellings, interner._bounds = saved["spellings"], saved["bounds"]
            interner._counts = saved["counts"]
        interner.size = len(interner._counts)
        return interner

    def add(self, text: bytes) -> Ints:
        """The number of each token, and LINE_END for each line break. The text's end ends a token."""
        self._make_room(tokens=len(text) // 2 + 1, spelling_bytes=len(text))
        numbers = np.empty(len(text) + 1, np.int32)
        table = self._slots, self._spellings, self._bounds, self._counts
        length, self.size = _intern(np.frombuffer(text + b" ", np.uint8), numbers, *table, self.size)
        if length < 0:
            raise token_too_long(text[~length : ~length + 30].decode(errors="ignore"))
        return numbers[:length]

    def _make_room(self, tokens: int, spelling_bytes: int) -> None:
        self._spellings = _grown(self._spellings, self._bounds[self.size], spelling_bytes)
        self._bounds = _grown(self._bounds, self.size + 1, tokens)
        self._counts = _grown(self._counts, self.size, tokens)
        if len(self._slots) < max(2 * self.size, self.size + tokens) + 1:
            self._slots = np.full(1 << (2 * (self.size + tokens)).bit_length(), _EMPTY, np.int32)
            _rehash(self._slots, self._spellings, self._bounds, self.size)


def token_too_long(start: str) -> UserError:
    return UserError(
        f"The corpus has a token of more than {MAX_TOKEN_BYTES:,} bytes, the limit. It starts {start!r}. "
        "Remove it, or put spaces between its words."
    )


def _grown(array: NDArray[Any], used: int, extra: int) -> NDArray[Any]:
    if used + extra <= len(array):
        return array
    larger = np.zeros(2 * (used + extra), array.dtype)  # Pages that are never written cost no memory.
    larger[:used] = array[:used]
    return larger


@inline
def _is_space(byte: int) -> bool:
    return byte <= 32 and (byte == 32 or 9 <= byte <= 13)


@inline
def _first_slot(hashed: np.uint64, slots: Ints) -> int:
    return np.int64(hashed ^ (hashed >> np.uint64(32))) & (len(slots) - 1)  # type: ignore[return-value]


@inline
def _spells(spellings: Bytes, bounds: Longs, number: int, text: Bytes, start: int, stop: int) -> bool:
    first = bounds[number]
    if bounds[number + 1] - first != stop - start:
        return False
    while start < stop and spellings[first] == text[start]:
        first += 1
        start += 1
    return start == stop


@bare_kernel
def _intern(
    text: Bytes, numbers: Ints, slots: Ints, spellings: Bytes, bounds: Longs, counts: Longs, size: int
) -> tuple[int, int]:
    """Returns the count of numbers written, or `~place` of a token that is too long, and the new size."""
    length = start = 0
    hashed = _FNV_START
    for place in range(len(text)):
        if not _is_space(text[place]):
            hashed = (hashed ^ text[place]) * _FNV_PRIME
            continue
        if place - start > MAX_TOKEN_BYTES:
            return ~start, size
        if place > start:
            slot = _first_slot(hashed, slots)
            number = slots[slot]
            while number != _EMPTY and not _spells(spellings, bounds, number, text, start, place):
                slot = (slot + 1) & (len(slots) - 1)
                number = slots[slot]
            if number == _EMPTY:
                number = size
                slots[slot] = number
                size += 1
                bounds[size] = bounds[number] + place - start
                for offset in range(place - start):
                    spellings[bounds[number] + offset] = text[start + offset]
            counts[number] += 1
            numbers[length] = number
            length += 1
        if text[place] == _NEWLINE:
            numbers[length] = LINE_END
            length += 1
        start = place + 1
        hashed = _FNV_START
    return length, size


@bare_kernel
def _rehash(slots: Ints, spellings: Bytes, bounds: Longs, size: int) -> None:
    for number in range(size):
        hashed = _FNV_START
        for place in range(bounds[number], bounds[number + 1]):
            hashed = (hashed ^ spellings[place]) * _FNV_PRIME
        slot = _first_slot(hashed, slots)
        while slots[slot] != _EMPTY:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
