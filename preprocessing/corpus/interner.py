"""Numbers the distinct tokens of a corpus as they stream past.

It splits as `tf.strings.split` does, in one pass where `TextVectorization.adapt` and a lookup need two.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from preprocessing.errors import UserError
from preprocessing.native import Ints, Longs, bare_kernel, inline, prefetch

Bytes = NDArray[np.uint8]
Places = NDArray[np.uint32]  # Numba would check a signed index for being negative.
Words = NDArray[np.uint64]

LINE_END = -1
MAX_TOKEN_BYTES = 10_000

_NEWLINE = ord("\n")
_PADDING = bytes(64)  # Text is read many bytes at a time.
_TOKENS_AT_ONCE = 1 << 15  # The table keeps room for all of them to be new.
_AHEAD = 64  # So many tokens' slots are fetched from memory together.
_SHORT = 11
_ONES = np.uint64(2**64 - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


class Interner:
    """An open-addressing hash table. Token n and a line break are `spellings[bounds[n]:bounds[n + 1]]`.

    A slot is 16 bytes, and holds a token's key and its number. The key of a token of up to 11 bytes is those
    bytes and its length, so that finding it reads one cache line. A longer token's key is a hash.
    """

    def __init__(
        self, longest: int = MAX_TOKEN_BYTES, require: Callable[[int], None] = lambda _: None
    ) -> None:
        """`require` is told the peak bytes before the table grows, and may refuse."""
        self.size = 0
        self._longest, self._require = longest, require
        self._slots = np.empty((0, 2), np.uint64)
        self._spellings = np.empty(0, np.uint8)
        self._bounds = np.zeros(1, np.int64)

    @property
    def peak_bytes(self) -> int:
        """With a count for each token, and the copy that an array needs while it grows."""
        return self._slots.nbytes + 2 * int(self._bounds[self.size]) + 24 * self.size

    def bytes_from(self, number: int) -> Bytes:
        """The tokens from `number` on, each on a line."""
        return self._spellings[self._bounds[number] : self._bounds[self.size]]

    def spellings(self, numbers: Longs) -> list[str]:
        spans = zip(self._bounds[numbers].tolist(), (self._bounds[numbers + 1] - 1).tolist(), strict=True)
        data = self._spellings.data
        return [str(data[start:stop], "utf-8") for start, stop in spans]

    def holding(self, character: str) -> Longs:
        """The numbers of the tokens that have this ASCII character."""
        places = np.flatnonzero(self.bytes_from(0) == ord(character))
        return np.unique(np.searchsorted(self._bounds[: self.size], places, "right") - 1)

    def save(self, path: Path, counts: Longs) -> None:
        np.savez(path, spellings=self.bytes_from(0), bounds=self._bounds[: self.size + 1], counts=counts)

    @classmethod
    def load(cls, path: Path) -> tuple["Interner", Longs]:
        interner = cls()
        with np.load(path) as saved:
            interner._spellings, interner._bounds = saved["spellings"], saved["bounds"]
            interner.size = len(interner._bounds) - 1
            return interner, saved["counts"]

    def add(self, text: bytes) -> Ints:
        """The number of each token, and LINE_END for each line break. The text's end ends a token."""
        padded = np.frombuffer(b"".join([b" ", text, b" ", _PADDING]), np.uint8)
        spaces = np.empty(len(padded), np.uint32)
        spaces = spaces[: _find_spaces(padded, spaces)]
        numbers, length = np.empty(2 * len(spaces), np.int32), 0
        keys = np.empty((_AHEAD, 3), np.uint64)
        for first in range(0, len(spaces) - 1, _TOKENS_AT_ONCE):
            some = spaces[first : first + _TOKENS_AT_ONCE + 1]
            self._make_room(tokens=len(some), spelling_bytes=int(some[-1] - some[0]) + len(_PADDING))
            table = self._slots, self._spellings, self._bounds, self.size
            added, self.size = _intern(padded, some, self._longest, keys, numbers[length:], *table)
            if added < 0:
                raise token_too_long(padded[~added:].tobytes(), self._longest)
            length += added
        return numbers[:length]

    def _make_room(self, tokens: int, spelling_bytes: int) -> None:
        needed = (self.size + tokens) * 4 // 3
        slots = len(self._slots) if needed <= len(self._slots) else 1 << needed.bit_length()
        self._require(self.peak_bytes + 16 * (slots - len(self._slots)))
        self._spellings = grown(self._spellings, self._bounds[self.size], spelling_bytes)
        self._bounds = grown(self._bounds, self.size + 1, tokens)
        if slots > len(self._slots):
            # Pages cost nothing until they are written, so the old table is gone before the new one counts.
            self._slots = np.zeros((slots, 2), np.uint64)
            _rehash(self._slots, self._spellings, self._bounds, self.size)


def token_too_long(token: bytes, limit: int) -> UserError:
    what = "a token" if limit == MAX_TOKEN_BYTES else "a stretch with no space"
    return UserError(
        f"The corpus has {what} of more than {limit:,} bytes, the limit. "
        f"It starts {token[:30].decode(errors='ignore')!r}. Remove it, or put spaces between its words."
    )


def grown(array: NDArray[Any], used: int, extra: int) -> NDArray[Any]:
    """The array, or a longer one that starts alike and goes on with zeros."""
    if used + extra <= len(array):
        return array
    larger = np.zeros(2 * (used + extra), array.dtype)  # Pages that are never written cost no memory.
    larger[:used] = array[:used]
    return larger


