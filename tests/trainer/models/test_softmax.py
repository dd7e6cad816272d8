import numpy as np
import pytest
from scipy.special import softmax

from preprocessing.corpus.vocabulary import Vocabulary
from trainer.models.softmax import SoftmaxSkipGram


def test_a_step_matches_numpy(make, weights):
    model = make(SoftmaxSkipGram)
    v, w, b = weights(model)
    words, targets = np.array([1, 1, 4]), np.array([2, 3, 2])
    chances = softmax(v[words] @ w.T + b, axis=1)
    errors = (chances - np.eye(12)[targets]) / 3
    new_v = v.copy()
    np.add.at(new_v, words, -errors @ w)

    logs = model.train_on_batch(words, targets, return_dict=True)
    assert logs["loss"] == pytest.approx(-np.log(chances[range(3), targets]).mean(), 1e-5)
    for actual, wanted in zip(
        weights(model), [new_v, w - errors.T @ v[words], b - errors.sum(0)], strict=True
    ):
        np.testing.assert_allclose(actual, wanted, atol=1e-5)


def test_the_first_weights(weights):
    v, w, b = weights(SoftmaxSkipGram(Vocabulary([str(n) for n in range(400)], np.ones(400)), dim=100))
    assert (v.min(), v.max()) == pytest.approx((-1, 1), abs=0.01)
    assert abs(w).max() == pytest.approx(2 / 100**0.5, abs=0.005)  # Cut at two deviations.
    assert not b.any()
