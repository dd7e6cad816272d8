import numpy as np
import pytest
from scipy.special import expit, log_expit

from trainer.models.cbow import Cbow
from trainer.models.skipgram import SkipGram

DISTINCT = {
    "centers": [0, 1],
    "contexts": [[2, 3, -1, -1], [4, 5, 6, 7]],
    "negatives": [[4, 5, 6, 7], [2, 3, 8, 9]],
}
# A negative equals its centre, rows repeat within and between windows, and one window is empty.
REPEATED = {
    "centers": [0, 1, 2],
    "contexts": [[1, -1, 1, 2], [0, 2, -1, -1], [-1, -1, -1, -1]],
    "negatives": [[0, 3, 3, 1], [0, 1, 1, 2], [0, 1, 2, 3]],
}


def reference(tables, windows, averages, at_once, rate):
    """Step `tables` in place, and return the mean loss."""
    v, u = tables
    losses, before = [], (v.copy(), u.copy())
    for center, context, negatives in zip(*windows.values(), strict=True):
        v0, u0 = before if at_once else (v.copy(), u.copy())
        context = [word for word in context if word >= 0]
        outputs = [(center, 1)] + [(word, -1) for word in negatives if word != center]
        for words in filter(None, [context] if averages else [[word] for word in context]):
            vector = v0[words].mean(axis=0)
            losses.append(-sum(log_expit(sign * u0[output] @ vector) for output, sign in outputs))
            for output, sign in outputs:
                pull = rate * sign * expit(-sign * u0[output] @ vector)
                u[output] += pull * vector
                np.add.at(v, words, pull * u0[output] / len(words))
    return np.mean(losses)


@pytest.mark.parametrize("dim", [5, 500])
@pytest.mark.parametrize("kind", [SkipGram, Cbow])
@pytest.mark.parametrize("engine", ["kernel", "tensor"])
@pytest.mark.parametrize("windows", [DISTINCT, REPEATED], ids=["distinct", "repeated"])
def test_a_step_matches_numpy(make, weights, dim, kind, engine, windows):
    model = make(kind, dim, engine=engine, learning_rate=0.1)
    expected = weights(model)
    loss = reference(expected, windows, kind is Cbow, engine == "tensor" or windows is DISTINCT, 0.1)
    logs = model.train_on_batch({name: np.array(ids) for name, ids in windows.items()}, return_dict=True)
    assert logs["loss"] == pytest.approx(loss, 1e-4)
    for actual, wanted in zip(weights(model), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-4)


@pytest.mark.parametrize("kind", [SkipGram, Cbow])
def test_a_vector_is_centred_on_the_whole_table_however_few_are_asked_for(make, weights, kind):
    model = make(kind)
    table = weights(model)[0]
    np.testing.assert_allclose(model.to_vectors(limit=1).matrix, table[:1] - table.mean(axis=0), atol=1e-6)


def test_the_tensor_engine_damps_a_row_that_repeats_often(make, weights):
    moves = []
    for repeats in (1, 8, 100):
        model = make(SkipGram, engine="tensor")
        before = weights(model)[0]
        window = {"centers": [0], "contexts": [[1]], "negatives": [[2]]}
        model.train_on_batch({name: np.array(ids * repeats) for name, ids in window.items()})
        moves.append((weights(model)[0] - before)[1])
    np.testing.assert_allclose(moves[1:], [8 * moves[0]] * 2, atol=1e-5)
