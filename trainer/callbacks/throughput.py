"""Adds an epoch's speed to its logs."""

import time
from typing import Any

import keras


class Throughput(keras.callbacks.Callback):
    """Logs `UNIT_per_second`, of `count` an epoch or else of the logged UNIT. List it before TensorBoard."""

    def __init__(self, unit: str, count: int | None = None) -> None:
        super().__init__()
        self.unit, self.count = unit, count

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        count = self.count or logs.pop(self.unit)
        logs[f"{self.unit}_per_second"] = count / (time.perf_counter() - self.started)
