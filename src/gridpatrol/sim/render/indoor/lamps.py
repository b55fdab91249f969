"""Lamps in the form that kernels take, each with a shadow map aimed at the work."""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import add, dot, inlined, load, scale, sub
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import Vec, as_vec
from gridpatrol.sim.lighting import Lighting
from gridpatrol.sim.render.eye import pixel_eye
from gridpatrol.sim.render.raster import rasterise

SIDE = 448
_ROW = np.dtype(
    [
        ("position", "f8", 3),
        ("facing", "f8", 3),
        ("white", "f8", 3),
        ("axes", "f8", (3, 3)),
        ("focal", "f8"),
        ("half_length", "f8"),
    ]
)


class Lamps(NamedTuple):
    rows: np.ndarray  # one record a lamp; `white` is the luminance of white at a metre
    near: np.ndarray  # lamps x SIDE x SIDE: one over the depth of the first surface
    ambient: Vec


class ShadowCaster:
    """Fixed things are drawn into the maps once, and moving ones for each frame."""

    def __init__(
        self,
        lighting: Lighting,
        focus: tuple[np.ndarray, float],
        corners: np.ndarray,
        spheres: np.ndarray,
    ) -> None:
        rows, self._eyes = np.zeros(len(lighting.lamps), _ROW), []
        for index, lamp in enumerate(lighting.lamps):
            fov_rad = 2 * math.atan(focus[1] / math.dist(focus[0], lamp.position_m))
            view = Camera.looking_at(
                Intrinsics(SIDE, SIDE, math.degrees(fov_rad)), lamp.position_m, focus[0]
            )
            rows[index] = (
                lamp.position_m,
                lamp.facing,
                lamp.intensity_cd / math.pi,
                view.axes,
                view.lens.focal_px,
                lamp.half_length_m,
            )
            self._eyes.append(pixel_eye(view))
        self._names = np.empty((SIDE, SIDE), np.int32)
        self._fixed = np.zeros((len(rows), SIDE, SIDE), np.float32)
        self._lamps = Lamps(rows, self._fixed.copy(), as_vec(lighting.ambient_cd_m2))
        self._fixed[:] = self.with_shadows_of(corners, spheres).near

    def with_shadows_of(self, corners: np.ndarray, spheres: np.ndarray) -> Lamps:
        if self._lamps.rows["half_length"].all():
            return self._lamps
        self._lamps.near[:] = self._fixed
        for eye, near in zip(self._eyes, self._lamps.near, strict=True):
            rasterise(eye, corners, spheres, 0, self._names, near)
        return self._lamps


@inlined
def lit_share(lamps: Lamps, index: int, point: Vec, normal: Vec, distance_m: float) -> float:
    """How much of a lamp a point sees. Outside the map, all of it."""
    lamp = lamps.rows[index]
    # Looking from a little above the surface keeps it from shading itself.
    lifted = add(point, scale(normal, 1.6 * distance_m / lamp["focal"]))
    offset, axes = sub(lifted, load(lamp["position"])), lamp["axes"]
    nearness = 1.0 / dot(offset, load(axes[2]))
    u = dot(offset, load(axes[0])) * nearness * lamp["focal"] + (SIDE - 1) / 2
    v = dot(offset, load(axes[1])) * nearness * lamp["focal"] + (SIDE - 1) / 2
    if not (nearness > 0 and 0 < u < SIDE - 1 and 0 < v < SIDE - 1):
        return 1.0
    x, y, one, near = np.uint32(u), np.uint32(v), np.uint32(1), lamps.near[index]
    right, below = u - x, v - y
    upper = (nearness > near[y, x]) * (1 - right) + (nearness > near[y, x + one]) * right
    lower = (nearness > near[y + one, x]) * (1 - right) + (
        nearness > near[y + one, x + one]
    ) * right
    return upper * (1 - below) + lower * below
