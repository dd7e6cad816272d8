"""How well some probabilities match the labels, as plain data for JSON."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from serving.export.decision import Decision
from trainer.classifier.abstaining import abstention_table
from trainer.classifier.tasks.base import Task

Report = dict[str, Any]

_SCORES = ("accuracy", "micro_f1", "macro_f1", "top_3", "top_5", "calibration_error", "loss")
_CALIBRATION_BINS = 10
_MISTAKES = 20
_QUOTED_CHARACTERS = 300
_RESAMPLES = 100


def scores_of(report: Report) -> dict[str, float]:
    """The report's single figures."""
    return {name: report[name] for name in _SCORES if name in report}


def make_report(
    task: Task,
    decision: Decision,
    texts: Sequence[str],
    targets: np.ndarray,
    probabilities: np.ndarray,
    in_scope: np.ndarray | None = None,
) -> Report:
    """The scores and their spread, the baseline, a row for each label and the most confident mistakes.

    These count the in-scope rows, as if the model never abstained. What abstaining does has a table of its
    own. Macro-F1 is the mean over the labels that the rows have.
    """
    wants_a_label = np.count_nonzero(targets[:, len(task.labels) :], axis=1) == 0
    in_scope = np.logical_and(wants_a_label, True if in_scope is None else in_scope)
    targets, probabilities = targets[:, : len(task.labels)], np.asarray(probabilities, np.float32)
    scores, right = best_answers(probabilities, targets)
    is_wanted = replace(decision, threshold=0.0).answers(probabilities).numpy()
    table = abstention_table(np.where(is_wanted, scores, -1), right, in_scope, decision.threshold)

    texts = [text for text, is_kept in zip(texts, in_scope, strict=True) if is_kept]
    targets, probabilities = targets[in_scope], probabilities[in_scope]
    chosen = decision.choose(probabilities).numpy()
    confidence, right = best_answers(probabilities, targets)
    top_3 = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    labelled = max(targets.any(axis=1).sum(), 1)
    commonest = np.arange(len(task.labels)) == targets.sum(axis=0).argmax()
    always, credited = commonest & np.ones_like(targets), task.credited(targets, probabilities)
    wrong = np.flatnonzero(~right & (chosen != targets).any(axis=1))
    return {
        "rows": len(targets),
        **_agreement(credited, chosen),
        "top_3": float(np.take_along_axis(targets, top_3, axis=1).any(axis=1).sum() / labelled),
        "calibration_error": calibration_error(confidence, right),
        **task.own_scores(probabilities, targets, chosen),
        "standard_error": _standard_errors(credited, chosen),
        "majority": {"label": task.spell(commonest), **_agreement(task.credited(targets, always), always)},
        "abstaining": {"threshold": decision.threshold, "table": table},
        "labels": dict(zip(task.labels, _by_label(credited, chosen), strict=True)),
        "mistakes": [
            {
                "text": texts[row][:_QUOTED_CHARACTERS],
                "label": task.spell(targets[row]),
                "answer": task.spell(chosen[row]),
                "score": float(confidence[row]),
            }
            for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
        ],
    }


def best_answers(probabilities: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best score, and whether that label is one of its own."""
    return probabilities.max(axis=1), targets[np.arange(len(targets)), probabilities.argmax(axis=1)]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence weighted by their rows."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _agreement(targets: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
    return {
        name: float(value[0])
        for name, value in _weighted_scores(targets, chosen, [[1] * len(targets)]).items()
    }


def _standard_errors(targets: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
    """How much each score would vary over other rows like these, by the bootstrap."""
    counts = np.random.default_rng(0).multinomial(len(targets), [1 / len(targets)] * len(targets), _RESAMPLES)
    return {name: float(values.std()) for name, values in _weighted_scores(targets, chosen, counts).items()}


def _weighted_scores(targets: np.ndarray, chosen: np.ndarray, weights: Any) -> dict[str, np.ndarray]:
    """The accuracy and the macro-F1 for each row of `weights`, which says how often each sentence counts."""
    weights = np.array(weights, float)
    hits, wanted, given = (weights @ sparse.csr_array(each) for each in (targets & chosen, targets, chosen))
    f1 = 2 * hits / np.maximum(wanted + given, 1)
    return {
        "accuracy": weights @ (targets == chosen).all(axis=1) / len(targets),
        "macro_f1": f1.sum(axis=1) / np.maximum(np.count_nonzero(wanted, axis=1), 1),
    }


def _by_label(targets: np.ndarray, chosen: np.ndarray) -> list[dict[str, float]]:
    counts = (each.sum(axis=0).tolist() for each in (targets & chosen, targets, chosen))
    return [
        {
            "precision": hits / max(given, 1),
            "recall": hits / max(wanted, 1),
            "f1": 2 * hits / max(wanted + given, 1),
            "rows": wanted,
        }
        for hits, wanted, given in zip(*counts, strict=True)
    ]
