"""The one place that imports PyBullet, and keeps it quiet."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

MAX_TRIANGLES = 2700  # in one shape, on macOS, where the limit is lowest


@contextmanager
def silence_output() -> Iterator[None]:
    """Silence the process's output descriptors, since PyBullet prints from C."""
    sys.stdout.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        try:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
            yield
        finally:
            for stream, copy in saved.items():
                os.dup2(copy, stream)
                os.close(copy)


@cache
def bullet() -> Any:
    """Import PyBullet on first use, so that rendering and training work without it."""
    with silence_output():
        import pybullet
    return pybullet


def models_folder() -> Path:
    """Return the folder of the robot models that PyBullet ships."""
    import pybullet_data

    return Path(pybullet_data.getDataPath())


_in_a_window: ContextVar[bool] = ContextVar("in_a_window", default=False)


@contextmanager
def gui_window(wanted: bool) -> Iterator[None]:
    """Simulations that start inside this open PyBullet's window."""
    token = _in_a_window.set(wanted)
    try:
        yield
    finally:
        _in_a_window.reset(token)


def connect() -> int:
    if not _in_a_window.get():
        return bullet().connect(bullet().DIRECT)
    with silence_output():
        client = bullet().connect(bullet().GUI)
        bullet().configureDebugVisualizer(bullet().COV_ENABLE_GUI, 0, physicsClientId=client)
    return client


class _MeshBuffers(threading.local):
    def __init__(self) -> None:
        self.vertices = [[0.0] * 3 for _ in range(3 * MAX_TRIANGLES)]
        self.indices = list(range(3 * MAX_TRIANGLES))


_buffers = _MeshBuffers()


def mesh_parts(corners: np.ndarray) -> Iterator[tuple[list[list[float]], list[int]]]:
    """Yield a mesh's vertices and indices in chunks. Each is valid only until the next.

    PyBullet never lets go of a list that it is given. So the same vertices are filled again, and
    the lists of them are emptied.
    """
    for first in range(0, len(corners), MAX_TRIANGLES):
        axes = corners[first : first + MAX_TRIANGLES].reshape(-1, 3).T.tolist()
        for vertex, x, y, z in zip(_buffers.vertices, *axes, strict=False):
            vertex[:] = x, y, z
        part = _buffers.vertices[: len(axes[0])], _buffers.indices[: len(axes[0])]
        yield part
        for kept in part:
            kept.clear()
