"""Sentences with their labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from preprocessing.errors import UserError, named
from preprocessing.tables.labels import MAX_LABEL_CHARACTERS
from preprocessing.tables.naming import ROWS_THAT_MUST_REPEAT, Naming
from preprocessing.tables.options import LabelOptions, TableOptions
from preprocessing.tables.rows import Listed, Nested, Row
from preprocessing.tables.several import hidden_separator, listed_labels, split_labels
from preprocessing.tables.source import Wanted
from preprocessing.tables.table import Table, open_table

MAX_ROWS = 10_000_000
MAX_CHARACTERS = 2_000_000_000  # Of all the texts, which are held in memory.


@dataclass(frozen=True)
class LabelledTexts:
    """A label is a string or, with `multi_label`, a tuple of distinct strings.

    `rows` has each text's number among the file's rows of data, from 1. Rows that were left out leave gaps.
    """

    texts: list[str]
    labels: list[Any]
    rows: Sequence[int] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if len(self.rows) == 0:
            object.__setattr__(self, "rows", list(range(1, len(self.texts) + 1)))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, places: Sequence[int]) -> "LabelledTexts":
        texts, labels = [self.texts[at] for at in places], [self.labels[at] for at in places]
        return LabelledTexts(texts, labels, [self.rows[at] for at in places])


def read_labelled(
    path: str | Path,
    *,
    encoding: str = "utf-8",
    text_column: Any = None,
    label_column: str | None = None,
    label_names: str | Path | None = None,
    known_labels: Sequence[str] | None = None,
    **options: Any,
) -> LabelledTexts:
    """Read a table, or a folder for each label. A column is given by its name, or by its number from 1.

    `label_names` is a file whose lines name the labels 0, 1, 2... With `known_labels`, such as those of
    training, each label takes the spelling that it has there, and any other label is refused.
    `options` are the other settings of `TableOptions` and `LabelOptions`, such as `delimiter`.
    """
    of_labels = {each.name: options.pop(each.name) for each in fields(LabelOptions) if each.name in options}
    labels = LabelOptions(
        labels=str(label_names) if label_names else None, label_column=label_column, **of_labels
    )
    naming = Naming(labels, known_labels, encoding)
    settings = TableOptions(encoding=encoding, text_column=text_column, **options)
    with open_table(path, Wanted("labelled", settings, labels, naming.keys)) as table:
        assert isinstance(table, Table)
        texts, cells, numbers, first_rows = _read_rows(table)
    counts: Counter[str] = Counter()
    for cell, count in (cell_counts := Counter(cells)).items():
        counts.update(dict.fromkeys(cell, count))
    _check_are_labels(table, counts, first_rows, known_labels or ())
    names = naming.names(table, counts, first_rows)
    final = {
        cell: tuple(dict.fromkeys(map(names.get, cell))) if labels.multi_label else names[cell[0]]
        for cell in cell_counts
    }
    return LabelledTexts(texts, list(map(final.get, cells)), numbers)


def _read_rows(table: Table) -> tuple[list[str], list[tuple[str, ...]], list[int], dict[str, Row]]:
    """The texts, their labels as they are spelled, their numbers, and the first row of each spelling."""
    column = table.columns.label
    assert column is not None
    texts, cells, numbers = [], [], []
    first_rows: dict[str, Row] = {}
    parsed: dict[object, tuple[str, ...]] = {}
    size = 0
    for number, text, row in table:
        cell = row.cells[column] if column < len(row.cells) else ""  # `row.cell`, inlined for speed.
        key = cell.items if type(cell) is Listed else cell
        if (labels := parsed.get(key)) is None:
            labels = parsed[key] = _labels_of(cell, table, row)
            for label in labels:
                first_rows.setdefault(label, row)
        size += len(text)
        if number > MAX_ROWS or size > MAX_CHARACTERS:
            raise table.error(
                row, f"is past the limit of {MAX_ROWS:,} rows or {MAX_CHARACTERS:,} characters."
            )
        texts.append(text)
        cells.append(labels)
        numbers.append(number)
    if not texts:
        raise UserError(
            f"{table.name} has no row with text in {table.describe(*table.columns.texts)}. "
            f"Check {named('text_column')}."
        )
    return texts, cells, numbers, first_rows


def _labels_of(cell: str, table: Table, row: Row) -> tuple[str, ...]:
    options = table.wanted.labels
    if cell and isinstance(cell, Nested):
        raise table.error(row, f"has an object or lists for its label. Check {named('label_column')}.")
    labels = (
        listed_labels(cell)
        if isinstance(cell, Listed) or not options.exact_labels or options.multi_label
        else None
    )
    if labels is None:
        labels = split_labels(cell, options.label_separator) if options.multi_label else (cell.strip(),)
    elif len(labels) > 2 and set(labels) <= {"0", "1"}:
        raise table.error(
            row, "has a list of zeros and ones for its label. List the labels that it has instead."
        )
    elif len(set(labels)) > 1 and not options.multi_label:
        raise table.error(row, f"has a list of several labels. Give {named('multi_label', True)}.")
    elif options.multi_label and any(options.label_separator in label for label in labels):
        raise table.error(
            row, f"has a label with {options.label_separator!r} in it. Change {named('label_separator')}."
        )
    elif not options.multi_label and not isinstance(cell, Listed) and labels:
        labels = (cell,)  # Such as [1], which may be the label's own spelling.
    if not options.multi_label and not any(labels):
        raise table.error(row, "has no label. Give it one, or remove the row.")
    if any(len(label) > MAX_LABEL_CHARACTERS for label in labels):
        problem = f"has a label longer than the limit of {MAX_LABEL_CHARACTERS} characters."
        raise table.error(row, f"{problem} Check {named('label_column')}.")
    return labels


def _check_are_labels(
    table: Table, counts: Counter[str], first_rows: dict[str, Row], known: Sequence[str]
) -> None:
    options = table.wanted.labels
    is_trusted = options.label_column or table.wanted.label_keys
    if len(counts) == counts.total() >= ROWS_THAT_MUST_REPEAT and not is_trusted:
        raise UserError(
            f"No label of {table.name} occurs twice, so they look like ids. Give {named('label_column')}."
        )
    unknown = [label for label in counts if label not in known]
    if not options.exact_labels and (found := hidden_separator(unknown, options.label_separator, known)):
        separator, label = found
        settings = [] if options.multi_label else [named("multi_label", True)]
        settings += [] if separator == options.label_separator else [named("label_separator", separator)]
        raise table.error(
            first_rows[label],
            f"seems to have several labels in {label!r}. Give {' and '.join(settings)}, "
            f"or {named('exact_labels', True)} if that is one label.",
        )
