"""An NVIDIA GPU as a device. This is the one module that imports numba-cuda."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numba import config, cuda
from numpy.typing import DTypeLike

from gridpatrol.compute import lanes
from gridpatrol.compute.devices import Array, Function, Shape
from gridpatrol.compute.translation import Translator
from gridpatrol.errors import InputError

config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # a launch of one thread for each view is meant
ROW_THREADS = 8
BLOCK = 128  # threads

body: Any = None  # in a launcher's copy, the function that it launches


def over_pixels(shape: Shape, arguments: Any) -> None:
    pixel, view = cuda.grid(2)
    if pixel < shape[1] * shape[2]:
        y = np.uint32(pixel) // np.uint32(shape[2])
        body(view, np.int64(y), pixel - np.int64(y) * shape[2], *arguments)


def over_items(shape: Shape, arguments: Any) -> None:
    item, view = cuda.grid(2)
    if item < shape[1]:
        body(view, item, *arguments)


def _keep_max(row: Array, index: int, value: Any) -> None:
    cuda.atomic.max(row, index, value)


def _add_to(row: Array, index: int, value: int) -> None:
    cuda.atomic.add(row, index, value)


def fill_item(view: int, item: int, array: Array, value: Any) -> None:
    array[item] = value


_ATOMIC = {lanes.keep_max: _keep_max, lanes.add_to: _add_to}


def _compile(original: Any, copied: Any) -> Any:
    return cuda.jit(device=True, fastmath=True)(_ATOMIC.get(original, copied))


_TRANSLATOR = Translator(_compile, {"ROW_THREADS": ROW_THREADS})


@cache
def launcher(loop: Function, function: Function) -> Any:
    return cuda.jit(fastmath=True)(_TRANSLATOR.copy(loop, body=function)[0])


def _launch(loop: Function, function: Function, shape: Shape, arguments: Any) -> None:
    if math.prod(shape):
        blocks = math.ceil(math.prod(shape[1:]) / BLOCK), shape[0]
        launcher(loop, function)[blocks, (BLOCK, 1)](shape, arguments)


@contextmanager
def _reporting_full_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the driver's, whose class differs between versions
        if "OUT_OF_MEMORY" in str(error):
            raise InputError("the GPU's memory is full. Draw fewer worlds at once.") from error
        raise


class Cuda:
    """One NVIDIA GPU, as a device."""

    row_threads = ROW_THREADS

    def __init__(self, index: int = 0) -> None:
        if not cuda.is_available() or index >= len(cuda.gpus):
            raise InputError(f"there is no CUDA GPU number {index} on this machine.")
        cuda.select_device(index)

    def put(self, array: np.ndarray) -> Array:
        with _reporting_full_memory():
            return cuda.to_device(np.ascontiguousarray(array))

    def get(self, array: Array) -> np.ndarray:
        return array.copy_to_host()

    def empty(self, shape: Shape, dtype: DTypeLike) -> Array:
        with _reporting_full_memory():
            return cuda.device_array(shape, dtype)

    def fill(self, array: Array, value: float) -> None:
        self.run_items(
            fill_item, (1, array.size), array.reshape(array.size), array.dtype.type(value)
        )

    def copy(self, target: Array, source: Array) -> None:
        target.copy_to_device(source)

    def run_pixels(self, function: Function, shape: Shape, *arguments: Any) -> None:
        _launch(over_pixels, function, shape, arguments)

    def run_items(self, function: Function, shape: Shape, *arguments: Any) -> None:
        _launch(over_items, function, shape, arguments)
