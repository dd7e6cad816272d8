"""Mixing the heads, correcting for class priors and setting the temperature, all on held-out logits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_SHARPNESS = 5.0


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


def calibrate(
    logits: Sequence[np.ndarray], targets: np.ndarray, log_prior: np.ndarray, macro_f1: bool
) -> Mix:
    """`fit_mix`; then, for `macro_f1`, a shift towards the rare classes and a new temperature."""
    mix = fit_mix(logits, targets, log_prior)
    if not macro_f1:
        return mix
    shifted = Mix(mix.scales, mix.shift + macro_f1_shift(mix.apply(logits)))
    (inverse_temperature,) = fit_mix([shifted.apply(logits)], targets, np.zeros_like(log_prior)).scales
    return Mix(shifted.scales * inverse_temperature, shifted.shift * inverse_temperature)
