"""Emoji for a message: any of several may be right, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax

from serving.export.decision import Decision
from serving.export.signatures import TOP_K
from trainer.classifier.abstaining import parting_threshold
from trainer.classifier.tasks.base import Labelling, labels_of
from trainer.classifier.tasks.single_label import SingleLabel

GRAVE = ("!",)  # The labelling of a message about death, illness, violence or self-harm.
SYMPATHY = ("🙏", "😢", "💔", "🫂", "😔")

_NEUTRAL_COLUMN, _GRAVE_COLUMN = -2, -1
# Of a grave row's target. A caller that shows the best emoji even where the model abstains then shows these.
_SYMPATHY_SHARE = 0.3
# A cheerful emoji for a grave message is worse than none for a cheerful one, so its odds count this often.
_CAUTION = 4.0
# Of any other row's target, by popularity. So the emoji that people use most fill the places that a message's
# own words leave open, and do not push aside an emoji that they call for, as a shift of the logits would.
_PRIOR_SHARE = 1 / 3
# Of the most popular emoji's odds. With all of them it is the best answer to most messages that are unclear.
_FAVOURITE_ODDS = 0.5


@dataclass(frozen=True)
class Suggestion(SingleLabel):
    """A softmax over the emoji and two more columns: for a message that wants none, and for a grave one.

    The emoji's probabilities add up to the chance that any is wanted, and the model abstains where that is
    low. `popularity` says how much people use each emoji, where the training rows do not show it.
    """

    popularity: Mapping[str, float] = field(default_factory=dict)

    adds_up = False

    @property
    def columns(self) -> int:
        return len(self.labels) + 2

    def targets(self, labellings: Sequence[Labelling]) -> np.ndarray:
        is_grave = np.array([labels_of(each) == GRAVE for each in labellings], bool)
        emoji = [() if grave else each for each, grave in zip(labellings, is_grave, strict=True)]
        targets = super().targets(emoji)
        targets[:, _NEUTRAL_COLUMN] = targets[:, -1] & ~is_grave
        targets[:, _GRAVE_COLUMN] = is_grave
        return targets

    def shares(self, targets: Any) -> Any:
        """A row's emoji share it equally, but for a part that goes to sympathy or to popular emoji."""
        is_grave = targets[:, _GRAVE_COLUMN:] // 1
        weights = self._adding_up(targets) + is_grave * self._sympathy + (1 - is_grave) * self._popular
        return self._adding_up(weights)

    def _adding_up(self, weights: Any) -> Any:
        return weights / (weights @ np.ones((self.columns, 1), np.float32))

    @cached_property
    def _sympathy(self) -> np.ndarray:
        return _beside_one(_SYMPATHY_SHARE, np.isin(self.labels, SYMPATHY) / len(SYMPATHY))

    @cached_property
    def _popular(self) -> np.ndarray:
        return _beside_one(_PRIOR_SHARE, np.array([self.popularity.get(label, 0) for label in self.labels]))

    def credited(self, targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        best = np.where(targets, probabilities, -1).argmax(axis=1)
        return targets & (np.arange(targets.shape[1]) == best[:, np.newaxis])

    def losses(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -(log_softmax(logits, axis=1) * self.shares(targets)).sum(axis=1)

    def keras_loss(self) -> Any:
        cross_entropy = super().keras_loss()
        return lambda targets, logits: cross_entropy(self.shares(targets), logits)

    def objective(self, targets: np.ndarray) -> str:
        return "top_5" if self.popularity else super().objective(targets)

    def objective_shift(self, logits: np.ndarray, objective: str) -> np.ndarray:
        shift = super().objective_shift(logits, objective)
        shift[_GRAVE_COLUMN] = 0
        if self.popularity:
            shift[_GRAVE_COLUMN] = np.log(_CAUTION)
            shift[self._popular.argmax()] += np.log(_FAVOURITE_ODDS)
        return shift

    def decision(self, probabilities: np.ndarray, targets: np.ndarray, objective: str) -> Decision:
        wanted = targets.sum(axis=1) > 0
        return Decision(least_total=parting_threshold(probabilities.sum(axis=1), wanted))

    def own_scores(
        self, probabilities: np.ndarray, targets: np.ndarray, chosen: np.ndarray
    ) -> dict[str, Any]:
        first_five = np.argsort(-probabilities, axis=1, kind="stable")[:, :TOP_K]
        top_5 = np.take_along_axis(targets, first_five, axis=1).any(axis=1).mean()
        return super().own_scores(probabilities, targets, chosen) | {"top_5": float(top_5)}


def _beside_one(share: float, of_emoji: np.ndarray) -> np.ndarray:
    """Weights for every column that make up `share` of a row, once they are added to a weight of 1."""
    return np.pad(share / (1 - share) * of_emoji, (0, 2)).astype(np.float32)
