"""Keeps a checkpoint, without letting it cost short epochs much of their time."""

from time import perf_counter
from typing import Any

import keras

from trainer.checkpoints import CheckpointStore
from trainer.embedding import state

_WORK_BETWEEN_SAVES = 50  # In units of the time that a save takes.
_MOST_SECONDS_AT_RISK = 60
_FEW_WEIGHTS = 1 << 20  # So few are saved in a moment.


class SaveState(keras.callbacks.Callback):
    """Replaces the checkpoint after the first epoch, the last, and each by which enough time has passed."""

    def __init__(self, store: CheckpointStore, epochs: state.EpochCount) -> None:
        super().__init__()
        self.store, self.epochs = store, epochs

    def on_train_begin(self, logs: Any = None) -> None:
        self.vocabulary, self.due = state.vocabulary_bytes(self.model), perf_counter()

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        # `max_steps` may end a schedule before its last epoch.
        epochs = self.epochs._replace(done=self.epochs.last if self.model.stop_training else epoch + 1)
        started = perf_counter()
        if epochs.done == epochs.last or started >= self.due or self.model.count_params() < _FEW_WEIGHTS:
            state.save(self.store, self.model, self.vocabulary, epochs, logs["loss"])
            ended = perf_counter()
            self.due = ended + min(_WORK_BETWEEN_SAVES * (ended - started), _MOST_SECONDS_AT_RISK)
