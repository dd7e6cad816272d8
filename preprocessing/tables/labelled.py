"""Sentences with a label each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from preprocessing.errors import UserError
from preprocessing.files import open_member
from preprocessing.tables.labels import MAX_LABEL_CHARACTERS, label_key, read_label_names, tidy
from preprocessing.tables.layout import Wanted
from preprocessing.tables.rows import Row, stray_quote
from preprocessing.tables.table import Table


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
    named = {label_key(name): name for name in names} | {str(at): name for at, name in enumerate(names)}
    known = {label_key(label): label for label in known_labels or ()}
    with open_member(path) as member:
        chunks = member.chunks(encoding)
        wanted = Wanted(text_column, label_column, labelled=True, label_keys=named.keys() | known.keys())
        table = Table(next(chunks, ""), chunks, member.name, wanted)
    rows, texts, cells = _read_cells(table)
    labels = _spellings(cells)
    for cell, label in labels.items():
        if names and label_key(label) not in named:
            raise table.error(
                rows[cells.index(cell)],
                f"has the label {label!r}, but {label_names} names only 0 to {len(names) - 1}. "
                "Its first line names label 0.",
            )
        labels[cell] = named.get(label_key(label), label)
    if known_labels is not None:
        unknown = [cell for cell, label in labels.items() if label_key(label) not in known]
        if unknown:
            raise table.error(
                rows[cells.index(unknown[0])],
                f"has a label that training never had: {_listed([labels[cell] for cell in unknown])}. "
                f"Use only {_listed(known_labels)}, or give --labels to name numbered labels.",
            )
        labels = {cell: known[label_key(label)] for cell, label in labels.items()}
    table.tally.report()
    return LabelledTexts(texts, [labels[cell] for cell in cells])


def _read_cells(table: Table) -> tuple[list[Row], list[str], list[str]]:
    text_at, label_at = table.layout.text, table.layout.label
    assert label_at is not None
    rows, texts, labels = [], [], []
    for row in table:
        text, label = table.cell(row, text_at), table.cell(row, label_at)
        if not label:
            raise table.error(row, f"has no label in column {label_at + 1}. Give it one, or remove the row.")
        if len(label) > MAX_LABEL_CHARACTERS:
            raise table.error(
                row,
                f"has a label longer than the limit of {MAX_LABEL_CHARACTERS} characters. "
                "Check --label-column.",
            )
        if text:
            rows.append(row)
            texts.append(text)
            labels.append(label)
        else:
            table.tally.add("with no text", row.line)
    if not rows:
        raise UserError(f"{table.name} has no rows of data. Each needs a sentence and a label.")
    if table.dialect:
        _check_quoting(table, table.dialect.delimiter, rows, label_at)
    return rows, texts, labels


def _check_quoting(table: Table, delimiter: str, rows: list[Row], label_at: int) -> None:
    """Refuse a text that an unquoted delimiter has cut, or that a stray quote has joined to the next row."""
    text_at = table.layout.text
    usual = Counter(row.filled for row in rows).most_common(1)[0][0]
    regular = {label_key(row.cells[label_at]) for row in rows if row.filled <= usual}
    for row in rows:
        # A note in a spare column leaves the label in its place. A cut text pushes it to the right.
        if row.filled > usual and label_key(row.cells[label_at]) not in regular:
            pushed = any(label_key(cell) in regular for cell in row.cells[label_at + 1 :])
            if pushed or table.overflows(row):
                raise table.overflow_error(row)
        if label_at < text_at and table.overflows(row) and row.cell(text_at + 1):
            raise table.overflow_error(row)
        first, line_end, _ = row.cells[text_at].partition("\n")
        if line_end and delimiter in first and label_key(first.rpartition(delimiter)[2]) in regular:
            raise stray_quote(table.name, row.line)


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
