"""Reading and writing arrays with a vector of indices."""

import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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
    define,
    llvm_type,
    shuffle,
    splat,
)


def _start_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _run_at(builder: Any, start: Any, index: Any, count: int) -> Any:
    """Point to `count` neighbouring elements, as one vector."""
    element = start.type.pointee
    return builder.bitcast(builder.gep(start, [index]), ir.VectorType(element, count).as_pointer())


def _lanes_of(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, I32(lane)) for lane in range(WIDTH)]


def _offsets(context: Any, builder: Any, kind: Any, index: Any) -> list[Any]:
    """Each lane's index, which is never negative."""
    if isinstance(kind, Ramp):
        return [builder.add(index, I64(lane * kind.step)) for lane in range(WIDTH)]
    return [builder.zext(lane, I64) for lane in _lanes_of(builder, index)]


def _packed(builder: Any, values: Sequence[Any]) -> Any:
    vector = ir.VectorType(values[0].type, WIDTH)(None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, I32(lane))
    return vector


def _read(context: Any, builder: Any, row_kind: Any, row: Any, kind: Any, index: Any) -> Any:
    start = _start_of(context, builder, row_kind, row)
    if isinstance(kind, Ramp):
        run = builder.load(_run_at(builder, start, index, (WIDTH - 1) * kind.step + 1), align=1)
        found = shuffle(builder, run, run, range(0, WIDTH * kind.step, kind.step))
    else:
        offsets = _offsets(context, builder, kind, index)
        found = _packed(builder, [builder.load(builder.gep(start, [at])) for at in offsets])
    return builder.zext(found, llvm_type(INTS)) if row_kind.dtype.bitwidth < 32 else found


def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _read(context, builder, signature.args[0], values[0], signature.args[1], values[1])


def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (row_kind, kind, value_kind), (row, index, value) = signature.args, values
    start = _start_of(context, builder, row_kind, row)
    value = convert(context, builder, value_kind, common_type(row_kind.dtype), value)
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
define(operator.getitem, _INDEXED, lambda row, _: common_type(row.dtype), _getitem)
define(
    operator.setitem, [(*a, v) for a in _INDEXED for v in _VALUES], lambda *_: types.none, _setitem
)


def _transposed(builder: Any, runs: Sequence[Any]) -> list[Any]:
    """Turn a run of two or four elements for each lane into a vector for each element."""
    if (count := runs[0].type.count) == 2:
        fours = [shuffle(builder, runs[k], runs[k + 1], range(4)) for k in (0, 4, 2, 6)]
        halves = [shuffle(builder, fours[k], fours[k + 1], range(8)) for k in (0, 2)]
        orders = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
        return [shuffle(builder, halves[0], halves[1], order) for order in orders]
    rows = [shuffle(builder, runs[k], runs[k + count], range(8)) for k in range(count)]
    found = []
    for order in ((0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)):
        halves = [shuffle(builder, rows[k], rows[k + 1], order) for k in (0, 2)]
        orders = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
        found += [shuffle(builder, halves[0], halves[1], order) for order in orders]
    return found


def _gather_runs(builder: Any, start: Any, offsets: Sequence[Any], count: int) -> list[Any]:
    return _transposed(
        builder, [builder.load(_run_at(builder, start, at, count), align=4) for at in offsets]
    )


def load_run(count: int) -> Any:
    @intrinsic
    def load(_: Any, row: Any, first: Any, offset: Any) -> Any:
        result = types.UniTuple(common_type(row.dtype), count)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = builder.gep(_start_of(context, builder, row, values[0]), [values[2]])
            found = _gather_runs(
                builder, start, _offsets(context, builder, first, values[1]), count
            )
            return context.make_tuple(builder, result, found)

        return result(row, first, types.int64), generate

    return load


@intrinsic
def load12(_: Any, row: Any, first: Any, offset: Any) -> Any:
    result = types.UniTuple(types.UniTuple(FLOATS, 4), 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.gep(_start_of(context, builder, row, values[0]), [values[2]])
        index = convert(context, builder, first, INTS, values[1])
        found = [cgutils.alloca_once(builder, llvm_type(FLOATS)) for _ in range(12)]
        differs = builder.icmp_signed("!=", index, shuffle(builder, index, index, [0] * WIDTH))
        with builder.if_else(any_set(builder, differs)) as (apart, together):
            with apart:
                offsets = _offsets(context, builder, INTS, index)
                starts = (builder.gep(start, [I64(step)]) for step in (0, 4, 8))
                vectors = [v for at in starts for v in _gather_runs(builder, at, offsets, 4)]
                for vector, place in zip(vectors, found, strict=True):
                    builder.store(vector, place)
            with together:
                shared = builder.gep(start, [builder.extract_element(index, I32(0))])
                for step, place in enumerate(found):
                    builder.store(
                        splat(builder, builder.load(builder.gep(shared, [I64(step)]))), place
                    )
        fours = [list(map(builder.load, found[step : step + 4])) for step in (0, 4, 8)]
        return context.make_tuple(
            builder, result, [context.make_tuple(builder, result.dtype, four) for four in fours]
        )

    return result(row, first, types.int64), generate


@intrinsic
def load_clamped(_: Any, row: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        length = context.make_array(row)(context, builder, values[0]).nitems
        found = cgutils.alloca_once(builder, llvm_type(signature.return_type))
        is_inside = cgutils.false_bit
        if index == Ramp(1):
            is_inside = builder.icmp_unsigned("<=", values[1], builder.sub(length, I64(WIDTH)))
        with builder.if_else(is_inside, likely=True) as (inside, outside):
            with inside:
                builder.store(_read(context, builder, row, values[0], index, values[1]), found)
            with outside:
                at = convert(context, builder, index, INTS, values[1])
                last = splat(builder, builder.trunc(builder.sub(length, I64(1)), I32))
                at = call_llvm(builder, f"llvm.smax.v{WIDTH}i32", at.type, at, at.type(None))
                at = call_llvm(builder, f"llvm.smin.v{WIDTH}i32", at.type, at, last)
                builder.store(_read(context, builder, row, values[0], INTS, at), found)
        return builder.load(found)

    return common_type(row.dtype)(row, index), generate


@intrinsic
def keep_nearest(_: Any, row: Any, index: Any, inverse_depth: Any, primitive: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _run_at(builder, _start_of(context, builder, row, values[0]), values[1], WIDTH)
        old, new = builder.load(place, align=4), values[2]
        if row.dtype == types.int64:
            ids = convert(context, builder, primitive, INTS, values[3])
            order = [lane + half for lane in range(WIDTH) for half in (0, WIDTH)]
            words = shuffle(builder, ids, builder.bitcast(new, ids.type), order)
            # As float64 they sort alike, and their maximum is one instruction.
            doubles = ir.VectorType(ir.DoubleType(), WIDTH)
            old, new = builder.bitcast(old, doubles), builder.bitcast(words, doubles)
        greater = builder.select(builder.fcmp_ordered(">", new, old), new, old)
        builder.store(builder.bitcast(greater, place.type.pointee), place, align=4)
        return context.get_dummy_value()

    return types.none(row, index, inverse_depth, primitive), generate
