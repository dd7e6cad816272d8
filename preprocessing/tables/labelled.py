"""Sentences with a label each."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

from preprocessing.errors import UserError, named
from preprocessing.files.reading import open_member
from preprocessing.tables.columns import Wanted
from preprocessing.tables.labels import MAX_LABEL_CHARACTERS, label_key, read_label_names, tidy
from preprocessing.tables.rows import Row, stray_quote
from preprocessing.tables.table import Table

logger = logging.getLogger(__name__)

_ROWS_THAT_MUST_REPEAT = 20
_TOTALS = {"total", "grand total", "sum"}


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: list[str]

    def __len__(self) -> int:
        return len(self.texts)


def read_labelled(
    path: str | Path,
    *,
    encoding: str = "utf-8",
    text_column: str | None = None,
    label_column: str | None = None,
    label_names: str | Path | None = None,
    known_labels: Sequence[str] | None = None,
) -> LabelledTexts:
    """Read a CSV, TSV or JSON Lines file. A column is given by its name, or by its number from 1.

    `label_names` is a file whose lines name the labels 0, 1, 2... With `known_labels`, such as those of
    training, each label takes the spelling that it has there, and any other label is refused.
    """
    names = read_label_names(label_names, encoding) if label_names else []
    names_by_key = {label_key(name): name for name in names} | {
        str(at): name for at, name in enumerate(names)
    }
    known = {label_key(label): label for label in known_labels or ()}
    with open_member(path) as member:
        chunks = member.chunks(encoding)
        wanted = Wanted(
            text_column, label_column, labelled=True, label_keys=names_by_key.keys() | known.keys()
        )
        table = Table(next(chunks, ""), chunks, member.name, wanted)
        texts, cells, first_rows = _read_cells(table)
    labels = _spellings(cells)
    if len(labels) == len(cells) >= _ROWS_THAT_MUST_REPEAT and not (label_column or wanted.label_keys):
        raise UserError(
            f"No label of {table.name} occurs twice, so they look like ids. Give {named('label_column')}."
        )
    for cell, label in labels.items():
        if names and label_key(label) not in names_by_key:
            raise table.error(
                first_rows[cell],
                f"has the label {label!r}, but {label_names} names only 0 to {len(names) - 1}. "
                "Its first line names label 0.",
            )
        labels[cell] = names_by_key.get(label_key(label), label)
    if known_labels is not None:
        unknown = [cell for cell, label in labels.items() if label_key(label) not in known]
        if unknown:
            raise table.error(
                first_rows[unknown[0]],
                f"has a label that training never had: {_listed([labels[cell] for cell in unknown])}. "
                f"Use only {_listed(known_labels)}, or give {named('labels')} to name numbered labels.",
            )
        labels = {cell: known[label_key(label)] for cell, label in labels.items()}
    table.tally.report()
    result = LabelledTexts(texts, [labels[cell] for cell in cells])
    if not wanted.label_keys:
        _warn_of_strays(table.name, result.labels, {labels[cell]: row for cell, row in first_rows.items()})
    return result


def _read_cells(table: Table) -> tuple[list[str], list[str], dict[str, Row]]:
    """The texts, their labels as they are spelled, and the first row of each spelling."""
    text_at, label_at = table.layout.text, table.layout.label
    assert label_at is not None
    usual_cells = mode(row.filled for row in table.sample if row.filled > 1 or row is table.sample[-1])
    texts: list[str] = []
    labels, odd_rows = [], []
    first_rows: dict[str, Row] = {}
    usual_labels: set[str] = set()
    for row in table:
        text, label = table.cell(row, text_at), table.cell(row, label_at)
        _check_label(table, row, label)
        if not text:
            table.tally.add("with no text", row.line)
        elif text.casefold() in _TOTALS and label.isdecimal() and texts and label not in first_rows:
            table.tally.add("with a spreadsheet's total", row.line)
        else:
            texts.append(text)
            labels.append(first_rows.setdefault(label, row).cells[label_at])  # One string for each label.
            is_wide = row.filled > usual_cells or len(row.cells) > table.width
            if not is_wide:
                usual_labels.add(label)
            if is_wide or "\n" in text:
                odd_rows.append(row)
    if not texts:
        column = table.layout.describe(text_at)
        raise UserError(
            f"{table.name} has no row with text in column {column}. Check {named('text_column')}."
        )
    _check_quoting(table, odd_rows, set(map(label_key, usual_labels)))
    return texts, labels, first_rows


def _check_label(table: Table, row: Row, label: str) -> None:
    if not label:
        raise table.error(row, "has no label. Give it one, or remove the row.")
    if len(label) > MAX_LABEL_CHARACTERS:
        problem = f"has a label longer than the limit of {MAX_LABEL_CHARACTERS} characters."
        raise table.error(row, f"{problem} Check {named('label_column')}.")


def _check_quoting(table: Table, odd_rows: list[Row], usual_keys: set[str]) -> None:
    """Refuse a text that an unquoted delimiter has cut, or that a stray quote has joined to the next row."""
    text_at, label_at = table.layout.text, table.layout.label
    if table.dialect is None or label_at is None:
        return
    for row in odd_rows:
        # A note in a spare column leaves the label in its place. A cut text pushes it to the right.
        displaced = label_key(row.cells[label_at]) not in usual_keys
        pushed = any(label_key(cell) in usual_keys for cell in row.cells[label_at + 1 :])
        if displaced + pushed + table.overflows(row) >= 2:  # Any one sign alone can be innocent.
            raise table.overflow_error(row)
        if label_at < text_at and table.overflows(row) and row.cell(text_at + 1):
            raise table.overflow_error(row)
        first_line, line_end, _ = row.cells[text_at].partition("\n")
        _, delimiter, last_cell = first_line.rpartition(table.dialect.delimiter)
        if line_end and delimiter and label_key(last_cell) in usual_keys:
            raise stray_quote(table.name, row.line)


def _warn_of_strays(name: str, labels: list[str], rows: dict[str, Row]) -> None:
    """Among labels that recur, one that does not is often a slip, such as `joy.` or `#N/A`."""
    counts = Counter(labels)
    strays = [label for label, count in counts.items() if count == 1]
    if strays and len(labels) >= _ROWS_THAT_MUST_REPEAT:
        line = rows[strays[0]].line
        logger.warning("%s: labels with only one row: %s, the first at line %d.", name, _listed(strays), line)


def _spellings(cells: list[str]) -> dict[str, str]:
    """For each spelling, in the order of the file, the most frequent spelling of the same label."""
    counts = Counter(cells)
    chosen: dict[str, str] = {}
    for cell, _ in counts.most_common():
        chosen.setdefault(label_key(cell), tidy(cell))
    return {cell: chosen[label_key(cell)] for cell in counts}


def _listed(labels: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    return ", ".join(map(repr, distinct[:20])) + (
        f" and {len(distinct) - 20:,} more" if distinct[20:] else ""
    )
