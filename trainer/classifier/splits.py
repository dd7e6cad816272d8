"""Which rows train and which are held out."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

logger = logging.getLogger(__name__)

FOLDS = 5
MOST_HELD_OUT = 5_000  # Of one split. More would be missed in training, and tell little more.


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers. The name is that of the split's checkpoint."""

    name: str
    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True, eq=False)
class Splits:
    """The rows before `training_rows` train, and any after them are a validation table.

    A quick head is cross-fitted over `folds`, and a slow one has the one split `single`. The `scored` rows
    choose the mix of heads and give the validation score. `taught` has, by a split's name, any targets that
    its fit learns in place of the rows' own.
    """

    training_rows: int
    folds: list[Split]
    single: Split
    scored: np.ndarray
    taught: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def whole(self) -> Split:
        """Every training row, with any validation table held out."""
        return Split(
            "all-rows", np.arange(self.training_rows), self.scored[self.scored >= self.training_rows]
        )


def make_splits(sentences: Sequence[bytes], targets: np.ndarray, training_rows: int, seed: int) -> Splits:
    """Stratified k-fold, with equal sentences on one side. A row is scored only if others teach its label."""
    group_of: dict[bytes, int] = {}
    groups = np.array([group_of.setdefault(line, len(group_of)) for line in sentences[:training_rows]])
    strata = _rarest_labels(targets[:training_rows])
    everyone, fold_of_row = np.arange(training_rows), _deal(groups, strata, FOLDS, seed)
    in_fold = [fold_of_row == fold for fold in np.unique(fold_of_row)]
    folds = [Split(f"fold-{at}", everyone[~held], everyone[held]) for at, held in enumerate(in_fold, 1)]
    if training_rows < len(sentences):
        valid = np.arange(training_rows, len(sentences))
        return Splits(training_rows, folds, Split("validated", everyone, valid), valid)

    def spared(held: np.ndarray) -> np.ndarray:
        return held & ~np.isin(groups, groups[~np.isin(strata, strata[~held])])

    scored = everyone[np.any([spared(held) for held in in_fold], axis=0)]
    if not len(scored):
        logger.warning("No sentence can be spared, so the validation scores are those of the training rows.")
        only = Split("validated", everyone, everyone)
        return Splits(training_rows, [only], only, everyone)
    parts = max(FOLDS, -(-len(group_of) // MOST_HELD_OUT))
    part_of_row = _deal(groups, strata, parts, seed)
    held = next(filter(np.any, (spared(part_of_row == part) for part in range(parts))))
    return Splits(training_rows, folds, Split("validated", everyone[~held], everyone[held]), scored)


def _rarest_labels(targets: np.ndarray) -> np.ndarray:
    """Each row's rarest label, or -1 if it has none."""
    rising = np.argsort(targets.sum(axis=0), kind="stable")
    return np.where(targets.any(axis=1), rising[targets[:, rising].argmax(axis=1)], -1)


def _deal(groups: np.ndarray, strata: np.ndarray, parts: int, seed: int) -> np.ndarray:
    """Each row's part. Dealing out groups that are sorted by label gives each part its share of each."""
    _, first_rows = np.unique(groups, return_index=True)
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    order = shuffled[np.argsort(strata[first_rows][shuffled], kind="stable")]
    return (np.argsort(order) % parts)[groups]
