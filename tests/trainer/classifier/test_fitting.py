"""Fitted models of both architectures, and what they answer."""

from dataclasses import replace

import keras
import numpy as np
import pytest

from preprocessing.errors import UserError
from serving.saved_model import text_tensor
from tests.trainer.classifier.conftest import UNSEEN
from trainer.checkpoints import CheckpointStore
from trainer.classifier.fitting import fit
from trainer.classifier.release import shrunk
from trainer.configs.classify import ARCHITECTURES
from trainer.progress import DivergedError

AWKWARD = [
    *("", "   ", "?!", "Pizzaaa tonight!!!", "qqq zzz", "我想吃pizza", "\0", "love " * 5000, "x" * 5_000_000),
    *(b"\xff\xfe pizza \xe4\xb8", "é" * 999 + "a€", "\ud83d"),
]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def fitted(request, settings, data):
    heads = {"heads": "lstm,pooled,ngrams"} if request.param == "hybrid" else {}
    return fit(data, ARCHITECTURES[request.param](**settings | heads | {"epochs": 12, "learning_rate": 0.03}))


@pytest.fixture(scope="module")
def model(fitted):
    return fitted.model


def test_it_learns_and_knows_words_that_training_never_had(fitted, model):
    assert fitted.validation["accuracy"] == 1
    answers = np.argmax(model([f"{word} {word}" for word in UNSEEN]), axis=1)
    assert [model.labels[at] for at in answers] == list(UNSEEN.values())


def test_case_and_punctuation_hide_no_word_and_unknown_is_not_padding(model):
    _, ids = model.encoder(text_tensor(["I love you.", "ПРИВЕТ École"]))
    spelled = ["", "?", *model.encoder.words]
    assert [[spelled[at] for at in row] for row in ids.numpy()] == [
        ["?", "love", "you", "?"],
        ["привет", "école", "", ""],
    ]
    assert not np.allclose(model.sentence_vectors(["qqq"]), model.sentence_vectors([""]))


def test_no_text_changes_or_fails_the_answer_to_another(model):
    texts = text_tensor(["good game", *AWKWARD])
    for answer in (model, model.sentence_vectors):
        together = answer(texts)
        assert np.isfinite(together).all()
        np.testing.assert_allclose([answer([text])[0] for text in texts], together, atol=1e-5)


def test_it_comes_back_from_a_keras_file(model, tmp_path):
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.labels == model.labels
    np.testing.assert_array_equal(loaded(["good burger", ""]), model(["good burger", ""]))


def test_pruning_keeps_training_words_and_quantising_nearly_keeps_scores(config, model, data):
    small = shrunk(model, replace(config, export_vocab=1000), data.rows.texts)
    assert {"good", "burger"} & set(small.encoder.words) == {"good"}
    np.testing.assert_allclose(small(data.valid.texts), model(data.valid.texts), atol=1e-6)
    small.quantize_tables()
    assert small.embedding.embeddings.dtype == "int8"
    np.testing.assert_allclose(small(data.valid.texts), model(data.valid.texts), atol=0.02)


def test_the_served_model_is_the_one_that_was_validated(fitted, model, data):
    likelihood = np.asarray(model(data.valid.texts))[data.valid.targets]
    assert -np.log(likelihood).mean() == pytest.approx(fitted.validation["loss"], rel=1e-3)


def test_the_vectors_stay_frozen(model, data):
    _, table = data.vocabulary(np.arange(len(data.vectors)))
    np.testing.assert_array_equal(model.embedding.get_weights()[0], table)


@pytest.mark.parametrize("text", ["???", "我爱你", "", "12345", "ψυχή και σώμα"])
def test_text_unlike_any_training_row_scores_little_above_chance(model, text):
    assert np.max(model([text])) <= 1 / 3 + 0.1


def test_a_stopped_fit_carries_on_to_the_weights_of_an_unbroken_one(config, data, tmp_path):
    config = replace(config, valid=None, fine_tune=True, epochs=3, batch_size=8)
    data = replace(data, valid=None)
    epochs = []

    def watchers(head, split):
        def count(epoch, logs):
            epochs.append(split.name)
            if len(epochs) == 5:
                raise KeyboardInterrupt

        return [keras.callbacks.LambdaCallback(on_epoch_end=count)]

    with pytest.raises(KeyboardInterrupt):
        fit(data, config, CheckpointStore(tmp_path), watchers)
    resumed, unbroken = fit(data, config, CheckpointStore(tmp_path), watchers), fit(data, config)

    assert epochs == ["validated"] * 3 + ["all-rows"] * 3
    assert resumed.validation["rows"] == resumed.choices["rows"] == len(data.train)
    for got, wanted in zip(resumed.model.get_weights(), unbroken.model.get_weights(), strict=True):
        np.testing.assert_array_equal(got, wanted)
    with pytest.raises(UserError, match="has had 3 epochs"):
        fit(data, replace(config, epochs=2), CheckpointStore(tmp_path))
    tuned = resumed.model
    moved = (tuned.embedding.get_weights()[0] != data.vocabulary(np.arange(len(data.vectors)))[1]).any(axis=1)
    assert {word for word, has_moved in zip(tuned.encoder.words, moved[2:], strict=True) if has_moved} == set(
        " ".join(data.train.texts).split()
    )


def test_training_stops_when_validation_stops_improving(config, data):
    contrary = replace(data, valid=replace(data.valid, targets=np.roll(data.valid.targets, 1, axis=1)))
    losses = []
    watcher = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: losses.append(logs["val_loss"]))
    config = replace(config, epochs=30, patience=2, learning_rate=0.05)
    fitted = fit(contrary, config, watchers=lambda head, split: [watcher])
    assert fitted.choices["epochs"] == np.argmin(losses) + 1 == len(losses) - 2


def test_a_diverging_loss_names_the_epoch_and_saves_nothing(config, data, tmp_path):
    with pytest.raises(DivergedError, match=r"epoch 1\. Lower `learning_rate`"):
        fit(data, replace(config, learning_rate=1e38, batch_size=4), CheckpointStore(tmp_path))
    assert not list(tmp_path.iterdir())
