"""The settings that say how a user's text files and tables are read."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from preprocessing.errors import UserError, named
from preprocessing.settings import Config, path_setting, setting

# What is hard to type in a shell has a name.
_NAMED_CHARACTERS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def character(given: str) -> str:
    """The character that a setting stands for, or "" for none."""
    return _NAMED_CHARACTERS.get(given.lower(), given)


def spelled(character: str) -> str:
    """The setting that stands for a character."""
    return next((name for name, each in _NAMED_CHARACTERS.items() if each == character), character)


logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TableOptions(Config):
    """For every file of text: a corpus, a labelled table, or sentences to answer."""

    encoding: str = setting("Encoding of the text files.", "utf-8")
    text_column: tuple[str, ...] | str | None = setting(
        "The column of a table that holds the text: a name, or 1, 2... Several are joined.", None
    )
    input_format: Literal["csv", "tsv", "json", "jsonl", "fasttext", "lines"] | None = setting(
        "The format of a file whose name does not tell it.", None
    )
    delimiter: str | None = setting("The character between a table's cells, or tab or space.", None)
    quote: str | None = setting("The character that quotes a cell, or none.", None)
    escape: str | None = setting("The character before a quote that is text, such as \\, or none.", None)
    header: bool | None = setting("A table has a header. Set it to false if it has none.", None)
    extra_cells: Literal["join", "ignore"] | None = setting(
        "Cells beyond a table's columns are the rest of the text (join), or notes (ignore).", None
    )
    sheet: str | None = setting("The sheet of a workbook: a name, or 1, 2...", None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.text_column, tuple) and len(self.text_column) < 2:
            object.__setattr__(self, "text_column", next(iter(self.text_column), None))
        self._check_characters()

    def _check_characters(self) -> None:
        for name in ("delimiter", "quote", "escape"):
            if (given := getattr(self, name)) is None:
                continue
            found = character(given)
            unfit = ("", "\n", "\r", '"') if name == "delimiter" else (" ", "\t", "\n", "\r", self.delimiter)
            if len(found) > 1 or found in unfit:
                words = "tab or space" if name == "delimiter" else "or none"
                raise UserError(
                    f"{named(name)} must be one character of its own, {words}, but it is {given!r}."
                )

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.text_column,) if isinstance(self.text_column, str) else self.text_column or ()

    def warn_unless_joined(self, trained_on: Sequence[str] | str | None) -> None:
        """`trained_on` is a model's own `text_column`. A reader would find only one of several by itself."""
        if not (self.text_column or isinstance(trained_on, str | None)):
            logger.warning(
                f"The model was trained on the columns {' and '.join(map(repr, trained_on))} joined. "
                f"If this file has them too, give each as {named('text_column')}."
            )

    def table_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_texts` and `read_chunks`."""
        return self.settings_of(TableOptions)


@dataclass(frozen=True, kw_only=True)
class LabelOptions(Config):
    """For a labelled table."""

    labels: str | None = path_setting("Names of the labels 0, 1, 2..., a line each.")
    first_label: int | None = setting("The number that the first of those names stands for.", None)
    label_column: str | None = setting("The column that holds the label: a name, or 1, 2...", None)
    multi_label: bool = setting("A row may have any number of labels.", False)
    label_separator: str = setting("What stands between the labels of one cell.", "|")
    exact_labels: bool = setting("Take each label as it is spelled: keep us and US apart.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.label_separator:
            raise UserError(f"{named('label_separator')} is empty. Give what stands between two labels.")

    def labelled_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_labelled`, with any `TableOptions` that this config has."""
        options = self.settings_of(TableOptions) | self.settings_of(LabelOptions)
        options["label_names"] = options.pop("labels")
        return options
