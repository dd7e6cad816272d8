"""A trial of the classifier, and a tuner for callers that run the search themselves, such as TFX."""

from dataclasses import replace
from pathlib import Path

import keras

from trainer.classifier.data import Data, prepare
from trainer.classifier.fitting import objective, validate
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.classifier.report import scores_of
from trainer.classifier.starter import or_starter_vectors
from trainer.configs.classify import ClassifyConfig
from trainer.configs.tune import SearchConfig
from trainer.tuning.oracle import Plan
from trainer.tuning.space import Space, Values
from trainer.tuning.tuner import Scorer, Tuner

__all__ = ["classifier_scorer", "classifier_tuner", "with_hyperparameters"]


def with_hyperparameters(config: ClassifyConfig, values: Values) -> ClassifyConfig:
    """`config` with a trial's settings, which are the `values` of its `HyperParameters`."""
    return replace(config, **values)


def classifier_scorer(config: ClassifyConfig, data: Data) -> Scorer:
    """Every trial is scored on the same held-out rows, or the same folds, and never on `data.test`."""

    def score(values: Values, stop: keras.callbacks.Callback) -> dict[str, float]:
        return scores_of(validate(data, with_hyperparameters(config, values), lambda head, split: [stop]))

    return score


def classifier_tuner(
    config: ClassifyConfig, directory: str | Path, max_trials: int, inputs: Inputs | None = None
) -> Tuner:
    """A Bayesian search of the settings that `config` leaves at their defaults. Its files are read at once.

    >>> tuner = classifier_tuner(config, "search", max_trials=20)
    >>> tuner.search()
    >>> classify(with_hyperparameters(config, tuner.get_best_hyperparameters()[0].values))
    """
    space, search = Space.around(config), SearchConfig(max_trials=max_trials)
    data = prepare(or_starter_vectors(inputs or read_inputs(config)), config)
    plan = Plan(space, objective(config, data), search, config.seed)
    return Tuner(plan, classifier_scorer(config, data), directory)
