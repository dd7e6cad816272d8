"""A sentence's word vectors to one vector."""

from typing import Any

import keras
import tensorflow as tf

from preprocessing.tokenizer import PADDING_ID

# Every vocabulary keeps this many of the commonest words, so that pruning it changes no word's weight.
RANKED_WORDS = 1_000
_HALF_WEIGHT_RANK = 100


def _masked_max(steps: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """The maximum over each row's real steps, or zeros if it has none."""
    real = mask[:, :, tf.newaxis]
    return tf.where(real[:, 0], tf.reduce_max(tf.where(real, steps, steps.dtype.min), 1), 0.0)


class PooledVectors(keras.layers.Layer):
    """`[sum(w * v) / sqrt(sum(w^2)), max(v) / 2, min(v) / 2]` over the vectors that are not padding.

    The sum carries the topic, and the extremes keep one telling word from being averaged away. Ids follow
    frequency, so `w = id / (id + 100)` quiets "the" and "of"; it stops growing at `RANKED_WORDS`.
    """

    def call(self, vectors: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        rank = tf.cast(tf.minimum(ids, RANKED_WORDS), vectors.dtype)[:, :, tf.newaxis]
        weights = tf.math.l2_normalize(rank / (rank + _HALF_WEIGHT_RANK), 1)
        mask = tf.not_equal(ids, PADDING_ID)
        extremes = [_masked_max(vectors, mask) / 2, _masked_max(-vectors, mask) / -2]
        return tf.concat([tf.reduce_sum(vectors * weights, 1), *extremes], 1)

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor) -> None:
        return None


class PooledLstm(keras.layers.Layer):
    """An LSTM's greatest output over a sentence, unit by unit.

    Word vectors are first scaled to a mean square of 1, so one learning rate suits those of any trainer.
    """

    def __init__(self, units: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.word_dropout = keras.layers.Dropout(dropout / 2)
        self.lstm = keras.layers.LSTM(units, return_sequences=True)
        self.dropout = keras.layers.Dropout(dropout)

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.lstm.build(input_shape)

    def call(self, vectors: tf.Tensor, mask: tf.Tensor = None, training: bool = False) -> tf.Tensor:
        scaled = tf.math.l2_normalize(vectors, -1) * vectors.shape[-1] ** 0.5
        # Padding comes last, where it cannot reach a real step, so the loop is spared the mask.
        steps = self.lstm(self.word_dropout(scaled, training=training), training=training)
        return self.dropout(_masked_max(steps, mask), training=training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.lstm.units)

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor) -> None:
        return None
