"""Which n-grams a vocabulary's words have, as rows of a table that leaves out the buckets that none has."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.native import Floats, Ints, Longs
from preprocessing.vectors.subwords import Ngrams

MOST_OLD_WORDS_SPELLED = 100_000  # After a warm start. Their n-grams take five times their own memory.
_MOST_BUCKETS = 2_000_000  # fastText's default.
_BUCKETS_A_WORD = 32  # About five times the distinct n-grams, so that few collide.
_UNTRAINED_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Spelling:
    """Word w has the rows `rows[starts[w]:starts[w + 1]]`, and row r stands for `buckets[r]`."""

    ngrams: Ngrams
    starts: Longs
    rows: Ints
    buckets: Ints

    def uses(self) -> Any:
        """A sparse [words, rows]: how often each word has each n-gram."""
        from scipy.sparse import csr_array

        parts = np.ones(len(self.rows), np.float32), self.rows, self.starts
        return csr_array(parts, shape=(len(self.starts) - 1, len(self.buckets)))


@lru_cache(maxsize=1)  # The check of memory and the model both ask.
def spelling_of(vocabulary: Vocabulary, shortest: int, longest: int) -> Spelling:
    """Rows are numbered as the words first use them, so a rare word's own n-grams lie side by side."""
    ngrams = Ngrams(shortest, longest, min(_MOST_BUCKETS, _BUCKETS_A_WORD * len(vocabulary)))
    starts, ids = ngrams.buckets_of(vocabulary.words)
    first_use = np.full(ngrams.buckets, len(ids))
    np.minimum.at(first_use, ids, np.arange(len(ids)))
    buckets = ids[np.sort(first_use[first_use < len(ids)])]
    row_of = np.zeros(ngrams.buckets, np.int32)
    row_of[buckets] = np.arange(len(buckets))
    return Spelling(ngrams, starts, row_of[ids], buckets)


def rows_from_words(spelling: Spelling, vectors: Floats) -> Floats:
    """Give each n-gram the mean of its words. Common n-grams cancel out, so the rare ones decide a word.

    The rows are stretched from the words' mean, so that a composed word lies as far from it as a whole one.
    """
    uses, mean = spelling.uses(), vectors.mean(axis=0)
    rows = uses.T @ (vectors - mean)
    rows /= uses.sum(axis=0)[:, np.newaxis]
    composed = uses @ rows / np.maximum(1, uses.sum(axis=1))[:, np.newaxis]
    rows *= np.linalg.norm(vectors - mean) / (np.linalg.norm(composed) or 1)
    rows += mean
    return rows


class TrainedBuckets:
    """All the buckets' rows. As in fastText, one that no word has holds small random numbers."""

    def __init__(self, spelling: Spelling, trained: Floats) -> None:
        dim = trained.shape[1]
        untrained = np.random.default_rng(0).uniform(-1 / dim, 1 / dim, (_UNTRAINED_ROWS, dim))
        self._rows = np.concatenate([untrained.astype(np.float32), trained])
        self._row_of = np.arange(spelling.ngrams.buckets, dtype=np.int32) % _UNTRAINED_ROWS
        self._row_of[spelling.buckets] = _UNTRAINED_ROWS + np.arange(len(trained))

    def __getitem__(self, ids: NDArray[Any]) -> Floats:
        return self._rows.take(self._row_of[ids], axis=0)
