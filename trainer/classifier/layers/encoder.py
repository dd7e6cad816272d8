"""A pretrained transformer's vector for a sentence, to logits."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from trainer.classifier.layers.head import Batch, HeadLayer
from trainer.classifier.layers.nearness import Nearness
from trainer.encoders.sentence_encoder import SentenceEncoder


@keras.saving.register_keras_serializable("emojify")
class EncoderLogits(HeadLayer):
    """A Dense layer on the `encoder`, which reads the text as it came, with a tokeniser of its own."""

    def __init__(self, encoder: SentenceEncoder, columns: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder = encoder
        self.dense = keras.layers.Dense(columns, kernel_initializer="zeros", name="dense")
        self.dense.build((None, encoder.dim))
        self.nearness = Nearness(encoder.dim, columns, name="nearness")

    def extend(self, batch: Batch) -> Batch:
        if "head_ids" in batch:
            return batch | {"encodings": self.encoder.body(batch["head_ids"])}
        # Through one traced function, an export holds the transformer's graph and tokeniser only once.
        return batch | {"encodings": self.encoder.traced(batch["text"])}

    def call(self, batch: Batch) -> tf.Tensor:
        return self.dense(batch["encodings"])

    def trust(self, batch: Batch) -> tf.Tensor:
        return self.nearness(batch["encodings"])

    def summarize(self, batch: Batch) -> tf.Tensor:
        return batch["encodings"]

    @property
    def lookup_tables(self) -> Sequence[Any]:
        return self.encoder.lookup_tables

    @property
    def light_input(self) -> dict[str, Any]:
        return self.encoder.tokenizer.light_input

    def get_config(self) -> dict[str, Any]:
        encoder = keras.saving.serialize_keras_object(self.encoder)
        return {"name": self.name, "encoder": encoder, "columns": self.dense.units}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"encoder": keras.saving.deserialize_keras_object(config["encoder"])})
