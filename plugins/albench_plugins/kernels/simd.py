"""Vector registers for numba, and an exponential that vectorises.

LLVM will not by itself keep a tile of accumulators in registers, nor vectorise a call to the C
library's ``exp``. These intrinsics emit portable IR, which it lowers for whatever CPU it runs on.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8 if binding.get_host_cpu_features().get("avx512f") else 4

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, LANES)
_SINGLES = ir.VectorType(ir.FloatType(), 2 * LANES)
# An instruction that has flags is spared numba's "reassoc", which would undo the rounding in exp.
_EXACT = ("contract",)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector, _singles = _VectorType(f"float64x{LANES}"), _VectorType(f"float32x{2 * LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _vector else _SINGLES)


def _operation(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits IR into an intrinsic.

    ``returns`` is the result's type, or a function of the first argument's type.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                values = [
                    context.make_array(kind)(context, builder, value).data
                    if isinstance(kind, types.Array)
                    else value
                    for kind, value in zip(kinds, values, strict=True)
                ]
                return emit(builder, *values) or context.get_dummy_value()

            result = returns if isinstance(returns, types.Type) else returns(kinds[0])
            return result(*kinds), generate

        # numba reads the number of arguments from the signature.
        by_count = {
            2: lambda _, a: typed(a),
            3: lambda _, a, b: typed(a, b),
            4: lambda _, a, b, c: typed(a, b, c),
        }
        return intrinsic(by_count[emit.__code__.co_argcount])

    return define


def _same(kind: Any) -> Any:
    return kind


def _element(kind: Any) -> Any:
    return types.float32 if kind == _singles else getattr(kind, "dtype", types.float64)


def _vector_of(kind: Any) -> Any:
    return _singles if getattr(kind, "dtype", kind) == types.float32 else _vector


def _ir_vector(element: Any) -> Any:
    return _VECTOR if element == _DOUBLE else _SINGLES


def _constant(kind: Any, value: float) -> Any:
    return kind([value] * kind.count) if isinstance(kind, ir.VectorType) else kind(value)


def _fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    suffixes = {_DOUBLE: "f64", _VECTOR: f"v{LANES}f64", _SINGLES: f"v{2 * LANES}f32"}
    name = f"llvm.fmuladd.{suffixes[a.type]}"
    signature = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [a, b, c])


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _ir_vector(data.type.pointee).as_pointer())


@_operation(_vector_of)
def load(builder: Any, data: Any, offset: Any) -> Any:
    """The vector at a flat offset of a contiguous array of float64 or float32."""
    return builder.load(_address(builder, data, offset), align=4)


@_operation(types.void)
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, offset), align=4)


@_operation(_element)
def item(builder: Any, data: Any, offset: Any) -> Any:
    """The number at a flat offset, without the test for a negative index."""
    return builder.load(builder.gep(data, [offset]))


@_operation(_vector_of)
def splat(builder: Any, value: Any) -> Any:
    """A number in every lane."""
    vector, index = _ir_vector(value.type), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, _constant(ir.VectorType(index, vector.count), 0))


@_operation(_same)
def mul(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=_EXACT)


@_operation(_same)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_EXACT)


@_operation(_same)
def sub(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=_EXACT)


@_operation(_same)
def div(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b, flags=_EXACT)


@_operation(_same)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c."""
    return _fma(builder, a, b, c)


@_operation(_same)
def add_square(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """total + (a − b)²."""
    difference = builder.fsub(a, b, flags=_EXACT)
    return _fma(builder, difference, difference, total)


@_operation(_same)
def larger(builder: Any, a: Any, b: Any) -> Any:
    """The maximum of two numbers or vectors, in one instruction."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, value: Any, combine: Callable[..., Any]) -> Any:
    """Combine the two halves of a vector until one lane is left."""
    while value.type.count > 1:
        half = value.type.count // 2
        picks = ir.VectorType(ir.IntType(32), half)
        low = builder.shuffle_vector(value, value, picks(list(range(half))))
        high = builder.shuffle_vector(value, value, picks(list(range(half, 2 * half))))
        value = combine(low, high, flags=_EXACT)
    return builder.extract_element(value, ir.IntType(32)(0))


@_operation(_element)
def lane_sum(builder: Any, value: Any) -> Any:
    return _fold(builder, value, builder.fadd)


@_operation(_element)
def lane_product(builder: Any, value: Any) -> Any:
    return _fold(builder, value, builder.fmul)


@cache
def _exp_coefficients(degree: int) -> list[float]:
    """exp's Taylor series to degree 12, economised by Chebyshev to a lower one on ±ln(2)/2."""
    from numpy.polynomial import Chebyshev, Polynomial

    series = Polynomial([1 / math.factorial(power) for power in range(13)])
    short = series.convert(domain=[-0.35, 0.35], kind=Chebyshev).truncate(degree + 1)
    return [1.0, *short.convert(kind=Polynomial).coef[1:].tolist()]


@_operation(_same)
def exp(builder: Any, x: Any) -> Any:
    """eˣ of a number or vector, to 1e-15, for x ≤ 700. Below −700 it is 0.

    With x = n ln 2 + r, a polynomial gives eʳ, and n is added to its exponent bits.
    """
    real = x.type
    whole = ir.IntType(64) if real == _DOUBLE else ir.VectorType(ir.IntType(64), LANES)
    # Adding 1.5 · 2⁵² rounds to an integer, and leaves it in the low bits.
    shift = _constant(real, 1.5 * 2.0**52)
    shifted = _fma(builder, x, _constant(real, 1 / math.log(2)), shift)
    n = builder.fsub(shifted, shift, flags=_EXACT)
    r = _fma(builder, n, _constant(real, -0.6931471803691238), x)
    r = _fma(builder, n, _constant(real, -1.9082149292705877e-10), r)
    *lower, highest = _exp_coefficients(10)
    value = _constant(real, highest)
    for coefficient in reversed(lower):
        value = _fma(builder, value, r, _constant(real, coefficient))
    exponent = builder.shl(builder.bitcast(shifted, whole), _constant(whole, 52))
    scaled = builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), real)
    tiny = builder.fcmp_ordered("<", x, _constant(real, -700.0))
    return builder.select(tiny, _constant(real, 0.0), scaled)


@_operation(_same)
def halve(builder: Any, x: Any) -> Any:
    """2⁻ˣ of a float32 vector with x ≥ 0, to 4e-7. Beyond 100 it stays at 2⁻¹⁰⁰."""
    whole, most = ir.VectorType(ir.IntType(32), 2 * LANES), _constant(_SINGLES, 100.0)
    x = builder.select(builder.fcmp_ordered("<", x, most), x, most)
    shift = _constant(_SINGLES, 1.5 * 2.0**23)
    shifted = builder.fsub(shift, x, flags=_EXACT)
    r = builder.fsub(builder.fsub(shift, shifted, flags=_EXACT), x, flags=_EXACT)
    *lower, highest = (c * math.log(2) ** power for power, c in enumerate(_exp_coefficients(5)))
    value = _constant(_SINGLES, highest)
    for coefficient in reversed(lower):
        value = _fma(builder, value, r, _constant(_SINGLES, coefficient))
    exponent = builder.shl(builder.bitcast(shifted, whole), _constant(whole, 23))
    return builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), _SINGLES)
