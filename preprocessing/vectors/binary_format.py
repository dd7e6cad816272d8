"""word2vec binary: a header line, then for each word its bytes, a space and little-endian float32.

The original tool ends each record with a line end, which proves that the reader is in step. gensim does not,
and it also writes words that have spaces, so in its files the numbers must show where a word ends.
"""

import re

import numpy as np

from preprocessing.errors import UserError, named
from preprocessing.files.reading import CHUNK_BYTES, Member
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS, Collector, Header, check_dim
from preprocessing.vectors.word_vectors import Matrix, WordVectors

_MAX_WORD_BYTES = 4 * MAX_WORD_CHARACTERS
_MAX_SPACES = 20
_WORD_BYTES = rb"[^\0-\x08\n-\x20]{0,%d}+" % _MAX_WORD_BYTES
_UP_TO_SPACE = re.compile(_WORD_BYTES + b" ")
# Bytes that are read out of step have exponents of every size. Trained numbers do not.
_ABSURD = 1e12
_USUAL = (1e-6, 1e3)
_OUT_OF_STEP = (
    "may be out of step: {}. A word with a space, a wrong header or damage does that. "
    "Copy the file again, or save the vectors as text."
)


def read_binary(member: Member, header: Header, max_vocab: int | None, encoding: str) -> WordVectors:
    check_dim(header.dim, member.name)
    member.stream.readline()
    collector = Collector(member.name, "record", header, max_vocab)
    records = _Records(member, header, encoding, collector)
    unreadable = 0
    while collector.room != 0 and (taken := records.take()):
        words = [_decode(word, encoding) for word, _ in taken]
        # A few words are cut in mid-character by the original tool. If most are, these are not words.
        unreadable += words.count("")
        if 2 * unreadable > collector.rows_read + len(words):
            raise UserError(
                f"Most words of {member.name} are not {encoding}. "
                f"Name their encoding with {named('encoding')}, or check the dimension in its header."
            )
        block = _numbers(b"".join([numbers for _, numbers in taken])).reshape(-1, header.dim)
        places = range(collector.rows_read + 1, collector.rows_read + len(words) + 1)
        if not records.line_end and (absurd := (np.isfinite(block) & (abs(block) > _ABSURD))).any():
            finding = f"it has the number {block[absurd][0]:.3g}"
            raise collector.error(places[int(absurd.any(axis=1).argmax())], _OUT_OF_STEP.format(finding))
        collector.add(words, block, places)
    return collector.finish()


class _Records:
    """Cuts the stream into words and the bytes of their numbers."""

    def __init__(self, member: Member, header: Header, encoding: str, collector: Collector) -> None:
        self.stream = member.stream
        self.encoding = encoding
        self.collector = collector
        self.reads_all = collector.max_vocab is None or collector.max_vocab > header.count
        self.size = 4 * header.dim
        self.reach = 3 * _MAX_WORD_BYTES + self.size  # No decision about a record looks further ahead.
        self.data = self.stream.read(self.reach + CHUNK_BYTES)
        self.line_end = b"\n" if self._has_line_ends(header.count) else b""
        # gensim also writes the line end itself as a word.
        self.first_word = re.compile(rb"([^ \n]{0,%d}+|\n+) " % _MAX_WORD_BYTES)
        self.plain_record = re.compile(
            b"%b(?!%b )(.{%d})%b" % (self.first_word.pattern, _WORD_BYTES, self.size, self.line_end),
            re.DOTALL,
        )

    def take(self) -> list[tuple[bytes, bytes]]:
        """The next records, or none at the end of the file."""
        data = self.data + self.stream.read(max(0, self.reach + CHUNK_BYTES - len(self.data)))
        stop = CHUNK_BYTES if len(data) >= self.reach + CHUNK_BYTES else len(data.rstrip())
        taken: list[tuple[bytes, bytes]] = []
        at, room = 0, self.collector.room
        while at < stop and len(taken) != room:
            if found := self.plain_record.match(data, at):
                taken.append((found[1], found[2]))
                at = found.end()
            else:
                start = self._start_of_numbers(data, at, self.collector.rows_read + len(taken) + 1)
                taken.append((data[at : start - 1], data[start : start + self.size]))
                at = start + self.size + len(self.line_end)
        self.data = data[at:]
        return taken

    def _has_line_ends(self, count: int) -> bool:
        end = rb"(?:\n|\Z)" if count > 2 else rb"\n"  # One line end alone may be a byte of a number.
        record = rb"[^ \n]*+ (?:%b ){0,%d}?.{%d}%b" % (_WORD_BYTES, _MAX_SPACES, self.size, end)
        return bool(re.match(b"(?:%b){%d}" % (record, min(count, 3)), self.data, re.DOTALL))

    def _start_of_numbers(self, data: bytes, at: int, place: int) -> int:
        """For a record in which more than one space may end the word: the one reading that holds up."""
        starts = [start for start in self._after_spaces(data, at) if self._fits(data, start + self.size)]
        if not starts:
            if len(data) - at > _MAX_WORD_BYTES and b" " not in data[at : at + _MAX_WORD_BYTES + 1]:
                raise self.collector.long_word(place)
            raise self.collector.wrong_count(f"record {place:,} does not fit that")
        for holds_up in (self._has_sane_numbers, self._precedes_a_word, self._has_usual_numbers):
            if len(starts) > 1:
                starts = [start for start in starts if holds_up(data, start)] or starts
        # With line ends, a wrong choice cannot pass the next record. If the other reading would swallow
        # a whole record, the header's count will show a wrong choice.
        is_proved = (
            len(starts) == 1 or self.line_end or (self.reads_all and starts[1] - starts[0] > self.size)
        )
        if not is_proved:
            raise self.collector.error(place, _OUT_OF_STEP.format("it can be read in two ways"))
        return starts[0]

    def _after_spaces(self, data: bytes, at: int) -> list[int]:
        starts: list[int] = []
        found = self.first_word.match(data, at)
        while found and len(starts) <= _MAX_SPACES:
            starts.append(found.end())
            found = self._text_up_to_space(data, found.end())
        return starts

    def _text_up_to_space(self, data: bytes, at: int) -> re.Match[bytes] | None:
        found = _UP_TO_SPACE.match(data, at)
        return found if found and _decode(found[0], self.encoding) else None

    def _fits(self, data: bytes, end: int) -> bool:
        return end == len(data) or (end < len(data) and data.startswith(self.line_end, end))

    def _has_sane_numbers(self, data: bytes, start: int) -> bool:
        return bool((abs(_numbers(data[start : start + self.size])) <= _ABSURD).all())

    def _precedes_a_word(self, data: bytes, start: int) -> bool:
        end = start + self.size + len(self.line_end)
        return end >= len(data) or self._text_up_to_space(data, end) is not None

    def _has_usual_numbers(self, data: bytes, start: int) -> bool:
        sizes = abs(_numbers(data[start : start + self.size]))
        return bool(((sizes == 0) | ((_USUAL[0] <= sizes) & (sizes <= _USUAL[1]))).all())


def _numbers(data: bytes) -> Matrix:
    return np.frombuffer(data, "<f4").astype(np.float32, copy=False)


def _decode(word: bytes, encoding: str) -> str:
    try:
        return word.decode(encoding).lstrip("\n")
    except UnicodeError:
        return ""
