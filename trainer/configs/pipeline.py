"""The settings of the TFX pipeline, beside those of its stages."""

from dataclasses import dataclass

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
