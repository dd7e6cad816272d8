"""Shows how the neighbours of a few words change as a model trains."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.errors import named
from preprocessing.escaping import for_markdown, for_terminal
from preprocessing.native import Longs
from preprocessing.vectors import WordVectors

logger = logging.getLogger(__name__)

_CANDIDATES = 10_000
_PROBE_RANKS = (20, 50, 100, 200, 500, 1000)
_NEIGHBORS = 8
_STEPS_BETWEEN_PRINTS = 10_000


class ProbeNeighbors(keras.callbacks.Callback):
    """Writes the probes' nearest words to TensorBoard and, with `prints`, to the log.

    `show_result` writes the last epoch's. With `follows_training`, each earlier epoch has its own, from among
    the most frequent words.
    """

    def __init__(self, log_dir: Path, probes: Sequence[str], prints: bool, follows_training: bool) -> None:
        super().__init__()
        self.log_dir, self.probes, self.prints = log_dir, probes, prints
        self.follows_training = follows_training
        self.probe_ids: list[int] = []

    def on_train_begin(self, logs: Any = None) -> None:
        words, order = self.model.vocabulary.words, self.model.output_order
        chosen = [words.index(word) for word in self.probes if word in words]
        if missing := [word for word in self.probes if word not in words]:
            logger.warning(f"These {named('probe_words')} are not in the vocabulary: %s", ", ".join(missing))
        chosen = chosen or [order[min(rank, len(order) - 1)] for rank in _PROBE_RANKS]
        self.probe_ids = list(dict.fromkeys(chosen))
        self.writer = tf.summary.create_file_writer(str(self.log_dir))
        self.candidates = np.array(list(dict.fromkeys([*chosen, *order[:_CANDIDATES].tolist()])))
        self.candidate_words = self.model.vocabulary.take(self.candidates).words

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.prints and self.follows_training and (batch + 1) % _STEPS_BETWEEN_PRINTS == 0:
            logger.info("Step %d: loss %.4g", batch + 1, logs["loss"])
            self._print(self._lines_so_far())

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch
        if self.follows_training and not self.model.stop_training:
            self._show(self._lines_so_far())

    def show_result(self, vectors: WordVectors, rows: Longs) -> None:
        """`rows` says where each of the model's words is in `vectors`."""
        if self.probe_ids:  # A finished job does not train, and has shown them before.
            self._show(_lines(vectors, rows[self.probe_ids].tolist()))
            self.writer.close()

    def _lines_so_far(self) -> list[str]:
        so_far = WordVectors(self.candidate_words, self.model.embeddings(self.candidates))
        return _lines(so_far, range(len(self.probe_ids)))

    def _show(self, lines: list[str]) -> None:
        with self.writer.as_default():
            tf.summary.text("neighbors", "\n\n".join(map(for_markdown, lines)), step=self.epoch)
        self._print(lines)

    def _print(self, lines: list[str]) -> None:
        if self.prints:
            logger.info("%s", "\n".join(map(for_terminal, lines)))


def _lines(vectors: WordVectors, rows: Sequence[int]) -> list[str]:
    return [
        f"Nearest to {word}: " + " ".join(near for near, _ in vectors.neighbors(word, _NEIGHBORS))
        for word in (vectors.words[row] for row in rows)
    ]
