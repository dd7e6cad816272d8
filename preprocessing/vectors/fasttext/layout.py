"""What stands where in a fastText model. All numbers are little-endian.

1. The header.
2. An entry for each word, then for each label: its bytes, a NUL, its count, and whether it is a label.
3. The input matrix: a row for each word, then one for each bucket.
4. The output matrix, which only training and labelling use.
"""

import struct
from typing import NamedTuple

from preprocessing.vectors.subwords import Ngrams

MAGIC = b"\xba\x16\x4f\x2f"
VERSIONS = (11, 12)
MODELS = {"cbow": 1, "skipgram": 2, "supervised": 3}
MAX_NGRAM_CHARACTERS = 100

HEADER = struct.Struct("<4s13id3i2q")
ENTRY_END = struct.Struct("<xqb")
MATRIX_START = struct.Struct("<bqq")  # Whether it is quantised, its rows and its columns.


class Header(NamedTuple):
    """The defaults are what is written where the vectors do not tell."""

    magic: bytes = MAGIC
    version: int = VERSIONS[-1]
    dim: int = 0
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = 2  # Negative sampling.
    model: int = MODELS["skipgram"]
    buckets: int = 0
    shortest: int = 0
    longest: int = 0
    tokens_between_rate_updates: int = 100
    subsample: float = 1e-4
    entries: int = 0
    words: int = 0
    labels: int = 0
    tokens: int = 0
    pruned_buckets: int = -1  # Only quantising prunes.

    @property
    def ngrams(self) -> Ngrams | None:
        """None if the words have no n-grams. A supervised model may still have buckets, for runs of words."""
        # Version 11 stored lengths for a supervised model but did not use them.
        if self.version == 11 and self.model == MODELS["supervised"]:
            return None
        return Ngrams.of(self.shortest, self.longest, self.buckets)
