"""fastText's character n-grams, and vectors that use them to give any string a vector."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preprocessing.text.phrases import JOINER
from preprocessing.vectors.gensim_export import filled, gensim_models
from preprocessing.vectors.word_vectors import STANDARD, Matrix, WordVectors

END_OF_LINE = "</s>"  # fastText's word for a line end. It has no n-grams.

Starts = NDArray[np.int64]
Ids = NDArray[np.int32]
Model = Literal["skipgram", "cbow"]

_FNV_OFFSET, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
_HASHES_AT_ONCE = 1 << 18
_FEW_NGRAMS = 1000
_SUMS_AT_ONCE = 1 << 20
_LEAST_SLICE_NUMBERS = 1 << 22


@dataclass(frozen=True)
class Ngrams:
    """The runs of `shortest` to `longest` characters in `<word>`, each hashed to one of `buckets`."""

    shortest: int
    longest: int
    buckets: int

    def __post_init__(self) -> None:
        if not (1 <= self.shortest <= self.longest and 1 <= self.buckets < 2**31):
            raise ValueError(f"N-grams need 1 <= shortest <= longest and 1 <= buckets < 2**31, not {self}.")

    @classmethod
    def of(cls, shortest: int, longest: int, buckets: int) -> "Ngrams | None":
        """From fastText's or gensim's settings, which have several ways to say that there are none."""
        shortest = max(1, shortest)
        return cls(shortest, longest, buckets) if buckets and shortest <= longest else None

    def buckets_of(self, words: Sequence[str]) -> tuple[Starts, Ids]:
        """`starts` and `ids`. Word `i` has the buckets `ids[starts[i] : starts[i + 1]]`, in fastText's order.

        >>> starts, ids = Ngrams(3, 4, 1000).buckets_of(["a", "be"])  # <a>, then <be <be> be>
        >>> starts.tolist()
        [0, 1, 4]
        """
        lengths = np.fromiter((0 if word == END_OF_LINE else len(word) + 2 for word in words), np.int64)
        counts = np.zeros(len(lengths), np.int64)
        for size in range(self.shortest, self.longest + 1):
            counts += np.maximum(0, lengths - (2 if size == 1 else size - 1))  # < and > alone do not count.
        starts = np.concatenate([[0], np.cumsum(counts)])
        ids = np.empty(starts[-1], np.int32)
        ends, first = np.cumsum(lengths), 0
        while first < len(lengths):
            last = int(np.searchsorted(ends, ends[first] + _HASHES_AT_ONCE // self.longest, "right"))
            text = "".join([f"<{word}>" for word in words[first:last] if word != END_OF_LINE])
            ids[starts[first] : starts[last]] = self._hashed(text, lengths[first:last])
            first = last
        return starts, ids

    def _hashed(self, text: str, lengths: Starts) -> NDArray[np.uint32]:
        """FNV-1a from every character at once. Each round takes in one more character."""
        # fastText widens each byte with its sign, and the published models depend on that.
        signed = np.frombuffer(text.encode(errors="surrogatepass"), np.int8)
        data = signed.astype(np.uint32)
        offsets = np.flatnonzero(signed >= -0x40)  # The bytes below continue a character.
        widths = np.diff(offsets, append=len(data))
        leads = data[offsets]
        wide = [np.flatnonzero(widths > byte) for byte in range(1, widths.max(initial=0))]
        hashes = np.full(len(text), _FNV_OFFSET)
        table = np.empty((len(text), self.longest - self.shortest + 1), np.uint32)
        for ahead in range(min(self.longest, len(text))):
            hashes[: len(text) - ahead] ^= leads[ahead:]
            hashes *= _FNV_PRIME
            for byte, characters in enumerate(wide, 1):
                taken = characters[characters >= ahead]
                hashes[taken - ahead] = (hashes[taken - ahead] ^ data[offsets[taken] + byte]) * _FNV_PRIME
            if ahead + 1 >= self.shortest:
                table[:, ahead + 1 - self.shortest] = hashes
        left = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(text))
        fits = left[:, np.newaxis] >= np.arange(self.shortest, self.longest + 1)
        if self.shortest == 1:
            fits[:, 0] = (left > 1) & (left < np.repeat(lengths, lengths))
        return table[fits] % np.uint32(self.buckets)


class BucketRows(Protocol):
    """A table that need not be in memory. An array of `n` bucket numbers gives float32 of shape [n, dim]."""

    def __getitem__(self, ids: NDArray[Any], /) -> Matrix: ...


class SubwordVectors(WordVectors):
    """Word vectors in which any string has a vector: the mean of the rows of its character n-grams.

    `matrix` holds the finished vectors of the whole words, in which their n-grams are already counted.
    `in` says whether a word is one of those. `[]` gives what fastText's `get_word_vector` gives.
    `counts` and `model` are only recorded in a fastText file.
    """

    def __init__(
        self,
        words: Sequence[str],
        matrix: ArrayLike,
        ngrams: Ngrams,
        bucket_rows: BucketRows,
        counts: ArrayLike | None = None,
        model: Model = "skipgram",
    ) -> None:
        super().__init__(words, matrix)
        self.ngrams, self.bucket_rows, self.model = ngrams, bucket_rows, model
        self.counts = None if counts is None else np.asarray(counts, np.int64)
        if self.counts is not None and self.counts.shape != (len(self),):
            raise ValueError(
                f"`counts` must have a number for each of the {len(self)} words, "
                f"but its shape is {self.counts.shape}."
            )

    def __getitem__(self, word: str) -> Matrix:
        return super().__getitem__(word) if word in self else self.composed([word])[0]

    def __repr__(self) -> str:
        sizes = f"{self.ngrams.shortest} to {self.ngrams.longest}"
        return f"<SubwordVectors: {len(self):,} words, {self.dim} dimensions, n-grams of {sizes} characters>"

    def composed(self, words: Sequence[str]) -> Matrix:
        """Each word's vector from its n-grams alone. A word that is too short to have any gets zeros."""
        sums = np.zeros((len(words), self.dim), np.float32)
        counts = add_ngram_rows(sums, words, self.ngrams, self.bucket_rows)
        sums /= np.maximum(1, counts)
        return sums

    def own_rows(self) -> Matrix:
        """What fastText stores for each whole word: the row whose mean with its n-grams' is its vector."""
        rows = np.zeros_like(self.matrix)
        counts = add_ngram_rows(rows, self.words, self.ngrams, self.bucket_rows)
        rows /= counts + 1
        np.subtract(self.matrix, rows, out=rows)
        rows *= counts + 1
        return rows

    def to_gensim(self) -> Any:
        """A copy as gensim's `FastTextKeyedVectors`, which hold all the n-grams' rows in memory."""
        ngrams = self.ngrams
        kind = gensim_models().fasttext.FastTextKeyedVectors
        empty = kind(self.dim, ngrams.shortest, ngrams.longest, ngrams.buckets)
        copy = filled(empty, self.words, self.matrix, self.counts)
        copy.vectors_vocab, copy.vectors_ngrams = self.own_rows(), self.bucket_rows[np.arange(ngrams.buckets)]
        copy.recalc_char_ngram_buckets()
        if END_OF_LINE in self:  # gensim does give it n-grams, whenever it works the vectors out anew.
            row = self._rows[END_OF_LINE]
            parts = copy.vectors_ngrams[copy.buckets_word[row]]
            copy.vectors_vocab[row] = (len(parts) + 1) * self.matrix[row] - parts.sum(axis=0)
        return copy

    def _renamed(self, words: list[str], rows: list[int]) -> "SubwordVectors":
        counts = None if self.counts is None else self.counts[rows]
        return SubwordVectors(words, self.matrix[rows], self.ngrams, self.bucket_rows, counts, self.model)

    def _guessed(self, words: Sequence[str]) -> Matrix:
        # A model of lower-cased text has learnt nothing for the n-grams of "Anyting".
        spelled = (
            [unicodedata.normalize("NFC", word) for word in words]
            if self._is_cased
            else STANDARD.normalize_words(words)
        )
        return self.composed([JOINER.join(word.split()) or END_OF_LINE for word in spelled])

    @cached_property
    def _is_cased(self) -> bool:
        return any(word != word.lower() for word in self.words)


