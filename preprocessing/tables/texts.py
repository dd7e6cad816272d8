"""Sentences with no labels: the lines of a plain file, or a column of a table."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.reading import CHUNK_BYTES, open_member, split_lines
from preprocessing.tables.columns import Wanted
from preprocessing.tables.layout import named_header
from preprocessing.tables.rows import Row, find_dialect, first_lines, is_json_lines
from preprocessing.tables.table import Table

_TABLE_NAME = re.compile(r"\.[ct]sv(\.(gz|bz2|xz))?$", re.IGNORECASE)
_SNIFFED_CHARACTERS = CHUNK_BYTES // 5  # Fewer than a full chunk has, whose last line is cut.


def read_texts(path: str | Path, *, encoding: str = "utf-8", text_column: str | None = None) -> Iterator[str]:
    """Stream a text for each line of a plain file, or for each row of a table."""
    with open_member(path) as member:
        chunks = member.chunks(encoding)
        head = next(chunks, "")
        if is_table(head, member.name, text_column):
            yield from column_texts(head, chunks, member.name, text_column)
        elif head and text_column not in (None, "1"):
            raise UserError(
                f"{member.name} is not a table with a column {text_column!r}. Check {named('text_column')}."
            )
        else:
            yield from split_lines(chain([head], chunks), member.name)


def is_table(head: str, name: str, text_column: str | None) -> bool:
    """Whether the start of a file shows a table. Prose has commas too, so it takes more than those."""
    if is_json_lines(head, name) or (head.strip() and _TABLE_NAME.search(name)):
        return True
    if len(head) > _SNIFFED_CHARACTERS:
        head = head[:_SNIFFED_CHARACTERS].rpartition("\n")[0]
    dialect, lines = find_dialect(head), first_lines(head)
    if dialect.width == 1:
        return bool(lines) and lines[0].strip().strip('"') == text_column
    rows = [Row(line, [cell.strip() for cell in cells]) for line, cells in enumerate(dialect.reader(lines))]
    header = named_header(rows, Wanted(text_column))
    # Prose puts a space after each comma, and a program that writes a table does not.
    tight = all(re.search(re.escape(dialect.delimiter) + r"\S", line) for line in lines[:3])
    if header and len(header.cells) == dialect.width:
        return tight or (len(rows) > 1 and dialect.regularity > 0.8)
    if text_column:
        return dialect.regularity > 0.9
    return dialect.regularity == 1 and len(rows) >= 3 and tight and _has_short_column(rows)


def _has_short_column(rows: list[Row]) -> bool:
    """Whether some column holds labels or ids, and another sentences."""
    spaced = [
        any(" " in cell for cell in column) for column in zip(*(row.cells for row in rows), strict=True)
    ]
    return any(spaced) and not all(spaced)


def column_texts(head: str, rest: Iterator[str], name: str, text_column: str | None) -> Iterator[str]:
    table = Table(head, rest, name, Wanted(text_column))
    for row in table:
        if table.overflows(row) and row.cell(table.layout.text + 1):
            raise table.overflow_error(row)
        yield table.cell(row, table.layout.text)
    table.tally.report()
