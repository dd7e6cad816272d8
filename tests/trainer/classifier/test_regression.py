"""The solver, the linear heads and the mix of heads, on labels that are drawn from known logits."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from trainer.classifier.heads.linear import PENALTIES, Regression
from trainer.classifier.mixing import fit_mix
from trainer.classifier.solver import fit_logistic
from trainer.classifier.splits import make_splits
from trainer.classifier.tasks.multi_label import f1_threshold
from trainer.classifier.tasks.single_label import SingleLabel, macro_f1_shift


def drawn(log_prior, rows=5_000):
    random = np.random.default_rng(0)
    logits = random.normal(size=(rows, len(log_prior))) + log_prior
    labels = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
    return logits, np.eye(len(log_prior), dtype=bool)[labels]


def regression_on(features, targets):
    splits = make_splits([b"%d" % row for row in range(len(targets))], targets, len(targets), 0)
    return Regression(features, targets, SingleLabel("abc"[: targets.shape[1]]), splits, 0)


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("l2", [0.1, 3.0])
def test_the_solver_agrees_with_scikit_learn(exclusive, l2):
    logits, targets = drawn(np.zeros(3), rows=600)
    features = np.c_[logits, np.random.default_rng(1).normal(size=(600, 40))]
    features = sparse.csr_matrix(features / np.linalg.norm(features, axis=1, keepdims=True), dtype=np.float32)
    prior = logit(targets.mean(axis=0))
    found = fit_logistic(features, targets, np.arange(600), l2, prior, exclusive).logits(features)
    peer = LogisticRegression(C=1 / l2, max_iter=1000)
    if exclusive:
        gaps = softmax(found, axis=1) - peer.fit(features, targets.argmax(1)).predict_proba(features)
    else:
        gaps = expit(found[:, 0]) - peer.fit(features, targets[:, 0]).predict_proba(features)[:, 1]
    assert np.abs(gaps).mean() < 0.02


@pytest.mark.parametrize("classes", [2, 3])
def test_dense_features_of_any_scale_give_the_true_probabilities(classes):
    logits, targets = drawn(np.zeros(classes))
    regression = regression_on(50 * logits + 7, targets)
    for found in (regression.cross_fit().logits, regression.whole.logits(50 * logits + 7)):
        assert np.abs(softmax(found, axis=1) - softmax(logits, axis=1)).mean() < 0.04
    assert regression.l2 in PENALTIES


def test_a_rows_held_out_answer_owes_nothing_to_its_own_label():
    _, targets = drawn(np.zeros(2), rows=400)
    regression = regression_on(sparse.identity(400, format="csr"), targets)
    assert targets[np.arange(400), regression.cross_fit().logits.argmax(1)].mean() < 0.6
    assert targets[np.arange(400), regression.whole.logits(np.eye(400)).argmax(1)].mean() > 0.9


def test_the_mix_cools_an_overconfident_head_and_mutes_a_useless_one():
    logits, targets = drawn(np.zeros(4))
    noise = np.random.default_rng(1).normal(size=logits.shape)
    mix = fit_mix(SingleLabel("abcd"), [4 * logits, noise], targets, np.zeros(4))
    np.testing.assert_allclose(mix.scales, [0.25, 0], atol=0.05)


def test_correcting_for_priors_trades_accuracy_for_macro_f1():
    logits, targets = drawn(np.log([0.85, 0.1, 0.03, 0.02]))
    labels, plain, corrected = (each.argmax(1) for each in (targets, logits, logits + macro_f1_shift(logits)))
    assert f1_score(labels, corrected, average="macro") > f1_score(labels, plain, average="macro") + 0.03
    assert np.mean(corrected == labels) < np.mean(plain == labels)


def test_a_labels_threshold_is_near_the_best_one():
    random = np.random.default_rng(0)
    scores = random.random(5_000) ** 6
    present = random.random(5_000) < scores
    best = max(f1_score(present, scores >= cut) for cut in np.linspace(0.05, 0.95, 19))
    assert f1_score(present, scores >= f1_threshold(scores, present)) > best - 0.01


@pytest.mark.parametrize(
    ("present", "threshold"), [([0, 1, 1, 0], 0.15), ([0, 0, 1, 0], 0.5), ([0] * 4, 0.5)]
)
def test_a_threshold_needs_two_rows_to_stand_on(present, threshold):
    assert f1_threshold(np.array([0.4, 0.3, 0.2, 0.1]), np.array(present, bool)) == pytest.approx(threshold)
