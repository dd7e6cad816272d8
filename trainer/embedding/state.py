"""What an embedding model's checkpoint holds.

Its tables are in the vectors' order and unpadded, so no engine's layout shows in it.
"""

from typing import Any, NamedTuple

import keras
import numpy as np

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import UserError, named
from trainer.checkpoints import CheckpointStore
from trainer.models.embedding import EmbeddingModel

STATE = "state"


class EpochCount(NamedTuple):
    """`done` epochs are finished, of a schedule that runs from epoch `first` to epoch `last`."""

    done: int = 0
    first: int = 0
    last: int = 0

    def heading_for(self, epochs: int) -> "EpochCount":
        """The same place. With another end, a new schedule starts here."""
        if epochs < self.done:
            raise UserError(
                f"{named('epochs')} is {epochs}, but this job has finished {self.done}. "
                f"Give at least as many, or name a new {named('job_dir')}."
            )
        return self if epochs == self.last else EpochCount(self.done, self.done, epochs)


def saved_epochs(store: CheckpointStore) -> EpochCount:
    return EpochCount(*store.load(STATE, "position").get("position", ()))


def saved_vocabulary(store: CheckpointStore) -> Vocabulary:
    return Vocabulary.from_text(store.load(STATE, "vocabulary")["vocabulary"].tobytes().decode())


def saved_loss(store: CheckpointStore) -> float:
    """The mean loss of the last finished epoch."""
    return float(store.load(STATE, "loss")["loss"])


def restore_tables(store: CheckpointStore, model: EmbeddingModel) -> None:
    for table in model.tables:
        model.set_rows(table, model.output_order, store.load(STATE, table.name)[table.name])


class SaveState(keras.callbacks.Callback):
    """Replaces the checkpoint after each epoch."""

    def __init__(self, store: CheckpointStore, epochs: EpochCount) -> None:
        super().__init__()
        self.store, self.epochs = store, epochs

    def on_train_begin(self, logs: Any = None) -> None:
        text = self.model.vocabulary.take(self.model.output_order).to_text()
        self.vocabulary = np.frombuffer(text.encode(), np.uint8)

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        # `max_steps` may end a schedule before its last epoch.
        epochs = self.epochs._replace(done=self.epochs.last if self.model.stop_training else epoch + 1)
        tables = {table.name: self.model.rows(table, self.model.output_order) for table in self.model.tables}
        self.store.save(
            STATE, {"position": epochs, "loss": logs["loss"], "vocabulary": self.vocabulary} | tables
        )
