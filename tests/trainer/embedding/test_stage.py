import html
import json
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.vectors import WordVectors, read_vectors
from trainer import CbowConfig, GloveConfig, SkipGramConfig, SoftmaxConfig, embed
from trainer.cli.embed import embed_config
from trainer.embedding.projector import MOST_WORDS, write_projector

SETTINGS = {
    GloveConfig: {"epochs": 6},
    SkipGramConfig: {"epochs": 4, "subsample": 0},
    CbowConfig: {"epochs": 4, "subsample": 0},
    SoftmaxConfig: {"epochs": 4, "batch_size": 1024, "learning_rate": 8},
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small(corpus):
    return lambda kind, **given: kind(
        **{"corpus": corpus, "dim": 8, "job_dir": "job"} | SETTINGS[kind] | given
    )


@pytest.fixture
def stop_after(monkeypatch):
    """Runs a config until an epoch has been saved, as if Ctrl-C came then."""

    def run(epochs, config):
        def interrupt(_, epoch, logs):
            if epoch + 1 == epochs:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("trainer.progress.Progress.on_epoch_end", interrupt)
            embed(config)

    return run


def forbid_reading(monkeypatch):
    for name in ("digest", "scan", "select", "count_cells"):
        monkeypatch.setattr(
            f"trainer.embedding.corpus.{name}", lambda *_: pytest.fail("The corpus was read.")
        )


@pytest.mark.parametrize(
    ("kind", "given"),
    [(kind, {}) for kind in SETTINGS]
    + [(kind, {"engine": "tensor", "batch_size": 256}) for kind in (GloveConfig, SkipGramConfig, CbowConfig)],
)
def test_every_model_and_engine_separates_two_topics(small, separates_topics, kind, given):
    assert separates_topics(read_vectors(embed(small(kind, **given)).output))


@pytest.mark.parametrize("kind", [SkipGramConfig, CbowConfig])
def test_subwords_place_a_misspelling_and_survive_a_stop(small, separates_topics, stop_after, kind):
    config = small(kind, subwords="3-6", threads=1)
    unbroken = embed(replace(config, job_dir="unbroken"))
    stop_after(2, config)
    assert Path(embed(config).output).read_bytes() == Path("unbroken/vectors.fasttext.bin").read_bytes()
    vectors = read_vectors(unbroken.output)
    assert separates_topics(vectors)
    np.testing.assert_allclose(vectors["fooood"], unbroken.vectors["fooood"], atol=1e-5)
    for typed, topic in ("fooood", "food"), ("sporting", "sport"):
        assert all(near.startswith(topic) for near, _ in vectors.neighbors(typed, 5))


def test_the_subwords_flag_has_defaults_that_other_flags_override():
    assert embed_config({"subwords": "3-6"}) == SkipGramConfig(subwords="3-6", negatives=10)
    given = {"subwords": "3-6", "negatives": 5}
    assert embed_config(given | {"model": "cbow"}) == CbowConfig(**given)


def test_subwords_longer_than_every_word_leave_the_whole_words(small, separates_topics):
    assert separates_topics(read_vectors(embed(small(SkipGramConfig, subwords="19-20")).output))


@pytest.mark.parametrize("lengths", ["6-3", "0-4", "3-21", "3,6", "yes", ""])
def test_subwords_must_be_two_lengths(lengths):
    with pytest.raises(UserError, match="such as 3-6"):
        SkipGramConfig(subwords=lengths)


def test_a_finished_job_holds_its_model_and_logs_but_no_spill_files(small, tmp_path):
    result = embed(small(GloveConfig, probe_words=["food7"]))
    saved = keras.saving.load_model("job/model.keras").to_vectors()
    np.testing.assert_array_equal(saved.matrix, result.vectors.matrix)
    assert json.loads((tmp_path / "job/metrics.json").read_text())["embed"]["words"] == 200
    assert {path.name for path in tmp_path.glob("job/checkpoints/embed/*")} == {"state.npz", "corpus.json"}

    files = map(str, tmp_path.glob("job/logs/embed/train/events*"))
    events = [event for file in files for event in tf.compat.v1.train.summary_iterator(file)]
    logged = {(value.tag, event.step): value.tensor for event in events for value in event.summary.value}
    assert tf.make_ndarray(logged["epoch_loss", 5]) == pytest.approx(result.metrics["loss"])
    assert tf.make_ndarray(logged["epoch_examples_per_second", 5]) > 0
    for epoch in range(3, 6):
        assert "Nearest to food7: food" in html.unescape(logged["neighbors", epoch].string_val[0].decode())


def test_glove_gives_the_same_bytes_on_any_number_of_threads(small):
    one, three, other_seed = (
        embed(small(GloveConfig, job_dir=None, **given)).vectors.matrix.tobytes()
        for given in ({"threads": 1}, {"threads": 3}, {"seed": 1})
    )
    assert one == three != other_seed


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_resumed_run_reads_nothing_again_and_ends_as_an_unbroken_one(small, stop_after, monkeypatch, kind):
    config = small(kind, threads=1)
    unbroken = embed(replace(config, job_dir="unbroken"))
    stop_after(2, config)
    forbid_reading(monkeypatch)
    assert embed(config).vectors.matrix.tobytes() == unbroken.vectors.matrix.tobytes()


def test_a_finished_job_does_not_train_again_until_it_gets_more_epochs(small, monkeypatch):
    config = small(GloveConfig, epochs=3)
    first = embed(config)
    with monkeypatch.context() as patch:
        forbid_reading(patch)
        patch.setattr("trainer.embedding.fitting._train", lambda *_: pytest.fail("It trained."))
        embed(replace(config, output="again.txt"))
    np.testing.assert_array_equal(read_vectors("again.txt").matrix, first.vectors.matrix)

    carried_on, unbroken = (embed(replace(config, epochs=6, job_dir=name)) for name in ("job", "unbroken"))
    np.testing.assert_array_equal(carried_on.vectors.matrix, unbroken.vectors.matrix)
    with pytest.raises(UserError, match="has finished 6"):
        embed(config)


def test_the_rate_falls_to_zero_and_starts_again_with_more_epochs(small, monkeypatch):
    rates = []
    record = lambda self, *_, **__: rates.append(float(self.model.rate.value))  # noqa: E731
    monkeypatch.setattr("trainer.progress.Progress.on_train_batch_end", record)
    for epochs in (2, 3):
        embed(small(SkipGramConfig, epochs=epochs, batch_size=10_000, learning_rate=0.04))
    assert rates == pytest.approx([0.04, 0.03, 0.02, 0.01, 0.04, 0.02])

    rates.clear()
    for _ in range(2):
        embed(small(SkipGramConfig, max_steps=3, batch_size=10_000, learning_rate=0.03, job_dir="short"))
    assert rates == pytest.approx([0.03, 0.02, 0.01])


def test_a_changed_corpus_or_setting_is_refused(small, stop_after, corpus, tmp_path):
    stop_after(1, small(GloveConfig))
    (tmp_path / "longer.txt").write_text(corpus.read_text() + "food1 food2\n")
    with pytest.raises(UserError, match="`dim` was 8 and is now 9; the content of `corpus` has changed"):
        embed(small(GloveConfig, dim=9, corpus="longer.txt"))
    with pytest.raises(UserError, match="`model` was glove and is now cbow"):
        embed(small(CbowConfig))


@pytest.mark.parametrize(
    ("named_as", "output"),
    [
        ("text/a.txt", "text/a.txt"),
        ("~/text/a.txt", "~/text/a.txt"),
        ("text", "text/../text/a.txt"),
        ("text/*.txt", "linked/a.txt"),
        ("link.txt", "text/a.txt"),
        ("file://{}/text/*.txt", "file://{}/text/a.txt"),
    ],
)
def test_the_output_may_not_replace_the_corpus(small, tmp_path, monkeypatch, named_as, output):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "text").mkdir()
    (tmp_path / "text/a.txt").write_text("my only copy\n")
    (tmp_path / "linked").symlink_to("text")
    (tmp_path / "link.txt").symlink_to("text/a.txt")
    with pytest.raises(UserError, match="would replace"):
        embed(
            small(GloveConfig, corpus=named_as.format(tmp_path), output=output.format(tmp_path), min_count=1)
        )
    assert (tmp_path / "text/a.txt").read_text() == "my only copy\n"


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        (GloveConfig, "hello big world", "`min_count` is 5, but no word is seen more than once"),
        (GloveConfig, "the the the the the cat", "only one word.* lower `min_count`"),
        (SkipGramConfig, "a b " * 5, "too small for `subsample`.* or `subsample=0`"),
    ],
)
def test_a_corpus_too_small_to_train_on_gets_the_cause(kind, text, cause):
    with pytest.raises(UserError, match=cause):
        embed(kind(), texts=[text])


