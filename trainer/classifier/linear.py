"""Fitting the linear heads.

Their loss is convex, so a solver reaches its minimum on a hundred rows or a million with no rate or
stopping rule to choose, and in less time than Keras takes to trace a step.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from trainer.checkpoints import CheckpointStore
from trainer.classifier.calibration import cross_entropy, fit_mix
from trainer.classifier.splits import Split

# Strongest first. Both heads' features have a length of about 1, so one list serves them.
PENALTIES = (1.0, 0.3, 0.1, 0.03)


class Linear(NamedTuple):
    kernel: np.ndarray
    bias: np.ndarray

    def logits(self, features: Any) -> np.ndarray:
        return features @ self.kernel + self.bias


def fit_linear(features: Any, targets: np.ndarray, l2: float, seed: int) -> Linear:
    """Minimise the summed cross-entropy plus `l2 / 2 * |kernel|^2`. Every class must be in `targets`.

    Dense features are centred and scaled for the fit, and the result applies to them as they were.
    """
    if sparse.issparse(features):
        solver = LogisticRegression(C=1 / l2, solver="sag", tol=0.01, max_iter=40, random_state=seed)
        return _solve(solver, features, targets)
    mean = features.mean(axis=0)
    length = float(np.sqrt(features.var(axis=0).sum())) or 1.0
    kernel, bias = _solve(LogisticRegression(C=1 / l2, max_iter=200), (features - mean) / length, targets)
    return Linear(kernel / length, bias - mean @ kernel / length)


def _solve(solver: LogisticRegression, features: Any, targets: np.ndarray) -> Linear:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        solver.fit(features, targets)
    kernel, bias = solver.coef_.T, solver.intercept_
    if len(bias) == 1:  # Two classes come as one column of log-odds.
        kernel, bias = kernel * [-0.5, 0.5], bias * [-0.5, 0.5]
    return Linear(kernel.astype(np.float32), bias.astype(np.float32))


class LinearTrainer:
    """Fits one linear head on any split, and chooses its penalty. `features` gives all rows' features."""

    def __init__(
        self,
        name: str,
        features: Callable[[Split], Any],
        targets: np.ndarray,
        l2: float | None,
        seed: int,
        checkpoints: CheckpointStore,
    ) -> None:
        self.name, self.features, self.targets = name, features, targets
        self.seed, self.checkpoints = seed, checkpoints
        self.penalties = PENALTIES if l2 is None else (l2,)
        self.l2 = self.penalties[0]
        self._validated: dict[Split, Linear] = {}

    def validate(self, splits: Sequence[Split], log_prior: np.ndarray) -> np.ndarray:
        """Weaken the penalty while the calibrated held-out loss falls. Returns the best one's logits."""
        targets = np.concatenate([self.targets[split.held_out] for split in splits])
        best_loss, best_logits = np.inf, np.empty(0)
        for l2 in self.penalties:
            fits = {split: self._fit(split, l2) for split in splits}
            logits = np.concatenate(
                [fits[split].logits(self.features(split)[split.held_out]) for split in fits]
            )
            loss = cross_entropy(fit_mix([logits], targets, log_prior).apply([logits]), targets)
            if loss >= best_loss:
                break
            self.l2, self._validated, best_loss, best_logits = l2, fits, loss, logits
        return best_logits

    def fit(self, split: Split) -> Linear:
        """The head for `split`, under the penalty that `validate` chose."""
        return self._validated.get(split) or self._fit(split, self.l2)

    def _fit(self, split: Split, l2: float) -> Linear:
        name = f"{self.name}-{split.name}-{l2}"
        if saved := self.checkpoints.load(name):
            return Linear(*saved["linear"])
        linear = fit_linear(self.features(split)[split.train], self.targets[split.train], l2, self.seed)
        self.checkpoints.save(name, {"linear": list(linear)})
        return linear
