"""SIMD values for Numba, so that a kernel holds a vector in registers and still reads like its formula.

Left to vectorise a loop over 50 or 100 floats, the compiler spends most of the time on overlap checks and
remainders. Here the width is part of the array's type: a row of `as_rows(table)` is a fixed number of
blocks of up to 112 floats, `load` makes a block one value, and `+ - * /` work on such values and on numbers.
LLVM maps each sixteen floats to the registers that the machine has.
"""

import operator
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from preprocessing.native import Floats, emit_prefetch, inline

BlockedTable = NDArray[np.void]

LANES = 16  # One cache line.
_MOST_REGISTERS = 7  # Fourteen of AVX2's sixteen. The other two hold a factor and an operand.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
HOLDS_TWO_BLOCKS = "+avx512f" in _FEATURES  # In its registers at once.
_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = _REGISTER([float(lane) for lane in range(LANES)])


def padded_width(dim: int) -> int:
    """The least row length from `dim` up that divides into equal blocks which are not too short."""
    return LANES * next(n for n in count(-(-dim // LANES)) if _registers_a_block(n) >= min(n, 4))


def _registers_a_block(registers: int) -> int:
    return max(size for size in range(1, _MOST_REGISTERS + 1) if registers % size == 0)


def as_rows(table: Floats) -> BlockedTable:
    """View a [rows, padded width] table as a list of rows, whose type says how they are cut into blocks."""
    block = LANES * _registers_a_block(table.shape[1] // LANES)
    return table.view([("floats", np.float32, (table.shape[1] // block, block))]).reshape(-1)


class _Block(types.Type):
    def __init__(self, registers: int) -> None:
        self.registers = registers
        super().__init__(f"Block({registers})")


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: _Block) -> None:
        super().__init__(manager, block, ir.ArrayType(_REGISTER, block.registers))


def _shape(table: Any) -> tuple[int, int]:
    """A row's blocks, and a block's registers."""
    blocks, floats = table.dtype.typeof("floats").shape
    return blocks, floats // LANES


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, registers: int) -> list[Any]:
    """Of `registers` in a row, from `table[row]` on or from the block that a third argument names."""
    blocks, width = _shape(signature.args[0])
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    place = [
        context.cast(builder, *each, types.intp)
        for each in zip(arguments[1:3], signature.args[1:3], strict=True)
    ]
    rows = builder.bitcast(data, ir.ArrayType(ir.ArrayType(_REGISTER, width), blocks).as_pointer())
    first = builder.bitcast(builder.gep(rows, place), _REGISTER.as_pointer())
    return [builder.gep(first, [cgutils.intp_t(n)]) for n in range(registers)]


def _registers(context: Any, builder: Any, value: Any, kind: Any, registers: int) -> list[Any]:
    """A block's registers or, for a number, that many registers full of it."""
    if isinstance(kind, _Block):
        return cgutils.unpack_tuple(builder, value, registers)
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_REGISTER(ir.Undefined), number, cgutils.int32_t(0))
    return [_shuffle(builder, single, single, [0] * LANES)] * registers


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(_REGISTER, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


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
def blocks_in(_: Any, table: Any) -> Any:
    """`blocks_in(table)` is a constant, so a loop over a row's blocks unrolls."""
    return types.intp(table), lambda *_: cgutils.intp_t(_shape(table)[0])


@intrinsic
def load(_: Any, table: Any, row: Any, block: Any) -> Any:
    """`load(table, row, block)`, with no check of bounds."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, _shape(table)[1])
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return _Block(_shape(table)[1])(table, row, block), build


@intrinsic
def load_floats(_: Any, floats: Any, start: Any, count: Any) -> Any:
    """`load_floats(floats, start, count)` is a register of up to sixteen numbers, and then zeros."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(floats)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], start, types.intp)])
        [bound] = _registers(context, builder, arguments[2], count, 1)
        operands = [
            builder.bitcast(address, _REGISTER.as_pointer()),
            cgutils.int32_t(4),
            builder.fcmp_ordered("<", _LANE_NUMBERS, bound),
            _REGISTER(None),
        ]
        return cgutils.pack_array(builder, [_call(builder, "llvm.masked.load.v16f32.p0", *operands)])

    return _Block(1)(floats, start, count), build


@intrinsic
def store(_: Any, table: Any, row: Any, block: Any, value: Any) -> Any:
    """`store(table, row, block, value)`, where the value is a block or a number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments, _shape(table)[1])
        registers = _registers(context, builder, arguments[3], value, len(addresses))
        for register, address in zip(registers, addresses, strict=True):
            builder.store(register, address, align=4)

    return types.none(table, row, block, value), build


@intrinsic
def prefetch_block(_: Any, table: Any, row: Any, block: Any) -> Any:
    """`prefetch_block(table, row, block)` starts to load it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for address in _addresses(context, builder, signature, arguments, _shape(table)[1]):
            emit_prefetch(builder, address)

    return types.none(table, row, block), build


@intrinsic
def folded(_: Any, block: Any) -> Any:
    """`folded(block)` is the sum of its registers."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        summed, *others = cgutils.unpack_tuple(builder, arguments[0], block.registers)
        for register in others:
            summed = builder.fadd(summed, register, flags=["contract"])
        return cgutils.pack_array(builder, [summed])

    return _Block(1)(block), build


@intrinsic
def total(_: Any, register: Any) -> Any:
    """`total(register)` adds up its lanes, always in the same order."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        lanes = builder.extract_value(arguments[0], 0)
        while half := lanes.type.count // 2:
            lanes = builder.fadd(*(_shuffle(builder, lanes, lanes, range(n, n + half)) for n in (0, half)))
        return builder.extract_element(lanes, cgutils.int32_t(0))

    return (types.float32(register), build) if register.registers == 1 else None


@intrinsic
def totals(_: Any, table: Any, row: Any) -> Any:
    """`totals(registers, row)` has the total of `registers[row + n]` in lane n, for a third of the work."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = [builder.load(at, align=4) for at in _addresses(context, builder, signature, arguments, LANES)]
        while half := len(sums) // 2:
            # Each register holds runs of 2 * half lanes. Two registers' runs, halved, fit in one.
            low = [lane for lane in range(2 * LANES) if not lane & half]
            sums = [
                builder.fadd(_shuffle(builder, *pair, low), _shuffle(builder, *pair, [n + half for n in low]))
                for pair in zip(sums[::2], sums[1::2], strict=True)
            ]
        return cgutils.pack_array(builder, sums)

    return _Block(1)(table, row), build


@intrinsic
def lane_numbers(_: Any) -> Any:
    """`lane_numbers()` is the register 0, 1, 2..."""
    return _Block(1)(), lambda _, builder, *__: cgutils.pack_array(builder, [_LANE_NUMBERS])


@intrinsic
def first_lane(_: Any, number: Any) -> Any:
    """`first_lane(number)` is the register that has this float32 and then zeros."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        register = builder.insert_element(_REGISTER(None), arguments[0], cgutils.int32_t(0))
        return cgutils.pack_array(builder, [register])

    return _Block(1)(number), build


@intrinsic
def root(_: Any, block: Any) -> Any:
    """`root(block)` has the square root of each lane."""
    return _lanewise((block,), lambda builder, lanes: _call(builder, "llvm.sqrt.v16f32", lanes))


@intrinsic
def where_positive(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    """`where_positive(test, then, otherwise)`, lane by lane."""

    def choose(builder: Any, test: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", test, _REGISTER(None)), *choices)

    return _lanewise((test, then, otherwise), choose)


def _define(function: Any, in_place: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        # "contract" lets a product and a sum become one fused instruction, and reorders nothing.
        return _lanewise(
            (left, right), lambda builder, *pair: getattr(builder, instruction)(*pair, flags=["contract"])
        )

    @overload(in_place, jit_options={"forceinline": True})
    @overload(function, jit_options={"forceinline": True})
    def on_blocks(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's very signature.
        if isinstance(left, _Block) or isinstance(right, _Block):
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, operator.iadd, "fadd")
_define(operator.sub, operator.isub, "fsub")
_define(operator.mul, operator.imul, "fmul")
_define(operator.truediv, operator.itruediv, "fdiv")


@inline
def exp_minus(x: Any) -> Any:
    """e^-x for 0 <= x <= 20, to five digits. LLVM would call the C library once for each lane."""
    x = x * np.float32(-1 / 64)
    power = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    power = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * power))
    for _ in range(6):
        power = power * power
    return power
