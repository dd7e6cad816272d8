"""Word vectors as Keras layers, for any model that takes strings."""

import re
from pathlib import Path

import keras
import numpy as np

from preprocessing.errors import UserError
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID, text_vectorization
from preprocessing.vectors import WordVectors, read_vectors

__all__ = ["frozen_embedding", "usable_vectors"]

MAX_TOKEN_CHARACTERS = 100  # TextVectorization pads every word to the longest while it is set up.
# No token has white space, and TextVectorization keeps "" and "[UNK]" for itself.
_USABLE_WORD = re.compile(rf"(?!\[UNK\]$)[^\s\0]{{1,{MAX_TOKEN_CHARACTERS}}}", re.ASCII)


def usable_vectors(vectors: WordVectors, tokenizer: str | Tokenizer) -> WordVectors:
    """The vectors under their words as the tokeniser spells them, without those that cannot be tokens."""
    vectors = vectors.normalized(tokenizer)
    rows = [row for row, word in enumerate(vectors.words) if _USABLE_WORD.fullmatch(word)]
    if not rows:
        raise UserError("No word of the vectors could be a token. Use vectors of single words.")
    if len(rows) == len(vectors):
        return vectors
    return WordVectors([vectors.words[row] for row in rows], vectors.matrix[rows])


def frozen_embedding(
    vectors: WordVectors | str | Path, tokenizer: str | Tokenizer = "standard"
) -> tuple[keras.layers.TextVectorization, keras.layers.Embedding]:
    """The layer that turns strings into ids, and the frozen layer that turns those ids into vectors.

    Row 0 is padding: zeros, and masked. Row 1 stands for unknown words: the mean vector, and not masked.

    >>> vectorize, embed = frozen_embedding("vectors.bin")
    >>> embed(vectorize(["Good game!"]))  # Of shape (1, 3, dim).
    """
    vectors = usable_vectors(
        vectors if isinstance(vectors, WordVectors) else read_vectors(vectors), tokenizer
    )
    table = np.zeros((RESERVED_IDS + len(vectors), vectors.dim), np.float32)
    table[UNKNOWN_ID] = vectors.matrix.mean(axis=0, dtype=np.float64)
    table[RESERVED_IDS:] = vectors.matrix
    embedding = keras.layers.Embedding(
        *table.shape, embeddings_initializer="zeros", mask_zero=True, trainable=False
    )
    embedding.build()
    embedding.set_weights([table])
    return text_vectorization(vectors.words, tokenizer), embedding
