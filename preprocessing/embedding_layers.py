"""Word vectors as Keras layers, for any model that takes strings."""

import re
from pathlib import Path

import keras
import numpy as np

from preprocessing.errors import UserError
from preprocessing.text.phrases import as_phrase, has_phrases
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID, text_vectorization
from preprocessing.vectors import WordVectors, read_vectors
from preprocessing.vectors.word_vectors import first_rows

__all__ = ["frozen_embedding", "usable_vectors"]

MAX_TOKEN_CHARACTERS = 100  # TextVectorization pads every word to the longest while it is set up.
# No token has white space, and TextVectorization keeps "" and "[UNK]" for itself.
_USABLE_WORD = re.compile(rf"(?!\[UNK\]$)[^\s\0]{{1,{MAX_TOKEN_CHARACTERS}}}", re.ASCII)


def can_be_token(word: str) -> bool:
    return _USABLE_WORD.fullmatch(word) is not None


def usable_vectors(vectors: WordVectors, tokenizer: str | Tokenizer, phrases: bool = False) -> WordVectors:
    """The vectors under their words as the tokeniser spells them, without those that cannot be tokens.

    With `phrases`, `new york` stays, as `new_york`.
    """
    spelled = Tokenizer.of(tokenizer).normalize_words(vectors.words)
    if phrases:
        spelled = list(map(as_phrase, spelled))
    rows = {word: row for word, row in first_rows(spelled).items() if can_be_token(word)}
    if not rows:
        raise UserError("No word of the vectors could be a token. Use vectors of single words.")
    if list(rows) == vectors.words:
        return vectors
    matrix = vectors.matrix if len(rows) == len(vectors) else vectors.matrix[list(rows.values())]
    return WordVectors(list(rows), matrix)


def frozen_embedding(
    vectors: WordVectors | str | Path, tokenizer: str | Tokenizer = "standard", *, phrases: bool | None = None
) -> tuple[keras.layers.TextVectorization, keras.layers.Embedding]:
    """The layer that turns strings into ids, and the frozen layer that turns those ids into vectors.

    Row 0 is padding: zeros, and masked. Row 1 stands for unknown words: the mean vector, and not masked.
    `phrases` says whether `new york` gets the one id of `new_york`. By default, if the vectors have many.

    >>> vectorize, embed = frozen_embedding("vectors.bin")
    >>> embed(vectorize(["Good game!"]))  # Of shape (1, 3, dim).
    """
    vectors = vectors if isinstance(vectors, WordVectors) else read_vectors(vectors)
    if phrases is None:
        phrases = has_phrases(vectors.words, Tokenizer.of(tokenizer))
    vectors = usable_vectors(vectors, tokenizer, phrases)
    table = np.zeros((RESERVED_IDS + len(vectors), vectors.dim), np.float32)
    table[UNKNOWN_ID] = vectors.matrix.mean(axis=0, dtype=np.float64)
    table[RESERVED_IDS:] = vectors.matrix
    embedding = keras.layers.Embedding(
        *table.shape, embeddings_initializer="zeros", mask_zero=True, trainable=False
    )
    embedding.build()
    embedding.set_weights([table])
    return text_vectorization(vectors.words, tokenizer, phrases=phrases), embedding
