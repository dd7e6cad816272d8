"""How well a logistic regression labels sentences from their vectors: a quick test of word vectors."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from preprocessing.errors import UserError
from preprocessing.tables import LabelledTexts
from preprocessing.vectors import WordVectors
from trainer.classifier.splits import make_splits

_SEED = 0
_INVERSE_PENALTY = 0.1  # For features whose mean variance is 1.


@dataclass(frozen=True)
class _Rows:
    texts: Sequence[str]
    targets: np.ndarray  # A column for each label.


class Probe:
    """One table and its folds, so that all vectors meet the same test."""

    def __init__(self, table: LabelledTexts, name: str, multi_label: bool) -> None:
        self._multi_label = multi_label
        self._binarizer = MultiLabelBinarizer().fit(self._label_sets(table))
        self.labels: list[str] = self._binarizer.classes_.tolist()
        self._train = self._rows(table)
        lines = [" ".join(text.lower().split()).encode(errors="replace") for text in table.texts]
        self._folds = make_splits(lines, self._train.targets, len(lines), _SEED).folds
        if len(self.labels) < 2 or len(self._folds) < 2:
            raise UserError(f"{name} needs two labels, and two different texts for a label. Add rows to it.")

    def cross_validate(self, vectors: WordVectors) -> dict[str, Any]:
        """Each row is answered by a regression that saw neither it nor a copy of it."""
        features, targets = vectors.sentence_vectors(self._train.texts), self._train.targets
        answers = np.zeros_like(targets)
        for fold in self._folds:
            taught = features[fold.train], targets[fold.train]
            answers[fold.held_out] = self._answers(*taught, features[fold.held_out])
        return _scores(vectors, self._train, answers)

    def test(self, vectors: WordVectors, table: LabelledTexts) -> dict[str, Any]:
        taught = vectors.sentence_vectors(self._train.texts), self._train.targets
        answers = self._answers(*taught, vectors.sentence_vectors(table.texts))
        return _scores(vectors, self._rows(table), answers)

    def _label_sets(self, table: LabelledTexts) -> list[Any]:
        return table.labels if self._multi_label else [(label,) for label in table.labels]

    def _rows(self, table: LabelledTexts) -> _Rows:
        return _Rows(table.texts, self._binarizer.transform(self._label_sets(table)).astype(bool))

    def _answers(self, features: np.ndarray, targets: np.ndarray, asked: np.ndarray) -> np.ndarray:
        if (targets == targets[0]).all():  # A tiny table's fold may have nothing to tell apart.
            return np.tile(targets[0], (len(asked), 1))
        # One scale for all dimensions lets one penalty suit any file, and a rotation of it changes nothing.
        centre, scale = features.mean(axis=0), np.sqrt(features.var(axis=0).mean()) or 1
        features, asked = (features - centre) / scale, (asked - centre) / scale
        regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings(
                "ignore", "Label .* in all training examples|The number of unique classes"
            )
            if self._multi_label:
                return OneVsRestClassifier(regression).fit(features, targets).predict(asked).astype(bool)
            chosen = regression.fit(features, targets.argmax(axis=1)).predict(asked)
        return chosen[:, np.newaxis] == np.arange(len(self.labels))


def _scores(vectors: WordVectors, rows: _Rows, answers: np.ndarray) -> dict[str, Any]:
    met = np.flatnonzero((rows.targets | answers).any(axis=0))
    return {
        "accuracy": float(accuracy_score(rows.targets, answers)),
        "macro_f1": float(f1_score(rows.targets, answers, labels=met, average="macro", zero_division=0)),
        "rows": len(rows.texts),
        "coverage": vectors.coverage(rows.texts),
    }
