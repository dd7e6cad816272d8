"""Proving that delimited text was cut where its writer meant. Each row is held against its neighbours."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from statistics import mode
from typing import Self

from preprocessing.errors import UserError, named
from preprocessing.tables.columns import Columns, is_id
from preprocessing.tables.dialect import Dialect
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Row
from preprocessing.tables.source import Wanted


class Usual:
    """What the columns beside the text hold in sound rows: values that recur, as labels do, or ids."""

    def __init__(self, rows: Sequence[Row], columns: Columns, width: int) -> None:
        self.values: dict[int, set[str]] = {}
        self.ids: set[int] = set()
        for column in set(range(width)) - set(columns.texts):
            cells = [cell for row in rows if (cell := row.cell(column))]
            distinct = set(cells)
            if column == columns.label or 0 < len(distinct) <= 0.75 * len(cells) >= len(rows) / 4:
                self.values[column] = set(map(label_key, distinct))
            elif 2 * len(cells) > len(rows) and all(map(is_id, distinct)):
                self.ids.add(column)
        self.columns = sorted(self.values.keys() | self.ids)

    def with_values_of(self, rows: Sequence[Row]) -> Self:
        """A table may be sorted by label, so that later rows have values which the first lack."""
        usual = copy(self)
        usual.values = {
            at: keys.union(map(label_key, {row.cells[at] for row in rows if at < len(row.cells)} - {""}))
            for at, keys in self.values.items()
        }
        return usual

    def fits(self, cell: str, column: int) -> bool:
        if column in self.ids:
            return is_id(cell)
        return column in self.values and label_key(cell) in self.values[column]


class CutChecker:
    """Finds a text that a bare delimiter has cut, and rows that stray quotes have joined."""

    def __init__(
        self,
        sample: Sequence[Row],
        header: Row | None,
        columns: Columns,
        dialect: Dialect,
        wanted: Wanted,
        name: str,
    ) -> None:
        self.sample, self.columns, self.dialect, self.wanted, self.name = (
            sample,
            columns,
            dialect,
            wanted,
            name,
        )
        self.text = max(columns.texts)
        self.width = max(_width(sample, header), max(columns.all) + 1)
        # Spreadsheets pad each row with empty cells, as far as the widest.
        self.padded_width = max(mode(len(row.cells) for row in sample), len(header.cells) if header else 0)
        self.usual_filled = mode(row.filled for row in sample) if wanted.labelled else self.padded_width

    def checked(self, rows: list[Row]) -> list[Row]:
        options = self.wanted.options
        if options.extra_cells == "join":
            rows = [self._rejoined(row) if any(row.cells[self.width :]) else row for row in rows]
        fewest = min(self.width, self.usual_filled)
        wide = {row.place: row for row in rows if len(row.cells) > fewest and self._is_wide(row)}
        long = [] if options.quote or options.escape else [row for row in rows if "\n" in row.source]
        long = list(filter(self._may_be_rows, long))
        if long or (wide and not options.extra_cells):
            usual = self._usual.with_values_of([row for row in rows if row.place not in wide])
            for row in () if options.extra_cells else wide.values():
                self._check_is_whole(row, usual)
            for row in long:
                self._check_is_one_row(row, usual)
        return rows

    @cached_property
    def _usual(self) -> Usual:
        return Usual([row for row in self.sample if not self._is_wide(row)], self.columns, self.width)

    def _may_be_rows(self, row: Row) -> bool:
        """A quick test: two of its lines have delimiters enough for a row."""
        delimiter, needed = self.dialect.delimiter, self.width - 1
        if row.source.count(delimiter) < 2 * needed:
            return False
        return len([line for line in row.source.split("\n") if line.count(delimiter) >= needed]) > 1

    def _is_wide(self, row: Row) -> bool:
        cells = row.cells
        return len(cells) > self.padded_width or any(cells[self.width :]) or row.filled > self.usual_filled

    def _rejoined(self, row: Row) -> Row:
        cells = next(self.dialect.reader([row.source], trims=False))
        while not cells[-1].strip():
            cells.pop()
        end = self.text + len(cells) - self.width + 1
        cells[self.text : end] = [self.dialect.delimiter.join(cells[self.text : end])]
        return row._replace(cells=list(map(str.strip, cells)))

    def _check_is_whole(self, row: Row, usual: Usual) -> None:
        """A note in a spare column leaves the later cells in their places. A cut text pushes them on."""
        label = self.columns.label
        witness = (
            label
            if label and label > self.text
            else next((at for at in usual.columns if at > self.text), None)
        )
        if witness is None:
            after = row.cell(self.text + 1)
            reads_on = bool(after) and f"{row.cell(self.text)}{self.dialect.delimiter} {after}" in row.source
            is_cut = (reads_on and len(row.cells) > self.padded_width) or (
                any(row.cells[self.width :]) and any(row.cells[self.text + 1 : self.width + 1])
            )
        else:
            displaced = not usual.fits(row.cell(witness), witness)
            pushed = any(usual.fits(cell, witness) for cell in row.cells[witness + 1 :])
            overflows = any(row.cells[self.padded_width :])
            is_cut = displaced + pushed + overflows >= 2  # Any one sign alone can be innocent.
        if is_cut:
            raise UserError(
                f"{self.name}, line {row.place:,}, has more cells than the table has columns. "
                f"If its text holds {self.dialect.delimiter!r}, put the text in double quotes or give "
                f"{named('extra_cells', 'join')}. If the cells are notes, give "
                f"{named('extra_cells', 'ignore')}."
            )

    def _check_is_one_row(self, row: Row, usual: Usual) -> None:
        quote = self.dialect.quote
        if row.source[0] == row.source[-1] == quote:
            return  # Stray quotes leave the first row's start or the last row's end outside.
        lines = [line for line in row.source.split("\n") if line.strip()]
        whole = sum(self._is_a_row(line, usual) for line in lines)
        is_doubled = any(quote in cell for cell in row.cells if "\n" in cell)
        if whole > max(1, len(lines) / 2) and (whole > 2 or not is_doubled):
            raise UserError(
                f"{self.name}, line {row.place:,}, has a quote that takes in lines which look like rows. "
                f"Give {named('quote', 'none')} if they are, or "
                f"{named('quote', self.dialect.quote)} if they are one text."
            )

    def _is_a_row(self, line: str, usual: Usual) -> bool:
        """Whether a line has the usual cells on both sides of its text, counted from the line's ends."""
        cells = [cell.strip().strip(self.dialect.quote) for cell in line.split(self.dialect.delimiter)]
        while len(cells) > self.width and not cells[-1]:
            cells.pop()
        if (extra := len(cells) - self.width) < 0 or not usual.columns:
            return False
        return all(usual.fits(cells[at + extra * (at > self.text)], at) for at in usual.columns)


def _width(sample: Sequence[Row], header: Row | None) -> int:
    """The columns that the header names or, with no header, that all rows have and most rows fill."""
    if header:
        return max(at for at, cell in enumerate(header.cells, 1) if cell)
    width = min((len(row.cells) for row in sample if len(row.cells) > 1), default=1)
    while width > 1 and 2 * sum(bool(row.cell(width - 1)) for row in sample) <= len(sample):
        width -= 1
    return width
