"""Logistic regression on sparse rows, by stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013).

The weights are kept at `W = X.T @ A / l2`, where row i of A tends to the residual `y_i - p_i`. Each visit to
a row takes one Newton step in its A. That needs no learning rate, costs two passes over the row's entries,
and on text converges in about four epochs.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from preprocessing.lanes import LANES, as_rows, load, store
from preprocessing.native import Floats, Ints, Longs, aligned, bare_kernel, inline

_TOLERANCE = 0.03  # The root mean square of the rows' distance from their optimum.
_MOST_EPOCHS = 30
_INTERCEPT_FEATURE = 0.3  # Small beside a row's length of 1, which keeps the rows from resembling each other.


class Linear(NamedTuple):
    kernel: np.ndarray
    bias: np.ndarray

    def logits(self, features: Any) -> np.ndarray:
        return features @ self.kernel + self.bias


def fit_logistic(
    features: sparse.csr_matrix,
    targets: np.ndarray,
    rows: np.ndarray,
    l2: float,
    prior_logits: np.ndarray,
    exclusive: bool,
    seed: int = 0,
) -> Linear:
    """Minimise the summed cross-entropy of `rows`, plus `l2 / 2 * |kernel|^2`.

    `targets` is True for a row's labels. `exclusive` labels share a softmax, and others have a sigmoid each.
    The bias is drawn towards `prior_logits`. Rows should have a length of about 1.
    """
    labels = targets.shape[1]
    width = LANES * math.ceil(labels / LANES)
    weights, scratch = aligned((features.shape[1], width), np.float32), aligned((3, width), np.float32)
    weights[:] = scratch[:] = 0
    bias, logits, curvatures = scratch
    bias[:labels] = prior_logits
    matrix = features.indptr.astype(np.int64), features.indices.astype(np.int32, copy=False), features.data
    duals, random = np.zeros(targets.shape, np.float32), np.random.default_rng(seed)
    registers: Any = [as_rows(array.reshape(-1, LANES)) for array in (weights, bias, logits)]
    state: Any = np.ascontiguousarray(targets), duals, logits, curvatures, np.float32(l2), exclusive
    for _ in range(_MOST_EPOCHS):
        if _epoch(random.permutation(rows), *matrix, *registers, *state) < _TOLERANCE**2 * len(rows):
            break
    return Linear(np.ascontiguousarray(weights[:, :labels]), bias[:labels].copy())


@bare_kernel
def _epoch(
    order: Longs,
    starts: Longs,
    columns: Ints,
    values: Floats,
    weights: Any,
    bias: Any,
    logit_registers: Any,
    targets: Any,
    duals: Floats,
    logits: Floats,
    curvatures: Floats,
    l2: np.float32,
    exclusive: bool,
) -> float:
    """Visit the rows in `order`. A register holds sixteen labels, and `logits` is the registers' memory."""
    blocks, distance = len(logit_registers), np.float64(0)
    intercept = np.float32(_INTERCEPT_FEATURE**2)
    for row in order:
        at, x = columns[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        squared_length = intercept
        for entry in range(len(x)):
            squared_length += x[entry] * x[entry]
        for block in range(blocks):
            summed = load(bias, block, 0)
            for entry in range(len(x)):
                summed += x[entry] * load(weights, at[entry] * blocks + block, 0)
            store(logit_registers, block, 0, summed)

        _activate(logits, targets.shape[1], exclusive)
        distance += _newton_step(targets[row], duals[row], logits, curvatures, squared_length / l2, exclusive)

        for block in range(blocks):
            step = load(logit_registers, block, 0) / l2
            store(bias, block, 0, load(bias, block, 0) + intercept * step)
            for entry in range(len(x)):
                place = at[entry] * blocks + block
                store(weights, place, 0, load(weights, place, 0) + x[entry] * step)
    return distance


@inline
def _activate(logits: Floats, labels: int, exclusive: bool) -> None:
    """Logits to probabilities, in place."""
    one, top, total = np.float32(1), logits[0], np.float32(0)
    if not exclusive:
        for label in range(labels):
            logits[label] = one / (one + np.exp(-logits[label]))
        return
    for label in range(labels):
        top = max(top, logits[label])
    for label in range(labels):
        logits[label] = np.exp(logits[label] - top)
        total += logits[label]
    for label in range(labels):
        logits[label] /= total


@inline
def _newton_step(
    target: Any, dual: Floats, step: Floats, curvatures: Floats, leverage: np.float32, exclusive: bool
) -> np.float32:
    """Move one row's `dual`, and return its squared distance from the residual.

    `step` comes with the row's probabilities and leaves with the move. `leverage` is how far a move of 1
    shifts the row's own logits. The curvature is taken halfway to the goal, which keeps long steps stable.
    """
    zero, one = np.float32(0), np.float32(1)
    distance, total_step, total_curvature = zero, zero, np.float32(1e-30)
    for label in range(len(dual)):
        gap = np.float32(target[label]) - step[label] - dual[label]
        halfway = min(max(step[label] + gap * np.float32(0.5), zero), one)
        curvature = halfway if exclusive else halfway * (one - halfway)
        damping = one / (one + leverage * curvature)
        step[label], curvatures[label] = gap * damping, curvature * damping
        distance += gap * gap
        total_step += step[label]
        total_curvature += curvatures[label]
    excess = total_step / total_curvature if exclusive else zero  # A softmax's residuals add up to 0.
    for label in range(len(dual)):
        step[label] -= excess * curvatures[label]
        dual[label] += step[label]
    return distance
