"""A finished trial as plain data, and as a row of TensorBoard's HParams."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras_tuner
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

__all__ = ["Outcome"]


@dataclass(frozen=True)
class Outcome:
    """Trials are numbered from 1. One that failed has no `metrics`."""

    number: int
    values: dict[str, Any]
    metrics: dict[str, float]

    @classmethod
    def of(cls, trial: keras_tuner.engine.trial.Trial) -> "Outcome":
        settings = trial.hyperparameters
        names = trial.metrics.metrics if trial.status == "COMPLETED" else ()
        return cls(
            number_of(trial),
            dict(sorted(settings.values.items())),
            {name: float(trial.metrics.get_last_value(name)) for name in sorted(names)},
        )

    def write_row(self, logs: Path) -> None:
        folder = logs / f"trial-{self.number:03}"
        shutil.rmtree(folder, ignore_errors=True)  # A trial that is redone replaces its row.
        writer = tf.summary.create_file_writer(str(folder))
        with writer.as_default(step=self.number):
            hparams.hparams(self.values, trial_id=f"{self.number:03} {logs.name}")  # A long id is cut off.
            for name, value in self.metrics.items():
                tf.summary.scalar(f"trial/{name}", value)
        writer.close()


def number_of(trial: keras_tuner.engine.trial.Trial) -> int:
    return int(trial.trial_id) + 1
