"""What users stored with the release opens whole: its exports, models, jobs and searches."""

import shutil
from importlib import import_module
from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

import trainer
from preprocessing.errors import UserError
from preprocessing.vectors import read_vectors, score_pairs

from .driving import answers_of, emojify, read_json, watching_epochs
from .inputs import COMPOSED, DECOMPOSED

EMBEDDINGS = ["glove", "skipgram", "cbow", "softmax"]
# Each finished job with a classifier, and its architecture.
CLASSIFIERS = {"hybrid": "hybrid", "classic": "classic", "chinese": "hybrid", "run": "hybrid"}

# How far a probability may move: by another CPU's rounding, when the release's export fits the pooled head
# again, and when tables are cut to 8 bits.
ROUNDING, REFITTING, QUANTISING = 1e-4, 5e-3, 3e-2
# How much worse than the release a job may finish: six of the 120 test rows.
SCORE_MARGIN = 0.05


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(keras.Model, "fit", lambda *_, **__: pytest.fail("A finished job was trained again."))


def assert_same_answers(export, recorded, name, tolerance):
    found, wanted = answers_of(export, recorded["sentences"]), recorded["exports"][name]
    assert found["labels"] == wanted["labels"]
    for output in ("probabilities", "top_scores", "embedding"):
        assert_allclose(found[output], wanted[output], rtol=tolerance, atol=tolerance, err_msg=output)
    # Labels that nearly tie may swap places.
    clear = np.flatnonzero([first - second > 4 * tolerance for first, second, *_ in wanted["top_scores"]])
    for output in ("emoji", "emojified"):
        assert [found[output][row] for row in clear] == [wanted[output][row] for row in clear]
    assert found["card"]["versions"]["tokenizer"] == 1


def assert_same_vectors(vectors, job):
    assert list(vectors.words) == job["words"]
    assert_allclose(vectors.matrix, job["vectors"], rtol=ROUNDING, atol=ROUNDING)


def assert_old_behaviour(export, heads):
    """The release recorded neither its heads nor that it leaves accents as they are typed."""
    answers = answers_of(export, COMPOSED + DECOMPOSED)
    assert answers["card"]["versions"]["tokenizer"] == 1
    assert set(answers["card"]["training"]["head_scales"]) == set(heads)
    composed, decomposed = np.split(np.array(answers["embedding"]), 2)
    assert np.abs(composed - decomposed).max(axis=1).min() > 0.05


def assert_scores_as_well(name, job):
    wanted = job["metrics"]["classify"]
    export = f"exports/{name}"
    report = trainer.evaluate(trainer.EvaluateConfig(export_dir=export, test="inputs/test.csv"))
    assert report["accuracy"] >= wanted["test"]["accuracy"] - SCORE_MARGIN
    assert_old_behaviour(export, wanted["training"]["head_scales"])


def assert_vectors_score_as_well(name, job):
    vectors = read_vectors(f"jobs/{name}/vectors.bin")
    assert list(vectors.words) == job["words"]  # With both spellings of the accented words.
    assert score_pairs(vectors, "inputs/pairs.txt").score >= job["pairs"] - SCORE_MARGIN


@pytest.mark.parametrize("name", [*CLASSIFIERS, "quantised"])
def test_an_export_answers_the_same(name, recorded):
    assert_same_answers(f"exports/{name}", recorded, name, ROUNDING)


def test_an_export_scores_the_same(recorded):
    report = trainer.evaluate(trainer.EvaluateConfig(export_dir="exports/hybrid", test="inputs/test.csv"))
    wanted = recorded["jobs"]["hybrid"]["metrics"]["classify"]["test"]
    for score in ("accuracy", "top_3", "macro_f1", "loss"):
        assert report[score] == pytest.approx(wanted[score], abs=1e-3)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_saved_classifier_answers_the_same(name, recorded):
    import_module(f"trainer.models.{CLASSIFIERS[name]}")
    model, wanted = keras.saving.load_model(f"jobs/{name}/model.keras"), recorded["exports"][name]
    assert list(model.labels) == wanted["labels"]
    assert_allclose(model(recorded["sentences"]), wanted["probabilities"], atol=ROUNDING)


