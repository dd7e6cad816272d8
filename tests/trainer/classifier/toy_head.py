"""A whole head in one file: logistic regression on a sentence's length in bytes."""

import keras
import numpy as np
import tensorflow as tf

from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.layers.head import HeadLayer


class LengthHead(LinearHead):
    penalty_setting = "length_l2"

    def features(self):
        return np.array([[len(text.encode())] for text in self.problem.rows.texts], np.float32)

    def make_layer(self, linear):
        layer = LengthLogits(self.problem.task.columns)
        layer.set_weights(linear)
        return layer


@keras.saving.register_keras_serializable("toys")
class LengthLogits(HeadLayer):
    def __init__(self, columns, **kwargs):
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(columns)
        self.dense.build((None, 1))

    def call(self, batch):
        return self.dense(tf.cast(tf.strings.length(batch["text"])[:, tf.newaxis], tf.float32))
