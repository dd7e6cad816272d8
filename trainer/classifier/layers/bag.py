"""A small network on a sentence's n-grams and pooled word vectors."""

from typing import Any

import keras
import tensorflow as tf

from trainer.classifier.layers.head import Batch, HeadLayer
from trainer.classifier.layers.ngrams import NgramLogits
from trainer.classifier.layers.pooling import pool_vectors

NGRAM_DIM = 32
UNITS = 256
_DROPOUT = 0.3


@keras.saving.register_keras_serializable("emojify")
class BagLogits(HeadLayer):
    """Each n-gram has a short vector. Their sum and the pooled word vectors go through one hidden layer.

    A linear head has a weight for each n-gram and label, and this one has `NGRAM_DIM` for each n-gram.
    """

    def __init__(
        self, size: int, dim: int, columns: int, word_ngrams: int, char_ngrams: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.ngrams = NgramLogits(size, NGRAM_DIM, word_ngrams, char_ngrams, name="ngrams")
        self.dropout = keras.layers.Dropout(_DROPOUT)
        self.hidden = keras.layers.Dense(UNITS, "tanh", name="hidden")
        self.dense = keras.layers.Dense(columns, name="dense")
        self.hidden.build((None, NGRAM_DIM + 3 * dim))
        self.dense.build((None, UNITS))

    def logits(self, ngrams: tf.Tensor, pooled: tf.Tensor, training: bool = False) -> tf.Tensor:
        # At a mean square of 1, so that one learning rate suits the vectors of any trainer.
        scaled = tf.math.l2_normalize(pooled, 1) * pooled.shape[1] ** 0.5
        return self.dense(self.hidden(self.dropout(tf.concat([ngrams, scaled], 1), training=training)))

    @property
    def light_input(self) -> dict[str, Any]:
        return self.ngrams.light_input

    def call(self, batch: Batch, training: bool = False) -> tf.Tensor:
        return self.logits(self.ngrams(batch), pool_vectors(batch["vectors"], batch["ids"]), training)