def add_ngram_rows(sums: Matrix, words: Sequence[str], ngrams: Ngrams, table: BucketRows) -> Matrix:
    """Add the rows of each word's n-grams to its row of `sums`. Return how many they are, as a column.

    The table is read once, in order, and in slices whose size follows that of `sums`.
    """
    starts, ids = ngrams.buckets_of(words)
    if len(words) == 1 and 0 < len(ids) <= _FEW_NGRAMS:
        sums += table[ids].sum(axis=0)
    elif len(ids):
        _add_in_slices(sums, starts, ids, table)
    return np.diff(starts).astype(np.float32)[:, np.newaxis]


def _add_in_slices(sums: Matrix, starts: Starts, ids: Ids, table: BucketRows) -> None:
    from scipy.sparse import csr_array  # It takes longer to import than a query takes to answer.

    is_used = np.zeros(int(ids.max()) + 1, bool)
    is_used[ids] = True
    used, column_of = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
    height = max(1, _SUMS_AT_ONCE // sums.shape[1])
    blocks = []
    for first in range(0, len(sums), height):
        bounds = starts[first : first + height + 1]
        columns = column_of[ids[bounds[0] : bounds[-1]]]
        parts = np.ones(len(columns), np.float32), columns, (bounds - bounds[0]).astype(np.int32)
        blocks.append((sums[first : first + height], csr_array(parts, shape=(len(bounds) - 1, len(used)))))
    width = max(_LEAST_SLICE_NUMBERS // sums.shape[1], len(sums) // 8)
    for first in range(0, len(used), width):
        rows = table[used[first : first + width]]
        for block, uses in blocks:
            block += uses[:, first : first + width] @ rows
