"""Runs a kernel's pieces of work on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic


@intrinsic
def claim(_: Any, counter: Any) -> Any:
    """`claim(counter)` gives each caller the next number, so a thread that is held up takes fewer pieces."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, cgutils.intp_t(1), "monotonic")

    return types.intp(counter), build


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="kernel")


def sum_over_pieces(kernel: Callable[..., None], pieces: int, threads: int, *arguments: Any) -> float:
    """Call `kernel(counter, losses, *arguments)` on each thread. It claims pieces and notes their losses."""
    shared = np.zeros(1, np.intp), np.zeros(pieces)
    others = [_pool(threads).submit(kernel, *shared, *arguments) for _ in range(min(threads, pieces) - 1)]
    kernel(*shared, *arguments)
    for other in others:
        other.result()
    return float(shared[1].sum())
