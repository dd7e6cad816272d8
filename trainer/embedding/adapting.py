"""Where a new text puts words in the space of old vectors, and how far it moves the old words."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from preprocessing.native import Floats, Longs
from preprocessing.vectors.word_vectors import unit_rows

_HALF_COUNT = 40  # A word that the text uses this often is trusted by half.
# The ridge penalty, in units of one trusted word. A text of few words gets a share of their weight instead.
_PENALTY, _PENALTY_SHARE = 25, 0.05
_SHORT = 0.8  # Of the usual length. Function words are shorter than this in many old vectors.
# About the first 100 old words are function words, if there are enough for their order to say so.
_FUNCTION_WORDS, _RANKED_FROM = 100, 10_000


class Adaptation:
    """The meaning that a text gives each of its words, as a direction in the old vectors' space.

    Training cannot erase the part of a word's start that points to words which the text lacks, and a
    rotation would carry that part back. So a ridge regression predicts each word's old vector from its
    trained one, fitted to all the *other* words: a word lands among those that the text uses like it.

    Args:
        trained: A row for each word of the text, in any space.
        counts: How often the text uses each.
        anchors: The rows of `trained` whose words have an old vector.
        old: All old vectors, the most frequent word first.
        rows: The row of `old` for each of the `anchors`.
    """

    def __init__(self, trained: Floats, counts: Longs, anchors: Longs, old: Floats, rows: Longs) -> None:
        self._counts, self._old, self._origin = counts, old, _origin(old)
        targets = old[rows] - self._origin
        lengths = _lengths(targets)
        weights = (counts[anchors] / (counts[anchors] + _HALF_COUNT)).astype(np.float32)
        self._usual_length = float(np.average(lengths, weights=weights)) or 1.0
        if (of_content := weights * self._content(rows, lengths)).any():
            weights = of_content
        self._mean = weights @ targets / weights.sum()
        targets -= self._mean
        self._trained = unit_rows(trained - weights @ trained[anchors] / weights.sum())
        del trained

        gram, cross = _moments(self._trained[anchors], targets, weights)
        rotation, _ = orthogonal_procrustes(np.eye(len(cross)), cross)
        self._rotation = (_lengths(targets).mean() * rotation).astype(np.float32)
        penalty = min(_PENALTY, _PENALTY_SHARE * weights.sum())
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram))).astype(np.float32)
        leverages = weights * np.einsum("ij,ij->i", self._trained @ inverse, self._trained)[anchors]

        # Leaving a word out of its own regression has a closed form.
        self._predicted = self._trained @ (inverse @ cross)
        targets *= leverages[:, None]
        self._predicted[anchors] -= targets
        self._predicted[anchors] /= 1 - leverages[:, None]

    def moved(self, ids: Longs, rows: Longs, adapt: float) -> Floats:
        """These `rows` of the old vectors, turned towards the meanings of `ids`. They keep their lengths."""
        if adapt == 0:
            return self._old[rows]
        old = self._old[rows] - self._origin
        lengths = _lengths(old)
        squares = np.square(self._counts[ids], dtype=np.float64)
        evidence = squares / (squares + _HALF_COUNT**2)
        # With the power, the new meaning outweighs the old at an `adapt` of 0.5.
        shares = (adapt ** (2 / 3) * evidence * self._content(rows, lengths)).astype(np.float32)[:, None]
        directions = (1 - shares) * unit_rows(old) + shares * self._meanings(ids)
        return self._origin + lengths[:, None] * unit_rows(directions)

    def placed(self, ids: Longs) -> Floats:
        """Vectors of the usual length for words that have no old one.

        The regression alone would crowd them together. They have no start to shed, so half of each is
        its trained vector, rotated onto the old ones.
        """
        directions = unit_rows(self._trained[ids] @ self._rotation + self._mean) + self._meanings(ids)
        return self._origin + self._usual_length * unit_rows(directions)

    def _meanings(self, ids: Longs) -> Floats:
        return unit_rows(self._predicted[ids] + self._mean)

    def _content(self, rows: Longs, lengths: Floats) -> Floats:
        """Near 0 for a function word, which stands beside everything and would become its neighbour."""
        content = np.square(np.minimum(1, lengths / (_SHORT * self._usual_length)))
        if len(self._old) >= _RANKED_FROM:
            content /= 1 + np.square(_FUNCTION_WORDS / (rows + 1))
        return content


def _origin(old: Floats) -> Floats:
    """The mean of the old words by Zipf's law. Frequent words may share a direction that means nothing."""
    weights = np.ones(len(old), np.float32)
    if len(old) >= _RANKED_FROM:
        weights /= np.arange(1, len(old) + 1) + _FUNCTION_WORDS
    return weights @ old / weights.sum()


def _moments(inputs: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    weighted = inputs.T * weights
    return weighted @ inputs, weighted @ targets


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