@pytest.mark.parametrize("name", EMBEDDINGS)
def test_a_saved_embedding_model_has_the_same_vectors(name, recorded):
    import_module(f"trainer.models.{name}")
    model = keras.saving.load_model(f"jobs/{name}/model.keras")
    assert_same_vectors(model.to_vectors(), recorded["jobs"][name])


@pytest.mark.parametrize("name", EMBEDDINGS)
def test_a_finished_embedding_writes_the_same_vectors_again(name, recorded, no_training):
    job = recorded["jobs"][name]
    emojify(f"{job['command']} --output again.bin")
    assert_same_vectors(read_vectors("again.bin"), job)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_finished_classifier_is_left_as_it_is(name, recorded, no_training):
    job = recorded["jobs"][name]
    emojify(job["command"])
    assert [version.name for version in Path("exports", name).iterdir()] == ["1"]
    metrics = read_json(f"jobs/{name}/metrics.json")["classify"]
    assert metrics["validation"]["accuracy"] == job["metrics"]["classify"]["validation"]["accuracy"]


@pytest.mark.parametrize("name", ["hybrid", "classic", "chinese"])
def test_a_finished_classifier_exports_again(name, recorded, no_training):
    shutil.rmtree("exports")
    emojify(recorded["jobs"][name]["command"].replace(f"exports/{name}", "again"))
    assert_same_answers("again", recorded, name, REFITTING)


def test_a_finished_run_exports_again_in_8_bits(recorded, no_training):
    emojify(f"{recorded['jobs']['run']['command']} --quantize")
    assert_same_answers("exports/run/2", recorded, "run", QUANTISING)
    plain, small = (
        sum(file.stat().st_size for file in Path("exports/run", version, "variables").iterdir())
        for version in "12"
    )
    assert small < plain


def test_a_finished_job_still_refuses_another_setting(recorded, no_training):
    config = trainer.GloveConfig(corpus="inputs/corpus.txt", dim=9, job_dir="jobs/glove")
    with pytest.raises(UserError, match="dim"):
        trainer.embed(config)


@pytest.mark.parametrize("name", ["stopped-glove", "stopped-skipgram"])
def test_a_stopped_embedding_finishes(name, recorded):
    job = recorded["jobs"][name]
    with watching_epochs() as fits:
        emojify(job["command"])
    assert fits == job["fits"]
    assert_vectors_score_as_well(name, job)
    loss = read_json(f"jobs/{name}/metrics.json")["embed"]["loss"]
    assert loss <= 1.2 * job["metrics"]["embed"]["loss"]


@pytest.mark.parametrize("name", ["stopped-hybrid", "stopped-classic"])
def test_a_stopped_classifier_finishes(name, recorded):
    job = recorded["jobs"][name]
    with watching_epochs() as fits:
        emojify(job["command"])
    # Nothing that was finished is trained again. Today there are no folds after the first.
    assert [epochs[0] for epochs in fits] == [epochs[0] for epochs in job["fits"]][-len(fits) :]
    assert len(fits) == 1
    assert_scores_as_well(name, job)


@pytest.mark.parametrize(
    ("stage", "assert_as_good"),
    [("tune-classify", assert_scores_as_well), ("tune-embed", assert_vectors_score_as_well)],
)
def test_a_stopped_search_keeps_its_trials_and_finishes(stage, assert_as_good, recorded):
    name = f"stopped-{stage}"
    job = recorded["jobs"][name]
    emojify(job["command"])
    trials, wanted = read_json(f"jobs/{name}/metrics.json")[stage]["trials"], job["metrics"][stage]["trials"]
    assert len(trials) == 3
    # The metrics hold a trial's seconds, which would differ if it had run again.
    for trial, finished in zip(trials[:2], wanted[:2], strict=True):
        assert trial["values"].items() >= finished["values"].items()
        assert trial["metrics"].items() >= finished["metrics"].items()
    assert trials[2]["values"].items() >= wanted[2]["values"].items()
    assert trials[2]["metrics"]
    assert_as_good(name, job)
