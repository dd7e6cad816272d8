import numpy as np
import pytest

from preprocessing.errors import UserError
from preprocessing.vectors import WordVectors, write_vectors
from trainer import embed
from trainer.configs.embed import MODELS


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Two clusters that lack food0 and sport0, far from the origin, and words that the corpus lacks."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(1)
    words = [f"{topic}{n}" for topic in ("Food", "sport", "other") for n in range(1, 100)]
    matrix = np.repeat(10 * np.eye(8)[:3], 99, axis=0) + random.normal(size=(len(words), 8)) + 3
    write_vectors(WordVectors(words, matrix), "old.bin")
    return WordVectors(words, matrix)


@pytest.mark.parametrize("model", MODELS)
def test_old_words_keep_their_place_and_new_words_join_them(corpus, old, model):
    settings = {"subsample": 0} if hasattr(MODELS[model], "subsample") else {}
    settings |= {"batch_size": 1024, "learning_rate": 8} if model == "softmax" else {}
    new = embed(MODELS[model](corpus=corpus, init_vectors="old.bin", epochs=3, **settings)).vectors
    assert new.words[: len(old)] == old.words
    np.testing.assert_array_equal(new["other5"], old["other5"])
    moved = np.linalg.norm(new.matrix[:198] - old.matrix[:198], axis=1)
    assert 0 < moved.mean() < 0.2 * np.linalg.norm(old["Food1"] - old["sport1"])
    for word, topic in ("food0", "Food"), ("sport0", "sport"):
        assert all(near.startswith(topic) for near, _ in new.neighbors(word, 5))


def test_vectors_that_do_not_suit_are_refused(corpus, old):
    with pytest.raises(UserError, match="`dim` is 9, but `init_vectors` has 8"):
        embed(MODELS["glove"](corpus=corpus, init_vectors="old.bin", dim=9))
    write_vectors(WordVectors(["un", "deux"], np.eye(2)), "french.bin")
    with pytest.raises(UserError, match="in common"):
        embed(MODELS["glove"](corpus=corpus, init_vectors="french.bin"))
