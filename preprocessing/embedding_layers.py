"""Word vectors as Keras layers, for any model that takes strings."""

from pathlib import Path

import keras
import numpy as np

from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID, text_vectorization
from preprocessing.vectors import WordVectors, read_vectors

__all__ = ["frozen_embedding"]

# TextVectorization keeps these two spellings for padding and for unknown words.
_RESERVED_WORDS = ("", "[UNK]")


def frozen_embedding(
    vectors: WordVectors | str | Path, tokenizer: str = "standard"
) -> tuple[keras.layers.TextVectorization, keras.layers.Embedding]:
    """The layer that turns strings into ids, and the frozen layer that turns those ids into vectors.

    Row 0 is padding: zeros, and masked. Row 1 stands for unknown words: the mean vector, and not masked.
    The `standard` tokeniser lower-cases, so with it the vocabulary is lower-cased too.

    >>> vectorize, embed = frozen_embedding("vectors.bin")
    >>> embed(vectorize(["Good game!"]))  # Of shape (1, 3, dim).
    """
    if not isinstance(vectors, WordVectors):
        vectors = read_vectors(vectors)
    if tokenizer == "standard":
        vectors = vectors.lowercased()
    rows = [row for row, word in enumerate(vectors.words) if word not in _RESERVED_WORDS]
    table = np.zeros((RESERVED_IDS + len(rows), vectors.dim), np.float32)
    table[UNKNOWN_ID] = vectors.matrix.mean(axis=0, dtype=np.float64)
    table[RESERVED_IDS:] = vectors.matrix[rows]
    embedding = keras.layers.Embedding(
        *table.shape, embeddings_initializer="zeros", mask_zero=True, trainable=False
    )
    embedding.build()
    embedding.set_weights([table])
    return text_vectorization([vectors.words[row] for row in rows], tokenizer), embedding
