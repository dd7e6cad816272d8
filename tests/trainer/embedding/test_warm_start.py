import html
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.files.digests import digest
from preprocessing.vectors import WordVectors, read_vectors, write_vectors
from trainer import embed
from trainer.embedding.recipes import MODELS
from trainer.embedding.warm_start import WarmStart
from trainer.job import Job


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


def test_tensorboard_shows_the_result_with_the_words_of_the_corpus_first(old):
    texts = ["sport7 food0 sport7 food3", "sport7 food0 sport9"]
    settings = {"min_count": 1, "epochs": 3, "probe_words": ["food3", "food0"], "job_dir": "job"}
    new = read_vectors(embed(MODELS["glove"](init_vectors="old.bin", **settings), texts=texts).output)
    shown = Path("job/logs/words.tsv").read_text().split()
    assert shown[:5] == ["sport7", "food0", "Food3", "sport9", "Food1"]
    np.testing.assert_array_equal(
        np.loadtxt("job/logs/vectors.tsv", np.float32), [new[word] for word in shown]
    )

    files = map(str, Path("job/logs/embed/train").iterdir())
    events = [event for file in files for event in tf.compat.v1.train.summary_iterator(file)]
    [text] = [value.tensor for event in events for value in event.summary.value if value.tag == "neighbors"]
    assert html.unescape(text.string_val[0].decode()).split("\n\n") == [
        f"Nearest to {word}: " + " ".join(near for near, _ in new.neighbors(word, 8))
        for word in ("Food3", "food0")
    ]


def test_a_finished_job_keeps_the_bytes_that_its_classifier_was_trained_on(corpus, old):
    config = MODELS["glove"](corpus=corpus, init_vectors="old.bin", epochs=1, job_dir="job")
    first = embed(config, saves_model=False).vectors
    rounded_otherwise = WordVectors(first.words, np.nextafter(first.matrix, 0))
    write_vectors(rounded_otherwise, "job/vectors.bin")
    Job(Path("job"), "classify").begin(config, {"vectors": digest(["job/vectors.bin"])})
    embed(config, saves_model=False)
    np.testing.assert_array_equal(read_vectors("job/vectors.bin").matrix, rounded_otherwise.matrix)
    longer = embed(replace(config, epochs=2), saves_model=False).vectors
    np.testing.assert_array_equal(read_vectors("job/vectors.bin").matrix, longer.matrix)
    assert not np.allclose(longer.matrix, first.matrix)


def test_old_words_are_matched_as_the_tokeniser_spells_them(old):
    words = ["\u2764\ufe0f", "Cafe\u0301", *old.words[2:]]
    write_vectors(WordVectors(words, old.matrix), "old.bin")
    config = MODELS["glove"](init_vectors="old.bin", min_count=1, epochs=1)
    assert embed(config, texts=["\u2764 caf\u00e9 sport1"], saves_model=False).vectors.words == words


def test_vectors_that_do_not_suit_are_refused(corpus, old):
    with pytest.raises(UserError, match="`dim` is 9, but `init_vectors` has 8"):
        embed(MODELS["glove"](corpus=corpus, init_vectors="old.bin", dim=9))
    write_vectors(WordVectors(["un", "deux"], np.eye(2)), "french.bin")
    with pytest.raises(UserError, match="in common"):
        embed(MODELS["glove"](corpus=corpus, init_vectors="french.bin"))


@pytest.mark.parametrize("model", ["glove", "skipgram", "cbow"])
def test_a_word_takes_the_meaning_that_the_text_gives_it(corpus, old, model):
    lines = corpus.read_text().splitlines()
    texts = [f"{line} other7" if n % 6 == 1 else line for n, line in enumerate(lines)]  # 250 lines on sport.
    settings = {"subsample": 0} if hasattr(MODELS[model], "subsample") else {}
    config = MODELS[model](init_vectors="old.bin", epochs=3, **settings)
    new = embed(config, texts=texts, saves_model=False).vectors
    assert all(near.startswith("other") for near, _ in old.neighbors("other7"))
    assert all(near.startswith("sport") for near, _ in new.neighbors("other7"))


def test_a_job_that_is_older_than_adapt_writes_the_vectors_that_it_had(corpus, old):
    config = MODELS["glove"](corpus=corpus, init_vectors="old.bin", epochs=1, job_dir="job")
    first = embed(replace(config, adapt=None), saves_model=False).vectors
    record = json.loads(Path("job/config.json").read_text())
    del record["embed"]["settings"]["adapt"]
    Path("job/config.json").write_text(json.dumps(record))
    np.testing.assert_array_equal(embed(config, saves_model=False).vectors.matrix, first.matrix)


def test_adapt_without_old_vectors_is_pointed_out(caplog):
    assert WarmStart.of(MODELS["glove"]()) is None
    assert not caplog.text
    assert WarmStart.of(MODELS["glove"](adapt=0.9)) is None
    assert "`adapt` has no effect" in caplog.text


def test_ngrams_that_would_be_lost_are_warned_of_before_training(corpus, old, caplog):
    settings = {"corpus": corpus, "epochs": 1, "subsample": 0}
    embed(MODELS["skipgram"](**settings, init_vectors="old.bin", subwords="3-4", output="new.fasttext.bin"))
    assert read_vectors("new.fasttext.bin").neighbors("otherr", 1)[0][0].startswith("other")
    assert "n-grams" not in caplog.text
    for more, warning in ({}, "add `subwords='3-6'`"), ({"subwords": "3-4"}, "must end with .fasttext.bin"):
        with pytest.raises(UserError, match="too small"):
            config = MODELS["skipgram"](
                init_vectors="new.fasttext.bin", output="plain.bin", min_count=1, **more
            )
            embed(config, texts=["sport1 sport2"])
        assert warning in caplog.text
