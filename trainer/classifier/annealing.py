"""A learning rate for a fit whose length is known."""

from typing import Any

import keras

_WARM_UP = 0.1  # The share of the steps over which the learning rate rises.


class RiseAndFall(keras.callbacks.Callback):
    """The learning rate rises to `peak`, and falls to 0 at the end of the last of `epochs`."""

    def __init__(self, peak: float, epochs: int) -> None:
        super().__init__()
        self.peak, self.epochs = peak, epochs

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        done = (self.epoch + (batch + 0.5) / self.params["steps"]) / self.epochs
        self.model.optimizer.learning_rate = self.peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
