"""What every format is read into: rows of cells, each with its place in the file."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from preprocessing.errors import UserError
from preprocessing.tables.dialect import Dialect

MAX_COLUMNS = 1_000
SAMPLE_ROWS = 2_000


class Row(NamedTuple):
    place: int  # The number of its first line, or of whatever else the format is counted in.
    cells: list[str]
    source: str = ""  # Its lines, in delimited text.
    record: dict[str, Any] | None = None  # Its values with their types, in a format that names them.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


# Takes all four fields as a tuple, in half the time that the constructor needs.
new_row: Callable[[tuple[int, list[str], str, dict[str, Any] | None]], Row] = partial(tuple.__new__, Row)


@dataclass(frozen=True)
class Grid:
    """A file's rows, with none left out. Without `keys`, a title and a header may be among them."""

    description: str
    rows: Iterator[Row]
    keys: list[str] | None = None
    unit: str = "line"
    dialect: Dialect | None = None


class Listed(str):
    """A cell that holds a list, such as labels or paragraphs. As a string it is their text."""

    items: tuple[str, ...]

    def __new__(cls, items: Sequence[str]) -> Self:
        cell = super().__new__(cls, ("\n" if any(" " in item for item in items) else " ").join(items))
        cell.items = tuple(items)
        return cell


class Nested(str):
    """A cell that holds objects or lists of lists, and so is neither a text nor a label."""


def cell_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if not isinstance(value, list | dict):
        return str(value).lower()
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return Listed([cell for cell in map(cell_of, value) if cell.strip()])
    return Nested(json.dumps(value, ensure_ascii=False) if value else "")


def grid_of_records(
    description: str, records: Iterable[tuple[int, dict[str, Any] | None]], name: str, unit: str = "line"
) -> Grid:
    """A column for each key of the first records. None stands for an empty line."""
    rest = iter(records)
    first = list(islice(rest, SAMPLE_ROWS))
    keys = list(dict.fromkeys(key for _, record in first for key in record or ()))
    check_width(len(keys), name)
    rows = (
        new_row((place, [] if record is None else list(map(cell_of, map(record.get, keys))), "", record))
        for place, record in chain(first, rest)
    )
    return Grid(description, rows, keys, unit)


def check_width(width: int, where: str) -> None:
    if width > MAX_COLUMNS:
        raise UserError(f"{where} has {width:,} columns, but the limit is {MAX_COLUMNS:,}.")
