"""Shows how the neighbours of a few words change as a model trains."""

import html
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.errors import named
from preprocessing.vectors import WordVectors

logger = logging.getLogger(__name__)

_CANDIDATES = 10_000
_PROBE_RANKS = (20, 50, 100, 200, 500, 1000)
_NEIGHBORS = 8
_STEPS_BETWEEN_PRINTS = 10_000


class ProbeNeighbors(keras.callbacks.Callback):
    """Writes the probes' nearest frequent words to TensorBoard each epoch and, with `prints`, to the log."""

    def __init__(self, log_dir: Path, probes: Sequence[str], prints: bool) -> None:
        super().__init__()
        self.log_dir, self.probes, self.prints = log_dir, probes, prints

    def on_train_begin(self, logs: Any = None) -> None:
        words, order = self.model.vocabulary.words, self.model.output_order
        chosen = [words.index(word) for word in self.probes if word in words]
        if missing := [word for word in self.probes if word not in words]:
            logger.warning(f"These {named('probe_words')} are not in the vocabulary: %s", ", ".join(missing))
        chosen = chosen or [order[min(rank, len(order) - 1)] for rank in _PROBE_RANKS]
        self.ids = np.array(list(dict.fromkeys([*chosen, *order[:_CANDIDATES]])))
        self.words = [words[word] for word in self.ids]
        self.probe_count = len(set(chosen))
        self.writer = tf.summary.create_file_writer(str(self.log_dir))

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.prints and (batch + 1) % _STEPS_BETWEEN_PRINTS == 0:
            logger.info("Step %d: loss %.4g\n%s", batch + 1, logs["loss"], self._describe())

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        text = self._describe()
        with self.writer.as_default():
            # TensorBoard renders Markdown and HTML, but neither inside an escaped <pre>.
            tf.summary.text("neighbors", f"<pre>{html.escape(text)}</pre>", step=epoch)
        if self.prints:
            logger.info("%s", text)

    def on_train_end(self, logs: Any = None) -> None:
        self.writer.close()

    def _describe(self) -> str:
        vectors = WordVectors(self.words, self.model.embeddings(self.ids))
        return "\n".join(
            f"Nearest to {word}: " + " ".join(near for near, _ in vectors.neighbors(word, _NEIGHBORS))
            for word in self.words[: self.probe_count]
        )
