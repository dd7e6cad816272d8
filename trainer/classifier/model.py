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
from trainer.classifier.layers.familiarity import Familiarity, joint_trust, mean_familiarity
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
        join_phrases: Whether a run of tokens that `words` has as a phrase gets that one vector.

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
        join_phrases: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.labels, self.heads, self.decision = tuple(labels), tuple(heads), decision
        self.encoder = WordLookup(words, tokenizer, max_length, cut_chinese, join_phrases, name="encoder")
        self.embedding = word_embedding(RESERVED_IDS + len(words), dim)
        self.logit_layers = list(heads.values())
        self.mixture = Mixture(len(heads), columns, name="mixture")
        self.unfamiliar = unfamiliar
        self.built = True

    def __call__(self, text: tf.Tensor | Sequence[str], **kwargs: Any) -> tf.Tensor:
        return super().__call__(tf.convert_to_tensor(text, tf.string), **kwargs)

    def call(self, text: tf.Tensor, training: bool = False) -> tf.Tensor:
        batches = self._batches(text)
        counts = self.unfamiliar and self.unfamiliar.word_counts(batches[0]["tokens"], self.encoder.table)
        return self._probabilities(batches, counts, training)

    def _probabilities(
        self, batches: Sequence[Batch], word_counts: tf.Tensor | None, training: bool = False
    ) -> tf.Tensor:
        heads = list(zip(self.logit_layers, batches, strict=True))
        logits = self.mixture([layer(batch, training=training) for layer, batch in heads])
        row_count = tf.shape(batches[0]["ids"])[0]
        if self.unfamiliar is None:
            trust = tf.ones([row_count])
        else:
            trust = self.unfamiliar.trust(mean_familiarity(word_counts, row_count))
        trust = joint_trust(trust, *(layer.trust(batch) for layer, batch in heads))
        exclusive, adds_up = not self.decision.gives_several, self.decision.adds_up
        return label_probabilities(logits, trust, len(self.labels), exclusive, adds_up)

    def sentence_vectors(self, text: tf.Tensor | Sequence[str]) -> tf.Tensor:
        """A row for each string: the dense features of the heads that have any, then the pooled vectors."""
        return self._sentence_vectors(self._batches(tf.convert_to_tensor(text, tf.string)))

    def _sentence_vectors(self, batches: Sequence[Batch]) -> tf.Tensor:
        parts = [layer.summarize(batch) for layer, batch in zip(self.logit_layers, batches, strict=True)]
        if self.name != "classic":
            parts.append(pool_vectors(batches[0]["vectors"], batches[0]["ids"]))
        return tf.concat([part for part in parts if part is not None], 1)

    def _batches(self, text: tf.Tensor) -> list[Batch]:
        """The batch as each head reads it."""
        tokens, ids = self.encoder(text)
        batch = {"text": text, "tokens": tokens, "ids": ids, "vectors": self.embedding(ids)}
        return [layer.extend(batch) for layer in self.logit_layers]

    @property
    def light_rules(self) -> dict[str, Any]:
        """How the light runtime makes the inputs of `from_ids` out of strings."""
        heads = zip(self.heads, self.logit_layers, strict=True)
        inputs = {
            "token_ids": self.encoder.light_input,
            **{f"{name}_ids": layer.light_input for name, layer in heads},
            "word_counts": self.unfamiliar and self.unfamiliar.light_input,
        }
        return {
            "tokenizer": self.encoder.light_rules,
            "inputs": {name: rules for name, rules in inputs.items() if rules},
        }

    def from_ids(self, inputs: Mapping[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        """The probabilities and the sentence vectors, by the same layers but with no op on strings."""
        batch = {"ids": inputs["token_ids"], "vectors": self.embedding(inputs["token_ids"])}
        batches = [
            layer.extend(batch | {"head_ids": inputs[key]} if (key := f"{name}_ids") in inputs else batch)
            for name, layer in zip(self.heads, self.logit_layers, strict=True)
        ]
        return self._probabilities(batches, inputs.get("word_counts")), self._sentence_vectors(batches)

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
            # Releases that know no phrases refuse this key, and can still open a model that lacks it.
            **({"join_phrases": True} if self.encoder.join_phrases else {}),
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
