"""Choosing each trial's settings, and keeping the results through a kill."""

import json
import logging
import sys
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial
from sklearn.exceptions import ConvergenceWarning

from preprocessing.files.atomic import replacing
from preprocessing.files.formats import check_format
from trainer.configs.tune import SearchConfig
from trainer.tuning.deadline import Deadline
from trainer.tuning.space import Space
from trainer.tuning.trials import Outcome

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
# keras-tuner would wait for three a setting, which is more than most searches have in all.
TRIALS_BEFORE_MODELLING = 5
_SCORE_NOISE = 0.1  # The share of the scores' variance that is put down to chance.
_EXPLORATION = 1.5  # Standard deviations of optimism about settings that were not tried.


@dataclass(frozen=True)
class Plan:
    """A search for the highest `objective`. Workers must have the same `fingerprint` as their chief."""

    space: Space
    objective: str
    search: SearchConfig
    seed: int
    deadline: Deadline = field(default_factory=Deadline)
    fingerprint: str = ""
    state_file: Path | None = None
    logs: Path | None = None


class Oracle(keras_tuner.oracles.BayesianOptimizationOracle):
    """Tries the space's first values first, and no values twice. A random search never starts to model."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(
            keras_tuner.Objective(plan.objective, "max"),
            plan.search.max_trials,
            num_initial_points=sys.maxsize if plan.search.algorithm == "random" else TRIALS_BEFORE_MODELLING,
            alpha=_SCORE_NOISE,
            beta=_EXPLORATION,
            seed=plan.seed + 1,  # keras-tuner takes 0 for no seed.
            hyperparameters=_hyperparameters(plan.space),
            max_consecutive_failed_trials=None,
        )
        self.plan, self.verbose = plan, 0
        self._exhausted = self._closed = False
        self._marked: Outcome | None = None
        if plan.state_file and plan.state_file.exists():
            self._resume(plan.state_file)

    @property
    def outcomes(self) -> list[Outcome]:
        return [Outcome.of(trial) for trial in self.trials.values() if trial.status != "RUNNING"]

    @property
    def best(self) -> Outcome | None:
        """Of trials with equal scores, the earliest."""
        scored = [outcome for outcome in self.outcomes if outcome.metrics]
        return max(scored, key=lambda outcome: outcome.metrics[self.plan.objective], default=None)

    @keras_tuner.synchronized
    def close_if_over(self) -> bool:
        """Whether time is up or every worker has been told to stop. From then on no result is taken."""
        self._closed = self.plan.deadline.passed or (self._exhausted and not self.tuner_ids)
        return self._closed

    def get_space(self) -> keras_tuner.HyperParameters:
        """This is the one answer of a chief that has room for what its workers need to know."""
        space = super().get_space()
        space.values |= {"fingerprint": self.plan.fingerprint, "seconds": self.plan.deadline.seconds_left}
        return space

    @keras_tuner.synchronized
    def create_trial(self, tuner_id: str) -> Trial:
        if self._closed:
            return Trial(self.hyperparameters, status="STOPPED")
        trial = super().create_trial(tuner_id)
        self._exhausted |= trial.status == "STOPPED"
        return trial

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if not self.trials:
            return {"status": "RUNNING", "values": dict(self.plan.space.first)}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            proposal = super().populate_space(trial_id)
        if any(trial.hyperparameters.values == proposal["values"] for trial in self.trials.values()):
            return self._random_populate_space()
        return proposal

    @keras_tuner.synchronized
    def end_trial(self, trial: Trial) -> None:
        if self._closed:
            return
        if trial.trial_id in self._retry_queue:  # Its worker has outlived an earlier chief.
            self._retry_queue.remove(trial.trial_id)
        super().end_trial(trial)
        outcome = Outcome.of(self.trials[trial.trial_id])
        self._write_rows([outcome])
        logger.info("Trial %d %s", outcome.number, self._verdict(outcome))

    def save(self) -> None:
        """keras-tuner overwrites several files in turn, which a kill would leave cut off or at odds."""
        if self.plan.state_file:
            trials = [trial.get_state() for trial in self.trials.values()]
            state = {"format_version": FORMAT_VERSION, "oracle": self.get_state(), "trials": trials}
            with replacing(self.plan.state_file) as partial:
                partial.write_text(json.dumps(state))

    def _resume(self, state_file: Path) -> None:
        state = json.loads(state_file.read_bytes())
        check_format(state, FORMAT_VERSION, state_file)
        self.trials = {trial["trial_id"]: Trial.from_state(trial) for trial in state["trials"]}
        broken = [trial for trial in reversed(self.trials.values()) if trial.status == "RUNNING"]
        for trial in broken:
            trial.metrics = type(trial.metrics)()
        redo = [trial.trial_id for trial in broken]
        self.set_state(state["oracle"] | {"ongoing_trials": {}, "retry_queue": redo})
        self._write_rows(self.outcomes)  # A kill may have come between a result and its row.
        logger.info("Continuing a search that has finished %d of its trials.", len(self.outcomes))

    def _write_rows(self, outcomes: list[Outcome]) -> None:
        """Write TensorBoard's rows, and take the mark from a trial that is no longer the best."""
        beaten, self._marked = self._marked, self.best
        if beaten and beaten != self._marked:
            outcomes = [beaten, *outcomes]
        if self.plan.logs:
            for outcome in outcomes:
                outcome.write_row(self.plan.logs, self.plan.objective, outcome == self._marked)

    def _verdict(self, outcome: Outcome) -> str:
        if not outcome.metrics:
            return "failed."
        scored = f"scored {outcome.metrics[self.plan.objective]:.1%} in {outcome.metrics['seconds']:.0f} s"
        return f"{scored}, the best so far." if outcome == self.best else f"{scored}."


def _hyperparameters(space: Space) -> keras_tuner.HyperParameters:
    declared = keras_tuner.HyperParameters()
    for name, choices in space.choices.items():
        if isinstance(space.first[name], bool):
            declared.Boolean(name, default=space.first[name])
        else:
            declared.Choice(name, choices, default=space.first[name])
    return declared
