"""Sentences with no labels: the lines of a plain file, or a column of a table."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from preprocessing.errors import UserError, named
from preprocessing.tables.options import TableOptions
from preprocessing.tables.source import Source, Wanted
from preprocessing.tables.table import Table, open_table, summarise


def read_texts(
    path: str | Path, *, encoding: str = "utf-8", text_column: Any = None, **options: Any
) -> Iterator[str]:
    """Stream a text for each line of a plain file, or for each row of a table.

    `options` are the other settings of `TableOptions`, such as `delimiter`. The path "-" is standard input.
    """
    wanted = Wanted("texts", TableOptions(encoding=encoding, text_column=text_column, **options))
    with open_table(path, wanted) as table:
        yield from map(itemgetter(1), table) if isinstance(table, Table) else _lines(table)


def read_rows(path: str | Path, options: TableOptions) -> Iterator[tuple[str, dict[str, Any]]]:
    """As `read_texts`, but each text comes with the columns of its row, by their names."""
    with open_table(path, Wanted("texts", options)) as table:
        if not isinstance(table, Table):
            yield from ((line, {}) for line in _lines(table))
            return
        names = _column_names(table)
        for _, text, row in table:
            record = row.record or {}
            cells = {name: record.get(name) if record else row.cell(at) for at, name in names.items()}
            later = {key: value for key, value in record.items() if key not in (table.grid.keys or ())}
            yield text, cells | later


def _column_names(table: Table) -> dict[int, str]:
    """A name for each column that has one or holds anything, but for a column that is just the text."""
    header = table.header.cells if table.header else []
    names: dict[int, str] = {}
    for at in range(max([len(header), *(len(row.cells) for row in table.sample)])):
        name = header[at] if at < len(header) else ""
        if table.columns.texts == (at,) and name in ("", "text"):
            continue
        is_joined = table.wanted.options.extra_cells == "join" and at > max(table.columns.texts)
        if name or (any(row.cell(at) for row in table.sample) and not (is_joined and header)):
            names[at] = name if name and name not in names.values() else f"{name or 'column'}_{at + 1}"
    return names


def _lines(source: Source) -> Iterator[str]:
    if source.start and source.options.text_column not in (None, "1"):
        raise UserError(
            f"{source.name} is not a table with a column {source.options.text_column!r}. "
            f"Check {named('text_column')}."
        )
    count = empty = 0
    for line in source.lines():
        count += 1
        empty += not line
        yield line
    description = f"plain lines, {empty:,} of them with no text" if empty else "plain lines"
    summarise(source.name, description, count, source.start.partition("\n")[0] if count else None)
