"""Words with a vector each, and the questions that can be put to them."""

import difflib
import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preprocessing.errors import UserError
from preprocessing.text.phrases import JOINER
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors.gensim_export import filled, gensim_models
from preprocessing.vectors.sentences import spaced, terms_of

logger = logging.getLogger(__name__)

Matrix = NDArray[np.float32]
Term = str | ArrayLike  # A word, or a vector.

STANDARD = Tokenizer("standard")


class UnknownWordError(UserError):
    """A word has no vector. The message offers close spellings."""


class WordVectors:
    """Row `i` of `matrix` is the vector of `words[i]`. The most frequent word comes first.

    `in` and `[]` take a word exactly as it is spelled. The queries fall back on another case of it, or
    another way to write its accents or emoji. They take a phrase with spaces or with `_`.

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

    def row(self, word: str) -> int:
        """The row of `word` or, failing that, of the first word that the standard tokeniser spells alike."""
        if (row := self._find(word)) is None:
            raise self._unknown(word)
        return row

    def has_row(self, word: str) -> bool:
        """Whether `row` finds the word. If not, a query composes it from subwords or refuses it."""
        return self._find(word) is not None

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

    def neighbors(self, word: Term, k: int = 10) -> list[tuple[str, float]]:
        """The `k` other words that are nearest to a word or a vector, each with its cosine, nearest first."""
        return self.most_similar([word], k=k)

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? The `k` other words nearest to `b - a + c`, at unit length."""
        unit_a, unit_b, unit_c = self._units([a, b, c])
        return self._nearest(unit_b - unit_a + unit_c, k, [a, b, c])

    def most_similar(
        self, positive: Term | Iterable[Term] = (), negative: Term | Iterable[Term] = (), k: int = 10
    ) -> list[tuple[str, float]]:
        """The `k` other words nearest to the sum of `positive` less that of `negative`.

        As in gensim, a word counts at unit length, and a vector as it is.
        """
        added, subtracted = _listed(positive), _listed(negative)
        if not added and not subtracted:
            raise UserError("Give at least one word or vector, as `positive` or `negative`.")
        target = np.zeros(self.dim, np.float32)
        for sign, terms in ((1, added), (-1, subtracted)):
            for term in terms:
                target += sign * (self._units([term])[0] if isinstance(term, str) else self._checked(term))
        if not target.any() and not (isinstance(term, str) and len(added + subtracted) == 1):
            raise UserError("The query adds up to a vector of zeros, which is near no word. Change a term.")
        return self._nearest(target, k, [term for term in added + subtracted if isinstance(term, str)])

    def odd_one_out(self, words: Iterable[str]) -> str:
        """The word furthest from the mean of them all. An unknown word is left out, with a warning."""
        known = known_words(self, _listed(words))
        if len(known) < 3:
            raise UserError(f"An odd one out needs at least 3 known words, not {len(known)}. Give more.")
        units = self._units(known)
        return known[int((units @ units.mean(axis=0)).argmin())]

    def sentence_vector(self, text: str) -> Matrix:
        """The mean of the unit vectors of a text's words and phrases. Unknown ones are warned of."""
        if not isinstance(text, str):
            raise UserError(f"`text` must be one string, not {text!r:.60}. Join a list of words with spaces.")
        [terms] = terms_of([text], self._normal_rows)
        units = self._term_units(terms)
        if not (is_known := np.count_nonzero(units, axis=1) > 0).any():
            raise UnknownWordError(
                f"No word of {text[:60]!r} is among the {len(self):,} words. "
                "Use vectors with more words, or in its language."
            )
        unknown = dict.fromkeys(term for term, known in zip(terms, is_known, strict=True) if not known)
        if words := [repr(term[:60]) for term in unknown if any(map(str.isalnum, term))]:
            logger.warning("Left out unknown words: %s.", ", ".join(words[:10] + ["..."] * (len(words) > 10)))
        return units[is_known].mean(axis=0)

    def sentence_vectors(self, texts: Iterable[str]) -> Matrix:
        """A row for each text, as `sentence_vector` but with no warning. No known word gives zeros."""
        sentences = terms_of(_listed(texts), self._normal_rows)
        places = {term: place for place, term in enumerate(dict.fromkeys(chain.from_iterable(sentences)))}
        units = self._term_units(list(places))
        is_known = np.count_nonzero(units, axis=1) > 0
        means = np.zeros((len(sentences), self.dim), np.float32)
        for mean, terms in zip(means, sentences, strict=True):
            rows = [places[term] for term in terms]
            mean += units[rows].sum(axis=0) / max(1, is_known[rows].sum())
        return means

    def coverage(self, texts: Iterable[str]) -> float:
        """The share of the texts' tokens that are whole words. A known phrase counts as one token."""
        terms = list(chain.from_iterable(terms_of(_listed(texts), self._normal_rows)))
        return sum(term in self._normal_rows for term in terms) / max(1, len(terms))

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`."""
        return filled(gensim_models().KeyedVectors(self.dim), self.words, self.matrix)

    def _find(self, word: str) -> int | None:
        for typed in (word, JOINER.join(word.split()) or word):
            for spelling in (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)):
                if spelling in self._rows:
                    return self._rows[spelling]
        normal = STANDARD.normalize_word(word)
        # The last is how a learnt phrase spells "don't know": do_n't_know.
        for spelling in (normal, JOINER.join(normal.split()), JOINER.join(spaced([word])[0].split())):
            if spelling in self._normal_rows:
                return self._normal_rows[spelling]
        return None

    def _term_units(self, terms: Sequence[str]) -> Matrix:
        """Tokens are in lower case, so each takes its most frequent spelling, as in the classifier."""
        rows = np.array([self._normal_rows.get(term, -1) for term in terms], np.intp)
        found = np.empty((len(terms), self.dim), np.float32)
        found[rows >= 0] = self.matrix[rows[rows >= 0]]
        found[rows < 0] = self._guessed([terms[at] for at in np.flatnonzero(rows < 0).tolist()])
        return unit_rows(found)

    def _checked(self, vector: ArrayLike) -> Matrix:
        try:
            array = np.asarray(vector, np.float32)
        except (TypeError, ValueError):
            array = np.empty(0, np.float32)
        if array.shape != (self.dim,) or not np.isfinite(array).all():
            raise UserError(f"Give a word, or a vector of {self.dim} finite numbers, not {vector!r:.60}.")
        return array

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
        rows = dict.fromkeys(self._normal_rows[known] for known in difflib.get_close_matches(word, alike))
        close = [self.words[row] for row in rows]
        return f"Close spellings: {', '.join(map(repr, close))}." if close else "No spelling is close to it."

    @cached_property
    def _lengths(self) -> Matrix:
        return _lengths(self.matrix)

    @cached_property
    def _normal_rows(self) -> dict[str, int]:
        rows = first_rows(STANDARD.normalize_words(self.words))
        for phrase in [word for word in rows if " " in word and " " in word.strip()]:
            rows.setdefault(JOINER.join(phrase.split()), rows[phrase])
        return rows


def known_words(vectors: WordVectors, words: Sequence[str]) -> list[str]:
    """Those of `words` that have a vector. The others are warned of or, if there are only such, refused."""
    errors = {}
    for word in dict.fromkeys(words):
        try:
            vectors.vector(word)
        except UnknownWordError as error:
            errors[word] = str(error)
    known = [word for word in words if word not in errors]
    if errors and not known:
        raise UnknownWordError("\n".join(errors.values()))
    for message in errors.values():
        logger.warning("%s", message)
    return known


def _listed(terms: Any) -> list[Any]:
    """A lone word is not taken for its characters, nor a lone vector for its numbers."""
    if isinstance(terms, str):
        return [terms]
    items = list(terms)
    return [items] if items and all(isinstance(item, int | float | np.number) for item in items) else items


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
