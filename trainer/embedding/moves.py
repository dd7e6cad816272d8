"""The kernels that turn a table's changes into float16 and back, each in one pass."""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from preprocessing.native import Floats, kernel

Halves = NDArray[np.uint16]  # The bits of float16, a type that Numba lacks.

_vectorised = partial(kernel, _nrt=False, fastmath={"reassoc", "contract"})


@intrinsic
def _narrowed(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], ir.HalfType()), ir.IntType(16))

    return types.uint16(types.float32), build


@intrinsic
def _widened(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.uint16), build


@_vectorised
def measure_moves(table: Floats, agreed: Floats, moves: Halves, squares: Floats) -> None:
    """Fill in `table - agreed`, without the padding, and its rows' squared lengths."""
    for row in range(len(table)):
        square = np.float32(0)
        for column in range(moves.shape[1]):
            move = table[row, column] - agreed[row, column]
            moves[row, column] = _narrowed(move)
            square += move * move
        squares[row] = square


@_vectorised
def apply_moves(agreed: Floats, moves: Halves, squares: Floats, least_share: np.float32) -> None:
    """Add to each row its summed move, times `squares / |move|^2` held to [least_share, 1]."""
    for row in range(len(agreed)):
        square = np.float32(0)
        for column in range(moves.shape[1]):
            square += _widened(moves[row, column]) * _widened(moves[row, column])
        share = min(max(squares[row] / square, least_share), np.float32(1)) if square else np.float32(0)
        for column in range(moves.shape[1]):
            agreed[row, column] += share * _widened(moves[row, column])