def test_a_corpus_that_is_mostly_left_out_gets_a_warning(caplog):
    embed(SkipGramConfig(dim=8, epochs=1), texts=[f"a b c rare{n} x{n} y{n} z{n}" for n in range(60)])
    assert "seen fewer than 5 times" in caplog.text
    assert "keeps about 3 of its 180 tokens" in caplog.text


def test_a_job_does_not_train_on_when_its_corpus_gives_other_words(small, monkeypatch):
    embed(small(GloveConfig, epochs=1))
    monkeypatch.setattr("trainer.embedding.corpus.read_chunks", lambda *_, **__: ["a b\n" * 5])
    with pytest.raises(UserError, match="other words than this job has"):
        embed(small(GloveConfig, epochs=2))


def test_a_task_that_does_not_train_writes_nothing(small, monkeypatch, tmp_path):
    cluster = {"cluster": {"chief": ["127.0.0.1:1"]}, "task": {"type": "evaluator", "index": 0}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(cluster))
    assert embed(small(GloveConfig)).output is None
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_of_format_1_opens(small, tmp_path):
    config = small(SkipGramConfig, dim=2, epochs=1)
    (tmp_path / "job/checkpoints/embed").mkdir(parents=True)
    np.savez(
        "job/checkpoints/embed/state.npz",
        format_version=1,
        position=[1, 0, 1],
        loss=0.5,
        vocabulary=np.frombuffer(b"hot 9\ncold 4\n", np.uint8),
        word_vectors=np.float32([[1, 2], [-1, -2]]),
        output_vectors=np.zeros((2, 2), np.float32),
    )
    assert embed(config).vectors["cold"].tolist() == [-1, -2]


