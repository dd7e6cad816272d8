"""Word vectors that add up to a sentence encoder's.

The table is fitted by least squares, so that a sentence's `sum(vectors) / sqrt(tokens)` is the encoder's
vector for it. Most words are in few sentences or none. So each starts from a linear map of what the encoder
and skip-gram make of it alone, and sentences then correct it.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge

from preprocessing.vectors import WordVectors
from preprocessing.vectors.word_vectors import unit_rows
from trainer.distillation.lessons import Lessons, cut
from trainer.encoders.pretrained import Pretrained

_MAP_PENALTY = 10.0
_CORRECTION_PENALTY = 2.0


def distil(lessons: Lessons, encoder: Pretrained, skipgram: WordVectors, dim: int = 100) -> WordVectors:
    targets = PCA(dim, svd_solver="covariance_eigh").fit_transform(encoder.encode(lessons.sentences))
    names = encoder.encode(lessons.names)
    alone = np.hstack([names - names.mean(axis=0), _directions(skipgram, lessons.words)])
    bags = _bags(lessons)
    first = alone @ Ridge(_MAP_PENALTY, fit_intercept=False).fit(bags @ alone, targets).coef_.T
    correction = Ridge(_CORRECTION_PENALTY, fit_intercept=False, solver="sparse_cg", tol=1e-3)
    return WordVectors(lessons.words, first + correction.fit(bags, targets - bags @ first).coef_.T)


def rounded(vectors: WordVectors) -> WordVectors:
    """Tenths of a scale on which the deviation is 0.5: about five bits a number, once xz has packed them."""
    return WordVectors(vectors.words, np.round(vectors.matrix * (0.5 / vectors.matrix.std()), 1) + 0.0)


def _bags(lessons: Lessons) -> sparse.csr_matrix:
    """Each sentence's count of each word, over the root of its length."""
    counter = CountVectorizer(analyzer=list, vocabulary=lessons.words, dtype=np.float32)
    counts = counter.transform(cut(lessons.sentences))
    return sparse.diags(np.maximum(counts.sum(axis=1).A1, 1) ** -0.5) @ counts


def _directions(vectors: WordVectors, words: Sequence[str]) -> np.ndarray:
    """Centred and of length 1, or zeros for a word that has no vector."""
    directions, known = np.zeros((len(words), vectors.dim), np.float32), [word in vectors for word in words]
    directions[known] = [vectors[word] for word in compress(words, known)] - vectors.matrix.mean(axis=0)
    return unit_rows(directions)
