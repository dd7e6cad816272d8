"""The hybrid network with all three of its heads."""

from typing import Any

import keras

from trainer.classifier.layers.ngrams import NgramLogits
from trainer.classifier.layers.pooling import PooledLogits
from trainer.models.classifier import Classifier

__all__ = ["HybridClassifier"]


class NgramHead(NgramLogits):
    """The name that version 1 of `model.keras` files these weights under."""


@keras.saving.register_keras_serializable("emojify")
class HybridClassifier(Classifier):
    """An LSTM, a linear head on the pooled word vectors, and one on hashed word and character n-grams."""

    architecture = "hybrid"

    def __init__(self, *, ngram_count: int, word_ngrams: int, char_ngrams: int, **kwargs: Any) -> None:
        pooled = PooledLogits(kwargs["dim"], len(kwargs["labels"]))
        ngrams = NgramHead(ngram_count, len(kwargs["labels"]), word_ngrams, char_ngrams)
        super().__init__(linear_heads={"pooled": pooled, "ngrams": ngrams}, **kwargs)
        self.pooled_head, self.ngram_head = pooled.dense, ngrams

    @property
    def layers(self) -> list[keras.Layer]:
        return [*super().layers, self.pooled_head, self.ngram_head]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "ngram_count": self.ngram_head.size,
            "word_ngrams": self.ngram_head.word_ngrams,
            "char_ngrams": self.ngram_head.char_ngrams,
        }
