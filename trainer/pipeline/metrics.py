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
import tensorflow_text  # noqa: F401  (The Evaluator loads models that use its ops.)
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score

from preprocessing.errors import named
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
    return dict(
        zip(SCORES, map(float, (accuracy_score(labels, answers), macro_f1, luck.pvalue)), strict=True)
    )


class _CountAnswers(beam.CombineFn):
    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        # A threshold that is given by name finds only a key that says nothing of weights.
        self.keys = {name: tfma.metrics.MetricKey(name, model_name, example_weighted=None) for name in SCORES}

    def create_accumulator(self) -> Confusion:
        return Counter()

    def add_input(self, confusion: Confusion, row: Any) -> Confusion:
        # With a baseline beside the candidate, both are keyed by the model's name.
        label, outputs = (
            value.get(self.model_name, value) if isinstance(value, dict) else value
            for value in (row.label, row.prediction)
        )
        answer = np.ravel(outputs["top_emojis"])[0]  # `emoji` is empty where a model abstains.
        confusion[np.asarray(label).item().decode(), answer.decode()] += 1
        return confusion

    def merge_accumulators(self, confusions: Iterable[Confusion]) -> Confusion:
        return sum(confusions, Counter())

    def extract_output(self, confusion: Confusion) -> dict[Any, float]:
        return {self.keys[name]: value for name, value in scores(confusion).items()}


def _computations(model_names: list[str] | None = None) -> list[Any]:
    counters = map(_CountAnswers, model_names or [""])
    return [
        tfma.metrics.MetricComputation(list(counter.keys.values()), None, counter) for counter in counters
    ]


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
        model_specs=[
            tfma.ModelSpec(model_type="tf_generic", signature_name="serving_default", label_key=LABEL)
        ],
        metrics_specs=[tfma.MetricsSpec(metrics=[metric], thresholds=thresholds)],
        slicing_specs=[tfma.SlicingSpec()],
    )


def read_scores(evaluation: str) -> tuple[dict[str, float], dict[str, float] | None]:
    """The scores of the candidate and of the baseline, if there was one, in the Evaluator's output folder."""
    by_model: dict[bool, dict[str, float]] = {}
    [overall] = tfma.load_metrics(evaluation)
    for metric in overall.metric_keys_and_values:
        if not metric.key.is_diff:
            is_baseline = metric.key.model_name == tfma.constants.BASELINE_KEY
            by_model.setdefault(is_baseline, {})[metric.key.name] = metric.value.double_value.value
    return by_model[False], by_model.get(True)


def objections(evaluation: str) -> list[str]:
    """A sentence for each threshold that the candidate missed."""
    slices = tfma.load_validation_result(evaluation).metric_validations_per_slice
    return [_objection(failure) for overall in slices for failure in overall.failures]


def _objection(failure: Any) -> str:
    name, value = failure.metric_key.name, failure.metric_value.double_value.value
    if name == "guessing_p_value":
        return f"It is not clearly better than guessing (p = {value:.2g}, above {MAX_GUESSING_P_VALUE})."
    if failure.metric_key.is_diff:
        return f"Its {name} is no higher than the last blessed model's."
    return f"Its {name} of {value:.3f} is below {named('min_score')}."
