"""Vectors of eight lanes as numba types, with which a CPU runs the device functions of `lanes`.

numba does not vectorise loops that branch and gather, as shading does. So the operators, and the
primitives of `lanes`, are given here for whole vectors, in LLVM's own vector instructions.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, lower_builtin, lower_cast, models, overload, register_model

from gridpatrol.compute import lanes
from gridpatrol.compute.kernels import OPTIONS

WIDTH = 8
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_ELEMENTS = {types.boolean: ir.IntType(1), types.int32: _I32, types.float32: ir.FloatType()}


class Vector(types.Type):
    """A bool, an int32 or a float32 in each lane. A scalar of its kind converts to it."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if _element_of(other) == self.element else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if _element_of(other) == self.element else None


class Ramp(types.Type):
    """Integers that rise by `step` from lane to lane. As an index, it needs no gather."""

    def __init__(self, step: int) -> None:
        self.step = step
        super().__init__(f"Ramp({step})")


BOOLS, INTS, FLOATS = map(Vector, _ELEMENTS)


@register_model(Vector)
@register_model(Ramp)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _I64 if isinstance(kind, Ramp) else _llvm(kind))


def _llvm(kind: Vector) -> Any:
    return ir.VectorType(_ELEMENTS[kind.element], WIDTH)


def _element_of(kind: Any) -> Any:
    if isinstance(kind, Vector):
        return kind.element
    if isinstance(kind, Ramp | types.Integer):
        return types.int32
    return {types.Boolean: types.boolean, types.Float: types.float32}.get(
        type(types.unliteral(kind))
    )


def _common(*kinds: Any) -> Vector:
    return Vector(max(map(_element_of, kinds), key=list(_ELEMENTS).index))


def is_vector(kind: Any) -> bool:
    return isinstance(kind, Vector | Ramp)


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(order))(list(order)))


def _splat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _I32(0))
    return _shuffle(builder, vector, vector, [0] * WIDTH)


@lower_cast(Ramp, Vector)
@lower_cast(Vector, Vector)
@lower_cast(types.Number, Vector)
@lower_cast(types.Boolean, Vector)
def _convert(context: Any, builder: Any, kind: Any, wanted: Vector, value: Any) -> Any:
    if not is_vector(kind):
        return _splat(builder, context.cast(builder, value, kind, wanted.element))
    if isinstance(kind, Ramp):
        steps = _llvm(INTS)([lane * kind.step for lane in range(WIDTH)])
        kind, value = INTS, builder.add(_splat(builder, builder.trunc(value, _I32)), steps)
    if kind == BOOLS and wanted != BOOLS:
        kind, value = INTS, builder.zext(value, _llvm(INTS))
    if kind == wanted:
        return value
    return (builder.sitofp if wanted == FLOATS else builder.fptosi)(value, _llvm(wanted))


def _converted(context: Any, builder: Any, kinds: Any, values: Any, wanted: Vector) -> list[Any]:
    return [_convert(context, builder, k, wanted, v) for k, v in zip(kinds, values, strict=True)]


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _define(function: Any, patterns: Any, result_of: Callable[..., Any], generate: Any) -> None:
    """Teach numba a built-in function or an operator, for arguments that fit the patterns."""

    @infer_global(function)
    class _Typing(AbstractTemplate):
        prefer_literal = True

        def generic(self, kinds: Any, named: Any) -> Any:
            fits = any(len(p) == len(kinds) and all(map(isinstance, kinds, p)) for p in patterns)
            return result_of(*kinds)(*kinds) if fits else None

    for pattern in patterns:
        lower_builtin(function, *pattern)(generate)


# Arithmetic. Each entry is the instruction for integers and bools, and then the one for floats.

