"""How a job that is older than the setting `adapt` joins its words to the old vectors.

A finished job writes its vectors again from its checkpoint, so this arithmetic must stay as it is.
"""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from preprocessing.native import Floats, Longs

# Vector files hold no counts. If the last word was seen this often, Zipf's law gives the others'.
_RAREST_COUNT = 25


def blended(trained: Floats, counts: Longs, ids: Longs, new_ids: Longs, old: Floats, rows: Longs) -> Floats:
    """`old` and then the words `new_ids`. Each of `rows` moves as its count weighs against its old one."""
    trained = _aligned(trained, ids, old[rows])
    matrix = np.concatenate([old, trained[new_ids]])
    old_counts = _RAREST_COUNT * len(old) / (rows + 1)
    matrix[rows] += (counts[ids] / (counts[ids] + old_counts))[:, None] * (trained[ids] - matrix[rows])
    return matrix


def centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=0)


def mean_length(vectors: Floats) -> float:
    return float(np.linalg.norm(vectors, axis=1).mean()) or 1.0


def _aligned(vectors: Floats, anchors: Longs, targets: Floats) -> Floats:
    """Shift, rotate and scale `vectors` so that those of the `anchors` come nearest to `targets`."""
    vectors = vectors - vectors[anchors].mean(axis=0)
    rotation, _ = orthogonal_procrustes(vectors[anchors], centred(targets))
    scale = mean_length(centred(targets)) / mean_length(vectors[anchors])
    return vectors @ (scale * rotation) + targets.mean(axis=0)
