"""What a head is given, and what it must give back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import keras
import numpy as np

from trainer.checkpoints import CheckpointStore
from trainer.classifier.data import Sentences
from trainer.classifier.layers.head import HeadLayer
from trainer.classifier.splits import Split, Splits
from trainer.classifier.tasks.base import Task
from trainer.configs.classify import ClassifyConfig
from trainer.encoders.pretrained import Pretrained

# Makes the callbacks that watch a Keras fit, from the head's name and the split.
Watchers = Callable[[str, Split], Sequence[keras.callbacks.Callback]]


@dataclass(frozen=True)
class Problem:
    """`ids` holds the word ids of `rows`, and `embedding` their vectors."""

    config: ClassifyConfig
    task: Task
    rows: Sentences
    splits: Splits
    ids: np.ndarray
    embedding: keras.layers.Embedding
    checkpoints: CheckpointStore
    watchers: Watchers
    encoder: Pretrained | None = None

    @property
    def members(self) -> np.ndarray:
        """True where a training row has a label. Being out of scope is none."""
        members = self.rows.targets.astype(bool)
        members[self.splits.training_rows :] = members[:, len(self.task.labels) :] = False
        return members


class HeldOut(NamedTuple):
    """Some row numbers, rising, and each one's logits from a fit that did not see it."""

    rows: np.ndarray
    logits: np.ndarray

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.logits[np.searchsorted(self.rows, rows)]


class Head(ABC):
    """Each head learns alone, so that none leans on another's memory of the training rows."""

    # A quick head gives held-out logits for every row, and a slow one for those of `splits.single`.
    is_quick: bool = True
    # A slow head that outweighs the others, so that only its own held-out rows can score the model.
    leads: ClassVar[bool] = False

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.choices: dict[str, Any] = {}  # What the held-out rows decided, for the metrics and the card.
        self.trust: np.ndarray | float = 1.0  # Its layer's trust in each row, as if it had not seen it.
        # A slow head that is only being tried may give up if its first epochs do not reach this loss.
        self.passing_loss = np.inf

    @classmethod
    def of(cls, problem: Problem) -> "Head":
        """The head that this class's name stands for, under the problem's settings."""
        return cls(problem)

    @classmethod
    def is_tried(cls, config: ClassifyConfig, task: Task) -> bool:
        """Whether it is tried where the config names no heads."""
        return True

    @classmethod
    def required_by(cls, config: ClassifyConfig) -> str | None:
        """A setting that the user gave, and that would have no effect without this head."""
        return None

    @abstractmethod
    def held_out(self) -> HeldOut:
        """Fit as often as it takes to give held-out logits."""

    @abstractmethod
    def layer(self) -> HeadLayer:
        """The head as it is exported. This comes after `held_out`, and only if the head is kept."""
