"""Cutting a request into runs of rows that each take the model a short time, and joining their outputs.

That also bounds memory: for the hybrid's n-grams, a call needs some 500 times the size of its text.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from serving.server.tensor_specs import Arrays, row_count

MAX_SLICE_ROWS = 256
MAX_SLICE_BYTES = 2**16


class Slice(NamedTuple):
    inputs: Arrays
    rows: int
    text_bytes: int


def whole(inputs: Arrays) -> Slice:
    text_bytes = sum(sum(map(len, array.flat)) for array in inputs.values() if array.dtype == object)
    return Slice(inputs, row_count(inputs) or 1, text_bytes)


def fits(rows: int, text_bytes: int) -> bool:
    return rows <= MAX_SLICE_ROWS and text_bytes <= MAX_SLICE_BYTES


def cut(request: Slice) -> list[Slice]:
    """The inputs must share their first dimension. A row that is larger than a slice goes alone."""
    if fits(request.rows, request.text_bytes):
        return [request]
    row_sizes = np.zeros(request.rows, int)
    for array in request.inputs.values():
        if array.dtype == object:
            row_sizes += np.vectorize(len, [int])(array).reshape(request.rows, -1).sum(1)
    starts, size = [0], 0
    for row, row_size in enumerate(row_sizes.tolist()):
        if row and not fits(row - starts[-1] + 1, size + row_size):
            starts.append(row)
            size = 0
        size += row_size
    return [whole(rows_of(request.inputs, *span)) for span in pairwise([*starts, request.rows])]


def rows_of(arrays: Arrays, start: int, end: int) -> Arrays:
    return {name: array[start:end] for name, array in arrays.items()}


def stack(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def can_join(slices: Sequence[Slice], outputs: Sequence[Arrays]) -> bool:
    """False where some output is padded to the longest row, or is not by row."""
    widths = {tuple(array.shape[1:] for array in part.values()) for part in outputs}
    return len(widths) == 1 and list(map(row_count, outputs)) == [part.rows for part in slices]
