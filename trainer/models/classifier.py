"""What the classifiers share: strings in, a probability for each label out."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import RESERVED_IDS
from trainer.classifier.layers.mixture import Mixture
from trainer.classifier.layers.word_lookup import WordLookup


class Classifier(keras.Model):
    """Tokeniser, Embedding, one or more heads that each give logits, and their calibrated mixture.

    A subclass makes the recurrent `reader`, and may add heads beside the one on it.

    >>> model = keras.saving.load_model("jobs/mine/model.keras")
    >>> model.labels[np.argmax(model(["pizza tonight?"]))]
    '🍴'
    """

    heads: ClassVar[tuple[str, ...]] = ("lstm",)

    def __init__(
        self,
        *,
        labels: Sequence[str],
        words: Sequence[str],
        dim: int,
        tokenizer: str,
        max_length: int,
        cut_chinese: bool,
        lstm_units: int,
        dropout: float,
        tokenizer_version: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.labels = tuple(labels)
        self.lstm_units = lstm_units
        self.dropout = dropout
        self.encoder = WordLookup(
            words, Tokenizer(tokenizer, tokenizer_version), max_length, cut_chinese, name="encoder"
        )
        self.embedding = keras.layers.Embedding(
            RESERVED_IDS + len(words), dim, "zeros", mask_zero=True, trainable=False, name="embedding"
        )
        self.reader = self.make_reader()
        self.lstm_head = keras.layers.Dense(len(labels), name="lstm_head")
        self.mixture = Mixture(len(self.heads), len(labels), name="mixture")
        self.embedding.build()
        self.reader.build((None, None, dim))
        self.lstm_head.build((None, lstm_units))
        self.built = True

    def make_reader(self) -> keras.layers.Layer:
        """The layer that turns masked word vectors into `lstm_units` numbers."""
        raise NotImplementedError

    def head_logits(self, tokens: tf.Tensor, ids: tf.Tensor, training: bool) -> list[tf.Tensor]:
        """The logits of each of `heads`."""
        return [self.lstm_head(self.reader(self.embedding(ids), training=training))]

    def summarize(self, ids: tf.Tensor) -> tf.Tensor:
        return self.reader(self.embedding(ids))

    def __call__(self, text: tf.Tensor | Sequence[str], **kwargs: Any) -> tf.Tensor:
        return super().__call__(tf.convert_to_tensor(text, tf.string), **kwargs)

    def call(self, text: tf.Tensor, training: bool = False) -> tf.Tensor:
        tokens, ids = self.encoder(text)
        return self.mixture(self.head_logits(tokens, ids, training))

    def sentence_vectors(self, text: tf.Tensor | Sequence[str]) -> tf.Tensor:
        """The dense features that the heads see, a row for each string."""
        _, ids = self.encoder(tf.convert_to_tensor(text, tf.string))
        return self.summarize(ids)

    @property
    def lookup_tables(self) -> list[tf.lookup.StaticHashTable]:
        return [self.encoder.table]

    def with_vocabulary(self, words: Sequence[str], table: np.ndarray) -> Self:
        """A copy that knows `words`. `table` has their vectors after the two reserved rows."""
        copy = self.from_config(self.get_config() | {"words": words})
        for source, target in zip(self.weights, copy.weights, strict=True):
            target.assign(table if source is self.embedding.embeddings else source)
        return copy

    def quantize_tables(self) -> None:
        """Keep each row of the large tables as 8-bit integers and one scale."""
        for layer in self._flatten_layers():
            if isinstance(layer, keras.layers.Embedding):
                layer.quantize("int8")

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "labels": list(self.labels),
            "words": list(self.encoder.words),
            "dim": self.embedding.output_dim,
            "tokenizer": self.encoder.tokenizer.name,
            "tokenizer_version": self.encoder.tokenizer.version,
            "max_length": self.encoder.max_length,
            "cut_chinese": self.encoder.cut_chinese,
            "lstm_units": self.lstm_units,
            "dropout": self.dropout,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)
