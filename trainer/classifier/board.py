"""What TensorBoard shows of a classifier: curves for each fit, then each report."""

from collections.abc import Sequence
from pathlib import Path

import keras
import tensorflow as tf

from preprocessing.escaping import for_markdown
from trainer.classifier.confusion import draw_confusion
from trainer.classifier.report import SCORES, Report
from trainer.progress import Logs


class Curves(keras.callbacks.Callback):
    """Writes every figure of each epoch as a scalar, at once, so that a kill loses none."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.writer = tf.summary.create_file_writer(str(folder))

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        with self.writer.as_default(step=epoch + 1):
            for name, value in logs.items():
                tf.summary.scalar(f"classifier/{name}", value)
        self.writer.flush()

    def on_train_end(self, logs: Logs | None = None) -> None:
        self.writer.close()


def write_report(folder: Path, report: Report, step: int) -> None:
    labels = list(report["labels"])
    key = _table(["Number", "Label"], [[str(number), label] for number, label in enumerate(labels, 1)])
    mistakes = [
        [row["text"], row["label"], row["answer"], f"{row['score']:.1%}"] for row in report["mistakes"]
    ]
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default(step=step):
        for name in SCORES:
            tf.summary.scalar(f"report/{name}", report[name])
        tf.summary.image("confusion", draw_confusion(labels, report["confusion"])[None])
        tf.summary.text("confusion_labels", key)
        tf.summary.text("worst_mistakes", _table(["Sentence", "Label", "Answer", "Score"], mistakes))
    writer.close()


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([for_markdown(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
