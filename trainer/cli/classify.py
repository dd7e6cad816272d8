"""`classify`: labelled sentences and word vectors to a SavedModel."""

import posixpath
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.escaping import for_terminal
from preprocessing.flags import configure, flags_of, selector_flag, takes
from trainer.cli.app import app
from trainer.cli.report import HEADINGS, percents, shortened, show_scores, show_table
from trainer.configs.classify import ARCHITECTURES

if TYPE_CHECKING:
    from trainer.stages.classify import ClassifyResult

_HINT_ABOVE_BYTES = 5_000_000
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
    """The end of a run: its scores, rows to check, a few answers, and the commands that may follow."""
    if not (metrics := result.metrics):
        return
    show_scores({name.title(): metrics[name] for name in ("validation", "test") if name in metrics})
    if doubtful := metrics.get("doubtful"):
        show_table(
            ["Training rows to check", "Row", "Label", "Answer", "Score"],
            (
                [
                    shortened(row["text"]),
                    str(row["row"]),
                    row["label"],
                    row["answer"],
                    *percents(row, "score"),
                ]
                for row in doubtful
            ),
        )
    if "comparison" in metrics:
        _show_comparison(metrics["comparison"], metrics["training"]["objective"])
    if "shrinking" in metrics:
        _show_shrinking(metrics["shrinking"], metrics["export"]["bytes"])
    for sentence in metrics["examples"]:
        stdout.print(for_terminal(sentence))

    size, heads = metrics["export"]["bytes"], ", ".join(metrics["training"]["head_scales"])
    stdout.print(f"\nExported {result.export_path} ({_megabytes(size)}; heads: {heads})")
    if result.onnx:
        stdout.print("Ask, with no TensorFlow: emojify-lite", shlex.quote(result.onnx), '"A sentence"')
    if size > _HINT_ABOVE_BYTES and "shrinking" not in metrics:
        stdout.print(
            "Shrink, with no new training: add", shlex.join(["--quantize", "--job-dir", str(result.job_dir)])
        )
    if doubtful:
        stdout.print("Check the labels:", result.job_dir / "predictions.csv")
    stdout.print("View:  tensorboard --logdir", shlex.quote(str(result.job_dir / "logs")))
    stdout.print(
        "Serve: python -m serving", shlex.join(_serving_flags(posixpath.dirname(result.export_path)))
    )


def _serving_flags(export_dir: str) -> list[str]:
    """The model is named after its folder, so that it does not become a version of another one."""
    name = re.sub(r"[^\w.-]+", "_", Path(export_dir).resolve().name).strip("-._") or "model"
    return ["--model_name", name, "--model_base_path", export_dir, "--rest_api_port", "8501"]


def _show_comparison(models: Mapping[str, Any], objective: str) -> None:
    tables = [name for name in ("validation", "test") if name in models["student"]]
    score = objective.replace("_f", "-F")
    show_table(
        ["", *(f"{name.title()} {score}" for name in tables), "Weights", "Time for a row"],
        (
            [
                name.replace("_", " a ").capitalize(),
                *(f"{model[table][objective]:.1%}" for table in tables),
                _megabytes(model["weight_bytes"]),
                f"{model['milliseconds']:.1f} ms",
            ]
            for name, model in models.items()
        ),
    )


def _show_shrinking(shrinking: Mapping[str, Any], exported_bytes: int) -> None:
    before, after = shrinking["before"], shrinking["after"]
    names = [name for name in ("accuracy", "macro_f1", "calibration_error") if name in before]
    show_table(
        [f"On the {shrinking['scored_on']} rows", "Size", *map(HEADINGS.__getitem__, names)],
        [
            ["Whole", _megabytes(before["bytes"]), *percents(before, *names)],
            ["As exported", _megabytes(exported_bytes), *percents(after, *names)],
        ],
    )


def _megabytes(count: int) -> str:
    return f"{count / 1e6:.1f} MB"
