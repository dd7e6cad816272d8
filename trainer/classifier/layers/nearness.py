"""How near a sentence's meaning is to that of any label, so that a model is not sure of another topic."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.special import expit

from preprocessing.vectors.word_vectors import unit_rows

_DOUBTED_SHARE = 0.02  # Of rows like the training rows, this share gets half the trust or less.
_STEEPNESS = 3.0
_LEAST_SPREAD = 0.05


class Nearness(keras.layers.Layer):
    """Gives each vector the trust `sigmoid(slope * (cosine - edge))`, by its cosine to the nearest centre.

    A softmax knows only which label is nearest, and not that all are far. Until `fit`, every trust is 1.
    """

    def __init__(self, dim: int, labels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.centres = self.add_weight((dim, labels), "zeros", trainable=False, name="centres")
        self.edge = self.add_weight((), keras.initializers.Constant(-1), trainable=False, name="edge")
        self.slope = self.add_weight((), keras.initializers.Constant(100), trainable=False, name="slope")
        self.built = True

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        cosines = tf.matmul(tf.math.l2_normalize(vectors, 1), self.centres)
        return tf.sigmoid(self.slope * (tf.reduce_max(cosines, 1) - self.edge))

    def fit(self, vectors: np.ndarray, members: np.ndarray) -> np.ndarray:
        """`members` is True where a row belongs to a centre. Returns each row's trust as if it did not."""
        vectors = unit_rows(vectors)
        sums = members.T.astype(np.float32) @ vectors
        products = vectors @ sums.T
        squares = np.square(sums).sum(axis=1) - members * (2 * products - 1)
        is_empty = members.sum(axis=0) == members
        cosines = np.where(is_empty, 0, (products - members) / np.sqrt(np.maximum(squares, 1e-6))).max(axis=1)
        usual = cosines[members.any(axis=1)]
        spread = max(usual.std(), _LEAST_SPREAD)
        edge, slope = min(np.quantile(usual, _DOUBTED_SHARE), usual.mean() - 2 * spread), _STEEPNESS / spread
        self.set_weights([unit_rows(sums).T, np.array(edge), np.array(slope)])
        return expit(slope * (cosines - edge)).astype(np.float32)
