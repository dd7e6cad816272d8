"""A table as every use reads it: a format's rows, one choice of header and columns, and then the checks."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.reading import STANDARD_INPUT, open_member
from preprocessing.files.tally import Tally
from preprocessing.tables.checks import CutChecker, Usual
from preprocessing.tables.columns import ColumnChooser, describe_column
from preprocessing.tables.formats import folders, format_of
from preprocessing.tables.header import find_header
from preprocessing.tables.rows import SAMPLE_ROWS, Grid, Listed, Nested, Row
from preprocessing.tables.source import Source, Wanted

logger = logging.getLogger(__name__)

MAX_EMPTY_ROWS = 1_100_000  # In a run. Excel may write all of a sheet's 1,048,576 rows.
_TOTALS = {"total", "grand total", "sum"}
_SHORT_TEXT = 12  # Totals and fences are shorter.
_VERDICTS = {"accept": "", "reject": "marked as rejected", "ignore": "marked as ignored", "": ""}


class Table:
    """Iterate once for each row of data: its number from 1, its text, and the row itself.

    What else the file holds is counted, and told with the summary when the last row has been taken.
    """

    def __init__(self, grid: Grid, name: str, wanted: Wanted) -> None:
        self.grid, self.name, self.wanted = grid, name, wanted
        self.tally = Tally(name, grid.unit)
        self._rest = self._blocks()
        self._start = self._first_rows()
        if not (filled := [row for row in self._start if row.filled or row.record]):
            raise UserError(f"{name} is empty. It needs a sentence in each row.")
        if grid.keys is None:
            self.header, self._first_place = find_header(filled, wanted, name, grid.unit)
        else:
            self.header, self._first_place = Row(0, grid.keys), 1
        self.sample = [row for row in filled if row.place >= self._first_place and not self._is_header(row)]
        self.columns = ColumnChooser(self.sample or filled, self.header, wanted, name).choose()
        self._verdict = self._verdict_column()
        self._checker = None
        if grid.dialect and self.sample:
            self._checker = CutChecker(self.sample, self.header, self.columns, grid.dialect, wanted, name)

    def __iter__(self) -> Iterator[tuple[int, str, Row]]:
        number, count, empty, first = 0, 0, 0, None
        column, header = self.columns.texts[0], self.header and self.header.cells
        is_simple = len(self.columns.texts) == 1 and self._verdict is None
        for block in chain([self._start], self._rest):
            for row in self._checked(block):
                number += 1
                cells = row.cells
                text = cells[column] if is_simple and column < len(cells) else ""
                # For speed: nearly every row has a sentence, and so cannot be one of those left out.
                if type(text) is not str or len(text) < _SHORT_TEXT or cells == header or text.isspace():
                    text = self._text(row)
                    if reason := self._reason_to_leave_out(row, text):
                        self.tally.add(reason, row.place)
                        continue
                    empty += not text or text.isspace()
                count += 1
                first = first or (text, row)
                yield number, text, row
        self._summarise(count, first)
        if empty:
            logger.warning("%s: %s of the rows that were read had no text.", self.name, f"{empty:,}")

    def error(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.name}, {self.grid.unit} {row.place:,}, {problem}")

    def describe(self, *columns: int) -> str:
        listed = " and ".join(describe_column(column, self.header) for column in columns)
        return f"column{'s' if len(columns) > 1 else ''} {listed}"

    def _blocks(self) -> Iterator[list[Row]]:
        empty = 0
        while rows := list(islice(self.grid.rows, SAMPLE_ROWS)):
            empty = 0 if _hold_anything(rows) else empty + len(rows)
            if empty > MAX_EMPTY_ROWS:
                raise self.error(rows[-1], f"is past the limit of {MAX_EMPTY_ROWS:,} empty rows in a run.")
            yield rows

    def _first_rows(self) -> list[Row]:
        """The first block or, if it is empty, all up to a block's worth of rows that are not."""
        rows = next(self._rest, [])
        if not _hold_anything(rows):
            for block in self._rest:
                rows += block
                if _hold_anything(block):
                    return rows + next(self._rest, [])
        return rows

    def _checked(self, rows: list[Row]) -> list[Row]:
        """The rows that are under the header, once their cuts are proved."""
        if rows[0].place < self._first_place:
            for row in rows:
                if row.place < self._first_place and row is not self.header:
                    self.tally.add("above the table" if row.filled else "with no content", row.place)
            rows = [row for row in rows if row.place >= self._first_place]
        return self._checker.checked(rows) if self._checker else rows

    def _text(self, row: Row) -> str:
        columns = self.columns.texts
        if len(columns) == 1 and type(text := row.cell(columns[0])) is str:
            return text
        for column, cell in zip(columns, map(row.cell, columns), strict=True):
            is_list = isinstance(cell, Listed) and len(cell.items) > 1 and self.wanted.use != "corpus"
            if is_list or (cell and isinstance(cell, Nested)):
                keys = ", ".join(map(repr, (self.grid.keys or row.cells)[:12]))
                raise self.error(
                    row,
                    f"has a list or an object in {self.describe(column)}, and no text. "
                    f"Give {named('text_column')} another of {keys:.300}.",
                )
        return " ".join(filter(None, map(row.cell, columns)))

    def _reason_to_leave_out(self, row: Row, text: str) -> str:
        if row.source.startswith("```") and re.fullmatch(r"```\w{0,8}", row.source):
            return "with a Markdown fence"
        if not text or text.isspace():
            # `""` and `{"text": ""}` are how programs write an empty text, and not padding round a table.
            if not (row.filled or row.record is not None or row.source.strip() == '""'):
                return "with no content"
            if self.wanted.use != "texts":  # `predict` answers each row.
                return "with no text"
        elif self._is_header(row):
            return "repeating the header"
        elif text.casefold() in _TOTALS and self._is_total(row):
            return "with a spreadsheet's total"
        return "" if self._verdict is None else _VERDICTS.get(row.cell(self._verdict), "")

    def _is_header(self, row: Row) -> bool:
        return (
            self.header is not None and row.cells == self.header.cells and not row.record and row.filled > 1
        )

    def _is_total(self, row: Row) -> bool:
        """Whether a row has a number that no other has, in a column of labels."""
        others = [other for other in self.sample if other is not row]
        usual = Usual(others, self.columns, len(row.cells))
        return bool(others) and any(
            row.cell(at).isdecimal() and not usual.fits(row.cell(at), at) for at in usual.values
        )

    def _verdict_column(self) -> int | None:
        """The column in which a Prodigy export says whether each row was accepted."""
        if "answer" not in (self.grid.keys or ()):
            return None
        column = (self.grid.keys or []).index("answer")
        is_verdict = all(row.cell(column) in _VERDICTS for row in self.sample)
        return column if is_verdict and column not in self.columns.all else None

    def _summarise(self, count: int, first: tuple[str, Row] | None) -> None:
        label = self.columns.label
        columns = f"text from {self.describe(*self.columns.texts)}"
        columns += "" if label is None else f", labels from {self.describe(label)}"
        summarise(
            self.name,
            f"{self.grid.description}, {columns}",
            count,
            first and first[0],
            None if label is None or first is None else first[1].cell(label),
        )
        self.tally.report()


