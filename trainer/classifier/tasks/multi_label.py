"""Any number of labels for each sentence."""

from typing import Any

import keras
import numpy as np
from scipy.special import expit, logit

from serving.export.decision import Decision
from trainer.classifier.tasks.base import Task


class MultiLabel(Task):
    """A sigmoid and a threshold for each label. A row that is out of scope has no label."""

    exclusive = False

    def prior_logits(self, targets: np.ndarray) -> np.ndarray:
        return logit((targets.sum(axis=0) + 0.5) / (len(targets) + 1))

    def activate(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits)

    def losses(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (np.maximum(logits, 0) - logits * targets + np.log1p(np.exp(-np.abs(logits)))).sum(axis=1)

    def keras_loss(self) -> keras.Loss:
        return _SummedCrossEntropy()

    def objective(self, targets: np.ndarray) -> str:
        return "macro_f1"

    def decision(self, probabilities: np.ndarray, targets: np.ndarray, objective: str) -> Decision:
        columns = zip(probabilities.T, targets.T, strict=True)
        thresholds = [f1_threshold(*column) if objective == "macro_f1" else 0.5 for column in columns]
        return Decision(0.0, thresholds, bool(targets.any(axis=1).all()), self.separator)

    def label_scores(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """That of the worst mistake: a given label that is unlikely, or a missing one that is likely."""
        return _likelihoods(probabilities, targets).min(axis=1)

    def own_scores(
        self, probabilities: np.ndarray, targets: np.ndarray, chosen: np.ndarray
    ) -> dict[str, Any]:
        loss = -np.log(np.maximum(_likelihoods(probabilities, targets), 1e-30)).sum(axis=1).mean()
        micro_f1 = 2 * (chosen & targets).sum() / max(chosen.sum() + targets.sum(), 1)
        return {"loss": float(loss), "micro_f1": float(micro_f1)}


class _SummedCrossEntropy(keras.Loss):
    """Keras's own takes the mean over the labels, which would not compare with `losses`."""

    def call(self, targets: Any, logits: Any) -> Any:
        return keras.ops.sum(keras.ops.binary_crossentropy(targets, logits, from_logits=True), axis=-1)


def _likelihoods(probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.where(targets, probabilities, 1 - probabilities)


def f1_threshold(scores: np.ndarray, present: np.ndarray) -> float:
    """The threshold with the best F1 for one label, midway between two rows' scores.

    Half of the best F1 would be the optimum for calibrated scores, but those of rare labels are too low.
    """
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * np.cumsum(present[order]) / (np.arange(1, len(order) + 1) + present.sum())
    best = int(f1.argmax())
    if present[order[: best + 1]].sum() < 2:  # One hit is luck, and would give the label to all above it.
        return 0.5
    return float(scores[order[best : best + 2]].mean())
