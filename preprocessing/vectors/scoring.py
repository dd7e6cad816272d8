"""Word analogies and rated word pairs, scored by gensim's rules so that the figures compare."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from preprocessing.errors import UserError
from preprocessing.files.reading import read_lines
from preprocessing.files.tally import Tally
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors.word_vectors import WordVectors, first_rows, unit_rows

_COSINES_AT_ONCE = 1 << 23
_STANDARD = Tokenizer("standard")


class UncoveredError(UserError):
    """The vectors have the words of too few questions to be scored."""

    covered: int
    total: int


@dataclass(frozen=True)
class Score:
    """`score` is over the `covered` questions, of `total`, whose words all have a vector."""

    score: float
    covered: int
    total: int

    @property
    def coverage(self) -> float:
        return self.covered / self.total


def score_analogies(
    vectors: WordVectors, path: str | Path, *, encoding: str = "utf-8", top_words: int = 30_000
) -> Score:
    """The share of lines `a b c d` for which `d` is the word nearest to `b - a + c`, those three aside.

    Case is ignored. As in word2vec's own tool, only the first `top_words` words take part.
    As in gensim, nothing is composed from subwords.
    """
    spellings = _caseless(vectors.words[:top_words])
    rows = first_rows(spellings)
    questions = list(_read_analogies(path, encoding))
    known = np.array([[rows[word] for word in words] for words in questions if rows.keys() >= set(words)])
    _check_coverage(path, len(known), len(questions), needed=1)
    unit = unit_rows(vectors.matrix[:top_words])
    first_row = np.array([rows[word] for word in spellings])
    variants = np.flatnonzero(first_row != np.arange(len(unit)))
    correct = 0
    step = max(1, _COSINES_AT_ONCE // len(unit))
    for start in range(0, len(known), step):
        a, b, c, expected = known[start : start + step].T
        cosines = (unit[b] - unit[a] + unit[c]) @ unit.T
        for given in (a, b, c):
            cosines[np.arange(len(given)), given] = -np.inf
            question, variant = np.nonzero(given[:, np.newaxis] == first_row[variants])
            cosines[question, variants[variant]] = -np.inf
        correct += int(np.sum(first_row[cosines.argmax(axis=1)] == expected))
    return Score(correct / len(known), len(known), len(questions))


def score_pairs(
    vectors: WordVectors, path: str | Path, *, encoding: str = "utf-8", top_words: int = 300_000
) -> Score:
    """Spearman's correlation between the ratings on lines `a b rating` and the cosines of the pairs.

    Case is ignored, and only the first `top_words` words take part.
    """
    from scipy.stats import spearmanr  # It takes longer to import than a query takes to answer.

    rows = first_rows(_caseless(vectors.words[:top_words]))
    pairs = list(_read_pairs(path, encoding))
    known = [(rows[a], rows[b], rating) for a, b, rating in pairs if a in rows and b in rows]
    _check_coverage(path, len(known), len(pairs), needed=2)
    first, second, ratings = map(np.array, zip(*known, strict=True))
    cosines = np.einsum("ij,ij->i", unit_rows(vectors.matrix[first]), unit_rows(vectors.matrix[second]))
    varied = np.ptp(ratings) > 0 and np.ptp(cosines) > 0
    return Score(float(spearmanr(ratings, cosines).statistic) if varied else 0.0, len(known), len(pairs))


def _caseless(words: list[str]) -> list[str]:
    """In upper case, as gensim compares words, and with one way to write each accent and emoji."""
    return [word.upper() for word in _STANDARD.normalize_words(words)]


def _check_coverage(path: str | Path, covered: int, total: int, needed: int) -> None:
    if covered < needed:
        error = UncoveredError(
            f"The vectors have the words of only {covered} of the {total:,} questions in {path}. "
            "Use vectors with more words, or questions in their language."
        )
        error.covered, error.total = covered, total
        raise error


def _records(path: str | Path, encoding: str, size: int) -> Iterator[tuple[int, list[str]]]:
    """Each line's fields, in upper case, but for comments and the names of sections."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip(" \t,;") and not line.lstrip().startswith(("#", ":")):
            splits = (line.split(separator) for separator in ("\t", ";", None, ","))
            cleaned = ([field.strip(' "') for field in fields if field.strip()] for fields in splits)
            fields = next((fields for fields in cleaned if len(fields) == size), [])
            yield number, [_STANDARD.normalize_word(field).upper() for field in fields]


def _read_analogies(path: str | Path, encoding: str) -> Iterator[list[str]]:
    tally, found = Tally(str(path)), False
    for number, words in _records(path, encoding, 4):
        if words:
            found = True
            yield words
        else:
            tally.add("without exactly four words", number)
    if not found:
        raise UserError(f"{path} has no analogies. A line must be four words, such as: man king woman queen")
    tally.report()


def _read_pairs(path: str | Path, encoding: str) -> Iterator[tuple[str, str, float]]:
    tally, found = Tally(str(path)), False
    for number, fields in _records(path, encoding, 3):
        try:
            rating = float(fields[2].replace(",", "."))
        except (IndexError, ValueError):
            rating = math.nan
        if math.isfinite(rating):
            found = True
            yield fields[0], fields[1], rating
        else:
            tally.add("without two words and a rating", number)
    if not found:
        raise UserError(f"{path} has no rated pairs. A line must be two words and a number: cup mug 8.5")
    tally.report()
