"""Choosing the columns of text and labels. Doubt is refused with the setting that settles it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from preprocessing.errors import UserError, named
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Listed, Nested, Row
from preprocessing.tables.source import Wanted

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
    {"accept", "tags"},  # The first holds the labels of a Prodigy export.
)
USUAL_NAMES = set().union(*TEXT_NAMES, *LABEL_NAMES[:2])
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(\b|T)")
_TIMESTAMP = re.compile(_DATE.pattern + r"[\d\s:.+APMUTCZ-]*")
# Thai, kana and Han, which put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_ROWS_THAT_SHOW_IDS = 10


@dataclass(frozen=True)
class Columns:
    """They count from 0. The texts of several columns are joined."""

    texts: tuple[int, ...]
    label: int | None

    @property
    def all(self) -> tuple[int, ...]:
        return self.texts if self.label is None else (*self.texts, self.label)


def is_id(cell: str) -> bool:
    """Whether a cell is a time, or one run of ASCII with digits or slashes, as ids and links are."""
    if " " in cell or "\n" in cell or '"' in cell:
        return bool(_TIMESTAMP.fullmatch(cell))
    return cell.isascii() and bool(re.search(r"[\d/@]", cell))


def word_count(cell: str) -> int:
    """Roughly, for a script with no spaces: a name or a label counts as one word, and a sentence as more."""
    return max(len(cell.split()), len(_UNSPACED.findall(cell)) // 3)


def is_id_name(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i:(.*[ _.-])?(id|idx|index|no|nr|number|row|uuid))|\w+(Id|ID)", cell))


def is_usual_name(cell: str) -> bool:
    return cell.casefold() in USUAL_NAMES or cell.casefold() == "id"


def describe_column(column: int, header: Row | None) -> str:
    name = header.cell(column) if header else ""
    return f"{column + 1} ({name[:40]!r})" if name else str(column + 1)


def given_column(given: str, header: Row, name: str) -> int:
    if given.isdecimal() and 1 <= int(given) <= len(header.cells):
        return int(given) - 1
    found = [column for column, cell in enumerate(header.cells) if cell == given] or [
        column for column, cell in enumerate(header.cells) if cell.strip().casefold() == given.casefold()
    ]
    if len(found) != 1:
        raise UserError(
            f"{name} has {'more than one' if found else 'no'} column {given!r}. "
            f"Give {named('text_column')} or {named('label_column')} one of these: {_listed(header)}."
        )
    return found[0]


def _listed(header: Row) -> str:
    return ", ".join(describe_column(column, header) for column in range(min(len(header.cells), 12)))


class ColumnChooser:
    """Chooses a column by the user's setting, else by its name, else by what it holds."""

    def __init__(self, rows: Sequence[Row], header: Row | None, wanted: Wanted, name: str) -> None:
        widest = max(rows, key=lambda row: len(row.cells))
        self.header, self.wanted, self.name = header, wanted, name
        self.example = header or widest
        width = max(len(widest.cells), len(self.example.cells))
        self.row_count = len(rows)
        self.values = [[cell for row in rows if (cell := row.cell(column))] for column in range(width)]

    def choose(self) -> Columns:
        texts = [given_column(each, self.example, self.name) for each in self.wanted.options.text_columns]
        given = self.wanted.labels.label_column
        label = None if given is None else given_column(given, self.example, self.name)
        if label is not None and label in texts:
            raise UserError(
                f"{named('text_column')} and {named('label_column')} both name column {label + 1}. "
                "Change one."
            )
        if not texts and (text := self._by_name(TEXT_NAMES, "text", [label])) is not None:
            texts = [self._checked_by_name(text)]
        if label is None and self.wanted.labelled:
            label = self._by_name(LABEL_NAMES, "label", texts)
        texts = texts or [self._text_by_content(label)]
        if label is None and self.wanted.labelled:
            label = self._label_by_content(texts)
        return Columns(tuple(texts), label)

    def _by_name(self, groups: Sequence[set[str]], role: str, taken: Sequence[int | None]) -> int | None:
        for names in groups:
            found = [at for at in range(len(self.values)) if self._name(at) in names and at not in taken]
            if found:
                return self._only(found, role)
        return None

    def _checked_by_name(self, column: int) -> int:
        """A text may be a number, and so the plainest names are believed unless many rows say otherwise."""
        cells = self.values[column]
        needed = _ROWS_THAT_SHOW_IDS if self._name(column) in TEXT_NAMES[0] else 2
        if len(set(cells)) >= needed and all(map(is_id, cells)):
            raise self._no_text()
        return column

    def _text_by_content(self, taken: int | None) -> int:
        in_use = self._in_use([taken])
        columns = [at for at in in_use if not self._is_named_as_no_text(at)]
        distinct = {column: set(self.values[column]) for column in columns}
        letters = {column: sum(map(_prose_length, distinct[column])) for column in columns}
        columns = [at for at in columns if letters[at] and not self._holds_labels(at)] or columns
        letters = {column: letters[column] for column in columns}
        rivals = [column for column in columns if 2 * letters[column] >= max(letters.values()) > 0]
        rivals = [column for column in rivals if any(" " in cell for cell in distinct[column])] or rivals
        rivals = [at for at in rivals if not isinstance(self.values[at][0], Nested)] or rivals
        # Texts of emoji or marks have no letters.
        rivals = rivals or [at for at in columns if not all(map(is_id, distinct[at]))]
        if not rivals:
            raise self._no_text()
        if len(in_use) == 2 and taken is None and self.wanted.labelled:  # The other must be the label.
            rivals = [max(rivals, key=lambda column: len(distinct[column]))]
        if not self._holds_text(text := self._only(rivals, "text"), in_use):
            raise self._no_text()
        return text

    def _holds_labels(self, column: int) -> bool:
        """Whether a column has only names that recur, which may well be longer than a short text."""
        distinct = set(self.values[column])
        return len(distinct) <= 0.75 * len(self.values[column]) and all(
            cell.count(" ") < 2 and cell.isascii() for cell in distinct
        )

    def _is_named_as_id(self, column: int) -> bool:
        """pandas and R leave the name of their row numbers empty."""
        if not self.header:
            return False
        is_index = column == 0 and not self.header.cell(0) and all(map(str.isdecimal, self.values[0]))
        return is_index or is_id_name(self.header.cell(column))

    def _is_named_as_no_text(self, column: int) -> bool:
        is_label = any(self._name(column) in names for names in LABEL_NAMES)
        return is_label or self._is_named_as_id(column)

    def _holds_text(self, column: int, in_use: Sequence[int]) -> bool:
        """Whether a column is more than ids, or than the labels that stand beside ids."""
        cells = self.values[column]
        if any(" " in cell and not is_id(cell) for cell in cells):
            return True
        if 2 * sum(map(is_id, cells)) > len(cells):
            return False
        others = [self.values[at] for at in in_use if at != column]
        are_ids = bool(others) and all(
            len(set(each)) == len(each) and all(map(is_id, each)) for each in others
        )
        return not (are_ids and len(set(cells)) <= 0.75 * len(cells))

    def _label_by_content(self, taken: Sequence[int]) -> int:
        columns = [at for at in self._in_use(taken) if not any(map(_DATE.match, self.values[at]))]
        columns = [at for at in columns if not self._is_named_as_id(at)] or [
            at for at in columns if len(set(self.values[at])) < len(self.values[at])
        ]
        keys = {column: list(map(label_key, self.values[column])) for column in columns}
        known = [
            at for at in columns if 2 * sum(key in self.wanted.label_keys for key in keys[at]) > len(keys[at])
        ]
        repeating = [at for at in known or columns if len(set(keys[at])) < len(keys[at])]  # An id does not.
        if not columns:
            raise UserError(
                f"{self.name} has no column for the label. "
                f"If one of these is it, give {named('label_column')}: {_listed(self.example)}."
            )
        return self._only(repeating or known or columns, "label")

    def _name(self, column: int) -> str:
        return self.header.cell(column).strip().casefold() if self.header else ""

    def _in_use(self, taken: Sequence[int | None]) -> list[int]:
        """The columns that most rows fill or, if there are none, those that any row fills."""
        filled = [at for at, cells in enumerate(self.values) if cells and at not in taken]
        return [column for column in filled if 2 * len(self.values[column]) > self.row_count] or filled

    def _only(self, columns: list[int], role: str) -> int:
        if len(columns) > 1:
            listed = " or ".join(describe_column(column, self.header) for column in columns[:12])
            raise UserError(
                f"The {role} of {self.name} could be in column {listed}. Give {named(role + '_column')}."
            )
        return columns[0]

    def _no_text(self) -> UserError:
        return UserError(
            f"{self.name} has no column for the text: it seems to hold only ids, numbers or labels. "
            f"If one of these is the text, give {named('text_column')}: {_listed(self.example)}."
        )


def _prose_length(cell: str) -> int:
    if isinstance(cell, Listed):
        return sum(map(_prose_length, cell.items[:20]))
    return 0 if is_id(cell) else sum(map(str.isalpha, cell[:200]))
