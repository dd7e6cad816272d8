"""A pretrained encoder as one layer: strings in, sentence vectors out."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from trainer.encoders.backbone import load_backbone
from trainer.encoders.body import EncoderBody
from trainer.encoders.settings import read_settings, reporting_damage
from trainer.encoders.source import EncoderSource
from trainer.encoders.tokenizer import PADDING, EncoderTokenizer
from trainer.encoders.vocabulary import read_vocabulary

# Ids that pass through the transformer together. More are no faster on a CPU, and take more memory.
_GROUP_IDS = 512
_TEXTS_PER_CALL = 256


@keras.saving.register_keras_serializable("emojify")
class SentenceEncoder(keras.layers.Layer):
    """Strings to float32 vectors of shape [batch, dim], as `body(tokenizer(text))`.

    ```python
    encoder = SentenceEncoder.load(find_encoder("sentence-transformers/all-MiniLM-L6-v2"))
    vectors = encoder.encode(["Where is my card?", "I love it"])
    ```

    It is loaded frozen. Set `trainable = True` to fine-tune it.
    """

    def __init__(self, tokenizer: EncoderTokenizer, body: EncoderBody, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tokenizer = tokenizer
        self.body = body
        self.built = True
        self.traced = tf.function(
            lambda text: self(text), input_signature=[tf.TensorSpec([None], tf.string)], autograph=False
        )

    @classmethod
    def load(cls, source: EncoderSource) -> "SentenceEncoder":
        settings = read_settings(source.folder)
        with reporting_damage(source.folder):
            vocabulary = read_vocabulary(source.folder)
            backbone = load_backbone(source.folder, settings.architecture)
            if max(len(vocabulary.pieces) - 1, *vocabulary.specials.values()) >= backbone.vocabulary_size:
                raise ValueError("the tokeniser has more pieces than the model has vectors")
        return cls(
            EncoderTokenizer(vocabulary, settings.max_length, settings.lowercase),
            EncoderBody(backbone, settings.pooling, settings.normalize, trainable=False),
            trainable=False,
        )

    @property
    def dim(self) -> int:
        return self.body.dim

    @property
    def lookup_tables(self) -> list[Any]:
        """What a SavedModel must track beside the weights."""
        return self.tokenizer.subwords.resources

    def encode(
        self, texts: Sequence[str], advance: Callable[[int], None] = lambda count: None
    ) -> NDArray[np.float32]:
        """The vectors of any number of texts, in their order. `advance` is told the size of each batch."""
        distinct = sorted(dict.fromkeys(texts), key=len)
        vectors = np.empty((len(distinct), self.dim), np.float32)
        for start in range(0, len(distinct), _TEXTS_PER_CALL):
            batch = [text.encode(errors="replace") for text in distinct[start : start + _TEXTS_PER_CALL]]
            vectors[start : start + len(batch)] = self.traced(tf.constant(batch))
            advance(len(batch))
        rows = {text: row for row, text in enumerate(distinct)}
        return vectors[[rows[text] for text in texts]]

    def call(self, text: tf.Tensor, training: bool = False) -> tf.Tensor:
        ids = self.tokenizer(text)
        return self.body(ids, training=True) if training and self.trainable else self._in_groups(ids)

    def _in_groups(self, ids: tf.Tensor) -> tf.Tensor:
        """Rows of like length go together, so little is padded and a large batch takes little memory."""
        lengths = tf.math.count_nonzero(tf.not_equal(ids, PADDING), 1, dtype=tf.int32)
        longest_first = tf.argsort(lengths, direction="DESCENDING")

        def encode_group(start: tf.Tensor, groups: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            width = lengths[longest_first[start]]
            rows = longest_first[start : start + tf.maximum(_GROUP_IDS // width, 1)]
            vectors = self.body(tf.gather(ids, rows)[:, :width], training=False)
            return start + tf.size(rows), groups.write(groups.size(), vectors)

        groups = tf.TensorArray(tf.float32, 0, True, infer_shape=False, element_shape=[None, self.dim])
        _, groups = tf.while_loop(
            lambda start, _: start < tf.size(lengths),
            encode_group,
            (0, groups.write(0, tf.zeros([0, self.dim]))),  # An empty batch needs something to join.
            parallel_iterations=1,
        )
        return tf.gather(groups.concat(), tf.math.invert_permutation(longest_first))

    def compute_output_spec(self, text: keras.KerasTensor, training: bool = False) -> keras.KerasTensor:
        return keras.KerasTensor((text.shape[0], self.dim), "float32")

    def get_config(self) -> dict[str, Any]:
        parts = {"tokenizer": self.tokenizer, "body": self.body}
        return super().get_config() | keras.saving.serialize_keras_object(parts)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "SentenceEncoder":
        parts = {name: keras.saving.deserialize_keras_object(config[name]) for name in ("tokenizer", "body")}
        return cls(**config | parts)
