"""The end of a search's time budget."""

import math
import time
from typing import Any

import keras


class Deadline:
    """A moment `seconds` from now or, with none, never."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    @property
    def passed(self) -> bool:
        return self.seconds_left <= 0


class OutOfTimeError(Exception):
    """The deadline passed in mid-trial."""


class StopAtDeadline(keras.callbacks.Callback):
    """Ends a fit after the batch in which the deadline passes, and then raises `OutOfTimeError`."""

    def __init__(self, deadline: Deadline) -> None:
        super().__init__()
        self.deadline = deadline

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.deadline.passed:
            self.model.stop_training = True

    # Early stopping sets the flag anew at the end of each epoch.
    on_epoch_end = on_train_batch_end

    def on_train_end(self, logs: Any = None) -> None:
        if self.deadline.passed:
            raise OutOfTimeError
