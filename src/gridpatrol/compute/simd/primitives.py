"""The vector version of each primitive in `lanes`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload

from gridpatrol.compute import lanes
from gridpatrol.compute.kernels import OPTIONS
from gridpatrol.compute.simd.memory import keep_nearest, load12, load_clamped, load_run
from gridpatrol.compute.simd.vectors import (
    FLOATS,
    I32,
    I64,
    INTS,
    WIDTH,
    Ramp,
    Vector,
    any_set,
    call_llvm,
    common_type,
    convert,
    convert_all,
    element_of,
    is_vector,
    llvm_type,
)


def _unary(result_of: Callable[[Any], Any], make: Callable[..., Any]) -> Any:
    @intrinsic
    def function(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return make(context, builder, value, signature.return_type, values[0])

        return result_of(value)(value), generate

    return function


def _reinterpret(context: Any, builder: Any, kind: Any, wanted: Vector, value: Any) -> Any:
    return builder.bitcast(value, llvm_type(wanted))


def _any(context: Any, builder: Any, kind: Any, wanted: Any, mask: Any) -> Any:
    return any_set(builder, mask)


def _bits(context: Any, builder: Any, kind: Any, wanted: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), I64)


def _greatest(context: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    return call_llvm(builder, f"llvm.vector.reduce.smax.v{WIDTH}i32", I32, value)


def _floor(context: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    """For a scalar too, which numba would round by a call to the C library."""
    lanes_name = f"v{WIDTH}" if is_vector(kind) else ""
    return call_llvm(builder, f"llvm.floor.{lanes_name}f32", value.type, value)


@intrinsic
def _where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    result = common_type(chosen, other)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = convert_all(context, builder, (chosen, other), values[1:], result)
        return builder.select(values[0], *options)

    return result(condition, chosen, other), generate


@intrinsic
def _in_lane(_: Any, value: Any, lane: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(
            convert(context, builder, value, common_type(value), values[0]), values[1]
        )

    return element_of(value)(value, types.int64), generate


# Each takes the place of a primitive wherever one of its arguments is a vector.
FOR_VECTORS: dict[Any, Any] = {
    lanes.where: _where,
    lanes.any_lane: _unary(lambda _: types.boolean, _any),
    lanes.lane_bits: _unary(lambda _: types.int64, _bits),
    lanes.max_lane: _unary(lambda _: types.int32, _greatest),
    lanes.in_lane: _in_lane,
    lanes.to_int: _unary(lambda _: INTS, convert),
    lanes.to_float: _unary(lambda _: FLOATS, convert),
    lanes.float_bits: _unary(lambda _: INTS, _reinterpret),
    lanes.bits_float: _unary(lambda _: FLOATS, _reinterpret),
    lanes.load_clamped: load_clamped,
    lanes.load2: load_run(2),
    lanes.load4: load_run(4),
    lanes.load12: load12,
    lanes.keep_nearest: keep_nearest,
}


def by_arguments(for_scalars: Any, for_vectors: Any) -> Any:
    """Make one function of a primitive's two versions."""

    def either(*values: Any) -> None:
        """Only numba calls it."""

    @overload(either, jit_options=OPTIONS | {"forceinline": True})
    def _choose(*values: Any) -> Any:
        chosen = for_vectors if any(map(is_vector, values)) else for_scalars

        def call(*values: Any) -> Any:
            return chosen(*values)

        return call

    return either


@intrinsic
def _lanes_from(_: Any, first: Any) -> Any:
    return Ramp(1)(types.int64), lambda context, builder, signature, values: values[0]


# Each takes the place of a primitive whatever its arguments.
ALWAYS: dict[Any, Any] = {
    lanes.lanes_from: _lanes_from,
    lanes.lowest_bit: trailing_zeros,
    lanes.floor: _unary(lambda kind: kind, _floor),
}
