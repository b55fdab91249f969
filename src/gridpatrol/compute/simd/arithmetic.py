"""Python's operators, `min`, `max`, `abs` and `math.sqrt`, for vectors."""

import math
import operator
from functools import partial
from itertools import product
from typing import Any

from numba import types

from gridpatrol.compute.simd.vectors import (
    BOOLS,
    FLOATS,
    WIDTH,
    Ramp,
    Vector,
    call_llvm,
    common_type,
    convert_all,
    define,
    is_vector,
    llvm_type,
)

_PAIRS = [
    pair
    for pair in product((Vector, Ramp, types.Number, types.Boolean), repeat=2)
    if {Vector, Ramp} & set(pair)
]
# The instruction for integers and bools, and then the one for floats.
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
    return common_type(first, second)


def _arithmetic(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    result = signature.return_type
    if isinstance(result, Ramp):
        operands = [
            value if is_vector(kind) else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
    else:
        operands = convert_all(context, builder, signature.args, values, result)
    return getattr(builder, str(_INSTRUCTIONS[name][result == FLOATS]))(*operands)


def _compare(sign: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Gives the mask. For `min` and `max`, whose result is no mask, it gives the chosen value."""
    common = common_type(*signature.args)
    operands = convert_all(context, builder, signature.args, values, common)
    mask = (builder.fcmp_ordered if common == FLOATS else builder.icmp_signed)(sign, *operands)
    return mask if signature.return_type == BOOLS else builder.select(mask, *operands)


def _on_floats(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return call_llvm(builder, f"llvm.{name}.v{WIDTH}f32", llvm_type(FLOATS), *values)


def _negate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    subtract = builder.fsub if signature.return_type == FLOATS else builder.sub
    return subtract(values[0].type(None), values[0])


for _name, _prefix in product(_INSTRUCTIONS, ("", "i")):
    _operator = getattr(operator, f"__{_prefix}{_name}__")
    define(_operator, _PAIRS, partial(_arithmetic_type, _name), partial(_arithmetic, _name))
for _name, _sign in _COMPARISONS.items():
    define(getattr(operator, _name), _PAIRS, lambda *_: BOOLS, partial(_compare, _sign))
define(min, _PAIRS, common_type, partial(_compare, "<"))
define(max, _PAIRS, common_type, partial(_compare, ">"))
define(operator.neg, [(Vector,)], common_type, _negate)
define(abs, [(Vector,)], lambda _: FLOATS, partial(_on_floats, "fabs"))
define(math.sqrt, [(Vector,)], lambda _: FLOATS, partial(_on_floats, "sqrt"))
