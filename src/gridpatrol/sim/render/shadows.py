"""Reading shadow maps, which hold the inverse depth of the first surface that a lamp sees.

Rods cast no shadow: the sun's half a degree washes out a wire's.
"""

from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import add, clamp, dot, scale, sub
from gridpatrol.compute.lanes import any_lane, lerp, to_float, vec, where
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.kernel_camera import KernelCamera
from gridpatrol.sim.render.textures import four_taps, sample_plane

BIAS_TEXELS = 1.5  # looking from this far above a surface keeps it from shading itself
CANOPY_STEP = 3  # texels of a shadow map, each way, to one of its canopy
MARGIN_TEXELS = 8.0


class Shadows(NamedTuple):
    """Each array has a row for each map, and in that one for each world. A map is flat."""

    world: int  # the one that is being shaded
    cameras: np.ndarray
    maps: np.ndarray
    pitch: int
    canopies: np.ndarray  # for each of the sun's maps: the share of its light that reaches the land
    canopy_pitch: int


def _project(camera: KernelCamera, point: Vec) -> tuple[float, float, float, bool]:
    """Give a point's column, row and inverse depth on a map, and whether the map holds it."""
    offset = sub(point, vec(camera["position"]))
    inverse_depth = 1.0 / max(dot(offset, vec(camera["forward"])), 1e-6)
    zoom, reach = inverse_depth * camera["focal"], camera["centre_x"] - MARGIN_TEXELS
    x, y = dot(offset, vec(camera["right"])) * zoom, dot(offset, vec(camera["down"])) * zoom
    column, row = (
        clamp(x, -reach, reach) + camera["centre_x"],
        clamp(y, -reach, reach) + camera["centre_y"],
    )
    return column, row, inverse_depth, max(abs(x), abs(y)) < reach


def lit_share(
    shadows: Shadows,
    first: int,
    count: int,
    point: Vec,
    normal: Vec,
    distance_m: float,
    wanted: bool,
) -> float:
    """Give how much of a lamp a point sees, by the finest of its maps. Outside them, all of it."""
    share = 1.0
    for index in range(first, first + count):
        if not any_lane(wanted):
            break
        camera = shadows.cameras[index, shadows.world]
        lifted = add(point, scale(normal, BIAS_TEXELS * distance_m / camera["focal"]))
        x, y, own, is_inside = _project(camera, lifted)
        taps, right, below = four_taps(shadows.maps[index, shadows.world], shadows.pitch, x, y)
        upper = lerp(where(own > taps[0], 1.0, 0.0), where(own > taps[1], 1.0, 0.0), right)
        lower = lerp(where(own > taps[2], 1.0, 0.0), where(own > taps[3], 1.0, 0.0), right)
        share = where(wanted & is_inside, lerp(upper, lower, below), share)
        wanted = wanted & (is_inside ^ True)
    return share


def land_lit_share(shadows: Shadows, count: int, point: Vec, wanted: bool) -> float:
    """Give the share of the sun that things on the land leave a point of it, with a penumbra."""
    share = 1.0
    for index in range(count):
        x, y, _, is_inside = _project(shadows.cameras[index, shadows.world], point)
        if any_lane(wanted & is_inside):
            step = 1.0 / to_float(CANOPY_STEP)
            canopy = shadows.canopies[index, shadows.world]
            soft = sample_plane(canopy, shadows.canopy_pitch, (x - 1.0) * step, (y - 1.0) * step)
            share = where(wanted & is_inside, soft, share)
            wanted = wanted & (is_inside ^ True)
    return share


def canopy_pixel(
    view: int, y: int, x: int, maps: np.ndarray, bare: np.ndarray, out: np.ndarray
) -> None:
    """Count the texels of a block in which nothing stands over the bare land."""
    count = 0.0
    for row in range(y * CANOPY_STEP, (y + 1) * CANOPY_STEP):
        for step in range(CANOPY_STEP):
            column = x * CANOPY_STEP + step
            count += where(maps[view, row][column] > bare[view, row][column], 0.0, 1.0)
    out[view, y][x] = count / to_float(CANOPY_STEP * CANOPY_STEP)
