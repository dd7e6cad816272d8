"""How much of a sentence resembles the training rows, so that a model is not sure of what it never saw."""

import math
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.tokenizer import RESERVED_IDS
from trainer.classifier.layers.ngrams import UNUSED_KEY, row_ids, spelt_keys

LEAST_TRUST = 0.05
MOST_NEEDED = 0.4
_PIECE_LENGTH = 4
_WITH_A_VECTOR = 0.3
_NOT_CONTENT = r"[^\p{L}\p{M}\p{So}\x{1f000}-\x{1faff}\s]+"


class Familiarity(keras.layers.Layer):
    """Gives each sentence a trust from `LEAST_TRUST` to 1.

    A word's familiarity is the share of its runs of four characters that training saw. It is at least 0.3 if
    the word has a vector and some training word starts with its first letter. Digits and punctuation count
    only in a sentence that has nothing else, which is then one word. The trust is whole where the words' mean
    reaches `needed`, and least below a quarter of that.
    """

    def __init__(self, size: int, needed: float = MOST_NEEDED, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.needed = size, needed
        self.keys = self.add_weight((size + 1,), "zeros", "int32", trainable=False, name="keys")
        self.built = True

    @classmethod
    def of(cls, keys: np.ndarray, needed: float = MOST_NEEDED) -> "Familiarity":
        """The layer that has seen these of `familiar_keys`, which must rise."""
        layer = cls(len(keys), needed)
        layer.keys.assign(np.append(keys, UNUSED_KEY))
        return layer

    def familiarity(self, tokens: tf.Tensor, vocabulary: Any) -> tf.Tensor:
        """[batch], from strings of spaced tokens and the table of their ids."""
        return mean_familiarity(self.word_counts(tokens, vocabulary), tf.size(tokens))

    def word_counts(self, tokens: tf.Tensor, vocabulary: Any) -> tf.Tensor:
        """[words, 5]: its row, pieces and seen pieces, has it a vector, was its first letter seen."""
        words = _content_words(tokens)
        owners, pieces, initials = _keys(words.values)
        total, seen = (
            tf.math.unsorted_segment_sum(each, owners, tf.size(initials))
            for each in (tf.ones_like(pieces), self._has(pieces))
        )
        has_vector = tf.cast(vocabulary.lookup(words.values) >= RESERVED_IDS, tf.int32)
        return tf.stack([tf.cast(row_ids(words), tf.int32), total, seen, has_vector, self._has(initials)], 1)

    @property
    def light_input(self) -> dict[str, Any]:
        """The rules by which the light runtime makes `word_counts`."""
        pieces = {"piece_length": _PIECE_LENGTH, "buckets": UNUSED_KEY, "keys": spelt_keys(self.keys)}
        return {"kind": "familiarity", "ignored": _NOT_CONTENT, **pieces}

    def trust(self, familiarity: tf.Tensor) -> tf.Tensor:
        return tf.clip_by_value((4 * familiarity / self.needed - 1) / 3, LEAST_TRUST, 1)

    def _has(self, keys: tf.Tensor) -> tf.Tensor:
        nearest = tf.gather(self.keys.value, tf.searchsorted(self.keys.value, keys))
        return tf.cast(tf.equal(nearest, keys), tf.int32)


def mean_familiarity(word_counts: tf.Tensor, row_count: tf.Tensor) -> tf.Tensor:
    _, pieces, seen, has_vector, seen_initial = tf.unstack(tf.cast(word_counts, tf.float32), 5, axis=1)
    by_word = tf.maximum(seen / pieces, _WITH_A_VECTOR * has_vector * seen_initial)
    return _mean(by_word, word_counts[:, 0], row_count)


def joint_trust(*trusts: Any) -> tf.Tensor:
    return tf.maximum(math.prod(trusts), LEAST_TRUST)


def familiar_keys(batches: Iterable[list[bytes]]) -> Iterable[tf.Tensor]:
    """The key of each run of characters and of each first letter, as often as it occurs."""
    for tokens in batches:
        yield from _keys(_content_words(tf.constant(tokens)).values)[1:]


def _content_words(tokens: tf.Tensor) -> tf.RaggedTensor:
    letters = tf.strings.regex_replace(tokens, _NOT_CONTENT, "")
    has_none = tf.strings.regex_full_match(letters, r"\s*")
    return tf.strings.split(tf.where(has_none, tf.strings.regex_replace(tokens, r"\s+", ""), letters))


def _keys(words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each piece's word and key, and the key of each word's first letter."""
    characters = tf.strings.unicode_split(tf.strings.join([" ", words, " "]), "UTF-8")
    pieces = tf.strings.ngrams(characters, _PIECE_LENGTH, separator="", preserve_short_sequences=True)
    initials = tf.gather(characters.values, characters.row_splits[:-1] + 1)
    return row_ids(pieces), _hash(pieces.values), _hash(initials)


def _hash(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.to_hash_bucket_fast(strings, UNUSED_KEY), tf.int32)


def _mean(values: tf.Tensor, groups: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Of each group's values, or 0 if it has none."""
    sums, sizes = (
        tf.math.unsorted_segment_sum(each, groups, count) for each in (values, tf.ones_like(values))
    )
    return sums / tf.maximum(sizes, 1)
