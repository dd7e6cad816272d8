"""Choosing the columns of text and labels. Doubt is refused with the flag that settles it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from preprocessing.errors import UserError, named
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Row

# A name in an earlier group wins over one in a later group.
TEXT_NAMES = (
    {"text", "texts", "sentence", "sentences", "文本", "句子"},
    {"body", "comment", "content", "message", "phrase", "question", "review", "tweet", "utterance", "内容"},
)
LABEL_NAMES = (
    {"label", "labels", "emoji", "标签"},
    {
        "category",
        "class",
        "emotion",
        "intent",
        "mood",
        "rating",
        "sentiment",
        "tag",
        "target",
        "topic",
        "类别",
    },
)
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b"


@dataclass(frozen=True)
class Wanted:
    """What the caller knows. A column is a name, or a number from 1. `label_keys` may be empty."""

    text_column: str | None
    label_column: str | None = None
    labelled: bool = False
    label_keys: Collection[str] = ()


def describe_column(column: int, header: Row | None) -> str:
    return (
        f"{column + 1} ({header.cell(column)[:40]!r})" if header and header.cell(column) else str(column + 1)
    )


def given_column(given: str | None, header: Row, name: str) -> int | None:
    if given is None:
        return None
    if given.isdecimal() and 1 <= int(given) <= len(header.cells):
        return int(given) - 1
    found = [column for column, cell in enumerate(header.cells) if cell == given] or [
        column for column, cell in enumerate(header.cells) if cell.casefold() == given.casefold()
    ]
    if len(found) != 1:
        listed = ", ".join(describe_column(column, header) for column in range(min(len(header.cells), 12)))
        raise UserError(
            f"{name} has {'more than one' if found else 'no'} column {given!r}. "
            f"Give {named('text_column')} or {named('label_column')} one of these: {listed}."
        )
    return found[0]


class ColumnChooser:
    """Chooses a column by the user's flag, else by its name, else by what it holds."""

    def __init__(self, rows: Sequence[Row], header: Row | None, wanted: Wanted, name: str) -> None:
        width = max(len(row.cells) for row in rows)
        self.frame = pd.DataFrame([row.cells + [""] * (width - len(row.cells)) for row in rows], dtype=object)
        self.header = header
        self.widest = header or max(rows, key=lambda row: len(row.cells))
        self.wanted = wanted
        self.name = name

    def choose(self) -> tuple[int, int | None]:
        text = given_column(self.wanted.text_column, self.widest, self.name)
        label = given_column(self.wanted.label_column, self.widest, self.name)
        if text is not None and text == label:
            raise UserError(
                f"{named('text_column')} and {named('label_column')} both name column {text + 1}. Change one."
            )
        if text is None:
            text = self._by_name(TEXT_NAMES, "text", taken=label)
        if label is None and self.wanted.labelled:
            label = self._by_name(LABEL_NAMES, "label", taken=text)
        if text is None:
            text = self._text_by_content(taken=label)
        if label is None and self.wanted.labelled:
            label = self._label_by_content(taken=text)
        return text, label

    def _by_name(self, groups: Sequence[set[str]], role: str, taken: int | None) -> int | None:
        cells = self.header.cells if self.header else []
        for names in groups:
            found = [at for at, cell in enumerate(cells) if cell.casefold() in names and at != taken]
            if found:
                return self._only(found, role)
        return None

    def _text_by_content(self, taken: int | None) -> int:
        columns = self._in_use(taken)
        distinct = {column: self.frame[column].unique() for column in columns}
        letters = {column: sum(map(_prose_length, distinct[column])) for column in columns}
        rivals = [column for column in columns if 2 * letters[column] >= max(letters.values())]
        rivals = [column for column in rivals if any(" " in cell for cell in distinct[column])] or rivals
        if len(columns) == 2 and taken is None and self.wanted.labelled:  # The other must be the label.
            return max(rivals, key=lambda column: len(distinct[column]))
        return self._only(rivals, "text")

    def _label_by_content(self, taken: int) -> int:
        columns = [at for at in self._in_use(taken) if not self.frame[at].str.match(_DATE).any()]
        keys = {column: self.frame[column].map(label_key) for column in columns}
        known = [column for column in columns if keys[column].isin(self.wanted.label_keys).mean() > 0.5]
        repeating = [column for column in known or columns if not keys[column].is_unique]  # An id does not.
        return self._only(repeating or known or columns, "label")

    def _in_use(self, taken: int | None) -> list[int]:
        """The columns that most rows fill or, if there are none, those that any row fills."""
        shares = {at: share for at, share in enumerate((self.frame != "").mean()) if at != taken and share}
        return [column for column, share in shares.items() if share > 0.5] or list(shares)

    def _only(self, columns: list[int], role: str) -> int:
        if not columns:
            raise UserError(
                f"{self.name} has no column for the {role}. "
                "A row needs a sentence and a label, with a comma, a semicolon or a tab between them."
            )
        if len(columns) > 1:
            listed = " or ".join(describe_column(column, self.header) for column in columns[:12])
            raise UserError(
                f"The {role} of {self.name} could be in column {listed}. Give {named(role + '_column')}."
            )
        return columns[0]


def _prose_length(cell: str) -> int:
    """The letters of a cell, unless it is one run of ASCII with digits or slashes, as ids and links are."""
    if cell.isascii() and " " not in cell and re.search(r"[\d/@]", cell):
        return 0
    return sum(map(str.isalpha, cell[:200]))
