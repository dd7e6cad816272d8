"""The encoder as a head of the classifier, frozen and fine-tuned."""

import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.special import expit
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize

from preprocessing.errors import UserError
from serving.card import read_card
from serving.saved_model import ExportedModel
from tests.serving.stock_server import unservable
from tests.trainer.encoders.tiny import TOPICS, make_tiny_encoder
from trainer import HybridConfig, SearchConfig, TextClassifier
from trainer.checkpoints import CheckpointStore
from trainer.classifier.data import prepare
from trainer.classifier.fitting import fit
from trainer.classifier.inputs import read_inputs
from trainer.classifier.layers.nearness import Nearness
from trainer.classifier.release import shrunk
from trainer.encoders.pretrained import Pretrained
from trainer.encoders.sentence_encoder import SentenceEncoder
from trainer.encoders.source import find_encoder
from trainer.stages.classify import classify
from trainer.stages.tune import tune_classify

UNSEEN = [" ".join(words[4:]) for words in TOPICS.values()]


@pytest.fixture
def encoded(monkeypatch):
    """Every text that the transformer is given, from a start with nothing remembered."""
    texts, encode = [], SentenceEncoder.encode
    monkeypatch.setattr(
        SentenceEncoder, "encode", lambda self, new, *rest: texts.extend(new) or encode(self, new, *rest)
    )
    return texts


@pytest.fixture(scope="module")
def config(files, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    folders = {"job_dir": str(folder / "job"), "export_dir": str(folder / "export")}
    return HybridConfig(**files, **folders, encoder=tiny, heads="ngrams,encoder")


@pytest.fixture(scope="module")
def searched(config):
    return tune_classify(config, SearchConfig(max_trials=2)).trained


def test_the_export_knows_words_that_only_the_encoder_had(searched):
    with ExportedModel(searched.export_path) as export:
        assert list(export.predict(UNSEEN, "labels")["label"]) == list(TOPICS)
    assert not unservable(searched.export_path)


def test_a_mix_of_two_topics_is_trusted_less_than_either(searched):
    model, (first, second, _) = TextClassifier.from_job(searched.job_dir).model_, TOPICS.values()
    layer, texts = model.logit_layers[-1], [f"{first[0]} {first[1]}", f"{first[0]} {second[0]}"]
    usual, between = layer.trust(layer.extend({"text": tf.constant(texts)}))
    assert usual > 0.99 and between < 0.5
    assert np.max(model(texts[1:])) < 0.4  # Without it, each of the two would have a half.


def test_nearness_leaves_each_row_out_of_its_own_centre():
    random = np.random.default_rng(0)
    labels = np.array([0] * 20 + [1] * 20 + [2])
    vectors = (np.eye(3, 8)[labels] + random.normal(0, 0.3, (41, 8))).astype(np.float32)
    members, layer = np.eye(3, dtype=bool)[labels], Nearness(8, 3)
    assert np.min(layer(vectors)) == 1
    trust = layer.fit(vectors, members)
    for row in (0, 20, 40):
        sums = np.delete(members, row, 0).T @ normalize(np.delete(vectors, row, 0))
        cosine = cosine_similarity(vectors[[row]], sums).max()
        assert trust[row] == pytest.approx(
            expit(layer.slope.numpy() * (cosine - layer.edge.numpy())), abs=1e-4
        )
    assert np.median(trust) > 0.99
    assert layer(np.array([[-1, -1, -1, 0, 0, 0, 0, 0]], np.float32))[0] < 0.1


def test_the_job_and_the_card_have_the_revision_and_the_card_no_path(searched, tiny):
    card, revision = read_card(searched.export_path), find_encoder(tiny).revision
    assert card["training"]["encoder"] == {"name": "tiny", "revision": revision}
    assert tiny not in json.dumps(card)
    assert (
        json.loads((searched.job_dir / "config.json").read_text())["classify"]["inputs"]["encoder"]
        == revision
    )


def test_a_job_refuses_another_encoder_or_none(searched, config, tmp_path):
    with pytest.raises(UserError, match="has changed: its revision"):
        classify(replace(config, encoder=str(make_tiny_encoder(tmp_path, seed=1))))
    with pytest.raises(UserError, match="`encoder` has changed"):
        classify(replace(config, encoder=None, heads="ngrams"))


def test_the_stored_model_answers_alike_and_can_be_quantised(searched, config):
    model = TextClassifier.from_job(searched.job_dir).model_
    small = shrunk(model, replace(config, quantize=True), [])
    assert [model.labels[at] for at in np.argmax(model(UNSEEN), axis=1)] == list(TOPICS)
    np.testing.assert_allclose(small.sentence_vectors(UNSEEN), model.sentence_vectors(UNSEEN), atol=0.02)


def test_another_process_finds_the_encodings_in_the_job(searched, files, tiny, encoded):
    texts, fresh = pd.read_csv(files["train"])["text"].tolist(), Pretrained(find_encoder(tiny))
    kept = fresh.encode(texts, CheckpointStore(searched.job_dir / "checkpoints/classify"))
    assert not encoded
    np.testing.assert_allclose(kept, fresh.layer.encode(texts), atol=1e-5)


def test_the_estimators_folds_encode_each_text_once(files, tiny, encoded):
    table = pd.read_csv(files["train"])
    model = TextClassifier(encoder=tiny, heads="encoder", vectors=files["vectors"])
    texts = "the " + table["text"]
    assert cross_val_score(model, texts, table["label"], cv=3).min() == 1
    assert sorted(encoded) == sorted(texts)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heads": "encoder"}, "Name one as `encoder`"),
        ({"fine_tune_encoder": True}, "`fine_tune_encoder` needs `encoder`"),
        ({"encoder": "x", "encoder_epochs": 9}, "`encoder_epochs` needs `fine_tune_encoder`"),
        ({"encoder": "x", "teacher": "x"}, "Give one of them"),
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        HybridConfig(**settings)


@pytest.mark.slow
def test_fine_tuning_moves_a_copy_and_a_stopped_run_ends_as_a_whole_one(config, tmp_path, caplog):
    config = replace(config, heads="encoder", fine_tune_encoder=True, encoder_learning_rate=0.01)
    data, stopped = prepare(read_inputs(config), config), tmp_path / "stopped"
    frozen = data.encoder.layer.encode(UNSEEN)

    def keep_first_epoch(epoch, _):
        if not stopped.exists():
            shutil.copytree(tmp_path / "whole", stopped)

    watcher = keras.callbacks.LambdaCallback(on_epoch_end=keep_first_epoch)
    with caplog.at_level(logging.INFO, "trainer"):
        whole = fit(data, config, CheckpointStore(Path(tmp_path, "whole")), lambda head, split: [watcher])
        resumed = fit(data, config, CheckpointStore(stopped))
    assert "Fine-tuning the encoder takes about 1 min" in caplog.text
    assert "seldom gains on so few rows" in caplog.text
    assert "Resuming the encoder head after epoch 1" in caplog.text
    tuned = whole.model.logit_layers[0].encoder.encode(UNSEEN)
    assert np.abs(tuned - frozen).max() > 0.01
    np.testing.assert_array_equal(data.encoder.layer.encode(UNSEEN), frozen)
    np.testing.assert_allclose(resumed.model.logit_layers[0].encoder.encode(UNSEEN), tuned, atol=1e-5)
    assert whole.validation["accuracy"] == 1
