"""fastText's lines, in which each word that begins with __label__ is a label."""

import re
from typing import Any

from preprocessing.tables.rows import Grid, grid_of_records
from preprocessing.tables.source import Format, Source

# fastText's own examples put a lone comma after the label.
_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: , )?\s*")


def shows(source: Source) -> bool:
    # A table's labels may have the prefix too, but then a delimiter stands beside them.
    gap = " " if source.suffix in (".csv", ".tsv") else r"\s"
    label = re.compile(rf"^\s*__label__[^\s,;]+({gap}|$)|[^,;]{gap}__label__[^\s,;]+\s*$")
    lines = [line for line in source.first_lines(20) if line.strip()]
    return 2 * sum("__label__" in line and bool(label.search(line)) for line in lines) > len(lines)


def read(source: Source) -> Grid:
    return grid_of_records("fastText lines", enumerate(map(_record, source.lines()), 1), source.name)


def _record(line: str) -> dict[str, Any] | None:
    if not line.strip():
        return None
    pieces = _LABEL.split(line.lstrip("\ufeff"))
    labels = pieces[1::2]
    return {"text": "".join(pieces[::2]).strip(), "label": labels[0] if len(labels) == 1 else labels}


FORMAT = Format(("fasttext",), (), shows, read)
