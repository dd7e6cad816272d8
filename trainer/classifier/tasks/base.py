"""What a task must say, so that no head needs to know which one it serves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar

import keras
import numpy as np

from serving.export.decision import Decision

# With more labels than this, what grows with their number is not done: linear heads, and a confusion matrix.
MANY_LABELS = 1_000

# A row's label, or its labels. A row that is out of scope has the empty tuple.
Labelling = str | tuple[str, ...]


@dataclass(frozen=True)
class Task(ABC):
    """Targets are a matrix that is True for each row's labels. Its first columns are `labels`, in order."""

    labels: Sequence[str]
    has_out_of_scope_rows: bool = False
    separator: str = "|"

    # Whether the labels share one softmax, or have a sigmoid each.
    exclusive: ClassVar[bool]
    # Whether exclusive labels also share out what the softmax gives to any further columns.
    adds_up: ClassVar[bool] = True

    @property
    def columns(self) -> int:
        """The width of the targets and of a head's logits."""
        return len(self.labels)

    def targets(self, labellings: Sequence[Labelling]) -> np.ndarray:
        column_of = {label: column for column, label in enumerate(self.labels)}
        targets = np.zeros((len(labellings), self.columns), bool)
        for row, labelling in enumerate(labellings):
            for label in labels_of(labelling):
                targets[row, column_of[label]] = True
        return targets

    def shares(self, targets: Any) -> Any:
        """The probabilities that a perfect model would give for some targets: an array or a tensor."""
        return targets

    def credited(self, targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The labels that an answer must have to be right."""
        return targets

    def spell(self, chosen: np.ndarray) -> str:
        """One row of targets or answers, as text."""
        return self.separator.join(compress(self.labels, chosen.tolist()))

    @abstractmethod
    def prior_logits(self, targets: np.ndarray) -> np.ndarray:
        """The logits of a model that knows only how common each column is."""

    @abstractmethod
    def activate(self, logits: np.ndarray) -> np.ndarray:
        """A probability for each column. Less the `shares`, this is the gradient of `losses`."""

    @abstractmethod
    def losses(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each row's cross-entropy."""

    @abstractmethod
    def keras_loss(self) -> keras.Loss:
        """The mean of `losses`, for a head that trains through `fit`."""

    @abstractmethod
    def objective(self, targets: np.ndarray) -> str:
        """The report's score that suits these training rows."""

    def objective_shift(self, logits: np.ndarray, objective: str) -> np.ndarray:
        """What to add to calibrated logits, so that the decision serves `objective`."""
        return np.zeros(self.columns)

    @abstractmethod
    def decision(self, probabilities: np.ndarray, targets: np.ndarray, objective: str) -> Decision:
        """The rule that suits these held-out rows. It does not abstain."""

    @abstractmethod
    def label_scores(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """How well each row's probabilities agree with its labelling, from 0 to 1."""

    @abstractmethod
    def own_scores(
        self, probabilities: np.ndarray, targets: np.ndarray, chosen: np.ndarray
    ) -> dict[str, Any]:
        """The report's `loss`, and any score that only this task has."""


def labels_of(labelling: Labelling) -> tuple[str, ...]:
    return (labelling,) if isinstance(labelling, str) else labelling
