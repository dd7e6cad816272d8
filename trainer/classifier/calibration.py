"""Mixing the heads, correcting for class priors and setting the temperature, all on held-out logits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import f1_score

# How much of the log prior is taken off the logits. Among equally good ones the first wins.
_PRIOR_CORRECTIONS = (1.0, 0.75, 0.5, 0.25, 0.0)


class Mix(NamedTuple):
    """The weights of a `Mixture` layer."""

    scales: np.ndarray
    shift: np.ndarray

    def apply(self, logits: Sequence[np.ndarray]) -> np.ndarray:
        return np.tensordot(self.scales, logits, 1) + self.shift


def cross_entropy(logits: np.ndarray, targets: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(targets)), targets].mean())


def fit_mix(logits: Sequence[np.ndarray], targets: np.ndarray, log_prior: np.ndarray) -> Mix:
    """The likeliest positive scales, and the likeliest multiple of `log_prior` as the shift.

    A weak pull towards a plain average keeps a few rows from silencing a head or making it certain.
    """
    stacked = np.array(logits, np.float64)

    def unpack(parameters: np.ndarray) -> Mix:
        return Mix(np.exp(parameters[1:]) / len(stacked), parameters[0] * log_prior)

    def objective(parameters: np.ndarray) -> float:
        pull = parameters @ parameters / len(targets)
        return cross_entropy(unpack(parameters).apply(list(stacked)), targets) + pull

    start = np.zeros(1 + len(stacked))
    return unpack(minimize(objective, start, method="L-BFGS-B", bounds=[(-30, 5)] * len(start)).x)


def calibrate(
    logits: Sequence[np.ndarray], targets: np.ndarray, log_prior: np.ndarray, macro_f1: bool
) -> Mix:
    """`fit_mix`; then, for `macro_f1`, the best correction for the prior and a new temperature."""
    mix = fit_mix(logits, targets, log_prior)
    if not macro_f1:
        return mix
    corrected = max(
        (Mix(mix.scales, mix.shift - share * log_prior) for share in _PRIOR_CORRECTIONS),
        key=lambda mix: f1_score(targets, mix.apply(logits).argmax(1), average="macro"),
    )
    (coolness,) = fit_mix([corrected.apply(logits)], targets, np.zeros_like(log_prior)).scales
    return Mix(corrected.scales * coolness, corrected.shift * coolness)
