"""Adds an epoch's speed to its logs."""

import time
from typing import Any

import keras


class Throughput(keras.callbacks.Callback):
    """Turns the model's count of `examples` into `examples_per_second`. List it before TensorBoard."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        logs["examples_per_second"] = logs.pop("examples") / (time.perf_counter() - self.started)
