"""`evaluate`: score an export on labelled sentences, or vectors on analogies and rated pairs."""

from typing import Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import UserError
from preprocessing.flags import flags_of, takes
from trainer.cli.app import app
from trainer.cli.report import show_scores
from trainer.cli.vectors import VectorFile
from trainer.configs.classify import EvaluateConfig
from trainer.job import open_job


@app.command
@takes(flags_of({"export": EvaluateConfig}, "An export"))
def evaluate(
    *,
    vectors: str | None = None,
    analogies: list[str] | None = None,
    pairs: list[str] | None = None,
    max_vocab: int | None = None,
    job_dir: str | None = None,
    **given: Any,
) -> None:
    """Score --export-dir on --test, or --vectors on --analogies and --pairs.

    Args:
        vectors: A file of vectors, or glove.6B.50d (also 100d, 200d, 300d).
        analogies: Files with four words a line: man king woman queen.
        pairs: Files with two words and a rating a line: cup mug 8.5.
        max_vocab: Read only this many words of --vectors.
        job_dir: Also add the scores to metrics.json in this folder.
    """
    if vectors and (analogies or pairs) and given.keys() <= {"encoding"}:
        file = VectorFile(vectors=vectors, max_vocab=max_vocab, **given)
        scores = _score_vectors(file, analogies or [], pairs or [])
    elif "test" in given and not (vectors or analogies or pairs or max_vocab):
        scores = _score_export(EvaluateConfig(**given))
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


def _score_vectors(file: VectorFile, analogies: list[str], pairs: list[str]) -> dict[str, Any]:
    from preprocessing.vectors import score_analogies, score_pairs

    vectors, scores = file.read(), {}
    for name, scorer, paths in (("accuracy", score_analogies, analogies), ("spearman", score_pairs, pairs)):
        for path in paths:
            score = scorer(vectors, path, encoding=file.encoding)
            scores[path] = {name: score.score, "covered": score.covered, "total": score.total}
            covered = f"{score.covered:,} of {score.total:,} questions ({score.coverage:.1%})"
            stdout.print(f"{path}: {name} {score.score:.4f} on {covered}")
    return scores
