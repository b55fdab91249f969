"""A pinhole camera in the form that device functions take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridpatrol.compute.kernels import add, scale
from gridpatrol.compute.lanes import vec
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import Vec

NEAR_M = 0.01
KernelCamera = Any  # one record of `kernel_cameras`
_RECORD = np.dtype(
    [
        *((name, "f4", 3) for name in ("position", "right", "down", "forward")),
        *((name, "f4") for name in ("focal", "centre_x", "centre_y", "width", "height")),
    ]
)


def _lens_row(lens: Intrinsics) -> tuple[float, ...]:
    return lens.focal_px, *lens.centre_px.tolist(), lens.width_px, lens.height_px


def kernel_cameras(cameras: Sequence[Camera]) -> np.ndarray:
    rows = [(*c.position_m.tolist(), *c.axes.ravel().tolist(), *_lens_row(c.lens)) for c in cameras]
    return np.array(rows, np.float32).reshape(-1, _RECORD.itemsize // 4).view(_RECORD).ravel()


def ray_through(camera: KernelCamera, x: float, y: float) -> Vec:
    """Give the world direction through a pixel, one metre of depth long."""
    per_px = 1.0 / camera["focal"]
    row = add(vec(camera["forward"]), scale(vec(camera["down"]), (y - camera["centre_y"]) * per_px))
    return add(row, scale(vec(camera["right"]), (x - camera["centre_x"]) * per_px))