@bare_kernel
def add_counts(numbers: Ints, counts: Longs) -> None:
    for place in range(len(numbers)):
        if numbers[place] != LINE_END:
            counts[np.uint32(numbers[place])] += 1


@intrinsic
def _eight_bytes(_: Any, text: Any, place: Any) -> Any:
    """The bytes from `place` on as one number, the first lowest, as on every machine that TensorFlow has."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(text)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], place, types.intp)])
        word = context.get_value_type(types.uint64)
        return builder.load(builder.bitcast(address, word.as_pointer()), align=1)

    return types.uint64(text, place), build


@intrinsic
def _spaces_among_64(_: Any, text: Any, place: Any) -> Any:
    """A bit for each of the 64 bytes from `place` on, which is set for ASCII white space."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        data = context.make_array(text)(context, builder, arguments[0]).data
        block = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer()), align=1)
        is_blank = builder.icmp_unsigned("==", block, vector([32] * 64))
        is_control = builder.icmp_unsigned("<", builder.sub(block, vector([9] * 64)), vector([5] * 64))
        return builder.bitcast(builder.or_(is_blank, is_control), ir.IntType(64))

    return types.uint64(text, types.intp), build


@bare_kernel
def _find_spaces(text: Bytes, spaces: Places) -> int:
    found = np.uint64(0)
    for start in range(0, len(text) - len(_PADDING), 64):
        bits = _spaces_among_64(text, start)
        while bits:
            spaces[found] = start + np.int64(trailing_zeros(bits))
            found += np.uint64(1)
            bits &= bits - np.uint64(1)
    return int(found)


@inline
def _key(text: Bytes, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """64 bits and 32 more, which are never 0."""
    if length <= _SHORT:
        head = _eight_bytes(text, start) & (_ONES >> np.uint64(64 - 8 * min(length, 8)))
        tail = _eight_bytes(text, start + 8) & ~(_ONES << np.uint64(8 * max(length - 8, 0)))
        return head, tail | np.uint64(length << 24)
    hashed = np.uint64(length)
    for place in range(start, start + length - 8, 8):
        hashed = (hashed ^ _eight_bytes(text, place)) * _MIXER
        hashed ^= hashed >> _HALF
    return hashed ^ _eight_bytes(text, start + length - 8), _LOW_HALF


@inline
def _first_slot(head: np.uint64, tail: np.uint64, slots: Words) -> np.uint64:
    hashed = (head + (tail << np.uint64(7))) * _MIXER
    return ((hashed ^ (hashed >> _HALF)) * _MIXER >> _HALF) & np.uint64(len(slots) - 1)


@inline
def _spells(spellings: Bytes, bounds: Longs, number: np.int64, text: Bytes, start: int, length: int) -> bool:
    """For a long token, whose last eight bytes are equal if its key and all its other bytes are."""
    first = bounds[number]
    if bounds[number + 1] - first != length + 1:
        return False
    differences = np.uint64(0)
    for offset in range(0, length - 8, 8):
        differences |= _eight_bytes(spellings, first + offset) ^ _eight_bytes(text, start + offset)
    return not differences


@bare_kernel
def _intern(
    text: Bytes,
    spaces: Places,
    longest: int,
    keys: Words,
    numbers: Ints,
    slots: Words,
    spellings: Bytes,
    bounds: Longs,
    size: int,
) -> tuple[int, int]:
    """Returns the count of numbers written, or `~place` of a token that is too long, and the new size."""
    written, mask = np.uint64(0), np.uint64(len(slots) - 1)
    for first in range(0, len(spaces) - 1, _AHEAD):
        some = spaces[first : first + _AHEAD + 1]
        for nth in range(len(some) - 1):
            start, length = some[nth] + 1, np.int64(some[nth + 1]) - some[nth] - 1
            if length > longest:
                return ~start, size
            if length:
                keys[nth, 0], keys[nth, 1] = head, tail = _key(text, start, length)
                keys[nth, 2] = slot = _first_slot(head, tail, slots)
                prefetch(slots, 2 * np.int64(slot))
        for nth in range(len(some) - 1):
            start, length = some[nth] + 1, np.int64(some[nth + 1]) - some[nth] - 1
            if length:
                head, tail, slot = keys[nth, 0], keys[nth, 1], keys[nth, 2]
                while slots[slot, 1]:
                    if (slots[slot, 0] == head) & (slots[slot, 1] & _LOW_HALF == tail):
                        number = np.int64(slots[slot, 1] >> _HALF)
                        if length <= _SHORT or _spells(spellings, bounds, number, text, start, length):
                            break
                    slot = (slot + np.uint64(1)) & mask
                else:
                    slots[slot, 0], slots[slot, 1] = head, tail | np.uint64(size) << _HALF
                    for offset in range(length):
                        spellings[bounds[size] + offset] = text[start + offset]
                    spellings[bounds[size] + length] = _NEWLINE
                    bounds[size + 1] = bounds[size] + length + 1
                    size += 1
                numbers[written] = slots[slot, 1] >> _HALF
                written += np.uint64(1)
            if text[some[nth + 1]] == _NEWLINE:
                numbers[written] = LINE_END
                written += np.uint64(1)
    return np.int64(written), size  # type: ignore[return-value]


@bare_kernel
def _rehash(slots: Words, spellings: Bytes, bounds: Longs, size: int) -> None:
    for number in range(size):
        head, tail = _key(spellings, bounds[number], bounds[number + 1] - bounds[number] - 1)
        slot = _first_slot(head, tail, slots)
        while slots[slot, 1]:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot, 0], slots[slot, 1] = head, tail | np.uint64(number) << _HALF
