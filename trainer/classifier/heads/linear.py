"""What the linear heads share: choosing the L2 penalty, and cross-fitting."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from preprocessing.console import progress_bar
from trainer.classifier.heads.base import Head, HeldOut, Problem
from trainer.classifier.layers.head import HeadLayer
from trainer.classifier.mixing import fit_mix
from trainer.classifier.solver import Linear, fit_logistic
from trainer.classifier.splits import Split, Splits
from trainer.classifier.tasks.base import MANY_LABELS, Task
from trainer.configs.classify import ClassifyConfig

# Every head's features have a length of about 1, so one list serves them all. The search starts at 0.3.
PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
_ROWS_TO_CHOOSE_ON = 300
_LEAST_GAIN = 0.01  # The share of the loss that a step along the penalties must save for another to be tried.


class LinearHead(Head):
    """Logistic regression. A subclass gives the features, and the layer that computes them in the graph."""

    # The setting that fixes the penalty, if the config has one. The choice is recorded under this name.
    penalty_setting: ClassVar[str]

    @abstractmethod
    def features(self) -> np.ndarray | sparse.csr_matrix:
        """A row for each of the problem's rows. Sparse rows must have a length of about 1."""

    @abstractmethod
    def make_layer(self, linear: Linear) -> HeadLayer:
        """The layer that gives `linear.logits(features)`."""

    @classmethod
    def is_tried(cls, config: ClassifyConfig, task: Task) -> bool:
        return len(task.labels) <= MANY_LABELS

    @classmethod
    def required_by(cls, config: ClassifyConfig) -> str | None:
        return cls.penalty_setting if getattr(config, cls.penalty_setting, None) else None

    def held_out(self) -> HeldOut:
        self.regression = self.new_regression(getattr(self.problem.config, self.penalty_setting, None))
        held_out = self.regression.cross_fit()
        self.choices[self.penalty_setting] = self.regression.l2
        return held_out

    def layer(self) -> HeadLayer:
        return self.make_layer(self.regression.whole)

    def new_regression(self, l2: float | None) -> "Regression":
        problem: Problem = self.problem
        return Regression(
            self.features(), problem.rows.targets, problem.task, problem.splits, problem.config.seed, l2
        )


class Regression:
    """Fits one set of features on any split. Dense ones are centred and scaled to length 1 for the solver."""

    def __init__(
        self,
        features: Any,
        targets: np.ndarray,
        task: Task,
        splits: Splits,
        seed: int,
        l2: float | None = None,
    ) -> None:
        self.targets, self.task, self.splits, self.seed, self.l2 = targets, task, splits, seed, l2
        self.mean, self.length = None, 1.0
        if not sparse.issparse(features):
            training = features[: splits.training_rows]
            self.mean, spread = training.mean(axis=0), float(np.sqrt(training.var(axis=0).sum()))
            # Rows that differ only by rounding must not be blown up.
            self.length = spread if spread > 1e-4 * np.linalg.norm(self.mean) else 1.0
            features = (features - self.mean) / self.length
        self.features = sparse.csr_matrix(features, dtype=np.float32)
        self._logits: dict[tuple[Split, float], np.ndarray] = {}

    def cross_fit(self) -> HeldOut:
        """Every training row's logits from the other folds, and a validation table's from all of them."""
        logits = np.zeros(self.targets.shape, np.float32)
        with progress_bar() as bar:
            task = bar.add_task("Cross-validating a linear head", total=1 + len(self.splits.folds))
            self.l2 = self.l2 or self._best_penalty()
            for fold in self.splits.folds:
                bar.advance(task)
                logits[fold.held_out] = self._held_out_logits(fold, self.l2)
            if len(valid := self.splits.whole.held_out):
                logits[valid] = self._whole.logits(self.features[valid])
        self._logits.clear()
        return HeldOut(np.arange(len(logits)), logits)

    @property
    def whole(self) -> Linear:
        """The fit on every training row, for the features as they were given."""
        return self._as_given(self._whole)

    def fit(self, split: Split, l2: float) -> Linear:
        """The fit on a split's training rows, for the features as they were given."""
        return self._as_given(self._fit(split, l2))

    def held_out_logits(self, split: Split) -> np.ndarray:
        """For any split, with the penalty that `cross_fit` chose."""
        assert self.l2
        return self._fit(split, self.l2).logits(self.features[split.held_out])

    def _as_given(self, linear: Linear) -> Linear:
        kernel, bias = linear
        if self.mean is None:
            return Linear(kernel, bias)
        return Linear(kernel / self.length, bias - self.mean @ kernel / self.length)

    @cached_property
    def _whole(self) -> Linear:
        assert self.l2
        return self._fit(self.splits.whole, self.l2)

    def _best_penalty(self) -> float:
        """Weaken the penalty while the calibrated held-out loss falls or, if it never does, strengthen it."""
        start = best = PENALTIES.index(0.3)
        best_loss = self._loss(PENALTIES[start])
        for places in (range(start + 1, len(PENALTIES)), range(start - 1, -1, -1)):
            for place in places if best == start else ():
                loss, earlier = self._loss(PENALTIES[place]), best_loss
                if loss < best_loss:
                    best, best_loss = place, loss
                if loss > (1 - _LEAST_GAIN) * earlier:
                    break
        return PENALTIES[best]

    def _loss(self, l2: float) -> float:
        sizes = np.cumsum([len(fold.held_out) for fold in self.splits.folds])
        folds = self.splits.folds[: np.searchsorted(sizes, _ROWS_TO_CHOOSE_ON) + 1]
        logits = [np.concatenate([self._held_out_logits(fold, l2) for fold in folds])]
        targets = self.targets[np.concatenate([fold.held_out for fold in folds])]
        prior = self.task.prior_logits(self.targets[: self.splits.training_rows])
        return float(
            self.task.losses(fit_mix(self.task, logits, targets, prior).apply(logits), targets).mean()
        )

    def _held_out_logits(self, fold: Split, l2: float) -> np.ndarray:
        if (fold, l2) not in self._logits:
            self._logits[fold, l2] = self._fit(fold, l2).logits(self.features[fold.held_out])
        return self._logits[fold, l2]

    def _fit(self, split: Split, l2: float) -> Linear:
        # From all training rows: a fold's own shares would lean against its held-out labels.
        prior = self.task.prior_logits(self.targets[: self.splits.training_rows])
        targets = self.task.shares(self.splits.taught.get(split.name, self.targets))
        return fit_logistic(self.features, targets, split.train, l2, prior, self.task.exclusive, self.seed)
