"""Lets a kernel's threads wait only for the earlier pieces of work that touch the same rows.

The result is that of doing the pieces in order, and no thread idles at a barrier.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from preprocessing.native import Longs, inline


def last_holders(held: Longs) -> Longs:
    """For each piece, the last one before it that `held` the same thing, or else -1."""
    order = np.argsort(held, kind="stable")
    before = np.full(len(held), -1)
    before[order[1:]] = np.where(np.diff(held[order]) == 0, order[:-1], -1)
    return before


def _address(context: Any, builder: Any, flags: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(flags)(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def announce(_: Any, done: Any, piece: Any) -> Any:
    """`announce(done, piece)` sets a piece's byte. A thread that sees it also sees what the piece wrote."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store_atomic(cgutils.int8_t(1), _address(context, builder, done, arguments), "release", 1)

    return types.none(done, types.intp), build


@intrinsic
def _is_announced(_: Any, done: Any, piece: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, done, arguments), "acquire", 1)

    return types.uint8(done, types.intp), build


@intrinsic
def _let_others_run(_: Any) -> Any:
    def build(context: Any, builder: Any, *_: Any) -> Any:
        kind = ir.FunctionType(cgutils.int32_t, [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.int32(), build


@inline
def wait_for(done: Any, piece: int) -> None:
    while piece >= 0 and not _is_announced(done, piece):
        _let_others_run()
