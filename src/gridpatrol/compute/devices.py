"""Where device functions run: the interface, and the CPU."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from gridpatrol.compute import lanes, simd
from gridpatrol.compute.kernels import inlined, kernel
from gridpatrol.compute.lanes import LANES, lanes_from
from gridpatrol.compute.translation import Translator
from gridpatrol.errors import InputError

Array = Any  # numpy's on a CPU, and numba's on a GPU
Shape = tuple[int, ...]
Function = Callable[..., None]


class Device(Protocol):
    row_threads: int  # its value of `lanes.ROW_THREADS`

    def put(self, array: np.ndarray) -> Array:
        """Make an array available to the device. After changing it, put it again."""

    def get(self, array: Array) -> np.ndarray:
        """Copy an array from the device."""

    def empty(self, shape: Shape, dtype: DTypeLike) -> Array: ...

    def fill(self, array: Array, value: float) -> None: ...

    def copy(self, target: Array, source: Array) -> None: ...

    def run_pixels(self, function: Function, shape: Shape, *arguments: Any) -> None:
        """Call `function(view, y, x, *arguments)` all over a shape, with `x` in lanes.

        Rows are at least `simd.WIDTH` long. Some pixels may be run twice, so none works in place.
        No argument is a bare float, which would be a float64.
        """

    def run_items(self, function: Function, shape: Shape, *arguments: Any) -> None:
        """Call `function(view, item, *arguments)` once for each item, in one lane."""


class Buffers:
    """Named arrays on a device, which are kept from one frame to the next."""

    def __init__(self, device: Device) -> None:
        self._device, self._arrays = device, dict[tuple[str, Shape], Array]()

    def __call__(self, name: str, shape: Shape, dtype: DTypeLike = np.float32) -> Array:
        if (name, shape) not in self._arrays:
            self._arrays[name, shape] = self._device.empty(shape, dtype)
        return self._arrays[name, shape]


body: Any = None  # in a launcher's copy, the function that it launches


def _over_pixels(shape: Shape, arguments: Any) -> None:
    for view in range(shape[0]):
        for y in range(shape[1]):
            for first in range(0, shape[2], LANES):
                body(view, y, lanes_from(min(first, shape[2] - LANES)), *arguments)


def _over_items(shape: Shape, arguments: Any) -> None:
    for view in range(shape[0]):
        for item in range(shape[1]):
            body(view, item, *arguments)


def _compile(original: Any, copied: Any) -> Any:
    if original in simd.ALWAYS:
        return simd.ALWAYS[original]
    if (for_vectors := simd.FOR_VECTORS.get(original)) is None:
        return inlined(copied)
    return simd.by_arguments(inlined(copied), for_vectors)


_TRANSLATOR = Translator(_compile, {"LANES": simd.WIDTH})


@cache
def _launcher(loop: Function, function: Function) -> Any:
    copied, digest = _TRANSLATOR.copy(loop, body=function)
    sources = map(Path.read_bytes, sorted(Path(simd.__file__).parent.glob("*.py")))
    digest = hashlib.sha256(b"".join([digest.encode(), *sources])).hexdigest()
    copied.__qualname__ = function.__name__
    return kernel(copied, digest)


class Cpu:
    """One core of the CPU, as a device."""

    row_threads = lanes.ROW_THREADS

    def put(self, array: np.ndarray) -> Array:
        return np.ascontiguousarray(array)

    def get(self, array: Array) -> np.ndarray:
        return array.copy()

    def empty(self, shape: Shape, dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)

    def fill(self, array: Array, value: float) -> None:
        array.fill(value)

    def copy(self, target: Array, source: Array) -> None:
        np.copyto(target, source)

    def run_pixels(self, function: Function, shape: Shape, *arguments: Any) -> None:
        if shape[2] < simd.WIDTH:
            raise ValueError(f"a row of {shape[2]} is shorter than {simd.WIDTH} lanes")
        _launcher(_over_pixels, function)(shape, arguments)

    def run_items(self, function: Function, shape: Shape, *arguments: Any) -> None:
        _launcher(_over_items, function)(shape, arguments)


CPU = Cpu()


def find_device(name: str) -> Device:
    """Open `cpu`, `cuda` or `cuda:N`. A GPU that is absent is an error."""
    if not (found := re.fullmatch(r"cpu|cuda(?::(\d{1,3}))?", name.strip().lower())):
        raise InputError(f'the device is cpu, cuda or cuda:N, not "{name}".')
    if found[0] == "cpu":
        return CPU
    if not find_spec("numba_cuda"):
        raise InputError("a GPU needs the gpu extra. In a checkout, run: pip install '.[gpu]'")
    return import_module("gridpatrol.compute.cuda").Cuda(int(found[1] or 0))