_PAIRS = [
    pair
    for pair in product((Vector, Ramp, types.Number, types.Boolean), repeat=2)
    if {Vector, Ramp} & set(pair)
]
_INSTRUCTIONS = {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": (None, "fdiv"),
    "and": ("and_", None),
    "or": ("or_", None),
    "xor": ("xor", None),
    "lshift": ("shl", None),
    "rshift": ("ashr", None),
}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def _arithmetic_type(name: str, first: Any, second: Any) -> Any:
    if isinstance(second, Ramp) and name != "sub":
        first, second = second, first
    if isinstance(first, Ramp) and isinstance(second, types.Integer):
        if name in ("add", "sub"):
            return first
        if name == "mul" and isinstance(second, types.Literal):
            return Ramp(first.step * second.literal_value)
    return _common(first, second)


def _arithmetic(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    result = signature.return_type
    if isinstance(result, Ramp):
        operands = [
            value if is_vector(kind) else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
    else:
        operands = _converted(context, builder, signature.args, values, result)
    return getattr(builder, str(_INSTRUCTIONS[name][result == FLOATS]))(*operands)


def _compare(sign: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Gives the mask. For `min` and `max`, whose result is no mask, it gives the chosen value."""
    common = _common(*signature.args)
    operands = _converted(context, builder, signature.args, values, common)
    mask = (builder.fcmp_ordered if common == FLOATS else builder.icmp_signed)(sign, *operands)
    return mask if signature.return_type == BOOLS else builder.select(mask, *operands)


def _on_floats(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, f"llvm.{name}.v{WIDTH}f32", _llvm(FLOATS), *values)


def _negate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    subtract = builder.fsub if signature.return_type == FLOATS else builder.sub
    return subtract(values[0].type(None), values[0])


for _name, _prefix in product(_INSTRUCTIONS, ("", "i")):
    _operator = getattr(operator, f"__{_prefix}{_name}__")
    _define(_operator, _PAIRS, partial(_arithmetic_type, _name), partial(_arithmetic, _name))
for _name, _sign in _COMPARISONS.items():
    _define(getattr(operator, _name), _PAIRS, lambda *_: BOOLS, partial(_compare, _sign))
_define(min, _PAIRS, _common, partial(_compare, "<"))
_define(max, _PAIRS, _common, partial(_compare, ">"))
_define(operator.neg, [(Vector,)], _common, _negate)
_define(abs, [(Vector,)], lambda _: FLOATS, partial(_on_floats, "fabs"))
_define(math.sqrt, [(Vector,)], lambda _: FLOATS, partial(_on_floats, "sqrt"))


# Memory.


def _start_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _run_at(builder: Any, start: Any, index: Any, count: int) -> Any:
    """Point to `count` neighbouring elements, as one vector."""
    element = start.type.pointee
    return builder.bitcast(builder.gep(start, [index]), ir.VectorType(element, count).as_pointer())


def _lanes_of(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _I32(lane)) for lane in range(WIDTH)]


def _offsets(context: Any, builder: Any, kind: Any, index: Any) -> list[Any]:
    """Each lane's index, which is never negative."""
    if isinstance(kind, Ramp):
        return [builder.add(index, _I64(lane * kind.step)) for lane in range(WIDTH)]
    return [builder.zext(lane, _I64) for lane in _lanes_of(builder, index)]


def _packed(builder: Any, values: Sequence[Any]) -> Any:
    vector = ir.VectorType(values[0].type, WIDTH)(None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _I32(lane))
    return vector


def _read(context: Any, builder: Any, row_kind: Any, row: Any, kind: Any, index: Any) -> Any:
    start = _start_of(context, builder, row_kind, row)
    if isinstance(kind, Ramp):
        run = builder.load(_run_at(builder, start, index, (WIDTH - 1) * kind.step + 1), align=1)
        found = _shuffle(builder, run, run, range(0, WIDTH * kind.step, kind.step))
    else:
        offsets = _offsets(context, builder, kind, index)
        found = _packed(builder, [builder.load(builder.gep(start, [at])) for at in offsets])
    return builder.zext(found, _llvm(INTS)) if row_kind.dtype.bitwidth < 32 else found


def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _read(context, builder, signature.args[0], values[0], signature.args[1], values[1])


def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (row_kind, kind, value_kind), (row, index, value) = signature.args, values
    start = _start_of(context, builder, row_kind, row)
    value = _convert(context, builder, value_kind, _common(row_kind.dtype), value)
    if row_kind.dtype.bitwidth < 32:
        value = builder.trunc(value, ir.VectorType(start.type.pointee, WIDTH))
    if kind == Ramp(1):
        builder.store(value, _run_at(builder, start, index, WIDTH), align=1)
    else:
        offsets = _offsets(context, builder, kind, index)
        for offset, lane in zip(offsets, _lanes_of(builder, value), strict=True):
            builder.store(lane, builder.gep(start, [offset]))
    return context.get_dummy_value()


_INDEXED = [(types.Array, Vector), (types.Array, Ramp)]
_VALUES = (Vector, types.Number)
_define(operator.getitem, _INDEXED, lambda row, _: _common(row.dtype), _getitem)
_define(
    operator.setitem, [(*a, v) for a in _INDEXED for v in _VALUES], lambda *_: types.none, _setitem
)


def _transposed(builder: Any, runs: Sequence[Any]) -> list[Any]:
    """Turn a run of two or four elements for each lane into a vector for each element."""
    if (count := runs[0].type.count) == 2:
        fours = [_shuffle(builder, runs[k], runs[k + 1], range(4)) for k in (0, 4, 2, 6)]
        halves = [_shuffle(builder, fours[k], fours[k + 1], range(8)) for k in (0, 2)]
        orders = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
        return [_shuffle(builder, halves[0], halves[1], order) for order in orders]
    rows = [_shuffle(builder, runs[k], runs[k + count], range(8)) for k in range(count)]
    found = []
    for order in ((0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)):
        halves = [_shuffle(builder, rows[k], rows[k + 1], order) for k in (0, 2)]
        orders = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
        found += [_shuffle(builder, halves[0], halves[1], order) for order in orders]
    return found


def _gather_runs(builder: Any, start: Any, offsets: Sequence[Any], count: int) -> list[Any]:
    return _transposed(
        builder, [builder.load(_run_at(builder, start, at, count), align=4) for at in offsets]
    )


def _load_run(count: int) -> Any:
    @intrinsic
    def load(_: Any, row: Any, first: Any, offset: Any) -> Any:
        result = types.UniTuple(_common(row.dtype), count)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = builder.gep(_start_of(context, builder, row, values[0]), [values[2]])
            found = _gather_runs(
                builder, start, _offsets(context, builder, first, values[1]), count
            )
            return context.make_tuple(builder, result, found)

        return result(row, first, types.int64), generate

    return load


@intrinsic
def _load12(_: Any, row: Any, first: Any, offset: Any) -> Any:
    result = types.UniTuple(types.UniTuple(FLOATS, 4), 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.gep(_start_of(context, builder, row, values[0]), [values[2]])
        index = _convert(context, builder, first, INTS, values[1])
        found = [cgutils.alloca_once(builder, _llvm(FLOATS)) for _ in range(12)]
        differs = builder.icmp_signed("!=", index, _shuffle(builder, index, index, [0] * WIDTH))
        with builder.if_else(_any(context, builder, None, None, differs)) as (apart, together):
            with apart:
                offsets = _offsets(context, builder, INTS, index)
                starts = (builder.gep(start, [_I64(step)]) for step in (0, 4, 8))
                vectors = [v for at in starts for v in _gather_runs(builder, at, offsets, 4)]
                for vector, place in zip(vectors, found, strict=True):
                    builder.store(vector, place)
            with together:
                shared = builder.gep(start, [builder.extract_element(index, _I32(0))])
                for step, place in enumerate(found):
                    builder.store(
                        _splat(builder, builder.load(builder.gep(shared, [_I64(step)]))), place
                    )
        fours = [list(map(builder.load, found[step : step + 4])) for step in (0, 4, 8)]
        return context.make_tuple(
            builder, result, [context.make_tuple(builder, result.dtype, four) for four in fours]
        )

    return result(row, first, types.int64), generate


@intrinsic
def _load_clamped(_: Any, row: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        length = context.make_array(row)(context, builder, values[0]).nitems
        found = cgutils.alloca_once(builder, _llvm(signature.return_type))
        is_inside = cgutils.false_bit
        if index == Ramp(1):
            is_inside = builder.icmp_unsigned("<=", values[1], builder.sub(length, _I64(WIDTH)))
        with builder.if_else(is_inside, likely=True) as (inside, outside):
            with inside:
                builder.store(_read(context, builder, row, values[0], index, values[1]), found)
            with outside:
                at = _convert(context, builder, index, INTS, values[1])
                last = _splat(builder, builder.trunc(builder.sub(length, _I64(1)), _I32))
                at = _call(builder, f"llvm.smax.v{WIDTH}i32", at.type, at, at.type(None))
                at = _call(builder, f"llvm.smin.v{WIDTH}i32", at.type, at, last)
                builder.store(_read(context, builder, row, values[0], INTS, at), found)
        return builder.load(found)

    return _common(row.dtype)(row, index), generate


@intrinsic
def _keep_nearest(_: Any, row: Any, index: Any, inverse_depth: Any, primitive: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _run_at(builder, _start_of(context, builder, row, values[0]), values[1], WIDTH)
        old, new = builder.load(place, align=4), values[2]
        if row.dtype == types.int64:
            ids = _convert(context, builder, primitive, INTS, values[3])
            order = [lane + half for lane in range(WIDTH) for half in (0, WIDTH)]
            words = _shuffle(builder, ids, builder.bitcast(new, ids.type), order)
            # As float64 they sort alike, and their maximum is one instruction.
            doubles = ir.VectorType(ir.DoubleType(), WIDTH)
            old, new = builder.bitcast(old, doubles), builder.bitcast(words, doubles)
        greater = builder.select(builder.fcmp_ordered(">", new, old), new, old)
        builder.store(builder.bitcast(greater, place.type.pointee), place, align=4)
        return context.get_dummy_value()

    return types.none(row, index, inverse_depth, primitive), generate


# The other primitives.


def _unary(result_of: Callable[[Any], Any], make: Callable[..., Any]) -> Any:
    @intrinsic
    def function(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return make(context, builder, value, signature.return_type, values[0])

        return result_of(value)(value), generate

    return function


def _reinterpret(context: Any, builder: Any, kind: Any, wanted: Vector, value: Any) -> Any:
    return builder.bitcast(value, _llvm(wanted))


def _any(context: Any, builder: Any, kind: Any, wanted: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _bits(context: Any, builder: Any, kind: Any, wanted: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), _I64)


def _greatest(context: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.smax.v{WIDTH}i32", _I32, value)


def _floor(context: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    """For a scalar too, which numba would round by a call to the C library."""
    lanes_name = f"v{WIDTH}" if is_vector(kind) else ""
    return _call(builder, f"llvm.floor.{lanes_name}f32", value.type, value)


@intrinsic
def _where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    result = _common(chosen, other)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = _converted(context, builder, (chosen, other), values[1:], result)
        return builder.select(values[0], *options)

    return result(condition, chosen, other), generate


@intrinsic
def _in_lane(_: Any, value: Any, lane: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(
            _convert(context, builder, value, _common(value), values[0]), values[1]
        )

    return _element_of(value)(value, types.int64), generate


# Each takes the place of a primitive wherever one of its arguments is a vector.
FOR_VECTORS: dict[Any, Any] = {
    lanes.where: _where,
    lanes.any_lane: _unary(lambda _: types.boolean, _any),
    lanes.lane_bits: _unary(lambda _: types.int64, _bits),
    lanes.max_lane: _unary(lambda _: types.int32, _greatest),
    lanes.in_lane: _in_lane,
    lanes.to_int: _unary(lambda _: INTS, _convert),
    lanes.to_float: _unary(lambda _: FLOATS, _convert),
    lanes.float_bits: _unary(lambda _: INTS, _reinterpret),
    lanes.bits_float: _unary(lambda _: FLOATS, _reinterpret),
    lanes.load_clamped: _load_clamped,
    lanes.load2: _load_run(2),
    lanes.load4: _load_run(4),
    lanes.load12: _load12,
    lanes.keep_nearest: _keep_nearest,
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
