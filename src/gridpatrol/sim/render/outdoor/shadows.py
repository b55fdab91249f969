"""The sun's shadow maps: a fine one around the work and a coarse one over the land."""

from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.compute.kernels import add, dot, inlined, kernel, load, scale, sub
from gridpatrol.geometry.transforms import Vec, as_vec, perpendiculars
from gridpatrol.sim.render.raster import EMPTY, fill_triangle
from gridpatrol.sim.scene import Scene

SIDE = 1536
SOFT_SIDE = SIDE // 3
LAND_SIDE_M = 600.0


class Shadows(NamedTuple):
    centre: Vec
    across: Vec
    up: Vec
    to_sun: Vec
    texels_per_m: tuple[float, float]
    heights: np.ndarray  # maps x SIDE x SIDE: how far toward the sun the first surface lies
    ground_light: np.ndarray  # maps x SOFT_SIDE x SOFT_SIDE, uint8: sunlight left at the ground


@kernel
def _fill(corners: np.ndarray, names: np.ndarray, heights: np.ndarray) -> None:
    for name in range(len(corners)):
        a, b, c = load(corners[name, 0]), load(corners[name, 1]), load(corners[name, 2])
        fill_triangle(a, b, c, name, names, heights)


def cast_shadows(scene: Scene, to_sun: np.ndarray, centre: np.ndarray, radius_m: float) -> Shadows:
    """Build both maps. Rods cast none: the sun's half a degree washes out a wire's shadow."""
    across, up = perpendiculars(to_sun)
    in_sun_frame = (scene.corners - centre) @ np.array([across, up, to_sun]).T
    texels_per_m = (SIDE / (2 * radius_m), SIDE / LAND_SIDE_M)
    heights = np.full((2, SIDE, SIDE), -1e9, np.float32)
    ground_light = np.empty((2, SOFT_SIDE, SOFT_SIDE), np.uint8)
    for index, zoom in enumerate(texels_per_m):
        names = np.full((SIDE, SIDE), EMPTY, np.int32)
        _fill(in_sun_frame * (zoom, zoom, 1) + (SIDE / 2, SIDE / 2, 0), names, heights[index])
        lit = (names == EMPTY).view(np.uint8) * np.uint8(255)
        ground_light[index] = cv2.resize(lit, (SOFT_SIDE, SOFT_SIDE), interpolation=cv2.INTER_AREA)
    frame = as_vec(centre), as_vec(across), as_vec(up), as_vec(to_sun)
    return Shadows(*frame, texels_per_m, heights, ground_light)


@inlined
def _locate(shadows: Shadows, offset: Vec) -> tuple[int, float, float]:
    """The finest map that holds a point (-1 if neither does) and its texel coordinates there."""
    u, v = dot(offset, shadows.across), dot(offset, shadows.up)
    reach = max(abs(u), abs(v))
    fine, coarse = shadows.texels_per_m
    if reach * fine < SIDE / 2 - 8:
        return 0, u * fine + SIDE / 2, v * fine + SIDE / 2
    if reach * coarse < SIDE / 2 - 8:
        return 1, u * coarse + SIDE / 2, v * coarse + SIDE / 2
    return -1, 0.0, 0.0


@inlined
def sunlit(shadows: Shadows, point: Vec, normal: Vec) -> float:
    """1 if the sun reaches this point of a surface, and 0 if not."""
    offset = sub(point, shadows.centre)
    index, _, _ = _locate(shadows, offset)
    if index < 0:
        return 1.0
    # Looking from a texel above the surface keeps it from shading itself.
    zoom = shadows.texels_per_m[index]
    offset = add(offset, scale(normal, 1.0 / zoom))
    u = dot(offset, shadows.across) * zoom + (SIDE / 2 + 0.5)
    v = dot(offset, shadows.up) * zoom + (SIDE / 2 + 0.5)
    return 1.0 if dot(offset, shadows.to_sun) >= shadows.heights[index, int(v), int(u)] else 0.0


@inlined
def ground_sunlit(shadows: Shadows, point: Vec) -> float:
    """The share of the sun that reaches a point of the ground, with a penumbra."""
    index, u, v = _locate(shadows, sub(point, shadows.centre))
    if index < 0:
        return 1.0
    u, v = (u - 1) * (SOFT_SIDE / SIDE), (v - 1) * (SOFT_SIDE / SIDE)
    x, y = np.uint32(u), np.uint32(v)
    light, right, below = shadows.ground_light[index], u - x, v - y
    upper = light[y, x] * (1 - right) + light[y, x + 1] * right
    lower = light[y + 1, x] * (1 - right) + light[y + 1, x + 1] * right
    return (upper * (1 - below) + lower * below) * (1 / 255)
