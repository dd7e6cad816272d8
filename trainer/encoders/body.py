"""An encoder's token ids to sentence vectors."""

import json
from typing import Any

import keras
import tensorflow as tf

from trainer.encoders.errors import require_extra
from trainer.encoders.tokenizer import PADDING


@keras.saving.register_keras_serializable("emojify")
class EncoderBody(keras.layers.Layer):
    """A keras-hub backbone with `mean`, `cls` or `max` pooling: padded ids to vectors of shape [batch, dim].

    Dropout acts only while the layer is trainable and is called with `training=True`.
    """

    def __init__(self, backbone: keras.Model, pooling: str, normalize: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pooling = pooling
        self.normalize = normalize
        self.dim: int = backbone.hidden_dim
        self.token_embedding = backbone.token_embedding
        # BERT's second output has weights that nothing here would train.
        steps = backbone.output["sequence_output"] if isinstance(backbone.output, dict) else backbone.output
        self.transformer = keras.Model(backbone.input, steps)
        self.transformer.trainable = self.trainable
        self._backbone_config = json.dumps(keras.saving.serialize_keras_object(backbone))
        self.built = True

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        real = tf.not_equal(ids, PADDING)
        inputs = {
            "token_ids": tf.maximum(ids, 0),
            "segment_ids": tf.zeros_like(ids),
            "padding_mask": tf.cast(real, tf.int32),
        }
        steps = self.transformer(
            {name: inputs[name] for name in self.transformer.input}, training=training and self.trainable
        )
        vectors = self._pool(steps, real[:, :, tf.newaxis])
        return tf.math.l2_normalize(vectors, 1) if self.normalize else vectors

    def _pool(self, steps: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        if self.pooling == "cls":
            return steps[:, 0]
        if self.pooling == "max":
            return tf.reduce_max(tf.where(real, steps, steps.dtype.min), 1)
        weights = tf.cast(real, steps.dtype)
        return tf.reduce_sum(steps * weights, 1) / tf.reduce_sum(weights, 1)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.dim)

    def get_config(self) -> dict[str, Any]:
        own = {"backbone": json.loads(self._backbone_config), "pooling": self.pooling}
        return super().get_config() | own | {"normalize": self.normalize}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "EncoderBody":
        require_extra()
        return cls(**config | {"backbone": keras.saving.deserialize_keras_object(config["backbone"])})
