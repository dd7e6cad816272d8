"""Splitting rows, fitting linear heads and calibrating: the parts of a fit that need no network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import f1_score
from trainer.classifier.calibration import calibrate, fit_mix
from trainer.classifier.linear import PENALTIES, LinearTrainer, fit_linear

from trainer.checkpoints import CheckpointStore
from trainer.classifier.splits import Split, stratified_splits


def distinct(count):
    return [b"%d" % row for row in range(count)]


def test_few_rows_are_each_held_out_once():
    splits = stratified_splits(distinct(100), np.arange(100) % 2, seed=0)
    assert [np.bincount(split.held_out % 2).tolist() for split in splits] == [[10, 10]] * 5
    assert sorted(np.concatenate([split.held_out for split in splits])) == list(range(100))


@pytest.mark.parametrize(("rows", "held_out"), [(2_000, 400), (50_000, 5_000)])
def test_many_rows_get_one_stratified_split(rows, held_out):
    targets = (np.arange(rows) % 10 == 0).astype(int)
    (split,) = stratified_splits(distinct(rows), targets, seed=0)
    assert (len(split.held_out), targets[split.held_out].sum()) == (held_out, held_out // 10)


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 3)), max_size=60), st.integers(0, 9))
def test_duplicates_stay_together_and_every_label_trains(rows, seed):
    sentences, targets = np.array([*rows, (97, 0), (98, 0), (99, 0)]).T
    for split in stratified_splits([b"%d" % row for row in sentences], targets, seed):
        assert not set(sentences[split.train]) & set(sentences[split.held_out])
        assert set(targets[split.train]) == set(targets)


def test_one_row_for_each_label_still_trains():
    (split,) = stratified_splits(distinct(2), np.arange(2), seed=0)
    assert split.train.tolist() == split.held_out.tolist() == [0, 1]


def drawn(log_prior, rows=5_000):
    """True logits, and labels drawn from them."""
    random = np.random.default_rng(0)
    logits = random.normal(size=(rows, len(log_prior))) + log_prior
    return logits, np.argmax(logits + random.gumbel(size=logits.shape), axis=1)


def test_the_mix_cools_an_overconfident_head_and_mutes_a_useless_one():
    logits, targets = drawn(np.zeros(4))
    noise = np.random.default_rng(1).normal(size=logits.shape)
    mix = fit_mix([4 * logits, noise], targets, np.zeros(4))
    np.testing.assert_allclose(mix.scales, [0.25, 0], atol=0.05)


def test_correcting_for_priors_trades_accuracy_for_macro_f1():
    log_prior = np.log([0.85, 0.1, 0.03, 0.02])
    logits, targets = drawn(log_prior)
    plain, corrected = (
        calibrate([logits], targets, log_prior, macro_f1).apply([logits]).argmax(1)
        for macro_f1 in (False, True)
    )
    assert f1_score(targets, corrected, average="macro") > f1_score(targets, plain, average="macro") + 0.03
    assert np.mean(corrected == targets) < np.mean(plain == targets)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
def test_a_linear_head_recovers_the_true_probabilities(classes, stored):
    logits, targets = drawn(np.zeros(classes))
    features = stored(logits if stored is sparse.csr_matrix else 50 * logits + 7)
    fitted = fit_linear(features, targets, l2=1.0, seed=0).logits(features)
    assert np.abs(softmax(fitted, axis=1) - softmax(logits, axis=1)).mean() < 0.02


def test_a_linear_head_comes_back_from_its_checkpoint(tmp_path):
    features, targets = drawn(np.zeros(3), rows=300)
    split = Split("only", np.arange(200), np.arange(200, 300))
    first, again = (
        LinearTrainer("head", lambda _: features, labels, None, 0, CheckpointStore(tmp_path))
        for labels in (targets, targets[::-1])
    )
    logits = first.validate([split], np.zeros(3))
    assert first.l2 in PENALTIES
    again.l2 = first.l2
    np.testing.assert_array_equal(again.fit(split).logits(features[200:]), logits)
