"""Skip-gram and CBOW on character n-grams, as in fastText (Bojanowski et al., 2017)."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.native import Floats, Longs
from preprocessing.vectors import WordVectors
from preprocessing.vectors.subwords import Model, SubwordVectors
from trainer.models.cbow import Cbow
from trainer.models.engines.subword_kernel import (
    SHARE_OF_STEP,
    WINDOWS_A_PIECE,
    Spellings,
    train_subword_windows,
)
from trainer.models.engines.threads import sum_over_pieces
from trainer.models.engines.window_kernel import Windows
from trainer.models.negative_sampling import NegativeSampling
from trainer.models.skipgram import SkipGram
from trainer.models.spelling import (
    MOST_OLD_WORDS_SPELLED,
    Spelling,
    TrainedBuckets,
    rows_from_words,
    spelling_of,
)

__all__ = ["SubwordCbow", "SubwordSkipGram"]


class Subwords(NegativeSampling):
    """An input word's vector is the mean of its own row and the rows of its n-grams.

    Each of those rows takes two thirds of the vector's step. The kernel composes a word once for 64
    windows, so it sees its own steps at once, and those of words that share its n-grams after that.

    Args:
        lengths: The fewest and the most characters of an n-gram, counting the marks in `<word>`.
    """

    def __init__(
        self, vocabulary: Vocabulary, dim: int, *args: Any, lengths: Sequence[int] = (3, 6), **kwargs: Any
    ) -> None:
        super().__init__(vocabulary, dim, *args, **kwargs)
        self.lengths = tuple(lengths)
        self.spelling = spelling_of(vocabulary, *self.lengths)
        self.ngram_vectors = self.add_table("ngram_vectors", 1 / dim, height=len(self.spelling.buckets))
        self.part_counts = (1 + np.diff(self.spelling.starts)).astype(np.float32)

    def look_up(self, ids: tf.Tensor) -> tf.Tensor:
        words, place = tf.unique(tf.reshape(ids, [-1]))
        spelled = tf.RaggedTensor.from_row_splits(self.spelling.rows, self.spelling.starts, validate=False)
        rows = tf.gather(spelled, words)
        ngrams = tf.gather(self.ngram_vectors.value, rows.values)
        summed = super().look_up(words)
        summed += tf.math.unsorted_segment_sum(ngrams, rows.value_rowids(), tf.size(words))
        # The value is the mean's, and the gradient a share of the sum's.
        mean = tf.stop_gradient(summed / tf.gather(self.part_counts, words)[:, None])
        vectors = mean + SHARE_OF_STEP * (summed - tf.stop_gradient(summed))
        return tf.gather(vectors, tf.reshape(place, tf.shape(ids)))

    def run_kernel(self, windows: Windows, tables: Sequence[Floats], rate: Any) -> float:
        pieces = math.ceil(len(windows.centers) / WINDOWS_A_PIECE)
        spellings = Spellings(self.spelling.starts, self.spelling.rows)
        arguments = windows, tables, rate, self.averages_context, spellings
        return sum_over_pieces(train_subword_windows, pieces, self.threads, *arguments)

    def start_from(self, ids: Any, vectors: Floats) -> None:
        """An n-gram starts from the mean of its words, so that new words start near those spelled alike."""
        self.set_rows(self.output_vectors, ids, vectors)
        uses = self.spelling.uses()[ids]
        used = np.flatnonzero(counts := uses.sum(axis=0))
        self.set_rows(self.ngram_vectors, used, (uses.T @ vectors)[used] / counts[used, None])
        self.set_rows(self.word_vectors, ids, vectors * self.part_counts[ids, None] - self._ngram_sums(ids))

    def embeddings(self, ids: Any) -> Floats:
        vectors = self.rows(self.word_vectors, ids) + self._ngram_sums(ids)
        return vectors / self.part_counts[ids, None] - self._mean()

    def stored_order(self, table: keras.Variable) -> Any:
        return np.arange(table.shape[0]) if table is self.ngram_vectors else self.output_order

    def to_vectors(self, limit: int | None = None) -> SubwordVectors:
        counts = np.asarray(self.vocabulary.counts)[self.output_order[:limit]]
        ngram_rows = self.view(self.ngram_vectors) - self._mean()
        return self._with_ngrams(super().to_vectors(limit), self.spelling, ngram_rows, counts)

    def completed(self, vectors: WordVectors, rows: Longs) -> SubwordVectors:
        """N-grams are made anew from the words, so that they also serve those that the corpus lacks."""
        teaching = np.union1d(rows, np.arange(min(len(vectors), MOST_OLD_WORDS_SPELLED)))
        words = Vocabulary(
            [vectors.words[row] for row in teaching.tolist()], np.ones(len(teaching), np.int64)
        )
        spelling = spelling_of(words, *self.lengths)
        return self._with_ngrams(vectors, spelling, rows_from_words(spelling, vectors.matrix[teaching]))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"lengths": self.lengths}

    def _with_ngrams(
        self, vectors: WordVectors, spelling: Spelling, rows: Floats, counts: Any = None
    ) -> SubwordVectors:
        buckets = TrainedBuckets(spelling, rows)
        name: Model = "cbow" if self.averages_context else "skipgram"
        return SubwordVectors(vectors.words, vectors.matrix, spelling.ngrams, buckets, counts, name)

    def _ngram_sums(self, ids: Any) -> Floats:
        return (self.spelling.uses()[ids] @ self.padded_view(self.ngram_vectors))[:, : self.dim]

    def _mean(self) -> Floats:
        """The mean of all the words' vectors, without composing them."""
        shares = 1 / (self.part_counts * len(self.vocabulary))
        own, ngrams = self.view(self.word_vectors), self.view(self.ngram_vectors)
        # Not a matrix product, whose rounding depends on the number of cores.
        return np.einsum("i,ij->j", shares, own) + np.einsum("i,ij->j", shares @ self.spelling.uses(), ngrams)


@keras.saving.register_keras_serializable("emojify")
class SubwordSkipGram(Subwords, SkipGram):
    """`SkipGram` with subwords. It takes the same inputs, and `to_vectors()` gives any string a vector."""


@keras.saving.register_keras_serializable("emojify")
class SubwordCbow(Subwords, Cbow):
    """`Cbow` with subwords. It takes the same inputs, and `to_vectors()` gives any string a vector."""
