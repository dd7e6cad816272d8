"""A sentence's word vectors to one vector."""

from typing import Any

import keras
import tensorflow as tf

from preprocessing.tokenizer import PADDING_ID
from trainer.classifier.layers.head import Batch, HeadLayer
from trainer.classifier.layers.nearness import Nearness

# Every vocabulary keeps this many of the commonest words, so that pruning it changes no word's weight.
RANKED_WORDS = 1_000
_HALF_WEIGHT_RANK = 100


def masked_max(steps: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """The maximum over each row's real steps, or zeros if it has none."""
    real = mask[:, :, tf.newaxis]
    return tf.where(real[:, 0], tf.reduce_max(tf.where(real, steps, steps.dtype.min), 1), 0.0)


def pool_vectors(vectors: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """`[sum(w * v) / sqrt(sum(w^2)), max(v) / 2, min(v) / 2]` over the vectors that are not padding.

    The sum carries the topic, and the extremes keep one telling word from being averaged away. Ids follow
    frequency, so `w = id / (id + 100)` quiets "the" and "of"; it stops growing at `RANKED_WORDS`.
    """
    rank = tf.cast(tf.minimum(ids, RANKED_WORDS), vectors.dtype)[:, :, tf.newaxis]
    weights = tf.math.l2_normalize(rank / (rank + _HALF_WEIGHT_RANK), 1)
    mask = tf.not_equal(ids, PADDING_ID)
    extremes = [masked_max(vectors, mask) / 2, masked_max(-vectors, mask) / -2]
    return tf.concat([tf.reduce_sum(vectors * weights, 1), *extremes], 1)


def sum_of(pooled: tf.Tensor) -> tf.Tensor:
    """The first part of `pool_vectors`. Unlike the extremes, it does not depend on a sentence's length."""
    return pooled[:, : pooled.shape[1] // 3]


@keras.saving.register_keras_serializable("emojify")
class PooledLogits(HeadLayer):
    """A Dense layer on `pool_vectors` of word vectors that have `dim` numbers.

    With `doubts`, it also lowers the trust in a sentence whose summed vector is far from every label's.
    With `unit_length`, it reads only the pooled vector's direction. The first release's models have neither.
    """

    def __init__(
        self, dim: int, columns: int, doubts: bool = False, unit_length: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.unit_length = unit_length
        self.dense = keras.layers.Dense(columns, kernel_initializer="zeros", name="dense")
        self.dense.build((None, 3 * dim))
        self.nearness = Nearness(dim, columns, name="nearness") if doubts else None

    def extend(self, batch: Batch) -> Batch:
        return batch | {"pooled": pool_vectors(batch["vectors"], batch["ids"])}

    def call(self, batch: Batch) -> tf.Tensor:
        return self.dense(tf.math.l2_normalize(batch["pooled"], 1) if self.unit_length else batch["pooled"])

    def trust(self, batch: Batch) -> tf.Tensor | float:
        return self.nearness(sum_of(batch["pooled"])) if self.nearness else 1.0
