"""Strings to an encoder's token ids."""

import json
import re
from dataclasses import asdict
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from preprocessing.text.steps import Step
from trainer.encoders.errors import require_extra
from trainer.encoders.subwords import ALGORITHMS
from trainer.encoders.vocabulary import Vocabulary

# No piece's id, since a text may spell the model's own padding marker.
PADDING = -1
# Far more than any language takes. The rest of a huge text would be cut into pieces only to be dropped.
_MOST_BYTES_FOR_AN_ID = 128
_NUL = Step("nul", "replace", r"\x00", "\x01")  # regex_split would stop at a NUL.


@keras.saving.register_keras_serializable("emojify")
class EncoderTokenizer(keras.layers.Layer):
    """Strings to int32 ids of shape [batch, longest row], with the model's first and last markers.

    Rows are cut at `max_length` ids, and filled up with `PADDING`.
    """

    def __init__(
        self, vocabulary: Vocabulary, max_length: int, lowercase: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary = vocabulary
        self.max_length = max_length
        self.lowercase = lowercase
        with tf.init_scope():
            self.subwords = ALGORITHMS[vocabulary.algorithm](vocabulary)
        self.built = True

    def call(self, text: tf.Tensor) -> tf.Tensor:
        text = tf.strings.substr(text, 0, _MOST_BYTES_FOR_AN_ID * self.max_length)
        text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Bad bytes become U+FFFD.
        text = tf.strings.regex_replace(text, _NUL.pattern, _NUL.rewrite)
        if self.lowercase:
            text = tf.strings.lower(text, encoding="utf-8")
        ids = self._ids(text)[:, : self.max_length - 2]
        column = [tf.shape(text)[0], 1]
        first, last = tf.fill(column, self.vocabulary.first_id), tf.fill(column, self.vocabulary.last_id)
        return tf.concat([first, ids, last], 1).to_tensor(PADDING)

    def _ids(self, text: tf.Tensor) -> tf.RaggedTensor:
        """A marker that the text spells out gets its own id, and the parts between markers are cut."""
        specials, pattern = self.vocabulary.specials, self._marker_pattern
        parts = tf_text.regex_split(text, pattern, pattern)
        matches = tf.equal(parts.values[:, tf.newaxis], list(specials))
        special_ids = tf.ragged.boolean_mask(
            tf.broadcast_to(list(specials.values()), tf.shape(matches)), matches
        )
        piece_ids = self.subwords(tf.where(tf.reduce_any(matches, 1), "", parts.values))
        return parts.with_values(tf.concat([special_ids, piece_ids], 1)).merge_dims(1, 2)

    @property
    def _marker_pattern(self) -> str:
        return "|".join(map(re.escape, sorted(self.vocabulary.specials, key=len, reverse=True)))

    @property
    def light_input(self) -> dict[str, Any]:
        """The rules by which the light runtime gives the same ids."""
        steps = [Step("bad bytes", "repair"), _NUL, *[Step("case", "lower")] * self.lowercase]
        return {
            "kind": "subwords",
            "max_bytes": _MOST_BYTES_FOR_AN_ID * self.max_length,
            "max_length": self.max_length,
            "first_id": self.vocabulary.first_id,
            "last_id": self.vocabulary.last_id,
            "steps": list(map(asdict, steps)),
            "markers": dict(self.vocabulary.specials),
            "marker_pattern": self._marker_pattern,
            **self.subwords.light_rules(),
        }

    def compute_output_spec(self, text: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((text.shape[0], None), "int32")

    def get_config(self) -> dict[str, Any]:
        # As one string, which Keras does not walk piece by piece.
        vocabulary = json.dumps(vars(self.vocabulary))
        own = {"vocabulary": vocabulary, "max_length": self.max_length, "lowercase": self.lowercase}
        return super().get_config() | own

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "EncoderTokenizer":
        require_extra()
        config = config | {"vocabulary": Vocabulary(**json.loads(config["vocabulary"]))}
        return cls(**config)
