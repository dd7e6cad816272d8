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
    onnx: str | None = path_setting("The file that `run --onnx` wrote. It answers with no TensorFlow.")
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
        given = [named(name) for name in ("export_dir", "onnx", "url") if getattr(self, name) is not None]
        if len(given) > 1:
            raise UserError(f"Give either {given[0]} or {given[1]}, not both.")
        if self.export_dir and self.export_dir.endswith(".onnx"):
            object.__setattr__(self, "onnx", self.export_dir)
            object.__setattr__(self, "export_dir", None)
