"""Parquet, a batch of rows at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from preprocessing.errors import UserError
from preprocessing.files.reading import MAX_LINE_CHARACTERS, PARQUET
from preprocessing.tables.formats.contained import contained
from preprocessing.tables.rows import Grid, grid_of_records
from preprocessing.tables.source import Format, Source

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
_BATCH_ROWS = 256


def shows(source: Source) -> bool:
    return bool(re.match(PARQUET, source.member.head))


def read(source: Source) -> Grid:
    batches = contained(source.member, "a Parquet file", "pyarrow.parquet", _batches)
    return grid_of_records("Parquet", enumerate(chain.from_iterable(batches), 1), source.name, "row")


def _batches(file: IO[bytes]) -> Iterator[list[dict[str, Any]]]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file, pre_buffer=False)
    _check_size(table)
    for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
        records = batch.to_pylist()
        if batch.nbytes > MAX_LINE_CHARACTERS and any(_length(row) > MAX_LINE_CHARACTERS for row in records):
            raise UserError(f"has a row longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
        yield records


def _check_size(table: Any) -> None:
    """The file states its size with each repeated value counted once, so the size is measured."""
    if (rows := table.metadata.num_rows) > MAX_ROWS:
        raise UserError(f"has {rows:,} rows, but the limit is {MAX_ROWS:,}. Split it.")
    size = 0
    for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
        size += sum(map(_unpacked_bytes, batch.columns))
        if size > MAX_UNPACKED_BYTES:
            raise UserError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. Split it.")


def _unpacked_bytes(column: Any) -> int:
    """Categories, at any depth, take the room of their values and not of their codes."""
    if hasattr(column, "dictionary_decode"):
        return int(column.dictionary_decode().nbytes)
    if column.type.num_fields == 0:
        return int(column.nbytes)
    inside = column.values if hasattr(column, "values") else column.flatten()
    return sum(map(_unpacked_bytes, inside if isinstance(inside, list) else [inside]))


def _length(record: dict[str, Any]) -> int:
    return sum(len(value) for value in record.values() if isinstance(value, str))


FORMAT = Format((), (), shows, read)
