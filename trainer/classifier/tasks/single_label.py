"""One label for each sentence."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from serving.export.decision import Decision
from trainer.classifier.tasks.base import MANY_LABELS, Labelling, Task

# Classes are far from even when the largest has this many times the rows of the smallest.
UNEVEN_RATIO = 4
_SHARPNESS = 5.0


class SingleLabel(Task):
    """A softmax over the labels. Rows that are out of scope are one more class, in the last column."""

    exclusive = True

    @property
    def columns(self) -> int:
        return len(self.labels) + self.has_out_of_scope_rows

    def targets(self, labellings: Sequence[Labelling]) -> np.ndarray:
        targets = super().targets(labellings)
        targets[~targets.any(axis=1), -1] = True
        return targets

    def prior_logits(self, targets: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(targets.sum(axis=0), 0.5) / len(targets))

    def activate(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, axis=1)

    def losses(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -log_softmax(logits, axis=1)[targets]

    def keras_loss(self) -> keras.Loss:
        return keras.losses.CategoricalCrossentropy(from_logits=True)

    def objective(self, targets: np.ndarray) -> str:
        counts = targets[:, : len(self.labels)].sum(axis=0)
        return "macro_f1" if counts.max() >= UNEVEN_RATIO * counts.min() else "accuracy"

    def objective_shift(self, logits: np.ndarray, objective: str) -> np.ndarray:
        return macro_f1_shift(logits) if objective == "macro_f1" else np.zeros(self.columns)

    def decision(self, probabilities: np.ndarray, targets: np.ndarray, objective: str) -> Decision:
        return Decision()

    def label_scores(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (probabilities * targets).sum(axis=1)

    def own_scores(
        self, probabilities: np.ndarray, targets: np.ndarray, chosen: np.ndarray
    ) -> dict[str, Any]:
        loss = -np.log(np.maximum(self.label_scores(probabilities, targets), 1e-30)).mean()
        if len(self.labels) > MANY_LABELS:
            return {"loss": float(loss)}
        confusion = np.zeros((len(self.labels),) * 2, int)
        wanted = self.credited(targets, probabilities)
        np.add.at(confusion, (wanted.argmax(axis=1), chosen.argmax(axis=1)), 1)
        return {"loss": float(loss), "confusion": confusion.tolist()}


def macro_f1_shift(logits: np.ndarray) -> np.ndarray:
    """The shift of calibrated `logits` whose answers have the best expected macro-F1.

    With probabilities p and answers q, a class's expected F1 is `2 * sum(p * q) / (sum(p) + sum(q))`. Using
    p for the labels keeps their noise out of the shift, and q is a sharp softmax so that it has a gradient.
    """
    p = softmax(logits, axis=1)

    def objective(shift: np.ndarray) -> tuple[float, np.ndarray]:
        q = softmax((logits + shift) * _SHARPNESS, axis=1)
        sizes = np.maximum(p.sum(axis=0) + q.sum(axis=0), 1e-9)
        f1 = 2 * (p * q).sum(axis=0) / sizes
        by_answer = (2 * p - f1) / sizes
        by_shift = _SHARPNESS * (q * (by_answer - (q * by_answer).sum(axis=1, keepdims=True))).sum(axis=0)
        return shift @ shift / len(p) - f1.sum(), 2 * shift / len(p) - by_shift

    return minimize(objective, np.zeros(logits.shape[1]), jac=True, method="L-BFGS-B").x
