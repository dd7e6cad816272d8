"""Cutting text into rows of cells, each with its line number.

The csv module does the cutting. Unlike `pandas.read_csv`, it refuses a stray quote, which would otherwise
swallow the rows after it, and it takes rows of any width and knows their lines.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Final, NamedTuple

import orjson

from preprocessing.errors import UserError
from preprocessing.files.reading import MAX_LINE_CHARACTERS

MAX_COLUMNS = 1_000
SAMPLE_ROWS = 200
NESTED = "\0"  # Stands for a JSON list or object, which is neither a text nor a label.
_DELIMITERS = "\t;,|"  # Of two that fit equally, the one that is rarer in prose comes first.
_JSON_LINES_NAME = re.compile(r"\.(jsonl|ndjson)(\.(gz|bz2|xz))?$", re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS + 1))


class Row(NamedTuple):
    line: int
    cells: list[str]
    source: str = ""  # Its last line, as the file has it.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Dialect:
    """How a file's cells are parted. `regularity` is the share of its first rows that have `width` cells."""

    delimiter: str
    quoted: bool = True
    width: int = 1
    regularity: float = 0.0

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Final = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=True, strict=strict
        )


def first_lines(head: str) -> list[str]:
    return [line + "\n" for line in head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]


def is_json_lines(head: str, name: str) -> bool:
    return bool(re.match(r'\s*\{\s*"[^"\n]*"\s*:', head) or (head.strip() and _JSON_LINES_NAME.search(name)))


def find_dialect(head: str) -> Dialect:
    """The delimiter that cuts the most rows into the same number of cells."""
    lines = first_lines(head)
    best = Dialect(",")
    for delimiter in _DELIMITERS:
        quoted = delimiter != "\t" or not _has_bare_quotes(lines)
        widths = Counter(len(cells) for cells in Dialect(delimiter, quoted).reader(lines))
        total = widths.total()
        del widths[1]
        for width, count in widths.most_common(1):
            if 2 * widths.total() >= total and count / total > best.regularity:
                best = Dialect(delimiter, quoted, width, count / total)
    return best


def _has_bare_quotes(lines: list[str]) -> bool:
    """Many programs write TSV with no quoting, so that a quote is a character like any other."""
    try:
        list(Dialect("\t").reader(lines, strict=True))
    except csv.Error as error:
        return "end of data" not in str(error) or all("\t" in line for line in lines)
    return False


def delimited_rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Row]:
    start, size, line = 1, 0, ""

    def bounded() -> Iterator[str]:
        nonlocal size, line
        for line in lines:
            size += len(line)
            if size > MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{name}, line {start:,}, starts a row longer than the limit of "
                    f"{MAX_LINE_CHARACTERS:,} characters. Look there for a quote that is not closed."
                )
            size += 1
            yield line + "\n"

    reader = dialect.reader(bounded(), strict=True)
    try:
        for cells in reader:
            _check_width(len(cells), name, start)
            yield Row(start, [cell.strip().lstrip("\ufeff") for cell in cells], line)
            start, size = reader.line_num + 1, 0
    except csv.Error:
        raise stray_quote(name, start) from None


def stray_quote(name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line:,}, has a quote that does not close at the end of its cell. "
        'Put the whole cell in quotes, and write a quote inside it as "".'
    )


def json_rows(lines: Iterable[str], name: str) -> Iterator[Row]:
    """A header of the keys that the first objects have, then each object's values in that order."""
    objects = ((number, _parse_object(line, name, number)) for number, line in enumerate(lines, 1))
    first = list(islice(objects, SAMPLE_ROWS))
    keys = list(dict.fromkeys(key for _, record in first for key in record))
    _check_width(len(keys), name, 1)
    yield Row(0, keys)
    for number, record in chain(first, objects):
        yield Row(number, [_json_cell(record.get(key)) for key in keys] if record else [])


def _parse_object(line: str, name: str, number: int) -> dict[str, Any]:
    if not line.strip():
        return {}
    with suppress(orjson.JSONDecodeError):
        if isinstance(record := orjson.loads(line), dict):
            return record
    raise UserError(
        f"{name}, line {number:,}, is not a JSON object. JSON Lines has a whole one on each line."
    )


def _json_cell(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        return NESTED
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def _check_width(width: int, name: str, line: int) -> None:
    if width > MAX_COLUMNS:
        raise UserError(f"{name}, line {line:,}, has {width:,} columns, but the limit is {MAX_COLUMNS:,}.")
