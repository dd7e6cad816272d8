"""Taking vectors from gensim. Its objects are only read, so gensim is not imported."""

from typing import Any

import numpy as np

from preprocessing.errors import UserError
from preprocessing.vectors.subwords import Ngrams, SubwordVectors
from preprocessing.vectors.word_vectors import WordVectors, first_rows


def from_gensim(vectors: Any) -> WordVectors:
    """A copy of gensim's `KeyedVectors`, or of a model's. `FastTextKeyedVectors` keep their subwords.

    A key that is no string, such as a document's number, becomes one.
    """
    source = getattr(vectors, "wv", vectors)
    if not hasattr(source, "index_to_key"):
        raise UserError(
            f"`vectors` must be gensim's KeyedVectors or a model with them, not {type(vectors).__name__}. "
            "For a file, use read_vectors."
        )
    # gensim keeps None as the key of a row that is allocated but not used.
    rows = [row for row, key in enumerate(source.index_to_key) if key is not None]
    words = [str(source.index_to_key[row]) for row in rows]
    if len(first := first_rows(words)) < len(words):
        repeated = next(word for at, word in enumerate(words) if first[word] != at)
        raise UserError(f"Two keys of `vectors` are both written {repeated!r}. Rename one of them.")
    matrix = source.vectors[rows]
    if getattr(source, "vectors_ngrams", None) is None or not (
        ngrams := Ngrams.of(source.min_n, source.max_n, source.bucket)
    ):
        return WordVectors(words, matrix)
    counts = source.expandos["count"][rows] if "count" in source.expandos else None
    return SubwordVectors(words, matrix, ngrams, np.array(source.vectors_ngrams, np.float32), counts)
