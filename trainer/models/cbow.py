"""The continuous bag of words, with negative sampling (Mikolov et al., 2013)."""

from typing import Any

import keras
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.corpus.windows import NO_WORD
from trainer.configs.embed import CbowConfig
from trainer.models.negative_sampling import NegativeSampling, Windows

__all__ = ["Cbow"]


@keras.saving.register_keras_serializable("emojify")
class Cbow(NegativeSampling):
    """The mean of a window's context predicts its centre. It takes the inputs of `SkipGram`.

    Each context word gets its true share of the gradient, where word2vec and gensim give each the whole.
    So the same progress takes a higher learning rate than theirs.
    """

    averages_context = True

    def __init__(
        self, vocabulary: Vocabulary, dim: int, learning_rate: float = CbowConfig.learning_rate, **kwargs: Any
    ) -> None:
        super().__init__(vocabulary, dim, learning_rate, **kwargs)

    def input_vectors(self, context_vectors: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        summed = tf.reduce_sum(context_vectors, axis=1, keepdims=True)
        return tf.math.divide_no_nan(summed, tf.reduce_sum(present, axis=1, keepdims=True))

    def inputs_present(self, x: Windows) -> tf.Tensor:
        return tf.reduce_any(x["contexts"] != NO_WORD, axis=1, keepdims=True)
