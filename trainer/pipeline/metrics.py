"""What the Evaluator measures, and what a model must reach to be pushed.

Answers are compared with labels as text. Column numbers would not do: the model in production may have its
labels in another order, or fewer of them.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score

from trainer.pipeline.examples import LABEL

SCORES = ("accuracy", "macro_f1", "guessing_p_value")
MAX_GUESSING_P_VALUE = 0.01
_LEAST_GAIN = 1e-9

Confusion = Counter[tuple[str, str]]


def scores(confusion: Confusion) -> dict[str, float]:
    """Score counts of (label, answer).

    `guessing_p_value` is the chance of as many right answers from a model that gives each answer as often
    but ignores the sentence.
    """
    labels, answers = np.repeat(np.array(list(confusion)), list(confusion.values()), axis=0).T
    by_chance = sum(np.mean(labels == label) * np.mean(answers == label) for label in np.unique(labels))
    luck = binomtest(int(np.sum(labels == answers)), len(labels), by_chance, alternative="greater")
    macro_f1 = f1_score(labels, answers, labels=np.unique(labels), average="macro")
    return dict(zip(SCORES, map(float, (accuracy_score(labels, answers), macro_f1, luck.pvalue)), strict=True))


class _CountAnswers(beam.CombineFn):
    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        self.keys = {name: tfma.metrics.MetricKey(name=name, model_name=model_name) for name in SCORES}

    def create_accumulator(self) -> Confusion:
        return Counter()

    def add_input(self, confusion: Confusion, row: Any) -> Confusion:
        # With a baseline beside the candidate, both are keyed by the model's name.
        label, outputs = (
            value.get(self.model_name, value) if isinstance(value, dict) else value
            for value in (row.label, row.prediction)
        )
        confusion[np.asarray(label).item().decode(), np.asarray(outputs["emoji"]).item().decode()] += 1
        return confusion

    def merge_accumulators(self, confusions: Iterable[Confusion]) -> Confusion:
        return sum(confusions, Counter())

    def extract_output(self, confusion: Confusion) -> dict[Any, float]:
        return {self.keys[name]: value for name, value in scores(confusion).items()}


def _computations(model_names: list[str] | None = None) -> list[Any]:
    counters = map(_CountAnswers, model_names or [""])
    return [tfma.metrics.MetricComputation(list(counter.keys.values()), None, counter) for counter in counters]


class LabelScores(tfma.metrics.Metric):
    """The TFMA metric that gives `SCORES`."""

    def __init__(self) -> None:
        super().__init__(_computations)


def eval_config(score: str, min_score: float) -> tfma.EvalConfig:
    """Bless a model that beats guessing, reaches `min_score`, and scores above the last blessed model."""
    thresholds = {
        "guessing_p_value": {"value_threshold": {"upper_bound": {"value": MAX_GUESSING_P_VALUE}}},
        score: {
            "value_threshold": {"lower_bound": {"value": min_score}},
            "change_threshold": {"direction": "HIGHER_IS_BETTER", "absolute": {"value": _LEAST_GAIN}},
        },
    }
    metric = tfma.MetricConfig(class_name=LabelScores.__name__, module=__name__)
    return tfma.EvalConfig(
        model_specs=[tfma.ModelSpec(model_type="tf_generic", signature_name="serving_default", label_key=LABEL)],
        metrics_specs=[tfma.MetricsSpec(metrics=[metric], thresholds=thresholds)],
        slicing_specs=[tfma.SlicingSpec()],
    )
