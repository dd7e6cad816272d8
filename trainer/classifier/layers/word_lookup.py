"""Raw strings to tokens and word ids."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.text.chinese import CUTTING, cut_words
from preprocessing.text.phrases import JOINER, MOST_WORDS
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import PADDING_ID, standardize, text_vectorization

# Text is cut before any other op sees it, so no caller can make a batch slow for the others.
MAX_BYTES = 2_000


def spaced_tokens(text: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    """The start of each string, with white space between its tokens."""
    return standardize(tf.strings.substr(text, 0, MAX_BYTES), tokenizer)


class WordLookup(keras.layers.Layer):
    """Gives each string as spaced tokens, and as the ids of its first `max_length` tokens.

    `words[i]` has the id `i + 2`; 1 is any other word and 0 pads. With `cut_chinese`, runs of Han
    characters are cut into the longest of `words`. With `join_phrases`, a phrase among `words` has one id
    and counts as one token. The spaced tokens stay apart, so that n-grams still match a phrase's words.
    """

    def __init__(
        self,
        words: Sequence[str],
        tokenizer: Tokenizer,
        max_length: int,
        cut_chinese: bool,
        join_phrases: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.tokenizer = tokenizer
        self.max_length = max_length
        self.cut_chinese = cut_chinese
        self.join_phrases = join_phrases
        # The text reaches it standardised, because the n-grams need that form too.
        self.vectorization = text_vectorization(words, Tokenizer("whitespace", 1), phrases=join_phrases)
        self.built = True

    @property
    def words(self) -> Sequence[str]:
        return self.vectorization._lookup_layer.input_vocabulary

    @property
    def table(self) -> tf.lookup.StaticHashTable:
        return self.vectorization._lookup_layer.lookup_table

    @property
    def light_rules(self) -> dict[str, Any]:
        """What the light runtime needs to give the same tokens, and the same id for each."""
        return {
            **asdict(self.tokenizer),
            "max_bytes": MAX_BYTES,
            "steps": list(map(asdict, self.tokenizer.steps)),
            "chinese": CUTTING._asdict() if self.cut_chinese else None,
            "words": list(self.words),
        }

    @property
    def light_input(self) -> dict[str, Any]:
        """Phrases are a kind of their own, so that a runtime that cannot join them refuses the file."""
        phrases = {"kind": "phrases", "joiner": JOINER, "most_words": MOST_WORDS}
        return (phrases if self.join_phrases else {"kind": "tokens"}) | {"max_length": self.max_length}

    def ids_in(self, text: tf.Tensor) -> np.ndarray:
        """The distinct ids of all the tokens and phrases, however far into a string they stand."""
        tokens = self.tokenize(text)
        return np.union1d(self.table.lookup(tf.strings.split(tokens).values), self.vectorization(tokens))

    def tokenize(self, text: tf.Tensor) -> tf.Tensor:
        tokens = spaced_tokens(text, self.tokenizer)
        return cut_words(tokens, self.table) if self.cut_chinese else tokens

    def look_up(self, tokens: tf.Tensor) -> tf.Tensor:
        ids = self.vectorization(tokens)[:, : self.max_length]
        # A batch of empty strings has no steps, which an LSTM cannot run on.
        return tf.pad(ids, [[0, 0], [0, tf.maximum(0, 1 - tf.shape(ids)[1])]])

    def padded_ids(self, tokens: Sequence[bytes]) -> np.ndarray:
        """The ids of any number of rows of spaced tokens."""
        return stack_padded(
            [self.look_up(tf.constant(tokens[at : at + 512])) for at in range(0, len(tokens), 512)]
        )

    def call(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        tokens = self.tokenize(text)
        return tokens, self.look_up(tokens)


def stack_padded(blocks: Sequence[tf.Tensor]) -> np.ndarray:
    """Blocks of ids as one array, padded to the widest."""
    width = max(block.shape[1] for block in blocks)
    return np.concatenate(
        [np.pad(block, [(0, 0), (0, width - block.shape[1])]) for block in blocks], dtype=np.int32
    )


def trim_padding(ids: tf.Tensor | np.ndarray) -> tf.Tensor:
    """Drop the columns that hold only padding, but for the first."""
    width = tf.math.count_nonzero(tf.reduce_any(tf.not_equal(ids, PADDING_ID), 0), dtype=tf.int32)
    return tf.convert_to_tensor(ids)[:, : tf.maximum(width, 1)]