@pytest.mark.parametrize("kind", [GloveConfig, SkipGramConfig, CbowConfig])
def test_few_words_stay_finite_and_a_huge_rate_leaves_the_output_alone(tmp_path, kind):
    (tmp_path / "few.txt").write_text((" ".join(f"w{n}" for n in range(20)) + " ") * 50_000)
    config = kind(corpus="few.txt", tokenizer="whitespace", dim=500, output="vectors.bin")
    assert np.isfinite(embed(config).vectors.matrix).all()
    before = (tmp_path / "vectors.bin").read_bytes()
    with pytest.raises(UserError, match=r"diverged in epoch \d. Lower `learning_rate`"):
        embed(replace(config, learning_rate=1e6))
    assert (tmp_path / "vectors.bin").read_bytes() == before


def test_a_model_that_cannot_fit_is_refused_and_the_folder_takes_the_mended_command(small):
    with pytest.raises(UserError, match=r"200 words and 10000 dimensions needs \d+M of memory"):
        embed(small(GloveConfig, dim=10_000, memory="170M"))
    assert embed(small(GloveConfig, memory="170M")).vectors.dim == 8


def test_the_projector_gets_one_visible_label_a_row(tmp_path):
    words = ["\u00a0", "a\tb", '"', "\u2028", "\u200d", "👩\u200d🍳", *map(str, range(120_000))]
    write_projector(WordVectors(words, np.ones((len(words), 2))), np.arange(4), tmp_path)
    labels = (tmp_path / "words.tsv").read_text().splitlines()
    assert labels[:7] == ["'\\xa0'", "a\\tb", '"', "'\\u2028'", "\\u200d", "👩\u200d🍳", "0"]
    assert (len(labels), np.loadtxt(tmp_path / "vectors.tsv").shape) == (MOST_WORDS, (MOST_WORDS, 2))
