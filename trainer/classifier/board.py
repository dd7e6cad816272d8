"""What TensorBoard shows of a classifier: curves for each head that has epochs, then each report."""

from collections.abc import Sequence
from pathlib import Path

import keras
import tensorflow as tf

from preprocessing.escaping import for_markdown
from trainer.classifier.confusion import draw_confusion
from trainer.classifier.heads.base import Watchers
from trainer.classifier.report import Report, scores_of
from trainer.classifier.splits import Split
from trainer.progress import Logs


class Curves(keras.callbacks.Callback):
    """Puts a head's training and held-out figures on the same charts, at once, so that a kill loses none."""

    def __init__(self, logs: Path, head: str, split: Split) -> None:
        super().__init__()
        self.head = head
        runs = {"": "training", "val_": "held-out"} if len(split.held_out) else {"": "all-rows"}
        self.writers = {
            prefix: tf.summary.create_file_writer(str(logs / f"{head}-{run}")) for prefix, run in runs.items()
        }

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        for name, value in logs.items():
            figure = name.removeprefix("val_")
            with self.writers[name.removesuffix(figure)].as_default(step=epoch + 1):
                # Groups of charts are sorted by name, and this one comes first.
                tf.summary.scalar(f"classifier/{self.head}/{figure}", value)
        for writer in self.writers.values():
            writer.flush()

    def on_train_end(self, logs: Logs | None = None) -> None:
        for writer in self.writers.values():
            writer.close()


def curves_in(logs: Path) -> Watchers:
    return lambda head, split: [Curves(logs, head, split)]


def write_report(folder: Path, report: Report, step: int) -> None:
    labels = list(report["labels"])
    key = _table(["Number", "Label"], [[str(number), label] for number, label in enumerate(labels, 1)])
    mistakes = [
        [row["text"], row["label"], row["answer"], f"{row['score']:.1%}"] for row in report["mistakes"]
    ]
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default(step=step):
        for name, value in scores_of(report).items():
            tf.summary.scalar(f"report/{name}", value)
        tf.summary.text("worst_mistakes", _table(["Sentence", "Label", "Answer", "Score"], mistakes))
        if "confusion" in report:
            tf.summary.image("confusion", draw_confusion(labels, report["confusion"])[None])
            tf.summary.text("confusion_labels", key)
    writer.close()


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([for_markdown(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
