"""Searches that train real models, in this process."""

import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from preprocessing.errors import UserError
from preprocessing.vectors import WordVectors, read_vectors, write_vectors
from tests.trainer.tuning.conftest import TOPICS
from trainer.configs.classify import ClassicConfig
from trainer.configs.embed import CbowConfig, GloveConfig, SkipGramConfig, SoftmaxConfig
from trainer.configs.tune import JudgeConfig, SearchConfig
from trainer.embedding import corpus
from trainer.stages.embed import embed
from trainer.stages.tune import tune_classify, tune_embed
from trainer.tuning.judge import Judge

WORDS = [word for words in TOPICS.values() for word in words]
BY_TOPIC = np.repeat(np.eye(3), 5, axis=0)


def trials(count, **options):
    return SearchConfig(algorithm="random", max_trials=count, **options)


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def glove(files, tmp_path):
    return GloveConfig(corpus=files["corpus"], job_dir=str(tmp_path / "job"), dim=8, epochs=2, threads=1)


@pytest.fixture
def pairs(files):
    return JudgeConfig(pairs=files["pairs"])


def test_the_judge_takes_the_mean_of_what_it_is_given(files):
    judge = Judge(JudgeConfig(train=files["train"], pairs=files["pairs"]), GloveConfig(), WORDS)
    assert judge.score(WordVectors(WORDS, BY_TOPIC)) == pytest.approx({"accuracy": 1, "pairs": 1, "score": 1})
    blank = judge.score(WordVectors(WORDS, np.ones((15, 3))))
    assert blank == pytest.approx({"accuracy": 1 / 3, "pairs": 0, "score": 1 / 6})


@pytest.mark.parametrize("kind", [SkipGramConfig, CbowConfig, SoftmaxConfig])
def test_the_vectors_that_are_written_are_those_that_won(kind, files, tmp_path):
    config = kind(corpus=files["corpus"], job_dir=str(tmp_path), dim=8, epochs=1, threads=1)
    judging = JudgeConfig(pairs=files["pairs"], analogies=files["analogies"])
    result = tune_embed(config, judging, trials(2))
    written = read_vectors(result.trained.output)
    best = max(trial.metrics["score"] for trial in result.findings.trials)
    assert Judge(judging, config, written.words).score(written)["score"] == pytest.approx(best)
    assert written.dim == 8


def test_the_corpus_is_tokenised_once_and_counted_once_for_each_window(glove, pairs, monkeypatch):
    for name in ("scan", "count_cells"):
        monkeypatch.setattr(corpus, name, Mock(wraps=getattr(corpus, name)))
    findings = tune_embed(glove, pairs, trials(5), fixed=["dim", "weighting"]).findings
    assert corpus.scan.call_count == 1
    assert corpus.count_cells.call_count == len({trial.values["window"] for trial in findings.trials})
    assert not list(Path(glove.job_dir).rglob("spill"))


def test_a_new_winner_replaces_the_old_and_other_input_is_refused(glove, pairs, tmp_path):
    poor, fixed = replace(glove, learning_rate=1e-9), ["dim", "window", "weighting", "x_max", "alpha"]
    before = tune_embed(poor, pairs, trials(1), fixed)
    after = tune_embed(poor, pairs, trials(2), fixed)
    assert after.findings.trials[0] == before.findings.trials[0]
    recorded = json.loads((tmp_path / "job" / "config.json").read_text())["embed"]["settings"]
    assert recorded["learning_rate"] == after.findings.best["learning_rate"] > 1e-9

    (other := tmp_path / "other.txt").write_text("pizza soup 1\npizza bat 0\n")
    with pytest.raises(UserError, match="the content of `pairs` has changed"):
        tune_embed(poor, JudgeConfig(pairs=str(other)), trials(3), fixed)
    with pytest.raises(UserError, match="`epochs` was 2 and is now 3"):
        tune_embed(replace(poor, epochs=3), pairs, trials(3), fixed)
    with pytest.raises(UserError, match=r"`learning_rate` was searched from .* and is now 1e-09"):
        tune_embed(poor, pairs, trials(3), [*fixed[:-1], "learning_rate"])


def test_with_no_time_for_a_trial_the_first_settings_are_trained(glove, pairs):
    result = tune_embed(glove, pairs, trials(5, time_budget=1e-6))
    assert result.findings.trials == []
    assert result.findings.best["window"] == glove.window
    assert len(read_vectors(result.trained.output)) == len(WORDS)


def test_a_search_that_fails_leaves_its_folder_free(glove, pairs, files):
    with pytest.raises(UserError, match="has no analogies"):
        tune_embed(glove, JudgeConfig(analogies=files["pairs"]), trials(2))
    with pytest.raises(UserError, match=r"Every trial failed\. The loss diverged"):
        tune_embed(replace(glove, learning_rate=1e30), pairs, trials(2))
    assert tune_embed(glove, pairs, trials(1)).findings.trials[0].metrics


def test_a_search_does_not_take_over_the_folder_of_a_plain_run(glove, pairs):
    embed(glove)
    with pytest.raises(UserError, match="holds a run that the winner would replace"):
        tune_embed(glove, pairs, trials(1))


@pytest.mark.slow
def test_trials_store_no_copy_of_the_vectors_and_other_sentences_are_refused(files, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(5000, 64))
    write_vectors(WordVectors([*WORDS, *map(str, range(4985))], matrix), tmp_path / "vectors.bin")
    places = {name: str(tmp_path / name) for name in ("job_dir", "export_dir")}
    tables = {"train": files["train"], "valid": files["valid"], "vectors": str(tmp_path / "vectors.bin")}
    config = ClassicConfig(**places, **tables, epochs=1, lstm_units=4)
    result = tune_classify(config, trials(2), fixed=["lstm_units", "fine_tune"])
    best = max(trial.metrics["accuracy"] for trial in result.findings.trials)
    assert result.trained.metrics["validation"]["accuracy"] == best
    assert size(tmp_path / "job_dir") < 1.5 * 4 * matrix.size

    with pytest.raises(UserError, match="the content of `train` has changed"):
        tune_classify(replace(config, train=files["valid"]), trials(3), fixed=["lstm_units", "fine_tune"])
