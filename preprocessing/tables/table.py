"""A table as it is read: its layout, then its rows."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from preprocessing.errors import UserError
from preprocessing.files.reading import CHUNK_BYTES, MAX_LINE_CHARACTERS, split_lines
from preprocessing.files.tally import Tally
from preprocessing.tables.columns import Wanted
from preprocessing.tables.layout import find_layout, named_header
from preprocessing.tables.rows import (
    NESTED,
    SAMPLE_ROWS,
    Row,
    delimited_rows,
    find_dialect,
    is_json_lines,
    json_rows,
)

logger = logging.getLogger(__name__)

_LABELLED_SAMPLE_ROWS = 2_000


class Table:
    """Iterate once for the rows of data. What else the file holds is counted in `tally`."""

    def __init__(self, head: str, rest: Iterator[str], name: str, wanted: Wanted) -> None:
        self.name = name
        self.tally = Tally(name)
        start = [head, *islice(rest, MAX_LINE_CHARACTERS // CHUNK_BYTES)]  # A row may outrun one chunk.
        self.dialect = (
            None if is_json_lines(head, name) else find_dialect("".join(start)[:MAX_LINE_CHARACTERS])
        )
        if re.match(r'\s*\[\s*[{\[]\s*"', head):
            raise UserError(f"{name} is one JSON array. Save it as JSON Lines, with an object on each line.")
        lines = split_lines(chain(start, rest), name)
        rows = delimited_rows(lines, self.dialect, name) if self.dialect else json_rows(lines, name)
        keys = None if self.dialect else next(rows)
        self._rows = self._filled(rows, keeps_empty_texts=not wanted.labelled)
        self.sample = list(islice(self._rows, _LABELLED_SAMPLE_ROWS if wanted.labelled else SAMPLE_ROWS))
        if not self.sample:
            raise UserError(f"{name} is empty. It needs a sentence in each row.")
        if self._has_one_column(wanted):
            self.sample, self._rows = list(map(_uncut, self.sample)), map(_uncut, self._rows)
        self.layout = layout = find_layout(self.sample, wanted, name, keys)
        self.width = max(self.dialect.width if self.dialect else 0, len((layout.header or Row(0, [])).cells))
        labels = "" if layout.label is None else f", labels from column {layout.describe(layout.label)}"
        logger.info("%s: text from column %s%s", name, layout.describe(layout.text), labels)

    def __iter__(self) -> Iterator[Row]:
        header, first_line = self.layout.header, self.layout.first_line
        for row in chain(self.sample, self._rows):
            if row.line < first_line:
                if row is not header:
                    self.tally.add("above the table", row.line)
            elif header and row.cells == header.cells and row.filled > 1:
                self.tally.add("repeating the header", row.line)
            else:
                yield row

    def cell(self, row: Row, column: int) -> str:
        if (cell := row.cell(column)) == NESTED:
            raise self.error(row, f"has a list or an object in column {self.layout.describe(column)}.")
        return cell

    def overflows(self, row: Row) -> bool:
        return any(row.cells[self.width :])

    def overflow_error(self, row: Row) -> UserError:
        assert self.dialect
        return self.error(
            row,
            "has more cells than the other rows. "
            f"If its text holds {self.dialect.delimiter!r}, put the text in double quotes.",
        )

    def error(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.name}, line {row.line:,}, {problem}")

    def _has_one_column(self, wanted: Wanted) -> bool:
        """Whether the delimiters are only punctuation: most rows have none, or commas as prose has them."""
        header = named_header(self.sample, wanted)
        if not self.dialect or wanted.labelled or (header and header.filled > 1):
            return False
        if wanted.text_column and wanted.text_column.isdecimal():
            return self.dialect.width == 1
        cut = [row for row in self.sample if row.filled > 1]
        like_prose = self.dialect.delimiter == "," and all(", " in row.source for row in cut)
        return self.dialect.width == 1 or (like_prose and self.dialect.regularity < 0.9)

    def _filled(self, rows: Iterable[Row], keeps_empty_texts: bool) -> Iterator[Row]:
        for row in rows:
            # `""` and `{"text": ""}` are how programs write an empty text, and not padding round a table.
            is_empty_text = row.source.strip() == '""' if self.dialect else bool(row.cells)
            if row.filled or (keeps_empty_texts and is_empty_text):
                yield row
            else:
                self.tally.add("with no content", row.line)


def _uncut(row: Row) -> Row:
    is_cut = row.filled > 1 and not any("\n" in cell for cell in row.cells)
    return Row(row.line, [row.source.strip() if is_cut else " ".join(row.cells).strip()])
