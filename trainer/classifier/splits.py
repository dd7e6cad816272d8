"""Which rows train and which are held out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

logger = logging.getLogger(__name__)

FOLDS = 5
# Below this, a fifth of the rows is too few to judge by, so every fold takes its turn.
CROSS_VALIDATE_BELOW = 1_000
MOST_HELD_OUT = 5_000


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers. The name is that of the split's checkpoints and TensorBoard run."""

    name: str
    train: np.ndarray
    held_out: np.ndarray


def stratified_splits(sentences: Sequence[bytes], targets: np.ndarray, seed: int) -> list[Split]:
    """One split, or one for each fold where rows are few.

    Labels keep their shares, equal sentences stay on one side, and every label is in every training part.
    """
    groups, _ = pd.factorize(np.array(sentences, object))
    _, first_rows = np.unique(groups, return_index=True)
    folds = max(FOLDS, -(-len(first_rows) // MOST_HELD_OUT))
    # Dealing out groups that are sorted by label gives each fold its share of each label.
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    order = shuffled[np.argsort(targets[first_rows][shuffled], kind="stable")]
    fold_of_row = (np.argsort(order) % folds)[groups]

    cross_validate = len(first_rows) < CROSS_VALIDATE_BELOW
    splits = []
    for fold in range(folds if cross_validate else 1):
        held_out = fold_of_row == fold
        held_out &= ~np.isin(groups, groups[~np.isin(targets, targets[~held_out])])
        if held_out.any():
            name = f"fold-{fold + 1}" if cross_validate else "validated"
            splits.append(Split(name, np.flatnonzero(~held_out), np.flatnonzero(held_out)))
    if not splits:
        logger.warning("No sentence can be spared, so the validation scores are those of the training rows.")
        return [Split("validated", np.arange(len(targets)), np.arange(len(targets)))]
    return splits
