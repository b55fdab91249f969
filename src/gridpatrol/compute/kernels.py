"""How the package compiles its numba kernels, and the vector arithmetic that they share."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from gridpatrol.compute.collector import collector_paused
from gridpatrol.compute.translation import code_digest
from gridpatrol.geometry.transforms import Vec

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in buffers that their callers own, so reference counting (_nrt) is pure cost.
# NaN and infinity keep their meaning, since a device function's idle lanes may hold them.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
OPTIONS = {"fastmath": _FAST_MATH, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function, digest: str | None = None) -> Function:
    """Compile an entry point, and cache it on disk. It may not allocate or check bounds.

    numba's cache watches only the function's own file. So its name there ends in a digest of all
    the code and constants that it reaches, worked out at the first call unless it is given.
    Processes that need it at once take turns, so that one compiles it and the rest load it.
    """
    compiled = numba.njit(**OPTIONS)(function)
    load_or_compile = compiled.compile

    @cache
    def open_cache() -> Path | None:
        function.__qualname__ += f"_{(digest or code_digest(function))[:12]}"
        try:
            compiled.enable_caching()
        except RuntimeError:  # a read-only install with no home folder: each process compiles
            return None
        return Path(compiled.stats.cache_path, f"{function.__qualname__}.lock")

    def in_turn(signature: Any) -> Any:
        # numba's own lock comes first, or two threads could each hold one and wait for the other.
        with global_compiler_lock, collector_paused():
            lock = open_cache()
            with FileLock(lock) if lock else nullcontext():
                return load_or_compile(signature)

    compiled.compile = in_turn
    return compiled


def inlined(function: Function) -> Function:
    """Compile a small function for use inside kernels."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function)


@inlined
def load(array: np.ndarray) -> Vec:
    return np.float64(array[0]), np.float64(array[1]), np.float64(array[2])


@inlined
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def mul(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def scale(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def mix(a: Vec, b: Vec, share_of_b: float) -> Vec:
    return add(a, scale(sub(b, a), share_of_b))


@inlined
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inlined
def normalised(a: Vec) -> Vec:
    return scale(a, 1.0 / math.sqrt(dot(a, a) + 1e-30))


@inlined
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
