"""The LSTM head, with the recurrent reader of each architecture."""

from typing import Any

import keras
import tensorflow as tf

from preprocessing.tokenizer import PADDING_ID
from trainer.classifier.layers.head import Batch, HeadLayer
from trainer.classifier.layers.pooling import masked_max
from trainer.classifier.layers.stacked_lstm import StackedLstm


@keras.saving.register_keras_serializable("emojify")
class LstmLogits(HeadLayer):
    """A reader that turns a sentence's word vectors into `units` numbers, and a Dense layer on those."""

    def __init__(
        self, architecture: str, dim: int, columns: int, units: int, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        reader = PooledLstm if architecture == "hybrid" else StackedLstm
        self.reader: keras.Layer = reader(units, dropout, name="reader")
        self.dense = keras.layers.Dense(columns, name="dense")
        self.reader.build((None, None, dim))
        self.dense.build((None, units))

    def extend(self, batch: Batch) -> Batch:
        return batch | {"summary": self._read(batch)}

    def summarize(self, batch: Batch) -> tf.Tensor:
        return batch["summary"]

    def call(self, batch: Batch, training: bool = False) -> tf.Tensor:
        return self.dense(self._read(batch, training=True) if training else batch["summary"])

    def _read(self, batch: Batch, training: bool = False) -> tf.Tensor:
        return self.reader(batch["vectors"], mask=tf.not_equal(batch["ids"], PADDING_ID), training=training)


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
        return self.dropout(masked_max(steps, mask), training=training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.lstm.units)

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor) -> None:
        return None
