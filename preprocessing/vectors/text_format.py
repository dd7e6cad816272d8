"""GloVe text, and word2vec or fastText text, which is the same under a header."""

import codecs
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile

import numpy as np
import orjson

from preprocessing.errors import UserError, named
from preprocessing.files.reading import Member, line_blocks
from preprocessing.vectors.collector import Collector, Header, check_dim
from preprocessing.vectors.word_vectors import Matrix, WordVectors

logger = logging.getLogger(__name__)

NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_BLANKS = " \t\v\f"
_SAMPLE_ROWS = 50
# Such as café in cp1252, whose last byte would also open a character of UTF-8.
_SHORT_WESTERN_WORD = re.compile(rb"[ -~]{0,50}[\xdf-\xff]")
# A blank becomes a comma, and a byte that no number has becomes one that JSON refuses.
_TO_JSON = bytes(byte if byte in b"0123456789+-.eE\n" else b"!,"[byte in b" \t"] for byte in range(256))

NumberedLines = tuple[list[str], Sequence[int]]


def read_text(member: Member, max_vocab: int | None, encoding: str) -> WordVectors:
    chunks = _noting_open_end(member.chunks(encoding, errors="surrogateescape"), member.name)
    blocks = _numbered(line_blocks(chunks, member.name))
    blocks = (_without_cut_words(block, member.name, encoding) for block in blocks)
    lines, places = next(blocks, ([], []))
    header = Header.parse(lines[0]) if lines else None
    if header:
        check_dim(header.dim, member.name)
        lines, places = (lines[1:], places[1:]) if lines[1:] else next(blocks, ([], []))
    collector = Collector(member.name, "line", header, max_vocab)
    if not lines:
        return collector.finish()
    dim = _find_dim(lines[:_SAMPLE_ROWS], header, member.name)
    separator = "\t" if "\t" in lines[0].strip(_BLANKS) else " "
    for block, numbers in chain([(lines, places)], blocks):
        wanted = block[: collector.room]
        numbers = numbers[: len(wanted)]
        with np.errstate(over="ignore"):  # The collector names the line of a number that is too large.
            parsed = _parse_regular(wanted, separator, dim) or _parse_each(wanted, numbers, dim, collector)
        collector.add(*parsed, numbers)
        if collector.room == 0:
            break
    return collector.finish()


def _noting_open_end(chunks: Iterable[str], name: str) -> Iterator[str]:
    chunk = ""
    for chunk in chunks:
        yield chunk
    if chunk[-1:].isdigit():
        logger.warning("%s has no last line end. If it was cut off, its last number may be short.", name)


def _numbered(blocks: Iterable[list[str]]) -> Iterator[NumberedLines]:
    """The lines that are not blank, with their numbers."""
    start = 1
    for lines in blocks:
        places = [place for place, line in enumerate(lines, start) if line and not line.isspace()]
        if places:
            yield (lines if len(places) == len(lines) else [lines[place - start] for place in places]), places
        start += len(lines)


def _without_cut_words(block: NumberedLines, name: str, encoding: str) -> NumberedLines:
    """Empty each word that word2vec has cut in mid-character, and refuse other bad bytes."""
    lines, places = block
    for at, line in enumerate(lines):
        if line.isascii():
            continue
        try:
            line.encode()
        except UnicodeEncodeError as error:
            word, rest = line[: error.end], line[error.end :]
            if not (rest.startswith((" ", "\t")) and rest.isascii() and _is_cut(word, encoding)):
                raise UserError(
                    f"{name} is not {encoding} text at line {places[at]:,}. "
                    f"Name its encoding with {named('encoding')}, such as cp1252, utf-16 or gb18030."
                ) from None
            lines[at] = rest
    return lines, places


def _is_cut(word: str, encoding: str) -> bool:
    try:
        data = word.encode(encoding, "surrogateescape")
        codecs.getincrementaldecoder(encoding)().decode(data)  # It waits for the rest of a last character.
    except UnicodeError:
        return False
    return not _SHORT_WESTERN_WORD.fullmatch(data)


def _fields(line: str) -> list[bytes]:
    return line.encode().split()  # As bytes, because only ASCII white space parts fields.


def _count_numbers(fields: list[bytes]) -> int:
    """How many fields at the right are numbers. The first is the word, whatever it looks like."""
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields[1:])))


def _find_dim(lines: list[str], header: Header | None, name: str) -> int:
    counts = Counter(_count_numbers(_fields(line)) for line in lines)
    if header and header.dim in counts:
        return header.dim
    # A word such as "route 66" adds to a row's count, so a tie goes to the smaller.
    dim = min(counts, key=lambda count: (-counts[count], count))
    if dim == 0:
        raise UserError(
            f"{name} does not hold word vectors: it has the line {lines[0][:60]!r}. "
            "A line must be a word and its numbers, with spaces between them, such as 'cat 0.1 -0.2'."
        )
    if header:
        raise UserError(
            f"The header of {name} says {header.dim:,} dimensions, but its rows have {dim:,}. "
            "Mend or remove the header."
        )
    check_dim(dim, name)
    return dim


def _parse_regular(lines: list[str], separator: str, dim: int) -> tuple[list[str], Matrix] | None:
    """The fast way, for a block in which each line is one field and then `dim` plainly spelled numbers.

    The numbers are rewritten as a JSON array, which orjson parses over twice as fast as `np.loadtxt` would.
    """
    words, _, numbers = zip(*[line.rstrip(_BLANKS).partition(separator) for line in lines], strict=True)
    joined = "".join(words)
    if not all(words) or any(blank in joined for blank in _BLANKS):
        return None
    rows = "\n".join(numbers).encode().translate(_TO_JSON).replace(b"\n", b"],[")
    try:
        block = np.array(orjson.loads(b"[[%b]]" % rows), np.float32)
    except ValueError:
        return None
    return (list(words), block) if block.shape == (len(lines), dim) else None


def _parse_each(
    lines: list[str], places: Sequence[int], dim: int, collector: Collector
) -> tuple[list[str], Matrix]:
    """Take each line's numbers from the right, so that a word may hold spaces."""
    words, rows = [], []
    for line, place in zip(lines, places, strict=True):
        fields = line.encode().strip().rsplit(None, dim)
        if len(fields) == dim and line[0] in _BLANKS:
            fields.insert(0, b"")  # The word was itself white space.
        word, *numbers = fields
        if len(numbers) < dim or not all(map(NUMBER.fullmatch, numbers)) or _has_spare_number(word, numbers):
            raise collector.error(
                place,
                f"ends with {_count_numbers(_fields(line)):,} numbers where the others have {dim:,}. "
                "The file is cut off or damaged: copy it again, or mend that line.",
            )
        words.append(word.decode())
        rows.append([float(number) for number in numbers])
    return words, np.array(rows, np.float32)


def _has_spare_number(word: bytes, numbers: list[bytes]) -> bool:
    """Whether the word's last part reads as one more number. That of "route 66 0.1 0.2" does not."""
    parts = word.rsplit(None, 1)
    if len(parts) < 2 or not NUMBER.fullmatch(parts[1]) or parts[1].isalpha():
        return False
    return not parts[1].isdigit() or all(number.lstrip(b"-").isdigit() for number in numbers)


def holds_word(word: str) -> bool:
    """Whether a line of text gives this word back as it is."""
    intact = word == word.strip(_BLANKS) and "\n" not in word and "\r" not in word
    return intact and not _has_spare_number(word.encode(), [b"0.0"])
