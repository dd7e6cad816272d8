"""Choosing the score below which a model abstains, and showing what each choice would give."""

import logging
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from preprocessing.errors import UserError, named

logger = logging.getLogger(__name__)

TABLE_THRESHOLDS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_WARN_BELOW_SHARE = 0.2


def choose_threshold(
    scores: np.ndarray, right: np.ndarray, in_scope: np.ndarray, min_precision: float | None
) -> float:
    """The lowest threshold that safely reaches `min_precision`. Answering an out-of-scope row is a mistake.

    With out-of-scope rows it is no lower than the one that best tells the two kinds apart, each counting
    the same however many rows it has.
    """
    order = np.argsort(-scores, kind="stable")
    falling = np.append(scores[order], 0)
    can_cut = falling[:-1] > falling[1:]  # A threshold cannot part rows of equal score.
    can_cut[-1] = True
    answered = len(order)
    if in_scope.any() and not in_scope.all():
        gains = np.where(in_scope, right / in_scope.sum(), -1 / (~in_scope).sum())[order]
        totals = np.where(can_cut, np.cumsum(gains), -np.inf)
        answered -= int(totals[::-1].argmax())
    if min_precision:
        precision = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
        reaching = np.flatnonzero((can_cut & (precision >= min_precision))[:answered])
        if not len(reaching):
            raise UserError(
                f"No threshold reaches {named('min_precision', min_precision)} on the held-out rows: "
                f"the best gives {precision[can_cut].max():.1%}. Ask for less, or give more rows."
            )
        # The lowest of many thresholds reaches it partly by luck, so a standard error is kept in hand.
        margins = np.sqrt(precision * (1 - precision) / np.arange(1, len(order) + 1))
        sure = reaching[(precision - margins)[reaching] >= min_precision]
        answered = (sure[-1] if len(sure) else reaching[precision[reaching].argmax()]) + 1
        if answered < _WARN_BELOW_SHARE * in_scope.sum():
            logger.warning(
                "At this precision the model answers only %d of %d held-out rows.", answered, len(order)
            )
        if min_precision < 1 and answered * (1 - min_precision) < 1:
            logger.warning(
                f"{answered} held-out answers are too few to show a precision of {min_precision:g}. "
                "Expect less on new text."
            )
    return float(falling[answered - 1 : answered + 1].mean())


def parting_threshold(scores: np.ndarray, wanted: np.ndarray) -> float:
    """The one that errs as often on the `wanted` rows as on the others, or 0 if there is only one kind.

    The one with the fewest errors would differ much from seed to seed, since many come close to it.
    """
    if wanted.all() or not wanted.any():
        return 0.0
    others_answered, answered, falling = roc_curve(wanted, scores, drop_intermediate=False)
    crossing = np.abs(others_answered - (1 - answered)).argmin()
    return float(np.append(falling, 0)[crossing : crossing + 2].mean())


def abstention_table(
    scores: np.ndarray, right: np.ndarray, in_scope: np.ndarray, threshold: float
) -> list[dict[str, Any]]:
    """For some thresholds and the model's own: the share of rows answered, and the share of those right."""

    def row(at: float) -> dict[str, Any]:
        answered = scores >= np.float32(at)
        figures = {
            "threshold": at,
            "answered": float(answered[in_scope].sum() / max(in_scope.sum(), 1)),
            "precision": float(right[answered].mean()) if answered.any() else None,
        }
        if not in_scope.all():
            figures["out_of_scope_refused"] = float(1 - answered[~in_scope].mean())
        return figures

    return [row(at) for at in sorted({*TABLE_THRESHOLDS, threshold})]
