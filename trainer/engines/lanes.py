"""SIMD values for Numba, so that a kernel holds a vector in registers and still reads like its formula.

Left to vectorise a loop over 50 or 100 floats, the compiler spends most of the time on overlap checks and
remainders. Here the width is part of the array's type: `as_blocks(table)[row, block]` is up to 112 floats,
`load` makes them one value, and `+ - * /` work on such values and on numbers. LLVM maps each eight floats
to the registers that the machine has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from preprocessing.native import CACHE_LINE, Floats, inline, prefetch

Blocks = NDArray[np.void]

LANES = 8
_MOST_REGISTERS = 14  # Of the sixteen in AVX2. The other two hold a factor and an operand.
_REGISTER = ir.VectorType(ir.FloatType(), LANES)


def padded_width(dim: int) -> int:
    """The least row length from `dim` up that divides into equal blocks of whole registers."""
    blocks = _block_count(dim)
    return blocks * LANES * math.ceil(dim / (blocks * LANES))


def _block_count(width: int) -> int:
    return math.ceil(width / (LANES * _MOST_REGISTERS))


def as_blocks(table: Floats) -> Blocks:
    """View a [rows, padded width] table as [rows, blocks]."""
    return table.view([("floats", np.float32, (table.shape[1] // _block_count(table.shape[1]),))])


class _Block(types.Type):
    def __init__(self, registers: int) -> None:
        self.registers = registers
        super().__init__(f"Block({registers})")


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: _Block) -> None:
        super().__init__(manager, block, ir.ArrayType(_REGISTER, block.registers))


def _block_in(table: Any) -> _Block:
    return _Block(table.dtype.size // (4 * LANES))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    table = signature.args[0]
    place = [context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (1, 2)]
    view = context.make_array(table)(context, builder, arguments[0])
    first = builder.bitcast(
        cgutils.get_item_pointer(context, builder, table, view, place), _REGISTER.as_pointer()
    )
    return [builder.gep(first, [cgutils.intp_t(n)]) for n in range(_block_in(table).registers)]


def _registers(context: Any, builder: Any, value: Any, kind: Any, count: int) -> list[Any]:
    """A block's registers or, for a number, `count` registers full of it."""
    if isinstance(kind, _Block):
        return cgutils.unpack_tuple(builder, value, count)
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_REGISTER(ir.Undefined), number, cgutils.int32_t(0))
    return [builder.shuffle_vector(single, single, ir.VectorType(cgutils.int32_t, LANES)(None))] * count


def _lanewise(kinds: tuple[Any, ...], operation: Callable[..., Any]) -> Any:
    block = next(kind for kind in kinds if isinstance(kind, _Block))

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        operands = [
            _registers(context, builder, value, kind, block.registers)
            for value, kind in zip(arguments, kinds, strict=True)
        ]
        return cgutils.pack_array(
            builder, [operation(builder, *each) for each in zip(*operands, strict=True)]
        )

    return block(*kinds), build


@intrinsic
def load(_: Any, table: Any, row: Any, block: Any) -> Any:
    """`load(table, row, block)`, with no check of bounds."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return _block_in(table)(table, row, block), build


@intrinsic
def store(_: Any, table: Any, row: Any, block: Any, value: Any) -> Any:
    """`store(table, row, block, value)`, where the value is a block or a number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments)
        registers = _registers(context, builder, arguments[3], value, len(addresses))
        for register, address in zip(registers, addresses, strict=True):
            builder.store(register, address, align=4)

    return types.none(table, row, block, value), build


@intrinsic
def total(_: Any, block: Any) -> Any:
    """`total(block)` adds up its floats, always in the same order."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums = cgutils.unpack_tuple(builder, arguments[0], block.registers)
        while len(sums) > 1:  # In two chains, so that one runs while the other waits for its last sum.
            partner = sums.pop(min(2, len(sums) - 1))
            sums.insert(1, builder.fadd(sums.pop(0), partner, flags=["contract"]))
        lanes = sums[0]
        for distance in (4, 2, 1):
            swap = ir.VectorType(cgutils.int32_t, LANES)([lane ^ distance for lane in range(LANES)])
            lanes = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, swap))
        return builder.extract_element(lanes, cgutils.int32_t(0))

    return types.float32(block), build


@intrinsic
def where_positive(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    """`where_positive(test, then, otherwise)`, lane by lane."""
    return _lanewise(
        (test, then, otherwise),
        lambda builder, test, *choices: builder.select(
            builder.fcmp_ordered(">", test, _REGISTER(None)), *choices
        ),
    )


def _define(function: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        # "contract" lets a product and a sum become one fused instruction, and reorders nothing.
        return _lanewise(
            (left, right), lambda builder, *pair: getattr(builder, instruction)(*pair, flags=["contract"])
        )

    @overload(function, jit_options={"forceinline": True})
    def on_blocks(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's very signature.
        if isinstance(left, _Block) or isinstance(right, _Block):
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inline
def prefetch_row(table: Blocks, row: int) -> None:
    row_bytes = table.shape[1] * table.itemsize
    for offset in range(0, row_bytes, CACHE_LINE):
        prefetch(table, row, offset)
    prefetch(table, row, row_bytes - 1)


@inline
def exp_minus(x: Any) -> Any:
    """e^-x for 0 <= x <= 20, to five digits. LLVM would call the C library once for each lane."""
    x = x * np.float32(-1 / 64)
    power = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    power = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * power))
    for _ in range(6):
        power = power * power
    return power
