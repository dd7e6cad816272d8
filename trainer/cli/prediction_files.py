"""Writing predictions as plain lines, CSV or JSON Lines: one row for each sentence, as it arrives."""

import csv
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO, TypeVar

from preprocessing.errors import UserError, named
from preprocessing.escaping import for_json_lines, for_spreadsheet, for_terminal
from serving.client import LabelPrediction

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Format = Literal["text", "csv", "jsonl"]

NO_LABEL = "(no label)"
_SUFFIXES: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "text"}


class Answered(NamedTuple):
    text: str
    columns: dict[str, Any]  # Of its row in the input.
    emoji: str  # The best label, or nothing where the model abstains.
    answer: LabelPrediction


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(
            f"The name {path} tells no format. End it in .csv, .jsonl or .txt, or give {named('format')}."
        )
    return _SUFFIXES[path.suffix.lower()]


def write_predictions(
    rows: Iterable[Answered], file: TextIO, format: Format, signature: str | None = None
) -> None:
    """With no `signature`, a table has no column `label`, and a warning tells if that hid anything."""
    if format == "text":
        return _write_text(rows, file, shows_best=signature == "serving_default")
    names = ["text", "emoji", "score"]
    names += ["top_emojis", "top_scores"] if format == "jsonl" else []
    names += ["label"] if signature == "labels" else []
    records = (_record(row, names) for row in (rows if signature else _noting_hidden_labels(rows)))
    return _write_csv(records, file, names) if format == "csv" else _write_json_lines(records, file)


def started(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, with the first already fetched, so that a failure to start comes before any output."""
    rest = iter(items)
    return chain(list(islice(rest, 1)), rest)


def _record(row: Answered, names: list[str]) -> dict[str, Any]:
    """The answer's columns and then the input's, of which any that has a taken name is renamed."""
    scores = [round(score, 4) for score in row.answer.top_scores]
    values = {
        "text": row.text,
        "emoji": row.emoji,
        "score": scores[0],
        "top_emojis": row.answer.top_labels,
        "top_scores": scores,
        "label": row.answer.label,
    }
    record = {name: values[name] for name in names}
    for name, value in row.columns.items():
        free = name
        while free in record or (free != name and free in row.columns):
            free = f"input_{free}"
        record[free] = value
    return record


def _noting_hidden_labels(rows: Iterable[Answered]) -> Iterator[Answered]:
    hidden = 0
    for row in rows:
        hidden += row.answer.label != row.emoji
        yield row
    if hidden:
        logger.warning(
            "The model gave no label or several to %s of the rows, and the output has only its best. "
            "Give %s to see them.",
            f"{hidden:,}",
            named("signature", "labels"),
        )


def _write_text(rows: Iterable[Answered], file: TextIO, shows_best: bool) -> None:
    for text, _, emoji, answer in rows:
        label = emoji if shows_best else answer.label or NO_LABEL
        print(for_terminal(f"{text} {label}" if label else text), file=file)


def _write_json_lines(records: Iterable[dict[str, Any]], file: TextIO) -> None:
    for record in records:
        print(for_json_lines(json.dumps(record, ensure_ascii=False)), file=file)


def _write_csv(records: Iterator[dict[str, Any]], file: TextIO, own_names: list[str]) -> None:
    first = list(islice(records, 1))
    names = list(first[0]) if first else own_names
    escape: Callable[[str], str] = for_terminal if file.isatty() else str
    # Text is always quoted, because a spreadsheet that splits at ";" would find new cells in it.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    kept = [_cell(name, escape) for name in names[len(own_names) :]]
    file.write(",".join(own_names) + ("," if kept else ""))
    writer.writerow(kept)
    late: set[str] = set()
    for record in chain(first, records):
        writer.writerow([_cell(record.pop(name, None), escape) for name in names])
        late.update(islice(record, 10 - min(len(late), 10)))
    if late:
        listed = ", ".join(map(repr, sorted(late)))
        logger.warning("Only later rows have %s, which CSV has no column for. JSON Lines keeps all.", listed)


def _cell(value: Any, escape: Callable[[str], str]) -> Any:
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False)
    return escape(for_spreadsheet(value)) if isinstance(value, str) else value
