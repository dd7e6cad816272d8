"""Running a batch that holds much text a few rows at a time.

A text model needs memory for each character of a call: for the hybrid's n-grams, some 500 times the text.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from serving.server.tensor_specs import Arrays, row_count

MAX_PIECE_BYTES = 2**17


def run_in_pieces(run: Callable[[Arrays], Arrays], inputs: Arrays) -> Arrays:
    """What `run(inputs)` gives, for a model whose rows do not affect each other."""
    pieces = _cut(inputs)
    if len(pieces) == 1:
        return run(inputs)
    results = [run(piece) for piece in pieces]
    widths = {tuple(array.shape[1:] for array in outputs.values()) for outputs in results}
    if len(widths) > 1 or list(map(row_count, results)) != list(map(row_count, pieces)):
        return run(inputs)  # Some output is padded to the longest row, or is not by row.
    return {name: np.concatenate([outputs[name] for outputs in results]) for name in results[0]}


def _cut(inputs: Arrays) -> list[Arrays]:
    """Runs of rows whose strings fit in a piece. A row that is larger goes alone."""
    strings = [array for array in inputs.values() if array.dtype == object]
    if sum(sum(map(len, array.flat)) for array in strings) <= MAX_PIECE_BYTES:
        return [inputs]
    row_sizes = np.hstack([np.vectorize(len, [int])(array).reshape(len(array), -1) for array in strings]).sum(
        1
    )
    starts, size = [0], 0
    for row, row_size in enumerate(row_sizes):
        if size and size + row_size > MAX_PIECE_BYTES:
            starts.append(row)
            size = 0
        size += row_size
    return [
        {name: array[start:end] for name, array in inputs.items()}
        for start, end in pairwise([*starts, len(row_sizes)])
    ]
