"""Weighing the heads and setting the softmax temperature, on held-out logits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from trainer.classifier.tasks.base import Task

_MOST_LOGITS = 2_000_000  # Of one head. A few numbers are fitted, and more rows would only cost time.


class Mix(NamedTuple):
    """The weights of a `Mixture` layer."""

    scales: np.ndarray
    shift: np.ndarray

    def apply(self, logits: Sequence[np.ndarray]) -> np.ndarray:
        scaled = (np.float32(scale) * each for scale, each in zip(self.scales, logits, strict=True))
        return sum(scaled, self.shift.astype(np.float32))


def fit_mix(
    task: Task,
    logits: Sequence[np.ndarray],
    targets: np.ndarray,
    prior_logits: np.ndarray,
    usual_scales: Sequence[float] | None = None,
) -> Mix:
    """The likeliest positive scales, and as the shift the likeliest multiple of the prior, plus a constant.

    Each head has learnt the prior, so their sum has it too often. A weak pull towards `usual_scales`, by
    default a plain average, keeps a few rows from silencing a head or making it certain.
    """
    rows = spread_rows(len(targets), targets.shape[1])
    stacked, targets = np.array([each[rows] for each in logits], np.float64), targets[rows]
    usual = np.array(usual_scales or [1 / len(logits)] * len(logits))
    # With the prior taken out of each head, the usual scales need no shift.
    stacked -= prior_logits
    shifts = np.array([prior_logits, np.ones_like(prior_logits)])
    shares = task.shares(targets)

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scales = usual * np.exp(parameters[2:])
        # einsum stays out of BLAS, whose threads would spin for longer than these sums take.
        mixed = np.einsum("h,hrc->rc", scales, stacked) + prior_logits + parameters[:2] @ shifts
        residuals = task.activate(mixed) - shares
        gradient = np.r_[shifts @ residuals.sum(axis=0), scales * np.einsum("hrc,rc->h", stacked, residuals)]
        loss = task.losses(mixed, targets).sum() + parameters @ parameters
        return loss / len(targets), (gradient + 2 * parameters) / len(targets)

    start = np.zeros(2 + len(stacked))
    bounds, options = [(-30, 30)] * 2 + [(-30, 5)] * len(stacked), {"ftol": 1e-6}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    scales = usual * np.exp(best[2:])
    return Mix(scales, (1 - scales.sum()) * prior_logits + best[:2] @ shifts)


def spread_rows(rows: int, columns: int) -> np.ndarray:
    """All row numbers or, of a large table, a sample."""
    most = max(_MOST_LOGITS // columns, 2_000)
    return np.arange(rows) if rows <= most else np.random.default_rng(0).permutation(rows)[:most]
