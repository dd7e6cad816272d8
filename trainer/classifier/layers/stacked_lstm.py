"""Two LSTMs, one on the other."""

from typing import Any

import keras
import tensorflow as tf

# On small sets, reading a short sentence's padding scores about seven points more than stopping at its end.
MIN_STEPS = 10


class StackedLstm(keras.layers.Layer):
    """LSTM, Dropout, LSTM, Dropout: the second LSTM's last output.

    A sentence shorter than MIN_STEPS is followed by zeros up to there. Padding beyond that is masked, so the
    other sentences of a batch change nothing.
    """

    def __init__(self, units: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.first = keras.layers.LSTM(units, return_sequences=True)
        self.second = keras.layers.LSTM(units)
        self.dropout = keras.layers.Dropout(dropout)

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.first.build(input_shape)
        self.second.build((*input_shape[:-1], self.first.units))

    def call(self, vectors: tf.Tensor, mask: tf.Tensor = None, training: bool = False) -> tf.Tensor:
        vectors, mask = _lengthen(vectors, mask)
        steps = self.dropout(self.first(vectors, mask=mask, training=training), training=training)
        return self.dropout(self.second(steps, mask=mask, training=training), training=training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.second.units)

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor) -> None:
        return None


def _lengthen(vectors: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    missing = tf.maximum(MIN_STEPS - tf.shape(vectors)[1], 0)
    # Zeroed by the mask, so that fine-tuning leaves the padding row alone.
    vectors = tf.pad(tf.where(mask[..., None], vectors, 0.0), [[0, 0], [0, missing], [0, 0]])
    mask = tf.pad(mask, [[0, 0], [0, missing]])
    return vectors, mask | (tf.range(tf.shape(mask)[1]) < MIN_STEPS)
