"""Steers an embedding model step by step."""

import math
from typing import Any

import keras


class Schedule(keras.callbacks.Callback):
    """Stops after `max_steps` and, with `falls`, lowers the model's rate linearly to zero over `epochs`."""

    def __init__(self, epochs: range, max_steps: int | None, falls: bool) -> None:
        super().__init__()
        self.epochs, self.max_steps, self.falls = epochs, max_steps or math.inf, falls

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        steps = self.params["steps"]
        first, last = self.epochs.start * steps, min(self.epochs.stop * steps, self.max_steps)
        step = self.epoch * steps + batch
        if self.falls:
            self.model.rate.assign(self.model.learning_rate * (last - step) / (last - first))
        if step + 1 >= last:
            self.model.stop_training = True  # Keras still runs this step, and ends the epoch after it.
