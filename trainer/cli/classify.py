"""`classify`: labelled sentences and word vectors to a SavedModel."""

import posixpath
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.escaping import for_terminal
from preprocessing.flags import configure, flags_of, selector_flag, takes
from trainer.cli.app import app
from trainer.cli.report import percents, show_scores, show_table
from trainer.configs.classify import ARCHITECTURES

if TYPE_CHECKING:
    from trainer.stages.classify import ClassifyResult

_GROUP = "Classifier"
CLASSIFY_FLAGS = selector_flag(
    ARCHITECTURES, "architecture", "hybrid adds pooled vectors and n-grams to an LSTM.", _GROUP
) | flags_of(ARCHITECTURES, _GROUP)


@app.command
@takes(CLASSIFY_FLAGS)
def classify(**given: Any) -> None:
    """Train a sentence classifier on word vectors, and export it for serving."""
    config = configure(ARCHITECTURES, "architecture", given)
    import_tensorflow_quietly()
    from trainer.stages import classify as stage

    show(stage.classify(config))


def show(result: "ClassifyResult") -> None:
    """The end of a run: its scores, a few emojified sentences, and the commands to view and to serve it."""
    metrics = result.metrics
    folds = metrics["training"]["folds"]
    reports = {f"Validation, {folds} folds" if folds > 1 else "Validation": metrics["validation"]}
    show_scores(reports | ({"Test": metrics["test"]} if "test" in metrics else {}))
    if "shrinking" in metrics:
        _show_shrinking(metrics["shrinking"], metrics["export"]["bytes"])
    for sentence in metrics["examples"]:
        stdout.print(for_terminal(sentence))

    export_dir = posixpath.dirname(result.export_path)
    serve = ["--model_name", "emojify", "--model_base_path", export_dir, "--rest_api_port", "8501"]
    stdout.print(f"\nExported {result.export_path} ({_megabytes(metrics['export']['bytes'])})")
    stdout.print("View:  tensorboard --logdir", shlex.quote(str(result.job_dir / "logs")))
    stdout.print("Serve: python -m serving", shlex.join(serve))


def _show_shrinking(shrinking: Mapping[str, Any], exported_bytes: int) -> None:
    before, after = shrinking["before"], shrinking["after"]
    show_table(
        [f"On the {shrinking['scored_on']} rows", "Size", "Accuracy", "Macro-F1"],
        [
            ["Whole", _megabytes(before["bytes"]), *percents(before, "accuracy", "macro_f1")],
            ["As exported", _megabytes(exported_bytes), *percents(after, "accuracy", "macro_f1")],
        ],
    )


def _megabytes(count: int) -> str:
    return f"{count / 1e6:.1f} MB"
