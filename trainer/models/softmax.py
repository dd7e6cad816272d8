"""The textbook skip-gram, with a softmax over the whole vocabulary."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.native import Floats
from trainer.configs.embed import SoftmaxConfig
from trainer.models.embedding import EmbeddingModel

__all__ = ["SoftmaxSkipGram"]


@keras.saving.register_keras_serializable("emojify")
class SoftmaxSkipGram(EmbeddingModel):
    """A word's vector predicts a word near it through a dense layer: `softmax(W v + b)`.

    Inputs and targets are ids, and outputs are logits. The update is SGD on the mean cross-entropy.
    A step touches all of W, which is the cost that negative sampling avoids, so no kernel would help.

    Example:
        >>> model = SoftmaxSkipGram(Vocabulary(["UNK", "ice", "cold"], [9, 4, 2]), dim=8)
        >>> model.compile()
        >>> model.train_on_batch(np.array([1]), np.array([2]))
    """

    has_kernel = False

    def __init__(
        self,
        vocabulary: Vocabulary,
        dim: int,
        learning_rate: float = SoftmaxConfig.learning_rate,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary, dim, learning_rate, **kwargs)
        shape = len(vocabulary), dim
        uniform = keras.initializers.RandomUniform(-1, 1, seed=self.seed)
        normal = keras.initializers.TruncatedNormal(stddev=1 / math.sqrt(dim), seed=self.seed + 1)
        self.word_vectors = self.add_weight(name="word_vectors", shape=shape, initializer=uniform)
        self.output_weights = self.add_weight(name="output_weights", shape=shape, initializer=normal)
        self.output_biases = self.add_weight(name="output_biases", shape=shape[:1], initializer="zeros")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        vectors = tf.gather(self.word_vectors.value, inputs)
        return tf.matmul(vectors, self.output_weights, transpose_b=True) + self.output_biases

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, **_: Any) -> tf.Tensor:
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, y_pred))

    def count_examples(self, x: tf.Tensor) -> tf.Tensor:
        return tf.size(x)

    def tensor_step(self, gradients: Sequence[Any], examples: tf.Tensor) -> None:
        rate = self.rate / tf.cast(examples, tf.float32)
        of_vectors, of_weights, of_biases = gradients
        self.word_vectors.value.scatter_sub(tf.IndexedSlices(rate * of_vectors.values, of_vectors.indices))
        self.output_weights.value.assign_sub(rate * of_weights)
        self.output_biases.value.assign_sub(rate * of_biases)

    def embeddings(self, ids: Any) -> Floats:
        return self.rows(self.word_vectors, ids)

    @property
    def output_order(self) -> Any:
        """UNK stays first, however few words it stands for."""
        return np.arange(len(self.vocabulary))
