"""Operations on vector registers, for kernels.

LLVM will not by itself keep a tile of accumulators in registers. These operations emit portable
IR, which it lowers for whatever processor it runs on. A vector holds ``LANES`` numbers of double
precision, or twice as many of single. Above each operation stands its meaning in NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from albench_plugins.kernels.intrinsics import (
    DOUBLE,
    DOUBLES,
    SINGLES,
    number_of,
    operation,
    same,
    vector_of,
)
from albench_plugins.kernels.target import LANES

#: An instruction that has flags is spared numba's "reassoc", which would undo a wanted rounding.
EXACT = ("contract",)


def constant(kind: Any, value: float) -> Any:
    """IR for a number, or for a vector with that number in every lane."""
    return kind([value] * kind.count) if isinstance(kind, ir.VectorType) else kind(value)


def emit_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    suffixes = {DOUBLE: "f64", DOUBLES: f"v{LANES}f64", SINGLES: f"v{2 * LANES}f32"}
    name = f"llvm.fmuladd.{suffixes[a.type]}"
    function = builder.module.globals.get(name)
    if function is None:
        function = ir.Function(builder.module, ir.FunctionType(a.type, [a.type] * 3), name)
    return builder.call(function, [a, b, c])


def emit_splat(builder: Any, value: Any) -> Any:
    vector, index = _vector_type(value.type), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, constant(ir.VectorType(index, vector.count), 0))


def _vector_type(number: Any) -> Any:
    return DOUBLES if number == DOUBLE else SINGLES


def _address(builder: Any, data: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _count(numbers: Any) -> int:
    return LANES * 8 // int(np.asarray(numbers).itemsize)


def _cells(data: Any, offset: int, count: int) -> Any:
    """A view of some cells of an array. Unlike machine code, it checks the bounds."""
    if not data.flags.c_contiguous or not 0 <= offset <= data.size - count:
        raise IndexError(f"no {count} adjacent cells start at {offset} in an array {data.shape}")
    return data.reshape(-1)[offset : offset + count]


@operation(types.intp, _count)
def lane_count(builder: Any, data: Any) -> Any:
    """How many of an array's numbers fill a vector, as a constant."""
    return ir.IntType(types.intp.bitwidth)(_vector_type(data.type.pointee).count)


@operation(vector_of, lambda data: np.zeros(_count(data), data.dtype))
def zero(builder: Any, data: Any) -> Any:
    """A vector of zeros in an array's precision."""
    return constant(_vector_type(data.type.pointee), 0.0)


@operation(vector_of, lambda data, offset: _cells(data, offset, _count(data)).copy())
def load(builder: Any, data: Any, offset: Any) -> Any:
    """The vector at a flat offset of an array."""
    return builder.load(_address(builder, data, offset, _vector_type(data.type.pointee)), align=4)


@operation(vector_of(types.float64), lambda data, offset: _cells(data, offset, LANES).astype(float))
def load_doubles(builder: Any, data: Any, offset: Any) -> Any:
    """A vector of double precision from the numbers at a flat offset, whatever their precision."""
    stored = ir.VectorType(data.type.pointee, LANES)
    value = builder.load(_address(builder, data, offset, stored), align=4)
    return value if stored == DOUBLES else builder.fpext(value, DOUBLES)


@operation(types.void, lambda data, at, value: np.copyto(_cells(data, at, len(value)), value))
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    """Write a vector at a flat offset of an array of the same precision."""
    builder.store(value, _address(builder, data, offset, _vector_type(data.type.pointee)), align=4)


@operation(types.void, lambda data, at, value: _cells(data, at, len(value)).__iadd__(value))
def add_to(builder: Any, data: Any, offset: Any, value: Any) -> None:
    """Add a vector of either precision at a flat offset of an array of double precision."""
    wide = ir.VectorType(data.type.pointee, value.type.count)
    address = _address(builder, data, offset, wide)
    value = value if value.type == wide else builder.fpext(value, wide)
    builder.store(builder.fadd(builder.load(address, align=8), value, flags=EXACT), address, 8)


@operation(types.void, lambda data, offset: None)
def prefetch(builder: Any, data: Any, offset: Any) -> None:
    """Start to bring the number at a flat offset into the cache. It may lie beyond the array."""
    address = builder.bitcast(builder.gep(data, [offset]), ir.IntType(8).as_pointer())
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [address, word(0), word(2), word(1)])


@operation(number_of, lambda data, offset: _cells(data, offset, 1)[0])
def item(builder: Any, data: Any, offset: Any) -> Any:
    """The number at a flat offset, without the test for a negative index."""
    return builder.load(builder.gep(data, [offset]))


@operation(vector_of, lambda value: np.full(_count(value), value))
def splat(builder: Any, value: Any) -> Any:
    """A number in every lane."""
    return emit_splat(builder, value)


@operation(same, np.multiply)
def mul(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=EXACT)


@operation(same, np.add)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=EXACT)


@operation(same, np.subtract)
def sub(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=EXACT)


@operation(same, np.divide)
def div(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b, flags=EXACT)


@operation(same, lambda a, b, c: a * b + c)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return emit_fma(builder, a, b, c)


@operation(same, lambda total, a, b: total + (a - b) ** 2)
def add_square(builder: Any, total: Any, a: Any, b: Any) -> Any:
    difference = builder.fsub(a, b, flags=EXACT)
    return emit_fma(builder, difference, difference, total)


@operation(same, np.maximum)
def larger(builder: Any, a: Any, b: Any) -> Any:
    """The maximum of two numbers or vectors, in one instruction."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@operation(same, lambda a, b: (a <= b).astype(a.dtype))
def at_most(builder: Any, a: Any, b: Any) -> Any:
    """1 in the lanes where a ≤ b, and 0 in the others."""
    holds = builder.fcmp_ordered("<=", a, b)
    return builder.select(holds, constant(a.type, 1.0), constant(a.type, 0.0))


@operation(same, np.minimum)
def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@operation(number_of, np.sum)
def lane_sum(builder: Any, value: Any) -> Any:
    return _fold(builder, value, builder.fadd)


@operation(number_of, np.prod)
def lane_product(builder: Any, value: Any) -> Any:
    return _fold(builder, value, builder.fmul)


def _fold(builder: Any, value: Any, combine: Callable[..., Any]) -> Any:
    """Combine the two halves of a vector until one lane is left."""
    while value.type.count > 1:
        half = value.type.count // 2
        picks = ir.VectorType(ir.IntType(32), half)
        low = builder.shuffle_vector(value, value, picks(list(range(half))))
        high = builder.shuffle_vector(value, value, picks(list(range(half, 2 * half))))
        value = combine(low, high, flags=EXACT)
    return builder.extract_element(value, ir.IntType(32)(0))
