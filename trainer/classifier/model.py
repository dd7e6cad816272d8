"""The Keras model that a fit gives: strings in, a probability for each label out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from preprocessing.files.formats import check_format
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import RESERVED_IDS
from serving.export.decision import Decision
from trainer.classifier.heads import head_class
from trainer.classifier.layers.familiarity import Familiarity, joint_trust
from trainer.classifier.layers.head import Batch, HeadLayer
from trainer.classifier.layers.mixture import Mixture, label_probabilities
from trainer.classifier.layers.pooling import pool_vectors
from trainer.classifier.layers.word_lookup import WordLookup

FORMAT_VERSION = 2  # Version 1 is the classes in `trainer.models`.


@keras.saving.register_keras_serializable("emojify")
class SentenceClassifier(keras.Model):
    """Tokeniser, frozen Embedding, one or more heads that each give logits, and their calibrated mixture.

    Args:
        labels: The columns of the probabilities.
        words: The words that have a vector, which has `dim` numbers.
        heads: Each head's layer, by name. Each gives `columns` logits: one a label, and any for out of scope.
        decision: The rule that picks labels. If it picks several, each label has a sigmoid of its own.
        unfamiliar: The layer that lowers the scores of text that is unlike the training rows.

    Example:
        >>> model = keras.saving.load_model("jobs/mine/model.keras")
        >>> model.labels[np.argmax(model(["pizza tonight?"]))]
        '🍴'
    """

    def __init__(
        self,
        *,
        labels: Sequence[str],
        words: Sequence[str],
        dim: int,
        tokenizer: Tokenizer,
        max_length: int,
        cut_chinese: bool,
        heads: Mapping[str, HeadLayer],
        columns: int,
        decision: Decision,
        unfamiliar: Familiarity | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.labels, self.heads, self.decision = tuple(labels), tuple(heads), decision
        self.encoder = WordLookup(words, tokenizer, max_length, cut_chinese, name="encoder")
        self.embedding = word_embedding(RESERVED_IDS + len(words), dim)
        self.logit_layers = list(heads.values())
        self.mixture = Mixture(len(heads), columns, name="mixture")
        self.unfamiliar = unfamiliar
        self.built = True

    def __call__(self, text: tf.Tensor | Sequence[str], **kwargs: Any) -> tf.Tensor:
        return super().__call__(tf.convert_to_tensor(text, tf.string), **kwargs)

    def call(self, text: tf.Tensor, training: bool = False) -> tf.Tensor:
        batch = self._batch(text)
        logits = self.mixture([layer(batch, training=training) for layer in self.logit_layers])
        trust = tf.ones(tf.shape(text))
        if self.unfamiliar is not None:
            trust = self.unfamiliar.trust(self.unfamiliar.familiarity(batch["tokens"], self.encoder.table))
        trust = joint_trust(trust, *(layer.trust(batch) for layer in self.logit_layers))
        exclusive, adds_up = not self.decision.gives_several, self.decision.adds_up
        return label_probabilities(logits, trust, len(self.labels), exclusive, adds_up)

    def sentence_vectors(self, text: tf.Tensor | Sequence[str]) -> tf.Tensor:
        """A row for each string: the dense features of the heads that have any, then the pooled vectors."""
        batch = self._batch(tf.convert_to_tensor(text, tf.string))
        parts = [part for layer in self.logit_layers if (part := layer.summarize(batch)) is not None]
        if self.name != "classic":
            parts.append(pool_vectors(batch["vectors"], batch["ids"]))
        return tf.concat(parts, 1)

    def _batch(self, text: tf.Tensor) -> Batch:
        tokens, ids = self.encoder(text)
        batch = {"text": text, "tokens": tokens, "ids": ids, "vectors": self.embedding(ids)}
        for layer in self.logit_layers:
            batch = layer.extend(batch)
        return batch

    @property
    def lookup_tables(self) -> list[Any]:
        return [self.encoder.table, *(table for layer in self.logit_layers for table in layer.lookup_tables)]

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
        layers = map(keras.saving.serialize_keras_object, self.logit_layers)
        return self.lookup_config() | {
            "format_version": FORMAT_VERSION,
            "tokenizer": asdict(self.encoder.tokenizer),
            "heads": dict(zip(self.heads, layers, strict=True)),
            "columns": self.mixture.shift.shape[0],
            "decision": asdict(self.decision),
            "unfamiliar": self.unfamiliar
            and {"size": self.unfamiliar.size, "needed": self.unfamiliar.needed},
        }

    def lookup_config(self) -> dict[str, Any]:
        """The part of the config that every version of it has."""
        return {
            "name": self.name,
            "labels": list(self.labels),
            "words": list(self.encoder.words),
            "dim": self.embedding.output_dim,
            "max_length": self.encoder.max_length,
            "cut_chinese": self.encoder.cut_chinese,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        check_format(config, FORMAT_VERSION, "This model")
        for name in config["heads"]:
            head_class(name)  # Importing a head registers its layer.
        arguments: dict[str, Any] = config | {
            "tokenizer": Tokenizer(**config["tokenizer"]),
            "heads": {
                name: keras.saving.deserialize_keras_object(each) for name, each in config["heads"].items()
            },
            "decision": Decision(**config["decision"]),
            "unfamiliar": config["unfamiliar"] and Familiarity(**config["unfamiliar"]),
        }
        del arguments["format_version"]
        return cls(**arguments)


def word_embedding(rows: int, dim: int) -> keras.layers.Embedding:
    embedding = keras.layers.Embedding(rows, dim, "zeros", mask_zero=True, trainable=False, name="embedding")
    embedding.build()
    return embedding
