"""Words with a vector each, and the questions that can be put to them."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preprocessing.errors import UserError
from preprocessing.text.phrases import JOINER
from preprocessing.text.rules import Tokenizer

Matrix = NDArray[np.float32]

STANDARD = Tokenizer("standard")


class UnknownWordError(UserError):
    """A word has no vector. The message offers close spellings."""


class WordVectors:
    """Row `i` of `matrix` is the vector of `words[i]`. The most frequent word comes first.

    `in` and `[]` take a word exactly as it is spelled. The queries fall back on another case of it, or
    another way to write its accents or emoji.

    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [2, 0], [0, 1]])
    >>> vectors.neighbors("Cat", 1)
    [('dog', 1.0)]
    """

    def __init__(self, words: Sequence[str], matrix: ArrayLike) -> None:
        self.words = list(words)
        self.matrix: Matrix = np.ascontiguousarray(matrix, dtype=np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise ValueError(
                f"`matrix` must have a row for each of the {len(self.words)} words, "
                f"but its shape is {self.matrix.shape}."
            )
        self._rows = {word: row for row, word in enumerate(self.words)}
        if len(self._rows) != len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._rows[word] != row)
            raise ValueError(f"`words` must be distinct, but {repeated!r} is repeated.")

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __getitem__(self, word: str) -> Matrix:
        return self.matrix[self._rows[word]]

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim} dimensions>"

    def lowercased(self) -> "WordVectors":
        """The same vectors under lower-case words. Of `Cat` and `cat`, the first keeps its vector."""
        return self._respelled([word.lower() for word in self.words])

    def normalized(self, tokenizer: str | Tokenizer = "standard") -> "WordVectors":
        """The same vectors under a tokeniser's spellings. Of words that become one, the first is kept."""
        return self._respelled(Tokenizer.of(tokenizer).normalize_words(self.words))

    def with_words(self, words: Iterable[str]) -> "WordVectors":
        """Plain vectors of the same words, and of those of `words` that can be composed from subwords."""
        return self

    def row(self, word: str) -> int:
        """The row of `word` or, failing that, of the first word that the standard tokeniser spells alike."""
        if (row := self._find(word)) is None:
            raise self._unknown(word)
        return row

    def vector(self, word: str) -> Matrix:
        """The vector that the queries use for `word`: that of its `row`, or else one from its subwords."""
        if (row := self._find(word)) is not None:
            return self.matrix[row]
        if not (guess := self._guessed([word])[0]).any():
            raise self._unknown(word)
        return guess

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the angle between two words' vectors."""
        a, b = self._units([first, second])
        return float(a @ b)

    def neighbors(self, word: str, k: int = 10) -> list[tuple[str, float]]:
        """The `k` other words that are nearest to `word`, each with its cosine, nearest first."""
        return self._nearest(self.vector(word), k, [word])

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? The `k` other words nearest to `b - a + c`, at unit length."""
        unit_a, unit_b, unit_c = self._units([a, b, c])
        return self._nearest(unit_b - unit_a + unit_c, k, [a, b, c])

    def _find(self, word: str) -> int | None:
        for typed in (word, JOINER.join(word.split())):
            for spelling in (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)):
                if spelling in self._rows:
                    return self._rows[spelling]
        normal = STANDARD.normalize_word(word)
        return self._normal_rows.get(normal, self._normal_rows.get(JOINER.join(normal.split())))

    def _guessed(self, words: Sequence[str]) -> Matrix:
        """Vectors for words that have no row. Zeros stand for none."""
        return np.zeros((len(words), self.dim), np.float32)

    def _unknown(self, word: str) -> UnknownWordError:
        close = self._suggest(JOINER.join(STANDARD.normalize_word(word).split()))
        return UnknownWordError(f"{word!r} is not among the {len(self):,} words. {close}")

    def _units(self, words: Sequence[str]) -> Matrix:
        return unit_rows(np.stack([self.vector(word) for word in words]))

    def _respelled(self, words: list[str]) -> "WordVectors":
        if words == self.words:
            return self
        rows = first_rows(words)
        return self._renamed(list(rows), list(rows.values()))

    def _renamed(self, words: list[str], rows: list[int]) -> "WordVectors":
        return WordVectors(words, self.matrix[rows])

    def _nearest(self, target: Matrix, k: int, asked: Iterable[str]) -> list[tuple[str, float]]:
        if k < 1:
            raise UserError(f"The number of words to show must be at least 1, but it is {k}.")
        excluded = list({row for word in asked if (row := self._find(word)) is not None})
        cosines = self.matrix @ unit_rows(target[np.newaxis])[0] / self._lengths
        cosines[excluded] = -np.inf
        k = min(k, len(self) - len(excluded))
        best = np.flatnonzero(cosines >= np.partition(cosines, -k)[-k])
        best = best[np.argsort(-cosines[best], kind="stable")[:k]]  # A tie goes to the more frequent word.
        return [(self.words[row], float(cosines[row])) for row in best]

    def _suggest(self, word: str) -> str:
        # difflib is slow, and a slip seldom changes both ends of a word.
        near = (known for known in self._normal_rows if known[:1] == word[:1] or known[-1:] == word[-1:])
        alike = (known for known in near if abs(len(known) - len(word)) <= 2)
        close = [self.words[self._normal_rows[known]] for known in difflib.get_close_matches(word, alike)]
        return f"Close spellings: {', '.join(map(repr, close))}." if close else "No spelling is close to it."

    @cached_property
    def _lengths(self) -> Matrix:
        return _lengths(self.matrix)

    @cached_property
    def _normal_rows(self) -> dict[str, int]:
        return first_rows(STANDARD.normalize_words(self.words))


def first_rows(words: Sequence[str]) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(word, row)
    return rows


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row at length 1. A row of zeros stays as it is, so its cosines are 0."""
    return matrix / _lengths(matrix)[:, np.newaxis]


def _lengths(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))  # linalg.norm would copy the matrix.
    lengths[lengths == 0] = 1
    return lengths
