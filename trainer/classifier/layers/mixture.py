"""Several heads' logits to one set of probabilities."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


class Mixture(keras.layers.Layer):
    """`sum(scales[h] * logits[h]) + shift`.

    The scales hold each head's share and the softmax temperature, and the shift holds the correction for
    class priors. Both are fitted on held-out rows, and so are not trainable.
    """

    def __init__(self, heads: int, columns: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        equal_shares = keras.initializers.Constant(1 / heads)
        self.scales = self.add_weight((heads,), equal_shares, trainable=False, name="scales")
        self.shift = self.add_weight((columns,), "zeros", trainable=False, name="shift")
        self.built = True

    def call(self, logits: Sequence[tf.Tensor]) -> tf.Tensor:
        return tf.reduce_sum(tf.stack(logits, -1) * self.scales, -1) + self.shift


def label_probabilities(
    logits: tf.Tensor, trust: tf.Tensor, labels: int, exclusive: bool, adds_up: bool = True
) -> tf.Tensor:
    """The probabilities of the first `labels` columns, each scaled by its row's `trust`.

    Exclusive labels that must add up to 1 share evenly what is left: the untrusted part, and that of any
    out-of-scope column. The ranking of the labels stays as it was.
    """
    activated = tf.nn.softmax(logits) if exclusive else tf.sigmoid(logits)
    trusted = activated[:, :labels] * trust[:, tf.newaxis]
    if not (exclusive and adds_up):
        return trusted
    left = 1 - trust + trust * tf.reduce_sum(activated[:, labels:], 1)
    return trusted + left[:, tf.newaxis] / labels
