"""JSON Lines, and one JSON array of objects, of lists or of strings. Both are streamed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from preprocessing.errors import UserError
from preprocessing.files.reading import MAX_LINE_CHARACTERS
from preprocessing.tables.rows import Grid, Row, cell_of, check_width, grid_of_records
from preprocessing.tables.source import Format, Source

_OBJECT = r'\{\s*"[^"\n]*"\s*:'
_ARRAY_OF_ROWS = rf'\[\s*({_OBJECT}|\[\s*["\d])'
_BEFORE_AN_ITEM = re.compile(r"\s*([\[,])\s*(?=[^\s\]])")
_END = re.compile(r"\s*(\[\s*)?\]\s*")


def shows(source: Source) -> bool:
    return bool(re.match(f"{_OBJECT}|{_ARRAY_OF_ROWS}", source.start.lstrip()))


def read(source: Source) -> Grid:
    start = source.start.lstrip()
    if not start.startswith("[") or re.match(r"\[[^\n]*\]\s*\n\[", start):
        if re.match(r"\{\s*\n", start) or (source.wanted.use != "corpus" and _is_one_wrapper(start)):
            raise UserError(
                f"{source.name} is one JSON object, and not rows. Save its rows as an array of objects "
                '(orient="records" in pandas), or with a whole object on each line.'
            )
        lines = enumerate(source.lines(), 1)
        records = ((at, _object(line, source.name, at)) for at, line in lines)
        return grid_of_records("JSON Lines", records, source.name)
    if re.match(r"\[\s*\[", start):
        rows = (_list_row(at, item, source.name) for at, item in _items(source, list))
        return Grid("a JSON array of lists", rows, unit="item")
    if re.match(r'\[\s*"', start):
        texts = ((at, {"text": item}) for at, item in _items(source, str | None))
        return grid_of_records("a JSON array of strings", texts, source.name, "item")
    return grid_of_records("a JSON array", _items(source, dict | None), source.name, "item")


def _is_one_wrapper(text: str) -> bool:
    """Whether the text is a single object of which each value holds many, as a whole table's columns do."""
    try:
        found = orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    values = found.values() if isinstance(found, dict) else ()
    return bool(values) and all(isinstance(value, list | dict) and len(value) > 1 for value in values)


def _object(line: str, name: str, number: int) -> dict[str, Any] | None:
    try:
        if isinstance(record := orjson.loads(line), dict):
            return record
    except orjson.JSONDecodeError:
        if not line.strip():
            return None
        with suppress(ValueError, RecursionError):
            if isinstance(record := _standard(json.loads(line.lstrip("\ufeff"))), dict):
                return record
    raise UserError(
        f"{name}, line {number:,}, is not a JSON object. JSON Lines has a whole one on each line."
    )


def _standard(value: Any) -> Any:
    """What Python's json module has read, with null for its NaN. Half of a surrogate pair is a ValueError."""
    try:
        return orjson.loads(orjson.dumps(value))
    except orjson.JSONEncodeError as error:
        raise ValueError(error) from None


def _list_row(place: int, item: list[Any], name: str) -> Row:
    check_width(len(item), f"{name}, item {place:,},")
    return Row(place, list(map(cell_of, item)))


def _items(source: Source, kind: Any) -> Iterator[tuple[int, Any]]:
    decoder, chunks = json.JSONDecoder(), source.chunks()
    text, position, place = "", 0, 1
    while True:
        while len(text) - position <= MAX_LINE_CHARACTERS and (more := "".join(islice(chunks, 8))):
            text, position = text[position:] + more, 0
        mark = _BEFORE_AN_ITEM.match(text, position)
        if not mark and _END.fullmatch(text, position) and not next(chunks, "").strip():
            return
        try:
            if not mark or (mark[1] == "[") != (place == 1):
                raise ValueError("no comma or ] before it")
            item, position = decoder.raw_decode(text, mark.end())
            if position - mark.end() > MAX_LINE_CHARACTERS or not isinstance(item, kind):
                raise ValueError("too long, or unlike the first")
            item = _standard(item)
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{source.name}, item {place:,}, is not a row of a JSON array "
                f"({getattr(error, 'msg', error)}). Check that the file is whole. "
                f"An item has a limit of {MAX_LINE_CHARACTERS:,} characters."
            ) from None
        yield place, item
        place += 1


FORMAT = Format(("json", "jsonl"), (".json", ".jsonl", ".ndjson"), shows, read)
