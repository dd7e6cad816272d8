"""How well some probabilities match the labels, as plain data for JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

__all__ = ["SCORES", "Report", "make_report"]

Report = dict[str, Any]

SCORES = ("accuracy", "macro_f1", "top_3", "calibration_error", "loss")
_CALIBRATION_BINS = 10
_MISTAKES = 20
_QUOTED_CHARACTERS = 300


def make_report(
    labels: Sequence[str], texts: Sequence[str], targets: np.ndarray, probabilities: np.ndarray
) -> Report:
    """`SCORES`, the baseline, a row for each label, the confusion matrix and the most confident mistakes.

    `targets` and the columns of `probabilities` index `labels`. Macro-F1 is the mean over the labels that
    `targets` holds. The baseline always answers with the commonest of them.
    """
    ranking = np.argsort(-probabilities, axis=1, kind="stable")
    answers, confidence = ranking[:, 0], probabilities.max(axis=1)
    right = answers == targets
    likelihood = probabilities[np.arange(len(targets)), targets]
    commonest = int(np.bincount(targets).argmax())
    everyone = np.arange(len(labels))
    by_label = precision_recall_fscore_support(targets, answers, labels=everyone, zero_division=0)
    wrong = np.flatnonzero(~right)
    return {
        "rows": len(targets),
        **_agreement(targets, answers),
        "top_3": float(np.mean((ranking[:, :3] == targets[:, np.newaxis]).any(axis=1))),
        "calibration_error": calibration_error(confidence, right),
        "loss": float(-np.log(np.maximum(likelihood, 1e-30)).mean()),
        "majority": {"label": labels[commonest], **_agreement(targets, np.full_like(targets, commonest))},
        "labels": {
            label: {
                "precision": float(precision),
                "recall": float(recall),
                "f1": float(f1),
                "rows": int(rows),
            }
            for label, precision, recall, f1, rows in zip(labels, *by_label, strict=True)
        },
        "confusion": confusion_matrix(targets, answers, labels=everyone).tolist(),
        "mistakes": [
            {
                "text": texts[row][:_QUOTED_CHARACTERS],
                "label": labels[targets[row]],
                "answer": labels[answers[row]],
                "score": float(confidence[row]),
            }
            for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
        ],
    }


def _agreement(targets: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    macro_f1 = f1_score(targets, answers, labels=np.unique(targets), average="macro")
    return {"accuracy": float(np.mean(answers == targets)), "macro_f1": float(macro_f1)}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence weighted by their rows."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
