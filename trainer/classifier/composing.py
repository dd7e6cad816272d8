"""Vectors for the training words that a subword model lacks. The export then needs no n-gram table."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from itertools import compress

import numpy as np

from preprocessing.embedding_layers import can_be_token
from preprocessing.vectors import WordVectors
from preprocessing.vectors.subwords import SubwordVectors

logger = logging.getLogger(__name__)


def with_composed(vectors: WordVectors, source: WordVectors, lines: Iterable[bytes]) -> WordVectors:
    """`vectors`, and after them each other token of `lines` that `source` can compose."""
    if not isinstance(source, SubwordVectors):
        return vectors
    missing = []
    for token in dict.fromkeys(token for line in lines for token in line.split()):
        with suppress(UnicodeDecodeError):  # The whitespace tokeniser keeps a character that was cut in half.
            if (word := token.decode()) not in vectors and can_be_token(word):
                missing.append(word)
    rows = source.composed(missing)
    has_ngrams = np.count_nonzero(rows, axis=1) > 0
    logger.info(f"{has_ngrams.sum():,} training words get a vector from their subwords.")
    words = [*vectors.words, *compress(missing, has_ngrams)]
    return WordVectors(words, np.concatenate([vectors.matrix, rows[has_ngrams]]))
