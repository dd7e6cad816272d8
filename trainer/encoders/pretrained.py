"""A frozen encoder that encodes no text twice."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from preprocessing.console import progress_bar
from trainer.checkpoints import CheckpointStore
from trainer.encoders.source import EncoderSource, find_encoder

if TYPE_CHECKING:
    from trainer.encoders.sentence_encoder import SentenceEncoder

_TEXTS_IN_A_FILE = 4096
_NOTHING_KEPT = CheckpointStore()


class Pretrained:
    """Vectors stay in memory for later folds and trials, and in a job's checkpoints for a resumed run.

    >>> Pretrained.find("sentence-transformers/all-MiniLM-L6-v2").encode(["I love it"]).shape
    (1, 384)
    """

    def __init__(self, source: EncoderSource) -> None:
        from trainer.encoders.sentence_encoder import SentenceEncoder  # Most jobs have no encoder.

        self.source = source
        self.layer = SentenceEncoder.load(source)  # Many models may hold it, so it must stay frozen.
        self.known: dict[str, np.ndarray] = {}

    @staticmethod
    def find(name: str, revision: str | None = None) -> "Pretrained":
        """The last encoder that was found is found again with its vectors, as by each fit of a grid."""
        return _remembered(find_encoder(name, revision))

    def trainable_copy(self) -> "SentenceEncoder":
        copy = self.layer.from_config(self.layer.get_config())
        copy.set_weights(self.layer.get_weights())
        copy.trainable = True
        return copy

    def encode(self, texts: Sequence[str], store: CheckpointStore = _NOTHING_KEPT) -> np.ndarray:
        distinct = sorted(dict.fromkeys(texts), key=len)
        with progress_bar() as bar:
            task = bar.add_task(f"Encoding {len(distinct):,} texts", total=len(distinct))
            for start in range(0, len(distinct), _TEXTS_IN_A_FILE):
                part = distinct[start : start + _TEXTS_IN_A_FILE]
                name = self._file_name(part)
                if name in store:
                    self.known |= zip(part, store.load(name)["vectors"], strict=True)
                if new := [text for text in part if text not in self.known]:
                    vectors = self.layer.encode(new, lambda count: bar.advance(task, count))
                    self.known |= zip(new, vectors, strict=True)
                if name not in store:
                    store.save(name, {"vectors": np.stack([self.known[text] for text in part])})
                bar.update(task, completed=start + len(part))
        return np.stack([self.known[text] for text in texts])

    def _file_name(self, texts: list[str]) -> str:
        return f"encodings-{hashlib.sha256(ascii([self.source.revision, texts]).encode()).hexdigest()[:16]}"


_remembered = lru_cache(maxsize=1)(Pretrained)
