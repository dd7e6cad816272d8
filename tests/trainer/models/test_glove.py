import numpy as np
import pytest

from trainer.models.glove import Glove

COUNTS = np.array([0.2, 3, 10, 500])
DISTINCT = {"words": np.array([0, 1, 2, 3]), "contexts": np.array([3, 2, 5, 0])}
REPEATED = {"words": np.array([0, 0, 2, 0]), "contexts": np.array([3, 2, 3, 0])}


def reference(tables, cells, at_once, rate=0.05):
    """Step `tables` in place, and return the mean loss."""
    v, u, b, c, v_sums, u_sums = tables
    losses, before = [], [table.copy() for table in tables]
    for i, j, count in zip(cells["words"], cells["contexts"], COUNTS, strict=True):
        v0, u0, b0, c0, v_sums0, u_sums0 = before if at_once else [table.copy() for table in tables]
        weight, error = min(1, (count / 10) ** 0.75), v0[i] @ u0[j] + b0[i] + c0[j] - np.log(count)
        losses.append(weight * error**2 / 2)
        sides = (v, b, v_sums, v_sums0, i, u0[j]), (u, c, u_sums, u_sums0, j, v0[i])
        for vectors, biases, sums, sums0, row, other in sides:
            steps = rate * weight * error * np.r_[other, 1]
            vectors[row] -= steps[:-1] / np.sqrt(sums0[row])
            biases[row] -= steps[-1] / np.sqrt(sums0[row])
            sums[row] += np.mean(steps**2)
    return np.mean(losses)


@pytest.mark.parametrize("dim", [5, 500])
@pytest.mark.parametrize("engine", ["kernel", "tensor"])
@pytest.mark.parametrize("cells", [DISTINCT, REPEATED], ids=["distinct", "repeated"])
def test_a_step_matches_numpy(make, weights, dim, engine, cells):
    model = make(Glove, dim, engine=engine, learning_rate=0.05)
    expected = weights(model)
    # With distinct rows, both engines are held to the one reference.
    loss = reference(expected, cells, at_once=engine == "tensor" or cells is DISTINCT)
    assert model.train_on_batch(cells, np.log(COUNTS), return_dict=True)["loss"] == pytest.approx(loss, 1e-4)
    for actual, wanted in zip(weights(model), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-4)


def test_a_mirrored_batch_is_its_cells_and_then_their_mirrors(make, weights):
    model, plain = (make(Glove, 5, engine="kernel") for _ in range(2))
    words, contexts = REPEATED.values()
    both = {"words": np.r_[words, contexts], "contexts": np.r_[contexts, words]}
    mirrored = {**REPEATED, "mirrored": np.array(True)}
    logs = model.train_on_batch(mirrored, np.log(COUNTS), return_dict=True)
    assert logs == pytest.approx(plain.train_on_batch(both, np.log([*COUNTS, *COUNTS]), return_dict=True))
    for actual, wanted in zip(weights(model), weights(plain), strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-6)
    with pytest.raises(ValueError, match="Only the kernel"):
        model(mirrored)


def test_the_output_the_loss_and_the_vector_by_hand(make):
    model = make(Glove, dim=2, x_max=16, alpha=0.5)
    for table, row in zip(model.tables, ([1, 2], [3, 4], 0.5, 0.25), strict=False):
        model.set_rows(table, [0], np.array([row]))
    cell = {"words": np.array([0]), "contexts": np.array([0])}
    assert model(cell).numpy() == pytest.approx([11.75])
    loss = model.compute_loss(cell, np.log([4]), model(cell))
    assert float(loss) == pytest.approx(0.5 * (11.75 - np.log(4)) ** 2 / 2)
    assert model.to_vectors()["w0"].tolist() == [2, 3]
