import numpy as np
import pytest
import tensorflow as tf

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


def reference_in_runs(tables, words, runs, contexts, counts, rate, most_weight):
    v, u, b, c, v_sums, u_sums = tables
    loss = 0
    for i, cells in zip(words, map(slice, runs, runs[1:]), strict=False):
        j, weights = contexts[cells], np.minimum(1, (counts[cells] / 10) ** 0.75)
        errors = u[j] @ v[i] + b[i] + c[j] - np.log(counts[cells])
        loss += weights @ errors**2 / 2
        pulls = rate * weights * errors
        of_word, of_contexts = pulls @ np.c_[u[j], np.ones(len(j))], np.outer(pulls, np.r_[v[i], 1])
        step = of_word * min(1, most_weight / weights.sum()) / np.sqrt(v_sums[i])
        steps = of_contexts / np.sqrt(u_sums[j])[:, None]
        v[i], b[i], u[j], c[j] = v[i] - step[:-1], b[i] - step[-1], u[j] - steps[:, :-1], c[j] - steps[:, -1]
        v_sums[i] += np.mean(of_word**2)
        u_sums[j] += np.mean(of_contexts**2, axis=1)
    return loss


@pytest.mark.parametrize(("dim", "rate", "most_weight"), [(5, 0.05, 2), (5, 0.16, 1.25), (500, 0.01, 2)])
def test_mirrored_runs_match_numpy(make, weights, dim, rate, most_weight):
    model, random = make(Glove, dim, words=20, learning_rate=rate), np.random.default_rng(0)
    words, runs = np.array([19, 3, 19, 0]), np.array([0, 16, 17, 17 + 5, 17 + 5 + 2])
    contexts = np.concatenate([random.permutation(20)[:size] for size in np.diff(runs)])
    counts = random.choice(COUNTS, len(contexts))
    v, u, b, c, v_sums, u_sums = expected = weights(model)
    loss = sum(
        reference_in_runs(tables, words, runs, contexts, counts, rate, most_weight)
        for tables in (expected, (u, v, c, b, u_sums, v_sums))
    )
    batch = {"words": words, "runs": runs, "contexts": contexts, "mirrored": np.array(True)}
    [logged] = model.fit(tf.data.Dataset.from_tensors((batch, np.log(counts))), shuffle=False).history["loss"]
    assert logged == pytest.approx(loss / len(contexts) / 2, 1e-4)
    for actual, wanted in zip(weights(model), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-4)
    with pytest.raises(ValueError, match="Only the kernel"):
        model(batch)


def test_a_run_that_is_too_long_or_outside_the_cells_changes_nothing(make, weights):
    model = make(Glove, words=20)
    before, cells = weights(model), {"words": [0], "contexts": np.arange(17), "y": np.zeros(17), "rate": 0.1}
    tables = [table.numpy() for table in model.tables]
    for runs in [0, 17], [10, 18], [-1, 3], [5, 3]:
        with pytest.raises(ValueError, match="A run must have up to 16"):
            model.kernel_step(
                tables, {name: np.array(each) for name, each in (cells | {"runs": runs}).items()}
            )
    np.testing.assert_equal(tables[0][:, :5], before[0])


def test_a_mirrored_batch_is_its_cells_and_then_their_mirrors(make, weights):
    model, plain = (make(Glove, 5, engine="kernel") for _ in range(2))
    words, contexts = REPEATED.values()
    both = {"words": np.r_[words, contexts], "contexts": np.r_[contexts, words]}
    mirrored = {**REPEATED, "mirrored": np.array(True)}
    logs = model.train_on_batch(mirrored, np.log(COUNTS), return_dict=True)
    assert logs == pytest.approx(plain.train_on_batch(both, np.log([*COUNTS, *COUNTS]), return_dict=True))
    for actual, wanted in zip(weights(model), weights(plain), strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-6)


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_turns_that_share_rows_come_out_as_if_taken_in_order(make, weights, threads):
    model, plain = make(Glove, 5, words=40, threads=threads), make(Glove, 5, words=40)
    random = np.random.default_rng(0)
    groups = random.integers(4, size=(60, 2))  # Of ten words each.
    ids = 10 * groups[:, :, None] + random.integers(10, size=(60, 2, 500))
    targets = np.log(random.choice(COUNTS, (60, 500)))
    tiles, swapped = random.integers(60, size=100), random.integers(2, size=100)
    sides = np.c_[swapped, 1 - swapped]
    batch = {"words": ids[:, 0].ravel(), "contexts": ids[:, 1].ravel(), "tiles": 500 * np.arange(61)}
    batch["turns"] = np.c_[tiles, swapped, groups[tiles[:, None], sides]]
    logs = model.fit(tf.data.Dataset.from_tensors((batch, targets.ravel())), shuffle=False).history

    in_order = {"words": ids[tiles, swapped].ravel(), "contexts": ids[tiles, 1 - swapped].ravel()}
    expected = plain.train_on_batch(in_order, targets[tiles].ravel(), return_dict=True)
    assert {name: value for name, [value] in logs.items()} == pytest.approx(expected, 1e-5)
    for actual, wanted in zip(weights(model), weights(plain), strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-4)


def test_the_output_the_loss_and_the_vector_by_hand(make):
    model = make(Glove, dim=2, x_max=16, alpha=0.5)
    for table, row in zip(model.tables, ([1, 2], [3, 4], 0.5, 0.25), strict=False):
        model.set_rows(table, [0], np.array([row]))
    cell = {"words": np.array([0]), "contexts": np.array([0])}
    assert model(cell).numpy() == pytest.approx([11.75])
    loss = model.compute_loss(cell, np.log([4]), model(cell))
    assert float(loss) == pytest.approx(0.5 * (11.75 - np.log(4)) ** 2 / 2)
    assert model.to_vectors()["w0"].tolist() == [2, 3]
