from itertools import product

import keras
import numpy as np
import pytest
import tensorflow as tf

from trainer.models.cbow import Cbow
from trainer.models.glove import Glove
from trainer.models.skipgram import SkipGram
from trainer.models.softmax import SoftmaxSkipGram

WINDOW = {"centers": np.array([0]), "contexts": np.array([[1, -1]]), "negatives": np.array([[2]])}
BATCHES = {
    Glove: ({"words": np.array([0]), "contexts": np.array([1])}, np.array([2.0])),
    SkipGram: (WINDOW, None),
    Cbow: (WINDOW, None),
    SoftmaxSkipGram: (np.array([0]), np.array([1])),
}


@pytest.mark.parametrize("kind", BATCHES)
def test_a_loaded_model_trains_on_as_the_saved_one_does(make, weights, tmp_path, kind):
    model = make(kind)
    model.train_on_batch(*BATCHES[kind])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    for each in (model, loaded):
        each.train_on_batch(*BATCHES[kind])
    np.testing.assert_equal(weights(loaded), weights(model))
    assert loaded.to_vectors().words == model.vocabulary.words


@pytest.mark.parametrize("engine", ["kernel", "tensor"])
@pytest.mark.parametrize("kind", [Glove, SkipGram])
def test_rows_outside_a_batch_do_not_change(make, weights, kind, engine):
    model = make(kind, words=10_000, engine=engine)
    before = weights(model)
    model.train_on_batch(*BATCHES[kind])
    np.testing.assert_equal([table[3:] for table in weights(model)], [table[3:] for table in before])
    assert not np.array_equal(weights(model)[0], before[0])


@pytest.mark.parametrize("engine", ["kernel", "tensor"])
def test_the_logged_loss_is_the_mean_whatever_the_batches(make, engine):
    model = make(Glove, engine=engine, learning_rate=0)
    cells, log_counts = {"words": np.arange(11), "contexts": np.arange(11)[::-1]}, np.linspace(0, 5, 11)
    expected = float(model.compute_loss(cells, log_counts, model(cells)))
    for size in (5, 11):
        dataset = tf.data.Dataset.from_tensor_slices((cells, log_counts)).batch(size)
        assert model.fit(dataset, shuffle=False, verbose=0).history["loss"] == pytest.approx([expected], 1e-4)
    assert model.evaluate(dataset, return_dict=True, verbose=0)["loss"] == pytest.approx(expected, 1e-4)


def test_the_logged_loss_still_moves_after_a_billion_examples(make):
    model = make(Glove)
    model.mean_loss.update_state(1.0, sample_weight=1e9)
    model.mean_loss.update_state(11.0, sample_weight=1.0)
    assert float(model.mean_loss.result()) - 1 == pytest.approx(1e-8, 1e-3)


def test_the_frozen_layers_give_a_words_vector(make):
    model = make(SkipGram)
    vectorize, embedding = model.to_frozen_embedding()
    np.testing.assert_array_equal(embedding(vectorize(["W3"]))[0, 0], model.to_vectors()["w3"])
    assert not embedding.trainable_weights


@pytest.mark.parametrize("kind", [Glove, SkipGram])
def test_the_kernel_refuses_an_id_outside_the_vocabulary(make, weights, kind):
    model, (inputs, targets) = make(kind), BATCHES[kind]
    before = weights(model)
    for name, wrong in product(inputs, [12, -2, 1 << 32]):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"Ids must be from (0|-1) to 11"):
            model.train_on_batch(inputs | {name: np.full_like(inputs[name], wrong)}, targets)
    np.testing.assert_equal(weights(model), before)
