"""The default classifier."""

from typing import Any

import keras
import tensorflow as tf

from trainer.classifier.layers.ngrams import NgramHead
from trainer.classifier.layers.pooling import PooledLstm, PooledVectors
from trainer.models.classifier import Classifier

__all__ = ["HybridClassifier"]


@keras.saving.register_keras_serializable("emojify")
class HybridClassifier(Classifier):
    """Three heads, whose logits are mixed.

    - An LSTM over the word vectors sees word order.
    - A linear head on the pooled word vectors learns from a few dozen rows.
    - A linear head on hashed word and character n-grams sees typos, hashtags and unknown words.
    """

    heads = ("lstm", "pooled", "ngrams")

    def __init__(self, *, ngram_count: int, word_ngrams: int, char_ngrams: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool = PooledVectors(name="pool")
        self.pooled_head = keras.layers.Dense(len(self.labels), name="pooled_head")
        self.pooled_head.build((None, 3 * self.embedding.output_dim))
        self.ngram_head = NgramHead(
            ngram_count, len(self.labels), word_ngrams, char_ngrams, name="ngram_head"
        )

    def make_reader(self) -> keras.layers.Layer:
        return PooledLstm(self.lstm_units, self.dropout, name="reader")

    def pooled_vectors(self, ids: tf.Tensor) -> tf.Tensor:
        return self.pool(self.embedding(ids), ids)

    def head_logits(self, tokens: tf.Tensor, ids: tf.Tensor, training: bool) -> list[tf.Tensor]:
        linear = [self.pooled_head(self.pooled_vectors(ids)), self.ngram_head(tokens)]
        return super().head_logits(tokens, ids, training) + linear

    def summarize(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.concat([super().summarize(ids), self.pooled_vectors(ids)], 1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "ngram_count": self.ngram_head.size,
            "word_ngrams": self.ngram_head.word_ngrams,
            "char_ngrams": self.ngram_head.char_ngrams,
        }
