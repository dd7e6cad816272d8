"""What an embedding model's checkpoint holds.

Its tables are in the vectors' order and unpadded, so no engine's layout shows in it.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import UserError, named
from trainer.checkpoints import CheckpointStore

if TYPE_CHECKING:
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


def restore_tables(store: CheckpointStore, model: "EmbeddingModel") -> None:
    for table in model.tables:
        model.set_rows(table, model.stored_order(table), store.load(STATE, table.name)[table.name])


def vocabulary_bytes(model: "EmbeddingModel") -> bytes:
    return model.vocabulary.take(model.output_order).to_text().encode()


def save(
    store: CheckpointStore, model: "EmbeddingModel", vocabulary: bytes, epochs: EpochCount, loss: float
) -> None:
    tables = {table.name: model.rows(table, model.stored_order(table)) for table in model.tables}
    words = np.frombuffer(vocabulary, np.uint8)
    store.save(STATE, {"position": epochs, "loss": loss, "vocabulary": words} | tables)
