"""What several kinds of input share: padding, and tables of hashed runs of characters."""

import base64
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


def padded(rows: Sequence[Sequence[int]], padding: int) -> Ids:
    width = max(1, *map(len, rows))
    return np.array([[*row, *[padding] * (width - len(row))] for row in rows], np.int32)


def read_keys(encoded: str) -> Ids:
    """They rise, and the last is above any hash, so a search always ends on one."""
    return np.frombuffer(base64.b64decode(encoded), "<i4").astype(np.int32, copy=False)
