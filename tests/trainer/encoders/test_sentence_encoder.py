import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import erf, softmax

from preprocessing.errors import UserError
from tests.trainer.encoders.served import served_vectors
from tests.trainer.encoders.tiny import DIM, HEADS, MAX_LENGTH, make_tiny_encoder, tiny_pieces, tiny_weights
from trainer.encoders.sentence_encoder import SentenceEncoder
from trainer.encoders.source import find_encoder

TEXTS = ["love the pizza", "", "Playing 好吃 at the café! " * 20, "pizza"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return SentenceEncoder.load(find_encoder(make_tiny_encoder(tmp_path_factory.mktemp("encoder"))))


def reference_steps(text, model_type):
    """The tiny transformer in NumPy."""
    pieces = tiny_pieces()
    weights = {name.removeprefix("encoder.layer.0."): w for name, w in tiny_weights(len(pieces)).items()}

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [pieces.index(piece) for piece in ["[CLS]", *text.split(), "[SEP]"]]
    positions = np.arange(len(ids)) + (2 if "roberta" in model_type else 0)
    x = weights["embeddings.word_embeddings.weight"][ids]
    x += weights["embeddings.position_embeddings.weight"][positions]
    if model_type != "distilbert":
        x += weights["embeddings.token_type_embeddings.weight"][0]
    x = norm("embeddings", x)
    parts = (np.hsplit(dense(f"attention.self.{name}", x), HEADS) for name in ("query", "key", "value"))
    heads = [softmax(q @ k.T / np.sqrt(DIM / HEADS), 1) @ v for q, k, v in zip(*parts, strict=True)]
    x = norm("attention.output", x + dense("attention.output.dense", np.hstack(heads)))
    inner = dense("intermediate.dense", x)
    return norm("output", x + dense("output.dense", inner * (1 + erf(inner / np.sqrt(2))) / 2))


@pytest.mark.parametrize(
    ("model_type", "pooling", "normalize", "pool"),
    [
        ("bert", "mean_tokens", True, lambda steps: steps.mean(0) / np.linalg.norm(steps.mean(0))),
        ("distilbert", "cls_token", False, lambda steps: steps[0]),
        ("roberta", "max_tokens", False, lambda steps: steps.max(0)),
        ("xlm-roberta", None, False, lambda steps: steps.mean(0)),
    ],
)
def test_vectors_equal_a_numpy_reference(tmp_path, model_type, pooling, normalize, pool):
    make_tiny_encoder(tmp_path, model_type=model_type, pooling=pooling, normalize=normalize)
    texts = ["pizza", "love the cafe pizza"]
    vectors = SentenceEncoder.load(find_encoder(tmp_path))(tf.constant(texts))
    np.testing.assert_allclose(
        vectors, [pool(reference_steps(text, model_type)) for text in texts], atol=1e-3
    )


def test_no_row_changes_another(encoder):
    texts = [*TEXTS, *("the " * (count % 40) + str(count) for count in range(600)), TEXTS[0], "lone \ud800"]
    together = encoder.encode(texts)
    for row in (0, 1, 2, 3, 17, 333, -2, -1):
        np.testing.assert_allclose(together[row], encoder.encode([texts[row]])[0], atol=1e-5)


def test_no_texts_give_no_vectors(encoder):
    assert encoder.encode([]).shape == encoder(tf.constant([], tf.string)).shape == (0, DIM)


def test_the_parts_make_the_whole(encoder):
    ids = encoder.tokenizer(tf.constant(TEXTS))
    assert ids.shape == (len(TEXTS), MAX_LENGTH)
    np.testing.assert_allclose(encoder.body(ids), encoder.encode(TEXTS), atol=1e-5)


def test_a_frozen_encoder_has_no_dropout_and_nothing_to_train(encoder):
    assert not encoder.trainable_weights
    np.testing.assert_allclose(encoder(tf.constant(TEXTS), training=True), encoder.encode(TEXTS), atol=1e-5)


def test_a_fine_tuned_encoder_comes_back_from_a_file_without_its_folder(folder, tmp_path):
    encoder = SentenceEncoder.load(find_encoder(folder))
    before, text = encoder.encode(TEXTS), tf.constant(TEXTS)
    encoder.trainable = True
    with tf.GradientTape() as tape:
        dropped = encoder(text, training=True)
    assert not np.allclose(dropped, before, atol=1e-3)
    keras.optimizers.SGD(0.1).apply(gradients := tape.gradient(dropped, encoder.weights), encoder.weights)
    assert all(gradient is not None for gradient in gradients)
    after = encoder.encode(TEXTS)
    assert not np.allclose(after, before, atol=1e-3)

    keras.Sequential([keras.Input((), dtype="string"), encoder]).save(tmp_path / "model.keras")
    shutil.rmtree(folder)
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(text), after, atol=1e-5)


def test_a_saved_model_answers_in_a_session(encoder, tmp_path):
    vectors = served_vectors(encoder, tmp_path, [*TEXTS, b"piz\xffza"])
    np.testing.assert_allclose(vectors, encoder.encode([*TEXTS, "pizza"]), atol=1e-5)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_file_that_was_cut_short_is_reported(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(UserError, match="are damaged"):
        SentenceEncoder.load(find_encoder(folder))
