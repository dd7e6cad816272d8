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

    def write_row(self, logs: Path, objective: str, is_best: bool) -> None:
        """The table sorts its rows and columns by name, and puts all scores behind the settings.

        So the best row's id begins with a bracket, and the objective is also a setting with a capital.
        """
        name, columns = f"trial-{self.number:03}", dict(self.values)
        if self.metrics:
            columns[f"Objective: {objective}"] = self.metrics[objective]
        # A running TensorBoard keeps the first id that it read in a folder, so a new id needs a new folder.
        plain, marked = logs / name, logs / f"{name}-best"
        for folder in (plain, marked):
            shutil.rmtree(folder, ignore_errors=True)
        writer = tf.summary.create_file_writer(str(marked if is_best else plain))
        with writer.as_default(step=self.number):
            # The end of a long id is cut off.
            hparams.hparams(columns, trial_id=f"{'(best) ' if is_best else ''}{self.number:03} {logs.name}")
            for metric, value in self.metrics.items():
                tf.summary.scalar(f"trial/{metric}", value)
        writer.close()


def number_of(trial: keras_tuner.engine.trial.Trial) -> int:
    return int(trial.trial_id) + 1
