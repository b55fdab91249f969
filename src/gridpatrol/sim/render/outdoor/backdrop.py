"""Sky and ground, behind everything else. Neither has edges that need extra samples."""

import math

import numpy as np

from gridpatrol.compute.kernels import add, dot, inlined, kernel, scale
from gridpatrol.sim.render.eye import KernelCamera, ray_through
from gridpatrol.sim.render.outdoor.land import Land, shade_land
from gridpatrol.sim.render.outdoor.light import Light, apply_haze, transmission
from gridpatrol.sim.render.outdoor.shadows import Shadows
from gridpatrol.sim.render.outdoor.sky import place_on_map, sky_at
from gridpatrol.sim.render.samples import Canvas, accumulate

HORIZON_M = 20_000.0
# What is worked out for a whole row first, in loops without branches, which are vectorised.
SKY_U, SKY_V, DEPTH, INVERSE_LENGTH, FOOTPRINT, CLEAR, HEAT_CLEAR = range(7)
ROW_TERMS = 7


@inlined
def _aim_row(eye: KernelCamera, y: int, terms: np.ndarray) -> None:
    """The ground's depth is negative where a ray meets the sky."""
    height_m = max(eye.position[2], 1e-3)
    for x in range(terms.shape[1]):
        ray = ray_through(eye, np.float64(np.int32(x)), y)
        length = np.sqrt(np.float32(dot(ray, ray)))
        terms[SKY_U, x], terms[SKY_V, x] = place_on_map(ray, length)
        terms[INVERSE_LENGTH, x] = np.float32(1) / length
        is_ground = ray[2] * HORIZON_M < -height_m * length
        terms[DEPTH, x] = (
            np.float32(height_m) / np.float32(-ray[2]) if is_ground else np.float32(-1)
        )


@inlined
def _range_row(eye: KernelCamera, light: Light, y: int, terms: np.ndarray) -> None:
    height_m = max(eye.position[2], 1e-3)
    for x in range(terms.shape[1]):
        distance_m = abs(terms[DEPTH, x]) / terms[INVERSE_LENGTH, x]
        # A pixel's footprint is long and thin; take the mean of its sides, and dither it so
        # that mipmap levels leave no seam.
        dither = 0.6 + 0.11 * np.int32((x & 1) * 2 + ((x ^ y) & 1))
        terms[FOOTPRINT, x] = dither * distance_m / eye.focal * math.sqrt(distance_m / height_m)
        terms[CLEAR, x] = transmission(light.haze_per_m * distance_m)
        terms[HEAT_CLEAR, x] = transmission(light.heat_haze_per_m * distance_m)


@kernel
def draw_backdrop(
    eye: KernelCamera,
    light: Light,
    shadows: Shadows,
    sky: np.ndarray,
    land: Land,
    canvas: Canvas,
    terms: np.ndarray,
) -> None:
    """Fill the share of each pixel that triangles left open, and the ground's depth.

    `terms` is a float32 buffer of `ROW_TERMS` rows of the picture's width.
    """
    _, _, covered, colours, heats, depths_m, _ = canvas
    height, width = heats.shape
    for y in range(height):
        _aim_row(eye, y, terms)
        has_ground = max(terms[DEPTH, 0], terms[DEPTH, width // 2], terms[DEPTH, width - 1]) > 0
        if has_ground:
            _range_row(eye, light, y, terms)
        for x in range(width):
            share, depth_m = 1.0 - covered[y, x], terms[DEPTH, x]
            if share < 0.001:
                continue
            if depth_m < 0 or not has_ground:
                shade = sky_at(sky, terms[SKY_U, x], terms[SKY_V, x])
            else:
                depths_m[y, x], ray = min(depths_m[y, x], depth_m), ray_through(eye, x, y)
                point = add(eye.position, scale(ray, depth_m))
                ray = scale(ray, terms[INVERSE_LENGTH, x])
                shade = shade_land(land, sky, light, shadows, point, ray, terms[FOOTPRINT, x])
                shade = apply_haze(light, shade, terms[CLEAR, x], terms[HEAT_CLEAR, x])
            accumulate(colours, heats, x, y, shade, share)
