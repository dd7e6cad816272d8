"""The formats of tables. A new one is a file in this folder and a line in FORMATS."""

import re

from preprocessing.errors import UserError
from preprocessing.tables.formats import delimited, fasttext, json_records, parquet, spaced, spreadsheet
from preprocessing.tables.source import Format, Source

# These begin with a signature, which no name or setting can gainsay.
_BINARY = (spreadsheet.FORMAT, parquet.FORMAT)
# Of two that a file shows, the first is taken. Delimited text has the fewest marks of its own.
FORMATS = (
    *_BINARY,
    json_records.FORMAT,
    fasttext.FORMAT,
    spaced.FORMAT,
    delimited.FORMAT,
)
_TABLE_SUFFIXES = {".xls", ".xlsx", ".ods", ".parquet"}.union(*(format.suffixes for format in FORMATS))
# What a failed download leaves under a table's name.
_STAND_INS = {
    r"version https://git-lfs\S+\n": "a Git LFS pointer, not a table. Fetch the file with `git lfs pull`",
    r"(?i)<(!doctype html|html|\?xml)[^\n]*>\s*(\n|\Z)": "HTML or XML, not a table. Save its rows as CSV",
}


def format_of(source: Source) -> Format | None:
    """The format of a file, or None for plain lines."""
    given = source.options.input_format
    if shown := next((format for format in _BINARY if format.shows(source)), None):
        return shown
    if given == "lines" and not source.wanted.labelled:
        return None
    if source.wanted.labelled or source.suffix in _TABLE_SUFFIXES:
        _check_is_no_stand_in(source)
    # `run` has one set of settings for its corpus and its tables, so a corpus is not held to them.
    chosen = next((format for format in FORMATS if given in format.names), None)
    if chosen and source.wanted.use != "corpus":
        return spaced.FORMAT if chosen is delimited.FORMAT and spaced.FORMAT.shows(source) else chosen
    if not source.start.strip():
        return delimited.FORMAT if source.wanted.labelled else None
    shown = next((each for each in FORMATS if source.suffix in each.suffixes or each.shows(source)), None)
    return shown or (delimited.FORMAT if source.wanted.labelled else None)


def _check_is_no_stand_in(source: Source) -> None:
    for pattern, what in _STAND_INS.items():
        if re.match(pattern, source.start.lstrip()):
            raise UserError(f"{source.name} is {what}.")
