"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from preprocessing.errors import UserError, named
from preprocessing.files.reading import MAX_LINE_CHARACTERS, OLE, ZIP
from preprocessing.tables.formats.contained import contained
from preprocessing.tables.rows import MAX_COLUMNS, Grid, Row
from preprocessing.tables.source import Format, Source

MAX_UNPACKED_BYTES = 500_000_000
_BATCH_ROWS = 256


def shows(source: Source) -> bool:
    return bool(re.match(ZIP + b"|" + OLE, source.member.head))


def read(source: Source) -> Grid:
    pieces = contained(
        source.member, "a workbook", "python_calamine", _sheet, source.options.sheet, named("sheet")
    )
    name = next(pieces)
    rows = (Row(at, cells) for at, cells in enumerate(chain.from_iterable(pieces), 1))
    return Grid(f"the sheet {name!r}", rows, unit="row")


def _sheet(file: IO[bytes], given: str | None, setting: str) -> Iterator[Any]:
    """The sheet's name, and then its rows from A1 on, in batches."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(file):
        size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
        if size > MAX_UNPACKED_BYTES:
            raise UserError(
                f"unpacks to {size:,} bytes, but the limit is {MAX_UNPACKED_BYTES:,}. Save it as CSV."
            )
    file.seek(0)
    sheet = _choose(CalamineWorkbook.from_filelike(file), given, setting)
    yield sheet.name
    if not sheet.end:
        return
    if sheet.end[1] >= MAX_COLUMNS:
        raise UserError(f"has {sheet.end[1] + 1:,} columns, but the limit is {MAX_COLUMNS:,}.")
    # The library gives the empty rows above the first cell, but not the empty columns to its left.
    rows = ([""] * (sheet.end[1] + 1 - len(row)) + list(map(_cell, row)) for row in sheet.iter_rows())
    while batch := list(islice(rows, _BATCH_ROWS)):
        if any(sum(map(len, row)) > MAX_LINE_CHARACTERS for row in batch):
            raise UserError(f"has a row longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
        yield batch


def _choose(book: Any, given: str | None, setting: str) -> Any:
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if given is None:
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        found = shown if len(shown) == 1 else [name for name in shown if book.get_sheet_by_name(name).end]
        if len(found) > 1:
            raise UserError(f"has several sheets: {', '.join(map(repr, found[:12]))}. Give {setting}.")
        return book.get_sheet_by_name((found or names)[0])
    numbers = {str(number): name for number, name in enumerate(names, 1)}
    if (name := (numbers | {name.casefold(): name for name in names}).get(given.casefold())) is None:
        raise UserError(
            f"has no sheet {given!r}. Give {setting} one of these: {', '.join(map(repr, names[:12]))}."
        )
    return book.get_sheet_by_name(name)


def _cell(value: object) -> str:
    """A workbook has no integers: its 3 comes as 3.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


FORMAT = Format((), (), shows, read)
