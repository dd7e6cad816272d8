"""Two LSTMs, one on the other."""

from typing import Any

import keras
import tensorflow as tf


class StackedLstm(keras.layers.Layer):
    """LSTM, Dropout, LSTM, Dropout: the second LSTM's output at the last step that is not padding."""

    def __init__(self, units: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.first = keras.layers.LSTM(units, return_sequences=True)
        self.second = keras.layers.LSTM(units)
        self.dropout = keras.layers.Dropout(dropout)

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.first.build(input_shape)
        self.second.build((*input_shape[:-1], self.first.units))

    def call(self, vectors: tf.Tensor, mask: tf.Tensor = None, training: bool = False) -> tf.Tensor:
        steps = self.dropout(self.first(vectors, mask=mask, training=training), training=training)
        return self.dropout(self.second(steps, mask=mask, training=training), training=training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.second.units)

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor) -> None:
        return None
