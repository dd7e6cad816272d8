"""Every training row's held-out answer, the most doubtful first: the place to look for wrong labels."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from preprocessing.escaping import for_spreadsheet
from preprocessing.files.atomic import replacing
from serving.export.decision import Decision
from trainer.classifier.data import Data

PREDICTIONS_FILE = "predictions.csv"


class RowPrediction(NamedTuple):
    """`score` is that of the best answer, and `label_score` that of the row's own label."""

    row: int
    text: str
    label: str
    answer: str
    score: float
    label_score: float


def rank_rows(
    data: Data, decision: Decision, rows: np.ndarray, probabilities: np.ndarray
) -> list[RowPrediction]:
    """`probabilities` are those of some `rows` of the training table. Unanswerable ones are left out."""
    task = data.task
    targets, further = np.split(data.train.targets[rows], [len(task.labels)], axis=1)
    chosen, label_scores = decision.choose(probabilities).numpy(), task.label_scores(probabilities, targets)
    return [
        RowPrediction(
            data.row_numbers[rows[at]],
            data.train.texts[rows[at]],
            task.spell(targets[at]),
            task.spell(chosen[at]),
            float(f"{probabilities[at].max():.4g}"),
            float(f"{label_scores[at]:.4g}"),
        )
        for at in np.argsort(label_scores, kind="stable")
        if not further[at].any()
    ]


def write_predictions(predictions: Sequence[RowPrediction], path: Path) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        print(",".join(RowPrediction._fields), file=file)
        # Text is always quoted, because a spreadsheet that splits at ";" would find new cells in it.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
            [for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row] for row in predictions
        )
