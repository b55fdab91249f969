"""The one place that imports PyBullet, and keeps it quiet."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any


@contextmanager
def muted() -> Iterator[None]:
    """PyBullet prints from C, past Python's streams."""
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
    """Imported on first use, so that rendering and training work where it is not installed."""
    with muted():
        import pybullet
    return pybullet


def models_folder() -> Path:
    """Where PyBullet keeps the robots that it ships."""
    import pybullet_data

    return Path(pybullet_data.getDataPath())


_in_a_window: ContextVar[bool] = ContextVar("in_a_window", default=False)


@contextmanager
def in_a_window(wanted: bool) -> Iterator[None]:
    """Simulations that start inside this open PyBullet's window."""
    token = _in_a_window.set(wanted)
    try:
        yield
    finally:
        _in_a_window.reset(token)


def connect() -> int:
    if not _in_a_window.get():
        return bullet().connect(bullet().DIRECT)
    with muted():
        client = bullet().connect(bullet().GUI)
        bullet().configureDebugVisualizer(bullet().COV_ENABLE_GUI, 0, physicsClientId=client)
    return client
