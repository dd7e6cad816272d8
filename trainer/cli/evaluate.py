"""`evaluate`: score an export on labelled sentences, or vectors on those, on analogies and on rated pairs."""

from dataclasses import dataclass
from typing import Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import UserError, named
from preprocessing.flags import config_from, flags_of, takes
from preprocessing.settings import Config, path_setting
from trainer.cli.app import app
from trainer.cli.report import show_scores
from trainer.configs.classify import EvaluateConfig
from trainer.configs.vectors import ScoreVectorsConfig
from trainer.job import open_job


@dataclass(frozen=True, kw_only=True)
class _Record(Config):
    job_dir: str | None = path_setting("Also add the scores to metrics.json in this folder.", use="work")


_EXPORT_FLAGS = flags_of(EvaluateConfig, "An export")
_VECTOR_FLAGS = flags_of(ScoreVectorsConfig, "Vectors")
_TABLE_FLAGS = {
    name: flag for name, flag in flags_of(ScoreVectorsConfig, "Either").items() if name in _EXPORT_FLAGS
}


@app.command
@takes(_EXPORT_FLAGS | _VECTOR_FLAGS | _TABLE_FLAGS, flags_of(_Record, "Either"))
def evaluate(**given: Any) -> None:
    """Score --export-dir on --test. Or score one or more --vectors on --analogies, --pairs or --train."""
    job_dir, asked = config_from(_Record, given).job_dir, given.keys() - {"job_dir"}
    if "test" in asked and asked <= _EXPORT_FLAGS.keys():
        scores = _score_export(config_from(EvaluateConfig, given))
    elif asked & {"analogies", "pairs", "train", "test"} and asked <= _VECTOR_FLAGS.keys():
        if not asked & {"train", "test"} and (idle := sorted(asked & _TABLE_FLAGS.keys() - {"encoding"})):
            raise UserError(f"{named(idle[0])} is for a labelled table. Give --train FILE, or leave it out.")
        scores = _score_vectors(config_from(ScoreVectorsConfig, given))
    else:
        raise UserError(
            "Give either --export-dir DIR --test FILE, or --vectors with --analogies, --pairs or --train."
        )
    if job_dir:
        with open_job(job_dir, "evaluate") as job:
            job.write_metrics(scores)


def _score_export(config: EvaluateConfig) -> dict[str, Any]:
    import_tensorflow_quietly()
    from trainer.stages.evaluate import evaluate

    report = evaluate(config)
    show_scores({"Test": report})
    stdout.print(f"Scored {report['export']}")
    return report


def _score_vectors(config: ScoreVectorsConfig) -> dict[str, Any]:
    from trainer.cli.vector_scores import show_line, show_side_by_side
    from trainer.stages.score_vectors import score_vectors

    results = []
    by_file: dict[str, dict[str, Any]] = {}
    for result in score_vectors(config):
        results.append(result)
        by_file.setdefault(result.vectors, {})[result.questions] = result.scores
        if not config.is_comparison:
            show_line(result)
    if config.is_comparison:
        show_side_by_side(results)
    return by_file if len(by_file) > 1 else next(iter(by_file.values()), {})
