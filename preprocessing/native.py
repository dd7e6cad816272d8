"""What the Numba kernels share: how they are compiled, quick random numbers, and hints about memory."""

import ctypes
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]

CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
_MADV_COLLAPSE = 25
_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use and keep the machine code on disk. Without the GIL, threads run it at once."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
        compiled.enable_caching()
    return compiled


def bare_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references to them in its loops."""
    return kernel(function, _nrt=False)


def inline(function: Function) -> Function:
    """A part of a kernel, compiled into each caller."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False)(function)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts to load `array[index]`, which need not exist."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)]))

    return types.none(array, index), build


def emit_prefetch(builder: Any, address: Any) -> None:
    int32 = cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    options = int32(0), int32(3), int32(1)  # To read, into every level, data.
    builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *options])


@inline
def random_bits(seed: np.uint64, counter: int) -> np.uint64:
    """Draw number `counter` of a SplitMix64 stream. NumPy's generators cost a call a draw in a kernel."""
    bits = seed + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: np.uint64, bound: int) -> int:
    """A number in [0, bound) from the upper half of `bits`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def all_within(ids: Ints, lowest: int, bound: int) -> bool:
    """Whether every id is in [lowest, bound)."""
    greatest = np.uint32(0)
    for nth in range(len(ids)):
        greatest = max(greatest, np.uint32(ids[nth] - lowest))  # One below `lowest` wraps round.
    return bool(greatest < bound - lowest)


def stream(*keys: int) -> np.uint64:
    """The seed of the stream that belongs to these numbers, such as a run's seed, an epoch and a batch."""
    return np.random.SeedSequence(keys).generate_state(1, np.uint64)[0]


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An empty array that starts on a cache line, which TensorFlow takes over without a copy."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.empty(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def as_ids(ids: NDArray[Any]) -> Ints:
    """Contiguous int32. An id too wide for that stays out of range, where a cast would wrap it round."""
    limits = np.iinfo(np.int32)
    return np.ascontiguousarray(ids if ids.dtype == np.int32 else ids.clip(limits.min, limits.max), np.int32)


@lru_cache(maxsize=16)
def prefer_huge_pages(address: int, size: int) -> None:
    """Ask Linux to move this memory to 2 MB pages, so that reading rows at random seldom misses the TLB."""
    skipped = -address % _HUGE_PAGE
    if sys.platform == "linux" and (length := (size - skipped) // _HUGE_PAGE * _HUGE_PAGE) > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(address + skipped), ctypes.c_size_t(length), _MADV_COLLAPSE)


def keep_freed_memory() -> None:
    """Ask glibc to keep freed blocks of up to 32 MB, so that the pages of each batch do not fault anew.

    It would learn that by itself, but `tf.data`'s generators switch its learning off.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TOP_PAD, 64 << 20)
