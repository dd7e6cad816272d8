"""Which heads a model gets, and that a new one needs only its own file and a line in `HEADS`."""

from dataclasses import replace

import keras
import numpy as np
import pytest

from preprocessing.errors import UserError
from serving.saved_model import ExportedModel
from trainer.classifier.fitting import fit, validate
from trainer.classifier.heads import lstm
from trainer.configs.classify import HEADS, HybridConfig
from trainer.stages.classify import classify


@pytest.fixture
def with_the_toy(monkeypatch):
    monkeypatch.setitem(HEADS, "length", "tests.trainer.classifier.toy_head:LengthHead")


def test_a_new_head_is_trained_mixed_stored_and_exported(with_the_toy, config, tmp_path):
    rows = [f"pizza q{'z' * count},{'long' if count > 20 else 'short'}\n" for count in range(1, 41)]
    (tmp_path / "table.csv").write_text("".join(rows))
    places = {"train": tmp_path / "table.csv", "job_dir": tmp_path / "job", "export_dir": tmp_path / "export"}
    result = classify(replace(config, **places, valid=None, heads="length,pooled"))
    assert set(result.metrics["training"]["head_scales"]) == {"length", "pooled"}
    texts = ["pizza q" + "z" * 45, "pizza qz"]
    with ExportedModel(result.export_path) as model:
        assert model.predict(texts, "labels")["label"].tolist() == ["long", "short"]
        stored = keras.saving.load_model(tmp_path / "job" / "model.keras")
        np.testing.assert_allclose(
            model.predict(texts, "probabilities")["probabilities"], stored(texts), 1e-4
        )


def test_a_head_that_earns_nothing_is_kept_only_if_it_is_named(config, data):
    useless = replace(config, learning_rate=1e-9, epochs=1)
    assert "lstm" not in fit(data, useless).model.heads
    assert fit(data, replace(useless, heads="ngrams,lstm")).model.heads == ("lstm", "ngrams")


@pytest.mark.parametrize(
    ("changes", "expected"), [({}, 3), ({"heads": "lstm,pooled"}, 6), ({"patience": 0}, 6)]
)
def test_an_lstm_that_is_only_tried_gives_up_when_it_is_far_behind(config, data, changes, expected):
    epochs = []
    counter = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: epochs.append(epoch))
    slow = replace(config, **{"learning_rate": 1e-5, "epochs": 6, "patience": 6} | changes)
    validate(data, slow, lambda head, split: [counter])
    assert len(epochs) == expected


def test_on_a_large_table_the_lstm_anneals_over_its_budget(config, data, monkeypatch):
    monkeypatch.setattr(lstm, "MANY_ROWS", 10)
    monkeypatch.setattr(lstm, "_SENTENCES_IN_A_BUDGET", 2 * len(data.train))
    rates = []
    recorder = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: rates.append(float(recorder.model.optimizer.learning_rate))
    )
    validate(data, replace(config, epochs=30, learning_rate=0.01), lambda head, split: [recorder])
    # Two epochs of two steps, each taken at its middle, on a line from 0.02 at a tenth to 0 at the end.
    assert rates == pytest.approx([0.02 * (1 - done) / 0.9 for done in (1 / 8, 3 / 8, 5 / 8, 7 / 8)])


def test_a_given_penalty_is_used_and_needs_its_head(config, data):
    weak, strong = (fit(data, replace(config, heads="ngrams", ngram_l2=l2)) for l2 in (0.01, 100.0))
    assert (weak.choices["ngram_l2"], strong.choices["ngram_l2"]) == (0.01, 100)
    sizes = [np.abs(each.model.logit_layers[0].kernel.embeddings).sum() for each in (weak, strong)]
    assert sizes[0] > 10 * sizes[1]
    assert weak.model.sentence_vectors(["pizza"]).shape == (1, 3 * data.vectors.dim)
    with pytest.raises(UserError, match="`ngram_l2` is for the ngrams head"):
        fit(data, replace(config, heads="pooled", ngram_l2=1.0))


def test_an_unknown_head_is_refused_with_the_known_ones():
    with pytest.raises(UserError, match="`heads` must be some of lstm, pooled, ngrams"):
        HybridConfig(heads="pooled,cnn")
