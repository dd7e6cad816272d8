"""The settings of `predict`."""

from dataclasses import dataclass
from typing import Literal

from preprocessing.errors import UserError, named
from preprocessing.settings import path_setting, setting
from preprocessing.tables.options import TableOptions


@dataclass(frozen=True, kw_only=True)
class PredictConfig(TableOptions):
    """Where the sentences come from, which model answers, and how the answers are written."""

    input: str | None = path_setting("A file with a sentence a line, a table, or - for standard input.")
    output: str | None = path_setting("The file to write, in place of standard output.", use="write")
    format: Literal["text", "csv", "jsonl"] | None = setting(
        "By default the output's suffix decides; else it is csv for a file and text for sentences.", None
    )
    export_dir: str | None = path_setting(
        "A folder of versions, or one version. Default: saved_models/emojify.", use="work"
    )
    url: str | None = setting(
        "A server, such as http://localhost:8501, or a model on it: .../v1/models/NAME.", None
    )
    signature: Literal["serving_default", "labels"] | None = setting(
        "With labels, a column `label` shows where the model abstains or gives several labels. "
        "That is the default for an export that can do either.",
        None,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.export_dir is not None and self.url is not None:
            raise UserError(f"Give either {named('export_dir')} or {named('url')}, not both.")
