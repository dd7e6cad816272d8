"""What the starter vectors know, and which of their versions a job uses."""

from dataclasses import replace

import pytest

from preprocessing.tokenizer import tokenize
from preprocessing.vectors import locate_vectors, read_vectors
from trainer import GloveConfig, HybridConfig
from trainer.classifier.inputs import read_inputs
from trainer.classifier.starter import or_starter_vectors, read_starter
from trainer.data import STARTER_VECTORS
from trainer.data.versions import FIRST_STARTER_VECTORS
from trainer.job import open_job
from trainer.stages.run import with_trained_vectors


@pytest.fixture
def starter():
    return read_starter(STARTER_VECTORS)


@pytest.fixture
def config(tmp_path):
    (tmp_path / "train.csv").write_text("text,label\nwe ate a good pizza,food\nthey won a good game,sport\n")
    return HybridConfig(train=str(tmp_path / "train.csv"), job_dir=str(tmp_path / "job"))


def test_they_have_100_dimensions_and_fit_in_ten_megabytes(starter):
    assert starter.dim == 100
    assert STARTER_VECTORS.stat().st_size <= 10_000_000


def test_they_have_every_token_of_a_chat_message(starter):
    tokens = tokenize(["LOL omg, ugh haha I can't 😭❤️👍🏽🇫🇷"]).flat_values.numpy()
    assert [token for token in tokens if token.decode() not in starter] == []


@pytest.mark.parametrize(
    ("word", "near", "far"),
    [
        ("😭", "crying", "pizza"),
        ("🍕", "pizza", "crying"),
        ("😡", "angry", "happy"),
        ("⚾", "pitcher", "dinner"),
        ("lol", "haha", "sad"),
        ("ugh", "annoying", "wonderful"),
        ("omg", "wow", "table"),
    ],
)
def test_they_know_chat(starter, word, near, far):
    assert starter.similarity(word, near) > starter.similarity(word, far) + 0.1


def test_a_file_named_starter_comes_before_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert locate_vectors("starter").samefile(STARTER_VECTORS)
    (tmp_path / "starter").write_text("one 1.0 0.0\ntwo 0.0 1.0\n")
    assert list(read_vectors("starter").words) == ["one", "two"]


@pytest.mark.parametrize("vectors", [None, "starter", str(STARTER_VECTORS)])
def test_a_classifier_that_began_on_the_first_version_keeps_it(config, vectors):
    began = read_inputs(replace(config, vectors=str(FIRST_STARTER_VECTORS)))
    with open_job(config.job_dir, "classify") as job:
        job.begin(config, began.digests)
    resumed = or_starter_vectors(read_inputs(replace(config, vectors=vectors)), config.job_dir)
    assert resumed.digests == began.digests
    assert "😭" not in resumed.vectors


def test_a_run_that_began_on_the_first_version_keeps_it(config, tmp_path):
    def vectors(config, **settings):
        embedding = GloveConfig(min_count=1, dim=100, **settings)
        return with_trained_vectors(read_inputs(config), embedding, config).vectors

    began = vectors(config, epochs=1, init_vectors=str(FIRST_STARTER_VECTORS))
    assert vectors(config, epochs=2).words == began.words
    assert "😭" not in began
    assert "😭" in vectors(replace(config, job_dir=str(tmp_path / "new")), epochs=1)
