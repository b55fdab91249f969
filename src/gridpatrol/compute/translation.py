"""Making a device's own copy of a device function, and of all that it calls."""

import dis
import hashlib
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numpy as np


def in_float32(value: Any) -> Any:
    """Turn a Python float, or each one in a plain tuple, into a float32."""
    if type(value) is tuple:
        return tuple(map(in_float32, value))
    return np.float32(value) if type(value) is float else value


class Translator:
    """numba takes a literal such as 0.5 for a float64, which would widen all that it touches.

    So each function is copied with its floats as float32, and with its globals replaced: a name in
    `constants` by that value, and each function by what `compile` makes of its own copy.
    """

    def __init__(self, compile: Callable[[Any, Any], Any], constants: Mapping[str, int]) -> None:
        """`compile` is given the original function and the copy."""
        self._compile, self._constants = compile, constants
        self._done: dict[Any, tuple[Any, str]] = {}

    def copy(self, function: Any, **bound: Any) -> tuple[Any, str]:
        """Give the copy, and a digest that changes with any code or constant that it reaches."""
        code, scope, parts = function.__code__, dict(function.__globals__), []
        loads = (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
        for name in dict.fromkeys(loads):
            value = bound.get(name, scope.get(name))
            if isinstance(value := getattr(value, "py_func", value), FunctionType):
                scope[name], digest = self.translate(value)
                parts.append(digest)
            elif value is not None:
                scope[name] = in_float32(self._constants.get(name, value))
                parts.append(getattr(value, "_fields", getattr(value, "__name__", scope[name])))
        text = repr((code.co_code, code.co_consts, code.co_names, parts))
        copied = FunctionType(code.replace(co_consts=in_float32(code.co_consts)), scope)
        return copied, hashlib.sha256(text.encode()).hexdigest()

    def translate(self, function: Any) -> tuple[Any, str]:
        """Give the compiled copy, and its digest."""
        if function not in self._done:
            copied, digest = self.copy(function)
            self._done[function] = self._compile(function, copied), digest
        return self._done[function]


def code_digest(function: Any) -> str:
    """Digest a function's code, with all the code and constants that it reaches by name."""
    return Translator(lambda _, copied: copied, {}).copy(function)[1]
