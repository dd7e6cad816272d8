"""A sentence's word vectors to one vector."""

from typing import Any

import keras
import tensorflow as tf


def _masked_max(steps: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """The maximum over each row's real steps, or zeros if it has none."""
    real = mask[:, :, tf.newaxis]
    return tf.where(real[:, 0], tf.reduce_max(tf.where(real, steps, steps.dtype.min), 1), 0.0)


class PooledVectors(keras.layers.Layer):
    """`[sum / sqrt(count), max, min]` of the vectors that are not padding, side by side.

    The sum carries the topic, and the extremes keep one telling word from being averaged away.
    """

    def call(self, vectors: tf.Tensor, mask: tf.Tensor = None) -> tf.Tensor:
        real = tf.cast(mask, vectors.dtype)[:, :, tf.newaxis]
        total = tf.reduce_sum(vectors * real, 1) * tf.math.rsqrt(tf.maximum(tf.reduce_sum(real, 1), 1.0))
        return tf.concat([total, _masked_max(vectors, mask), -_masked_max(-vectors, mask)], 1)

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