def _hold_anything(rows: list[Row]) -> bool:
    return any(any(row.cells) or row.record for row in rows)


def summarise(name: str, description: str, count: int, text: str | None, label: str | None = None) -> None:
    """Tell a file's format, its number of rows and its first row, so that a misreading shows at once."""
    first = "" if text is None else f" The first is {text[:80] + '…' * (len(text) > 80)!r}"
    first += "" if label is None else f", labelled {getattr(label, 'items', label)!r}"
    logger.info(
        "%s: %s row%s of %s.%s",
        name,
        f"{count:,}",
        "s" * (count != 1),
        description,
        first + "." * bool(first),
    )


def table_of(source: Source) -> Table | None:
    """The file as a table, or None if it is plain lines."""
    format = format_of(source)
    return Table(format.read(source), source.name, source.wanted) if format else None


@contextmanager
def open_table(path: str | Path, wanted: Wanted) -> Iterator[Table | Source]:
    """A file or a folder as a table, or else the file itself if it is plain lines."""
    if path != STANDARD_INPUT and Path(path).is_dir():
        yield Table(folders.read(Path(path), wanted.options.encoding), str(path), wanted)
        return
    with open_member(path, may_be_binary_table=True) as member:
        source = Source(member, wanted)
        yield table_of(source) or source
