"""Sky and ground, behind everything else. Neither has edges that need extra samples."""

import math

import numpy as np

from gridpatrol.core.kernels import add, kernel, norm, scale
from gridpatrol.sim.render.eye import Eye, ray_through
from gridpatrol.sim.render.outdoor.land import Land, shade_land
from gridpatrol.sim.render.outdoor.light import Light, through_air
from gridpatrol.sim.render.outdoor.shadows import Shadows
from gridpatrol.sim.render.outdoor.sky import sky_along
from gridpatrol.sim.render.samples import accumulate

HORIZON_M = 20_000.0


@kernel
def draw_backdrop(
    eye: Eye,
    light: Light,
    shadows: Shadows,
    sky: np.ndarray,
    land: Land,
    covered: np.ndarray,
    colours: np.ndarray,
    heats: np.ndarray,
    depths: np.ndarray,
) -> None:
    """Fill the share of each pixel that triangles left open, and the ground's depth."""
    for y in range(heats.shape[0]):
        for x in range(heats.shape[1]):
            if covered[y, x] > 0.999:
                continue
            ray = ray_through(eye, x, y)
            stretch = norm(ray)
            ray = scale(ray, 1.0 / stretch)
            if ray[2] * HORIZON_M >= -max(eye.position[2], 0.0):
                shade = sky_along(sky, ray)
            else:
                distance_m = max(eye.position[2], 0.0) / -ray[2]
                depths[y, x] = min(depths[y, x], distance_m / stretch)
                # A pixel's footprint is long and thin; take the mean of its sides, and dither
                # it so that mipmap levels leave no seam.
                dither = 0.6 + 0.11 * ((x & 1) * 2 + ((x ^ y) & 1))
                footprint_m = dither * distance_m / (eye.focal * math.sqrt(-ray[2]))
                point = add(eye.position, scale(ray, distance_m))
                colour, heat = shade_land(land, sky, light, shadows, point, ray, footprint_m)
                shade = through_air(light, colour, heat, distance_m)
            accumulate(colours, heats, x, y, shade, 1.0 - covered[y, x])
