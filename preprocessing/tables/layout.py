"""Finding a table's header, and its columns of text and labels. Doubt is refused with the flag to give."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from preprocessing.errors import UserError
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Row

# A name in an earlier group wins over one in a later group.
TEXT_NAMES = (
    {"text", "texts", "sentence", "sentences", "文本", "句子"},
    {"body", "comment", "content", "message", "phrase", "question", "review", "tweet", "utterance", "内容"},
)
LABEL_NAMES = (
    {"label", "labels", "emoji", "标签"},
    {"category", "class", "emotion", "intent", "rating", "sentiment", "tag", "target", "topic", "类别"},
)
MAX_TITLE_ROWS = 20
_KNOWN_NAMES = set().union(*TEXT_NAMES, *LABEL_NAMES)


@dataclass(frozen=True)
class Wanted:
    """What the caller knows. A column is a name, or a number from 1. `label_keys` may be empty."""

    text_column: str | None
    label_column: str | None = None
    labelled: bool = False
    label_keys: Collection[str] = ()


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. The rows before `first_line` are the header and any title."""

    header: Row | None
    first_line: int
    text: int
    label: int | None

    def describe(self, column: int) -> str:
        return _describe(column, self.header)


def find_layout(rows: Sequence[Row], wanted: Wanted, name: str, header: Row | None = None) -> Layout:
    """`rows` are not empty: the first rows of the table, then perhaps a sample of the others."""
    header = header or named_header(rows, wanted)
    if header:
        body = [row for row in rows if row.line > header.line]
        return Layout(header, header.line + 1, *_Columns(body or [header], header, wanted, name).choose())
    wide = (index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if row.filled > 1)
    first, *body = rows[next(wide, 0) :]
    for column in (wanted.text_column, wanted.label_column):
        _given_column(column, first, name)
    text, label = _Columns([first, *body], None, wanted, name).choose()
    if _is_header(first, body, text, label, wanted, name):
        return Layout(first, first.line + 1, text, label)
    # With no header under it, a line is a title only if it has no delimiter. Otherwise it lacks a cell.
    start = next((row for row in rows if len(row.cells) > 1), first) if first.filled > 1 else first
    return Layout(None, start.line, text, label)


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
    for column in range(len(first.cells)) if label is None else [label]:
        below = [row.cell(column) for row in body if row.cell(column)]
        if below and _has_letters(first.cell(column)) and not any(map(_has_letters, below)):
            return label_key(first.cell(column)) not in wanted.label_keys
    if label is None or wanted.text_column or wanted.label_column or not _has_letters(first.cell(label)):
        return False
    key, counts = label_key(first.cell(label)), pd.Series([label_key(row.cell(label)) for row in body])
    sizes = counts.value_counts()
    if key in sizes or key in wanted.label_keys or sizes.median() < 2 or len(first.cell(text).split()) > 2:
        return False
    raise UserError(
        f"{name}, line {first.line}, may be a header, or the only row with the label {first.cell(label)!r}. "
        f"Give --label-column {first.cell(label)!r} for a header, or --label-column {label + 1} for a row."
    )


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _describe(column: int, header: Row | None) -> str:
    return (
        f"{column + 1} ({header.cell(column)[:40]!r})" if header and header.cell(column) else str(column + 1)
    )


def _given_column(given: str | None, header: Row, name: str) -> int | None:
    if given is None:
        return None
    if given.isdecimal() and 1 <= int(given) <= len(header.cells):
        return int(given) - 1
    found = [column for column, cell in enumerate(header.cells) if cell == given] or [
        column for column, cell in enumerate(header.cells) if cell.casefold() == given.casefold()
    ]
    if len(found) != 1:
        listed = ", ".join(_describe(column, header) for column in range(min(len(header.cells), 12)))
        raise UserError(
            f"{name} has {'more than one' if found else 'no'} column {given!r}. "
            f"Give --text-column or --label-column one of these: {listed}."
        )
    return found[0]


class _Columns:
    """Chooses a column by the user's flag, else by its name, else by what it holds."""

    def __init__(self, rows: Sequence[Row], header: Row | None, wanted: Wanted, name: str) -> None:
        self.frame = pd.DataFrame([row.cells for row in rows], dtype=object).fillna("")
        self.header = header
        self.widest = header or max(rows, key=lambda row: len(row.cells))
        self.wanted = wanted
        self.name = name

    def choose(self) -> tuple[int, int | None]:
        text = _given_column(self.wanted.text_column, self.widest, self.name)
        label = _given_column(self.wanted.label_column, self.widest, self.name)
        if text is not None and text == label:
            raise UserError(f"--text-column and --label-column both name column {text + 1}. Change one.")
        if text is None:
            text = self._by_name(TEXT_NAMES, "text", taken=label)
        if label is None and self.wanted.labelled:
            label = self._by_name(LABEL_NAMES, "label", taken=text)
        if text is None:
            text = self._text_by_content(taken=label)
        if label is None and self.wanted.labelled:
            label = self._label_by_content(taken=text)
        return text, label

    def _by_name(self, groups: Sequence[set[str]], role: str, taken: int | None) -> int | None:
        cells = self.header.cells if self.header else []
        for names in groups:
            found = [at for at, cell in enumerate(cells) if cell.casefold() in names and at != taken]
            if found:
                return self._only(found, role)
        return None

    def _text_by_content(self, taken: int | None) -> int:
        columns = self._in_use(taken)
        distinct = {column: self.frame[column].unique() for column in columns}
        letters = {column: sum(map(_prose_length, distinct[column])) for column in columns}
        rivals = [column for column in columns if 2 * letters[column] >= max(letters.values())]
        rivals = [column for column in rivals if any(" " in cell for cell in distinct[column])] or rivals
        if len(columns) == 2 and taken is None and self.wanted.labelled:  # The other must be the label.
            return max(rivals, key=lambda column: len(distinct[column]))
        return self._only(rivals, "text")

    def _label_by_content(self, taken: int) -> int:
        columns = self._in_use(taken)
        keys = {column: self.frame[column].map(label_key) for column in columns}
        known = [column for column in columns if keys[column].isin(self.wanted.label_keys).mean() > 0.5]
        # An id never repeats, and a constant tells no rows apart.
        repeating = [column for column in known or columns if 1 < keys[column].nunique() < len(self.frame)]
        return self._only(repeating or known or columns, "label")

    def _in_use(self, taken: int | None) -> list[int]:
        """The columns that most rows fill or, if there are none, those that any row fills."""
        shares = {at: share for at, share in enumerate((self.frame != "").mean()) if at != taken and share}
        return [column for column, share in shares.items() if share > 0.5] or list(shares)

    def _only(self, columns: list[int], role: str) -> int:
        if not columns:
            raise UserError(
                f"{self.name} has no column for the {role}. "
                "A row needs a sentence and a label, with a comma, a semicolon or a tab between them."
            )
        if len(columns) > 1:
            listed = " or ".join(_describe(column, self.header) for column in columns[:12])
            raise UserError(f"The {role} of {self.name} could be in column {listed}. Give --{role}-column.")
        return columns[0]


def _prose_length(cell: str) -> int:
    """The letters of a cell, unless it is one run of ASCII with digits or slashes, as ids and links are."""
    if cell.isascii() and " " not in cell and re.search(r"[\d/@]", cell):
        return 0
    return sum(map(str.isalpha, cell[:200]))
