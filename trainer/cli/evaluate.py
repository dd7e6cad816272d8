"""`evaluate`: score an export on labelled sentences, or vectors on analogies and rated pairs."""

from dataclasses import dataclass
from typing import Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import UserError
from preprocessing.escaping import for_terminal
from preprocessing.files.staging import address_of, local_files
from preprocessing.flags import config_from, flags_of, takes
from preprocessing.settings import Config, path_setting
from trainer.cli.app import app
from trainer.cli.report import show_scores
from trainer.cli.vectors import read
from trainer.configs.classify import EvaluateConfig
from trainer.configs.vectors import ScoreVectorsConfig
from trainer.job import open_job


@dataclass(frozen=True, kw_only=True)
class _Record(Config):
    job_dir: str | None = path_setting("Also add the scores to metrics.json in this folder.", use="work")


_EXPORT_FLAGS = flags_of(EvaluateConfig, "An export")
_VECTOR_FLAGS = flags_of(ScoreVectorsConfig, "Vectors")


@app.command
@takes(_EXPORT_FLAGS, _VECTOR_FLAGS, flags_of(_Record, "Either"))
def evaluate(**given: Any) -> None:
    """Score --export-dir on --test, or --vectors on --analogies and --pairs."""
    job_dir, asked = config_from(_Record, given).job_dir, given.keys() - {"job_dir"}
    if asked & {"analogies", "pairs"} and asked <= _VECTOR_FLAGS.keys():
        scores = _score_vectors(config_from(ScoreVectorsConfig, given))
    elif "test" in asked and asked <= _EXPORT_FLAGS.keys():
        scores = _score_export(config_from(EvaluateConfig, given))
    else:
        raise UserError("Give either --export-dir DIR --test FILE, or --vectors with --analogies or --pairs.")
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
    from preprocessing.vectors import score_analogies, score_pairs

    scores = {}
    with local_files(config) as local:
        vectors = read(local)
        for name, scorer, paths in (
            ("accuracy", score_analogies, local.analogies),
            ("spearman", score_pairs, local.pairs),
        ):
            for path in paths:
                score, shown = scorer(vectors, path, encoding=config.encoding), address_of(path)
                scores[shown] = {name: score.score, "covered": score.covered, "total": score.total}
                covered = f"{score.covered:,} of {score.total:,} questions ({score.coverage:.1%})"
                stdout.print(f"{for_terminal(shown)}: {name} {score.score:.4f} on {covered}")
    return scores
