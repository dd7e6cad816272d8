"""The search itself, on scores that cost nothing."""

import json
import time
from dataclasses import replace

import httpx
import keras
import numpy as np
import pytest
from tensorboard.program import TensorBoard

from preprocessing.errors import UserError
from trainer.configs.tune import SearchConfig
from trainer.progress import DivergedError
from trainer.tuning.deadline import Deadline, OutOfTimeError, StopAtDeadline
from trainer.tuning.oracle import TRIALS_BEFORE_MODELLING, Plan
from trainer.tuning.space import Space
from trainer.tuning.tuner import Tuner

SPACE = Space({"units": list(range(40)), "deep": [False, True]}, {"units": 2, "deep": False})


class Bowl:
    """Best at 28 units. It remembers what it was asked, and raises `errors[n]` at the nth call."""

    def __init__(self, errors=None):
        self.asked, self.errors = [], errors or {}

    def __call__(self, values, stop):
        self.asked.append(values)
        if error := self.errors.get(len(self.asked)):
            raise error
        return {"score": 1 - ((values["units"] - 28) / 40) ** 2}


@pytest.fixture
def search(tmp_path):
    def run(scorer, max_trials, algorithm="random", **changes):
        files = {"state_file": tmp_path / "search.json", "logs": tmp_path / "logs" / "tune"}
        plan = Plan(SPACE, "score", SearchConfig(algorithm=algorithm, max_trials=max_trials), 0, **files)
        tuner = Tuner(replace(plan, **changes), scorer, tmp_path)
        tuner.search()
        return tuner

    return run


def test_a_bayesian_search_starts_from_the_first_values_and_homes_in(search, capsys):
    tuner = search(bowl := Bowl(), TRIALS_BEFORE_MODELLING + 2, "bayesian")
    assert bowl.asked[0] == SPACE.first
    assert all(abs(values["units"] - 28) <= 8 for values in bowl.asked[TRIALS_BEFORE_MODELLING:])
    assert abs(tuner.oracle.best.values["units"] - 28) <= 2
    assert tuner.get_best_hyperparameters()[0].values == tuner.oracle.best.values
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("algorithm", ["bayesian", "random"])
def test_no_values_are_tried_twice_and_the_first_wins_a_tie(search, algorithm):
    space = Space({"units": [1, 2, 3], "deep": [False, True]}, SPACE.first)
    oracle = search(lambda values, stop: {"score": 0.5}, 20, algorithm, space=space).oracle
    assert len({json.dumps(trial.values) for trial in oracle.outcomes}) == len(oracle.outcomes) == 6
    assert oracle.best.number == 1


@pytest.mark.parametrize("broken", [1, 2])
def test_a_stopped_search_keeps_its_trials_and_redoes_the_broken_one(search, broken):
    search(whole := Bowl(), 4, state_file=None)
    with pytest.raises(KeyboardInterrupt):
        search(Bowl({broken: KeyboardInterrupt}), 4)
    oracle = search(rest := Bowl(), 4).oracle
    assert rest.asked == whole.asked[broken - 1 :]
    assert [trial.values for trial in oracle.outcomes] == whole.asked


def test_more_trials_continue_a_search_and_fewer_run_none(search):
    search(Bowl(), 3)
    outcomes = search(more := Bowl(), 11).oracle.outcomes
    assert [trial.number for trial in outcomes] == list(range(1, 12))
    assert len(search(fewer := Bowl(), 2).oracle.outcomes) == 11
    assert (len(more.asked), len(fewer.asked)) == (8, 0)


def test_a_search_of_another_format_is_refused(search, tmp_path):
    (tmp_path / "search.json").write_text('{"format_version": 2}')
    with pytest.raises(UserError, match="format 2, which this release cannot read"):
        search(Bowl(), 1)


def test_trials_may_diverge_but_not_all(search):
    errors = dict.fromkeys([1, 2, 3, 4], DivergedError("The loss diverged."))
    with pytest.raises(UserError, match=r"Every trial failed\. The loss diverged"):
        search(Bowl(errors), 4, state_file=None)
    assert search(Bowl(errors), 5).oracle.best.number == 5


def test_a_fault_of_the_program_is_not_taken_for_a_poor_trial(search):
    with pytest.raises(ZeroDivisionError):
        search(Bowl({2: ZeroDivisionError}), 4)


def test_the_trial_that_time_cuts_short_does_not_count_and_comes_first_next_time(search):
    assert search(Bowl(), 4, deadline=Deadline(0)).oracle.outcomes == []
    assert len(search(cut := Bowl({2: OutOfTimeError}), 4).oracle.outcomes) == 1
    search(rest := Bowl(), 4)
    assert rest.asked[0] == cut.asked[1]


def test_the_deadline_stops_a_fit_in_mid_epoch(monkeypatch):
    deadline, later = Deadline(1000), time.monotonic() + 2000

    def tick(batch, logs):
        if batch == 2:
            monkeypatch.setattr(time, "monotonic", lambda: later)

    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    callbacks = [keras.callbacks.LambdaCallback(on_train_batch_end=tick), StopAtDeadline(deadline)]
    with pytest.raises(OutOfTimeError):
        model.fit(np.ones((10, 1)), np.ones(10), batch_size=1, epochs=5, callbacks=callbacks, verbose=0)
    assert model.optimizer.iterations.numpy() == 3


def test_tensorboard_lists_every_trial_of_two_searches_with_different_settings(search, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        search(Bowl({2: DivergedError(), 3: KeyboardInterrupt}), 3)
    first = search(Bowl(), 3).oracle.outcomes
    narrow = Space({"units": [1, 2]}, {"units": 1})
    second = search(
        Bowl(), 2, space=narrow, state_file=None, logs=tmp_path / "logs" / "other"
    ).oracle.outcomes

    board = TensorBoard()
    board.configure(
        logdir=str(tmp_path / "logs"), host="127.0.0.1", port=0, load_fast="false", reload_interval=0
    )
    request = {"allowedStatuses": ["STATUS_UNKNOWN"], "sliceSize": 100}
    answer = httpx.post(f"{board.launch()}data/plugin/hparams/session_groups", json=request, timeout=60)
    rows = {row["name"]: row for row in answer.json()["sessionGroups"]}
    expected = {}
    for name, trials in {"tune": first, "other": second}.items():
        best = max(trials, key=lambda trial: trial.metrics.get("score", -1))
        expected |= {f"{'(best) ' * (trial is best)}{trial.number:03} {name}": trial for trial in trials}
    assert len(rows) == 5
    assert all(name.startswith("(best)") for name in list(rows)[:2])
    for name, trial in expected.items():
        shown = {metric["name"]["tag"]: metric["value"] for metric in rows[name]["metricValues"]}
        assert rows[name]["hparams"].pop("Objective: score", None) == trial.metrics.get("score")
        assert rows[name]["hparams"] == trial.values
        assert shown.get("trial/score") == pytest.approx(trial.metrics.get("score"))


def test_only_the_best_trial_so_far_is_marked(search, tmp_path):
    def folders():
        return sorted(folder.name for folder in (tmp_path / "logs" / "tune").iterdir())

    scores = iter([0.5, 0.7, 0.6, 0.9])
    search(lambda values, stop: {"score": next(scores)}, 3)
    assert folders() == ["trial-001", "trial-002-best", "trial-003"]
    search(lambda values, stop: {"score": next(scores)}, 4)
    assert folders() == ["trial-001", "trial-002", "trial-003", "trial-004-best"]
