"""The settings that say how a user's text files and tables are read."""

from dataclasses import dataclass
from typing import Any

from preprocessing.settings import Config, path_setting, setting


@dataclass(frozen=True, kw_only=True)
class TableOptions(Config):
    """For every file of text: a corpus, a labelled table, or sentences to answer."""

    encoding: str = setting("Encoding of the text files.", "utf-8")
    text_column: str | None = setting("The column of a table that holds the text: a name, or 1, 2...", None)

    def table_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_texts` and `read_chunks`."""
        return self.settings_of(TableOptions)


@dataclass(frozen=True, kw_only=True)
class LabelOptions(Config):
    """For a labelled table."""

    labels: str | None = path_setting("Names of the labels 0, 1, 2..., a line each.")
    label_column: str | None = setting("The column that holds the label: a name, or 1, 2...", None)

    def labelled_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_labelled`, with any `TableOptions` that this config has."""
        options = self.settings_of(TableOptions) | self.settings_of(LabelOptions)
        options["label_names"] = options.pop("labels")
        return options
