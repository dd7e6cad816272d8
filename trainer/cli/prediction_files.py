"""Writing predictions as plain lines, CSV or JSON Lines: one row for each sentence, as it arrives."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TextIO, TypeVar

from preprocessing.errors import UserError
from preprocessing.escaping import for_json_lines, for_spreadsheet, for_terminal
from serving.client import Prediction

Item = TypeVar("Item")
Format = Literal["text", "csv", "jsonl"]
Rows = Iterable[tuple[str, Prediction]]

_SUFFIXES: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "text"}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"The name {path} tells no format. End it in .csv, .jsonl or .txt, or give --format.")
    return _SUFFIXES[path.suffix.lower()]


def write_predictions(rows: Rows, file: TextIO, format: Format) -> None:
    _WRITERS[format](started(rows), file)


def started(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, with the first already fetched, so that a failure to start comes before any output."""
    rest = iter(items)
    return chain(list(islice(rest, 1)), rest)


def _write_text(rows: Rows, file: TextIO) -> None:
    for _, prediction in rows:
        print(for_terminal(prediction.emojified), file=file)


def _write_csv(rows: Rows, file: TextIO) -> None:
    # Text is always quoted, because a spreadsheet that splits at ";" would find new cells in it.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    print("text,emoji,score", file=file)
    for text, prediction in rows:
        writer.writerow([for_spreadsheet(text), for_spreadsheet(prediction.emoji), _scores(prediction)[0]])


def _write_json_lines(rows: Rows, file: TextIO) -> None:
    for text, prediction in rows:
        scores = _scores(prediction)
        row = {
            "text": text,
            "emoji": prediction.emoji,
            "score": scores[0],
            "top_emojis": prediction.top_emojis,
            "top_scores": scores,
        }
        print(for_json_lines(json.dumps(row, ensure_ascii=False)), file=file)


def _scores(prediction: Prediction) -> list[float]:
    return [round(score, 4) for score in prediction.top_scores]


_WRITERS: dict[Format, Callable[[Rows, TextIO], None]] = {
    "text": _write_text,
    "csv": _write_csv,
    "jsonl": _write_json_lines,
}
