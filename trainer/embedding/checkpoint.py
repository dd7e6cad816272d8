"""An embedding model's state between epochs, in one file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from trainer.models.embedding import EmbeddingModel

FORMAT_VERSION = 1


class Position(NamedTuple):
    """`done` epochs are finished, of a schedule that runs from epoch `first` to epoch `last`."""

    done: int = 0
    first: int = 0
    last: int = 0

    def heading_for(self, epochs: int) -> "Position":
        """The same place. With another end, a new schedule starts here."""
        if epochs < self.done:
            raise UserError(
                f"{named('epochs')} is {epochs}, but this job has finished {self.done}. "
                f"Give at least as many, or name a new {named('job_dir')}."
            )
        return self if epochs == self.last else Position(self.done, self.done, epochs)


@dataclass(frozen=True)
class Checkpoint:
    """An .npz file. Its tables are in the vectors' order and unpadded, so no engine's layout shows in it."""

    path: Path

    def position(self) -> Position:
        if not self.path.exists():
            return Position()
        with np.load(self.path) as saved:
            if (version := saved["format_version"]) != FORMAT_VERSION:
                raise UserError(f"{self.path} has format {version}, which needs a newer release of Emojify.")
            return Position(*saved["position"].tolist())

    def vocabulary(self) -> Vocabulary:
        with np.load(self.path) as saved:
            return Vocabulary.from_text(saved["vocabulary"].tobytes().decode())

    def loss(self) -> float:
        """The mean loss of the last finished epoch."""
        with np.load(self.path) as saved:
            return float(saved["loss"])

    def restore(self, model: EmbeddingModel) -> None:
        with np.load(self.path) as saved:
            for table in model.tables:
                model.set_rows(table, model.output_order, saved[table.name])


class SaveCheckpoint(keras.callbacks.Callback):
    """Replaces the checkpoint after each epoch."""

    def __init__(self, checkpoint: Checkpoint, position: Position) -> None:
        super().__init__()
        self.checkpoint, self.position = checkpoint, position

    def on_train_begin(self, logs: Any = None) -> None:
        text = self.model.vocabulary.take(self.model.output_order).to_text()
        self.vocabulary = np.frombuffer(text.encode(), np.uint8)

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        # --max-steps may end a schedule before its last epoch.
        done = self.position.last if self.model.stop_training else epoch + 1
        with replacing(self.checkpoint.path) as unfinished:
            np.savez(
                unfinished,
                format_version=FORMAT_VERSION,
                position=[done, self.position.first, self.position.last],
                loss=logs["loss"],
                vocabulary=self.vocabulary,
                **{
                    table.name: self.model.rows(table, self.model.output_order) for table in self.model.tables
                },
            )
