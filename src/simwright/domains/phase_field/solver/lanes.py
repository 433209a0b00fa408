"""A vector of sixteen float32 values for Numba kernels.

LLVM does not vectorise a stencil over short rows by itself. With this type a row of a tile is one value, which LLVM
maps onto whatever registers the processor has (one with AVX-512, two with AVX2, four with NEON).
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_LANE_NUMBERS = ir.Constant(_INDICES, list(range(WIDTH)))


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(_INDICES, [0] * WIDTH))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return value if kind == _LANES else _broadcast(builder, context.cast(builder, value, kind, types.float32))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The sixteen values of a flat float32 array from `start` on."""
    return _LANES(array, types.intp), lambda c, b, s, a: b.load(_address(c, b, s, a), align=4)


@intrinsic
def load_one(_: Any, array: Any, index: Any) -> Any:
    """One value of a flat float32 array, in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), ir.FloatType().as_pointer())
        return _broadcast(builder, builder.load(address))

    return _LANES(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _as_vector(context, builder, args[2], value)
        builder.store(vector, _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, value), build


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    return _LANES(scalar), lambda c, b, s, a: _as_vector(c, b, a[0], scalar)


@intrinsic
def lane(_: Any, row: Any, index: Any) -> Any:
    return types.float32(row, types.intp), lambda c, b, s, a: b.extract_element(a[0], a[1])


@intrinsic
def shift_up(_: Any, row: Any, fill: Any) -> Any:
    """Lane i takes lane i - 1, and lane 0 takes `fill`."""
    order = ir.Constant(_INDICES, [WIDTH, *range(WIDTH - 1)])
    return _LANES(row, fill), lambda c, b, s, a: b.shuffle_vector(a[0], a[1], order)


@intrinsic
def shift_down(_: Any, row: Any, fill: Any, last: Any) -> Any:
    """Lane i takes lane i + 1, and lane `last` takes `fill`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.shuffle_vector(args[0], args[0], ir.Constant(_INDICES, [*range(1, WIDTH), 0]))
        return builder.select(builder.icmp_signed("==", _LANE_NUMBERS, _broadcast(builder, args[2])), args[1], shifted)

    return _LANES(row, fill, types.int32), build


@intrinsic
def first(_: Any, row: Any, count: Any, fill: Any) -> Any:
    """The first `count` lanes of a row, and `fill` in the rest."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        inside = builder.icmp_signed("<", _LANE_NUMBERS, _broadcast(builder, args[1]))
        return builder.select(inside, args[0], _as_vector(context, builder, args[2], fill))

    return _LANES(row, types.int32, fill), build


def _elementwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *(_as_vector(context, builder, *x) for x in zip(args, signature.args, strict=True)))

        return _LANES(left, right), build

    return intrinsic(typed)


def _call(builder: Any, name: str, returns: Any, *args: Any, **options: Any) -> Any:
    signature = ir.FunctionType(returns, [a.type for a in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, args, **options)


# Both return their first argument where it is NaN, so a diverged field stays visible.
maximum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))
minimum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), y, x))


@intrinsic
def sqrt(_: Any, row: Any) -> Any:
    return _LANES(row), lambda c, b, s, a: _call(b, "sqrt", _VECTOR, a[0])


@intrinsic
def total(_: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.FloatType()(0)
        return _call(builder, "vector.reduce.fadd", ir.FloatType(), zero, args[0], fastmath=("reassoc",))

    return types.float32(row), build


@intrinsic
def largest(_: Any, row: Any) -> Any:
    return types.float32(row), lambda c, b, s, a: _call(b, "vector.reduce.fmax", ir.FloatType(), a[0])


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    @overload(symbol, inline="always")
    def _(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (Numba compares the two signatures)
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
