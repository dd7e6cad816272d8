"""Word and character n-grams as TF-IDF features, and a linear head on them."""

import base64
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from trainer.classifier.layers.head import Batch, HeadLayer

# So many buckets that n-grams rarely share one. Only those that training saw get weights.
_BUCKETS = 2**30
UNUSED_KEY = 2**31 - 1
# A sentence has far fewer words than characters, so each word n-gram counts for more.
_WORD_WEIGHT = 2.0


def hash_ngrams(tokens: tf.Tensor, word_ngrams: int, char_ngrams: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The distinct n-grams of strings of spaced tokens, as (row, key). Odd keys are word n-grams.

    Character n-grams start at two characters, and take in the spaces between and around the tokens.
    """
    words = tf.strings.split(tokens)
    line = tf.strings.regex_replace(tf.strings.join([" ", tokens, " "]), r"[\s\v]+", " ")
    characters = tf.strings.unicode_split(line, "UTF-8")
    pairs = []
    for is_word, ngrams in enumerate(
        [
            tf.strings.ngrams(characters, list(range(2, char_ngrams + 1)), separator=""),
            tf.strings.ngrams(words, list(range(1, word_ngrams + 1))),
        ]
    ):
        keys = 2 * tf.strings.to_hash_bucket_fast(ngrams.values, _BUCKETS // 2) + is_word
        pairs.append(row_ids(ngrams) * _BUCKETS + keys)
    distinct, _ = tf.unique(tf.concat(pairs, 0))
    return distinct // _BUCKETS, tf.cast(distinct % _BUCKETS, tf.int32)


def row_ids(ragged: tf.RaggedTensor) -> tf.Tensor:
    """What `value_rowids` gives, in three ops and not thirty."""
    positions = tf.range(ragged.row_splits[-1])
    return tf.searchsorted(ragged.row_splits[1:], positions, "right", tf.int64)


def spelt_keys(keys: keras.Variable) -> str:
    """As the light model carries them: little-endian integers of 32 bits, in Base64."""
    return base64.b64encode(np.asarray(keys, "<i4").tobytes()).decode()


def count_ngrams(keys: Iterable[np.ndarray], limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The `limit` commonest of the keys that `hash_ngrams` gave, in order of key, and their counts."""
    distinct, counts = np.unique(np.concatenate(list(keys)), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:limit])
    return distinct[kept], counts[kept]


@keras.saving.register_keras_serializable("emojify")
class NgramLogits(HeadLayer):
    """Logits that are linear in a sentence's n-grams: `x @ kernel + bias`.

    `x` holds `idf = 1 + ln((1 + rows) / (1 + rows that have it))` for each n-gram of the sentence, doubled
    for a word n-gram, and is scaled to length 1. `size` n-grams have a column of their own. All others
    share the last column and have no weight, but add to the length: the less of a sentence is familiar,
    the less this head has to say.
    """

    def __init__(self, size: int, columns: int, word_ngrams: int, char_ngrams: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.word_ngrams = word_ngrams
        self.char_ngrams = char_ngrams
        self.keys = self.add_weight((size + 1,), "zeros", "int32", trainable=False, name="keys")
        self.idf = self.add_weight((size + 1,), "ones", trainable=False, name="idf")
        self.bias = self.add_weight((columns,), "zeros", name="bias")
        # An Embedding, because Keras can store one in 8 bits.
        self.kernel = keras.layers.Embedding(size + 1, columns, embeddings_initializer="zeros", name="kernel")
        self.kernel.build()

    def set_ngrams(self, keys: np.ndarray, counts: np.ndarray, rows: int) -> None:
        """Take the result of `count_ngrams` over `rows` sentences."""
        self.keys.assign(np.append(keys, UNUSED_KEY))
        self.idf.assign(1 + np.log((1 + rows) / (1 + np.append(counts, 0))))

    def set_linear(self, kernel: np.ndarray, bias: np.ndarray) -> None:
        self.kernel.set_weights([np.pad(kernel, [(0, 1), (0, 0)])])
        self.bias.assign(bias)

    def features(self, rows: tf.Tensor, keys: tf.Tensor, row_count: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """The column and the value in `x` of each n-gram that `hash_ngrams` gave."""
        columns = self._columns(keys)
        return columns, self._values(rows, columns, keys % 2, row_count)

    def _columns(self, keys: tf.Tensor) -> tf.Tensor:
        nearest = tf.searchsorted(self.keys.value, keys)
        return tf.where(tf.equal(tf.gather(self.keys.value, nearest), keys), nearest, self.size)

    def _values(self, rows: tf.Tensor, columns: tf.Tensor, is_word: tf.Tensor, row_count: Any) -> tf.Tensor:
        values = tf.gather(self.idf.value, columns) * tf.gather([1.0, _WORD_WEIGHT], is_word)
        squares = tf.math.unsorted_segment_sum(tf.square(values), rows, row_count)
        return values * tf.math.rsqrt(tf.gather(squares, rows))

    def ngram_ids(self, batch: Batch) -> list[tf.Tensor]:
        """Each n-gram's row, its column, and 1 if it is made of words."""
        if "head_ids" in batch:
            return tf.unstack(tf.cast(batch["head_ids"], tf.int64), 3, axis=1)
        rows, keys = hash_ngrams(batch["tokens"], self.word_ngrams, self.char_ngrams)
        return [rows, self._columns(keys), keys % 2]

    @property
    def light_input(self) -> dict[str, Any]:
        lengths = {"word_ngrams": self.word_ngrams, "char_ngrams": self.char_ngrams}
        return {"kind": "ngrams", **lengths, "buckets": _BUCKETS // 2, "keys": spelt_keys(self.keys)}

    def call(self, batch: Batch) -> tf.Tensor:
        rows, columns, is_word = self.ngram_ids(batch)
        row_count = tf.shape(batch["ids"], tf.int64)[0]
        values = self._values(rows, columns, is_word, row_count)
        if "head_ids" in batch:  # The light runtime's batches are small, and its Unique is slow.
            used, columns = columns, tf.range(tf.size(columns, tf.int64))
        else:  # Reading each kernel row once keeps a large batch's memory below the kernel's own.
            used, columns = tf.unique(columns, tf.int64)
        x = tf.SparseTensor(tf.stack([rows, columns], 1), values, [row_count, tf.size(used, tf.int64)])
        return tf.sparse.sparse_dense_matmul(x, self.kernel(used)) + self.bias
