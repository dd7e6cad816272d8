"""From pieces of text to the numbers of their tokens.

A tokeniser's rules are slow, and most of what stands between two spaces has been seen before. So the text is
split into such stretches first, and the rules see each distinct stretch once.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from preprocessing.corpus.interner import LINE_END, MAX_TOKEN_BYTES, Bytes, Interner, grown, token_too_long
from preprocessing.errors import UserError, named
from preprocessing.native import Ints, Longs, bare_kernel, kernel, prefetch
from preprocessing.text.rules import Tokenizer

MAX_STRETCH_BYTES = 5_000_000

_MOST_REMEMBERED_BYTES = 256 << 20
# Each use of the rules compiles their patterns, so stretches wait until one of these is reached.
_WAITING_STRETCHES = 1 << 21
_WAITING_NEW_BYTES = 1 << 19


def numbered(chunks: Iterable[str], tokenizer: Tokenizer, words: Interner, memory: int) -> Iterator[Ints]:
    """The tokens' numbers in `words`, with LINE_END for each line break. Chunks may be cut anywhere."""
    texts = _encoded(chunks, tokenizer)
    if tokenizer.only_splits:
        yield from map(words.add, _cut_at_spaces(texts, MAX_TOKEN_BYTES))
        return
    stretches = _Stretches(tokenizer, words)
    for text in _cut_at_spaces(map(_with_han_apart, texts), MAX_STRETCH_BYTES):
        stretches.add(text)
        is_full = stretches.peak_bytes > min(_MOST_REMEMBERED_BYTES, (memory - words.peak_bytes) // 4)
        if is_full or stretches.have_waited:
            yield from stretches.take()
        if is_full:
            stretches = _Stretches(tokenizer, words)
    yield from stretches.take()


def _encoded(chunks: Iterable[str], tokenizer: Tokenizer) -> Iterator[bytes]:
    for chunk in chunks:
        try:
            text = chunk.encode(errors="strict" if tokenizer.only_splits else "surrogatepass")
        except UnicodeEncodeError as error:
            raise UserError(
                f"The corpus has a lone surrogate, in {chunk[max(0, error.start - 20) : error.start + 1]!r}. "
                f"Check {named('encoding')}, or use {named('tokenizer')} standard, which replaces it."
            ) from None
        yield text.replace(b"\0", b" ") if tokenizer.splits_at_nul else text


def _cut_at_spaces(texts: Iterable[bytes], longest: int) -> Iterator[bytes]:
    """Move each cut between texts back to white space."""
    rest = b""
    for text in texts:
        cut = 0
        for space in b" \t\n\v\f\r":
            cut = max(cut, text.rfind(space, cut) + 1)
        if cut:
            yield rest + memoryview(text)[:cut]
        rest = text[cut:] if cut else rest + text
        if len(rest) > longest:
            raise token_too_long(rest, longest)
    yield rest


def _with_han_apart(text: bytes) -> bytes:
    """Chinese has no spaces, so its stretches would never repeat."""
    spaced = np.empty(2 * len(text), np.uint8)
    return spaced[: _space_han(np.frombuffer(text, np.uint8), spaced)].tobytes()


class _Stretches:
    """Once the rules have seen stretch n, its tokens are `tokens[bounds[n + 1]:bounds[n + 2] - 1]`.

    That holds for LINE_END too, which is -1 and its own token.
    """

    def __init__(self, tokenizer: Tokenizer, words: Interner) -> None:
        self._tokenizer, self._words = tokenizer, words
        self._distinct = Interner(MAX_STRETCH_BYTES)
        self._known = 0
        self._tokens = np.full(2, LINE_END, np.int32)
        self._bounds = np.array([0, 2], np.int64)
        self._waiting: list[Ints] = []
        self._waiting_count = 0

    @property
    def peak_bytes(self) -> int:
        return self._distinct.peak_bytes + 8 * int(self._bounds[self._known + 1]) + 4 * self._waiting_count

    @property
    def have_waited(self) -> bool:
        new = self._distinct.bytes_from(self._known)
        return self._waiting_count > _WAITING_STRETCHES or len(new) > _WAITING_NEW_BYTES

    def add(self, text: bytes) -> None:
        self._waiting.append(self._distinct.add(text).copy())  # The copy has no spare room.
        self._waiting_count += len(self._waiting[-1])

    def take(self) -> Iterator[Ints]:
        """The tokens of all that was added since the last time."""
        self._apply_rules()
        waiting, self._waiting, self._waiting_count = self._waiting, [], 0
        return (_expand(stretches, self._tokens, self._bounds) for stretches in waiting)

    def _apply_rules(self) -> None:
        text = str(self._distinct.bytes_from(self._known).data, "utf-8", "surrogatepass")
        for step in self._tokenizer.steps:
            text = step.apply_in_bulk(text)
        tokens = self._words.add(text.encode())
        known, size, used = self._known, self._distinct.size, self._bounds[self._known + 1]
        self._tokens = grown(self._tokens, used, len(tokens) + 1)  # `_expand` may read one too many.
        self._tokens[used : used + len(tokens)] = tokens
        self._bounds = grown(self._bounds, known + 2, size - known)
        self._bounds[known + 2 : size + 2] = used + 1 + np.flatnonzero(tokens == LINE_END)
        self._known = size


@bare_kernel
def _space_han(text: Bytes, spaced: Bytes) -> int:
    """Copy whole UTF-8 characters, with spaces around U+4E00 to U+9FFF. Returns the new length."""
    place = written = np.uint64(0)  # Numba would check a signed index for being negative.
    one, two = np.uint64(1), np.uint64(2)
    while place < np.uint64(len(text)):
        byte = text[place]
        if 0xE4 <= byte <= 0xE9 and (byte > 0xE4 or text[place + one] >= 0xB8):
            spaced[written] = spaced[written + two + two] = 32
            for _ in range(3):
                written += one
                spaced[written] = text[place]
                place += one
            written += two
        else:
            spaced[written] = byte
            place += one
            written += one
    return int(written)


@kernel
def _expand(stretches: Ints, tokens: Ints, bounds: Longs) -> Ints:
    length = 0
    for stretch in stretches:
        length += bounds[stretch + 2] - bounds[stretch + 1] - 1
        prefetch(tokens, bounds[stretch + 1])
    expanded, written = np.empty(length + 2, np.int32), 0
    for stretch in stretches:
        start, size = bounds[stretch + 1], bounds[stretch + 2] - bounds[stretch + 1] - 1
        # Nearly all have one token or two. To copy too many is cheaper than to guess which.
        expanded[written], expanded[written + 1] = tokens[start], tokens[start + 1]
        for nth in range(2, size):
            expanded[written + nth] = tokens[start + nth]
        written += size
    return expanded[:length]
