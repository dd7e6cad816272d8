"""Finding where a table's title and header end and its data begins."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from preprocessing.errors import UserError, named
from preprocessing.tables.columns import (
    LABEL_NAMES,
    TEXT_NAMES,
    ColumnChooser,
    Wanted,
    describe_column,
    given_column,
)
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Row

MAX_TITLE_ROWS = 20
_KNOWN_NAMES = set().union(*TEXT_NAMES, *LABEL_NAMES)


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. The rows before `first_line` are the header and any title."""

    header: Row | None
    first_line: int
    text: int
    label: int | None

    def describe(self, column: int) -> str:
        return describe_column(column, self.header)


def find_layout(rows: Sequence[Row], wanted: Wanted, name: str, header: Row | None = None) -> Layout:
    """`rows` are the first rows that hold anything. Only JSON Lines comes with its `header`."""
    header = header or named_header(rows, wanted)
    if header:
        body = [row for row in rows if row.line > header.line]
        return Layout(
            header, header.line + 1, *ColumnChooser(body or [header], header, wanted, name).choose()
        )
    wide = (index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if row.filled > 1)
    first, *body = rows[next(wide, 0) :]
    for column in (wanted.text_column, wanted.label_column):
        given_column(column, first, name)
    text, label = ColumnChooser([first, *body], None, wanted, name).choose()
    if _is_header(first, body, text, label, wanted, name):
        return Layout(first, first.line + 1, text, label)
    above = [row for row in rows if row.line < first.line]
    # With no header under it, a row of one cell may be data that lacks its label.
    start = first if not above or _is_title(above[-1], first) else above[0]
    return Layout(None, start.line, text, label)


def _is_title(row: Row, first: Row) -> bool:
    """Whether a row has no delimiter, has an empty row under it, or is Excel's note of the delimiter."""
    return len(row.cells) == 1 or row.line + 1 < first.line or row.cells[0] == "sep="


def named_header(rows: Sequence[Row], wanted: Wanted) -> Row | None:
    """The early row that best names columns, by a usual name or one that the user gave."""
    given = {column.casefold() for column in (wanted.text_column, wanted.label_column) if column}
    names = (_KNOWN_NAMES - set(wanted.label_keys)) | {name for name in given if not name.isdecimal()}
    has_columns = any(row.filled > 1 for row in rows)
    best, best_count, rows_above = None, 0, 0
    for row in rows[: MAX_TITLE_ROWS if has_columns else 1]:
        if has_columns and row.filled < 2:
            continue
        found = [column for column, cell in enumerate(row.cells) if cell.casefold() in names]
        # A label may be "question" too, but then it recurs in its column, in rows that are otherwise unlike.
        count = sum(not _recurs(row, column, rows) for column in found)
        if count > best_count and (rows_above == 0 or count > 1 or given & set(map(str.casefold, row.cells))):
            best, best_count = row, count
        rows_above += 1
    if best and best_count == 1 and not given and any(len(cell.split()) > 3 for cell in best.cells):
        return None
    return best


def _recurs(row: Row, column: int, rows: Sequence[Row]) -> bool:
    return any(other.cell(column) == row.cells[column] and other.cells != row.cells for other in rows)


def _is_header(first: Row, body: list[Row], text: int, label: int | None, wanted: Wanted, name: str) -> bool:
    """Whether a first row with no usual name is a header."""
    if not body or not _has_letters(first.cell(text)):
        return False
    is_short = len(first.cell(text).split()) <= 2
    if label is None:
        return is_short and any(_is_only_word(first, body, column) for column in range(len(first.cells)))
    key, counts = label_key(first.cell(label)), Counter(label_key(row.cell(label)) for row in body)
    if key in counts or key in wanted.label_keys or not _has_letters(key):
        return False
    is_only_word = _is_only_word(first, body, label)
    if is_only_word and is_short:
        return True
    if wanted.label_column or not (is_only_word or (is_short and median(counts.values()) > 1)):
        return False
    raise UserError(
        f"{name}, line {first.line}, may be a header, or the only row with the label {first.cell(label)!r}. "
        f"Give {named('label_column', first.cell(label))} for a header, "
        f"or {named('label_column', label + 1)} for a row."
    )


def _is_only_word(first: Row, body: list[Row], column: int) -> bool:
    """Whether a column has a word above its numbers or emoji."""
    below = [row.cell(column) for row in body if row.cell(column)]
    return bool(below) and _has_letters(first.cell(column)) and not any(map(_has_letters, below))


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))
