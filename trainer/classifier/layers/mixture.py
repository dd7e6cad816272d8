"""Several heads' logits to one set of probabilities."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


class Mixture(keras.layers.Layer):
    """`softmax(sum(scales[h] * logits[h]) + shift)`.

    The scales hold each head's share and the temperature, and the shift holds the correction for class
    priors. Both are fitted on held-out rows, and so are not trainable.
    """

    def __init__(self, heads: int, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        equal_shares = keras.initializers.Constant(1 / heads)
        self.scales = self.add_weight((heads,), equal_shares, trainable=False, name="scales")
        self.shift = self.add_weight((classes,), "zeros", trainable=False, name="shift")
        self.built = True

    def call(self, logits: Sequence[tf.Tensor]) -> tf.Tensor:
        return tf.nn.softmax(tf.reduce_sum(tf.stack(logits, -1) * self.scales, -1) + self.shift)
