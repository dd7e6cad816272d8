"""The settings of the TFX pipeline, beside those of its stages."""

import re
from dataclasses import dataclass

from preprocessing.errors import UserError, named
from preprocessing.settings import Config, path_setting, setting

__all__ = ["PipelineConfig"]


@dataclass(frozen=True, kw_only=True)
class PipelineConfig(Config):
    job_dir: str = path_setting(
        "The pipeline's root, one for each model: its metadata, schema and artifacts.",
        "jobs/pipeline",
        "work",
    )
    schema: str | None = path_setting(
        "The schema that data must fit. The first run writes it. By default JOB_DIR/schema.pbtxt.", use="work"
    )
    min_score: float = setting(
        "Least score that is pushed: macro-F1, or accuracy with --optimize accuracy.",
        0.0,
        at_least=0,
        at_most=1,
    )
    max_trials: int = setting(
        "Trials of a Tuner before the Trainer; 0 leaves it out.", 0, at_least=0, at_most=1000
    )
    name: str | None = setting(
        "The name under which the metadata keeps the last blessed model. "
        "By default emojify on this machine, and emojify-HASH, made from JOB_DIR, in a compiled pipeline.",
        None,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name is not None and not re.fullmatch("[a-z0-9][a-z0-9-]{0,62}", self.name):
            raise UserError(
                f"{named('name')} takes up to 63 small letters, digits and hyphens, but it is {self.name!r}."
            )


@dataclass(frozen=True, kw_only=True)
class CompileConfig(Config):
    compile: str | None = path_setting("Run nothing, and write a .json job for Vertex AI.", use="write")
    image: str | None = setting("The image that compiled steps run in.", None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.compile is None) != (self.image is None):
            raise UserError(f"Give {named('compile')} and {named('image')} together, or neither.")
