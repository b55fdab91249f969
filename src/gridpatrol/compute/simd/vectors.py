"""The vector types, their conversions, and how an operation on them is taught to numba."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

WIDTH = 8
I32, I64 = ir.IntType(32), ir.IntType(64)
_ELEMENTS = {types.boolean: ir.IntType(1), types.int32: I32, types.float32: ir.FloatType()}


class Vector(types.Type):
    """A bool, an int32 or a float32 in each lane. A scalar of its kind converts to it."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if element_of(other) == self.element else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if element_of(other) == self.element else None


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
        super().__init__(manager, kind, I64 if isinstance(kind, Ramp) else llvm_type(kind))


def llvm_type(kind: Vector) -> Any:
    return ir.VectorType(_ELEMENTS[kind.element], WIDTH)


def element_of(kind: Any) -> Any:
    if isinstance(kind, Vector):
        return kind.element
    if isinstance(kind, Ramp | types.Integer):
        return types.int32
    return {types.Boolean: types.boolean, types.Float: types.float32}.get(
        type(types.unliteral(kind))
    )


def common_type(*kinds: Any) -> Vector:
    return Vector(max(map(element_of, kinds), key=list(_ELEMENTS).index))


def is_vector(kind: Any) -> bool:
    return isinstance(kind, Vector | Ramp)


def shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(order))(list(order)))


def splat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, I32(0))
    return shuffle(builder, vector, vector, [0] * WIDTH)


@lower_cast(Ramp, Vector)
@lower_cast(Vector, Vector)
@lower_cast(types.Number, Vector)
@lower_cast(types.Boolean, Vector)
def convert(context: Any, builder: Any, kind: Any, wanted: Vector, value: Any) -> Any:
    if not is_vector(kind):
        return splat(builder, context.cast(builder, value, kind, wanted.element))
    if isinstance(kind, Ramp):
        steps = llvm_type(INTS)([lane * kind.step for lane in range(WIDTH)])
        kind, value = INTS, builder.add(splat(builder, builder.trunc(value, I32)), steps)
    if kind == BOOLS and wanted != BOOLS:
        kind, value = INTS, builder.zext(value, llvm_type(INTS))
    if kind == wanted:
        return value
    return (builder.sitofp if wanted == FLOATS else builder.fptosi)(value, llvm_type(wanted))


def convert_all(context: Any, builder: Any, kinds: Any, values: Any, wanted: Vector) -> list[Any]:
    return [convert(context, builder, k, wanted, v) for k, v in zip(kinds, values, strict=True)]


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def define(function: Any, patterns: Any, result_of: Callable[..., Any], generate: Any) -> None:
    """Teach numba a built-in function or an operator, for arguments that fit the patterns."""

    @infer_global(function)
    class _Typing(AbstractTemplate):
        prefer_literal = True

        def generic(self, kinds: Any, named: Any) -> Any:
            fits = any(len(p) == len(kinds) and all(map(isinstance, kinds, p)) for p in patterns)
            return result_of(*kinds)(*kinds) if fits else None

    for pattern in patterns:
        lower_builtin(function, *pattern)(generate)


def any_set(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))
