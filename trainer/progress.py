"""The callbacks that watch any fit: its progress, its speed, and whether it has diverged."""

import logging
import math
import time

import keras

from preprocessing.console import progress_bar
from preprocessing.errors import UserError, named

logger = logging.getLogger(__name__)

Logs = dict[str, float]


class Progress(keras.callbacks.Callback):
    """Stands in for `verbose=1`, which writes to standard output. Logs at most `lines` epochs."""

    def __init__(self, name: str, lines: int = 20) -> None:
        super().__init__()
        self.name = name
        self.lines = lines

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.title = f"{self.name}, epoch {epoch + 1}/{self.params['epochs']}"
        self.started = time.perf_counter()
        self.bar = progress_bar()
        self.task = self.bar.add_task(self.title, total=self.params["steps"])
        self.bar.start()

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self.bar.update(self.task, completed=batch + 1)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.bar.stop()
        if (epoch + 1) % math.ceil(self.params["epochs"] / self.lines) == 0:
            figures = ", ".join(f"{name} {value:.4g}" for name, value in logs.items())
            logger.info("%s: %s (%.1f s)", self.title, figures, time.perf_counter() - self.started)


class Throughput(keras.callbacks.Callback):
    """Logs `UNIT_per_second`, of `count` an epoch or else of the logged UNIT. List it before TensorBoard."""

    def __init__(self, unit: str, count: int | None = None) -> None:
        super().__init__()
        self.unit, self.count = unit, count

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.started = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        count = self.count or logs.pop(self.unit)
        logs[f"{self.unit}_per_second"] = count / (time.perf_counter() - self.started)


class DivergedError(UserError):
    """The loss stopped being a finite number."""


class StopOnDivergence(keras.callbacks.Callback):
    """Raises when an epoch's loss is not finite. List it before any callback that saves."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if not math.isfinite(logs["loss"]):
            raise DivergedError(f"The loss diverged in epoch {epoch + 1}. Lower {named('learning_rate')}.")
