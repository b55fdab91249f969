"""Wires and other thin cylinders, drawn over the picture with their exact coverage.

A conductor is under a pixel wide beyond ten metres. Sampled, it would break into dashes.
"""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import (
    add,
    clamp,
    cross,
    dot,
    inlined,
    kernel,
    load,
    mix,
    norm,
    normalised,
    scale,
    sub,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.eye import KernelCamera, on_screen, ray_through
from gridpatrol.sim.render.outdoor.light import Light
from gridpatrol.sim.render.outdoor.materials import Palette, shade_surface
from gridpatrol.sim.render.outdoor.shadows import Shadows
from gridpatrol.sim.render.samples import accumulate

FILTER_PX = 0.6  # half the width of the box that matches the triangles' tent filter


class Rods(NamedTuple):
    ends: np.ndarray
    radii_m: np.ndarray
    materials: np.ndarray


@inlined
def _normal(ray: Vec, axis: Vec, off_centre: float, side: Vec) -> Vec:
    """The cylinder's normal, `off_centre` radii toward `side` from the line that faces the eye."""
    front = normalised(sub(scale(axis, dot(ray, axis)), ray))
    return add(scale(side, off_centre), scale(front, math.sqrt(1 - off_centre * off_centre)))


@kernel
def draw_rods(
    eye: KernelCamera,
    light: Light,
    shadows: Shadows,
    palette: Palette,
    rods: Rods,
    colours: np.ndarray,
    heats: np.ndarray,
    depths: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Blend each rod in. It takes a pixel's label and depth only if it covers the centre."""
    height, width = heats.shape
    for rod in range(len(rods.ends)):
        start, end = load(rods.ends[rod, 0]), load(rods.ends[rod, 1])
        visible, a, b = on_screen(eye, start, end)
        # Walk along the longer screen axis, called `major`, and across the other.
        steep = abs(b[1] - a[1]) > abs(b[0] - a[0])
        majors, minors = (height, width) if steep else (width, height)
        a, b = ((a[1], a[0], a[2]), (b[1], b[0], b[2])) if steep else (a, b)
        a, b = (a, b) if a[0] < b[0] else (b, a)
        if not visible or b[0] - a[0] < 1e-6:
            continue
        radius_m, material = rods.radii_m[rod], rods.materials[rod]
        radius_px = radius_m * eye.focal  # at a depth of one metre
        first = math.ceil(clamp(a[0] - 0.5 * radius_px * a[2], 0, majors))
        last = math.ceil(clamp(b[0] + 0.5 * radius_px * b[2], 0, majors))
        slope = (b[1] - a[1]) / (b[0] - a[0])
        slant = math.sqrt(1 + slope * slope)
        axis = normalised(sub(end, start))
        side = normalised(cross(axis, sub(start, eye.position)))
        radius_px /= math.sqrt(max(1 - dot(side, eye.forward) ** 2, 0.1))  # wider off-axis
        if dot(side, eye.right if steep else eye.down) < 0:
            side = scale(side, -1.0)
        for major in range(first, last):
            nearness = mix(a, b, clamp((major - a[0]) / (b[0] - a[0]), 0.0, 1.0))[2]
            middle, half = a[1] + (major - a[0]) * slope, radius_px * nearness
            reach = (half + FILTER_PX) * slant
            low = math.ceil(clamp(middle - reach, 0, minors))
            for minor in range(low, math.ceil(clamp(middle + reach, 0, minors))):
                x, y = (minor, major) if steep else (major, minor)
                depth_m = 1.0 / nearness - 0.8 * radius_m
                if depth_m >= depths[y, x]:
                    continue
                away = (minor - middle) / slant
                inner, outer = max(away - FILTER_PX, -half), min(away + FILTER_PX, half)
                offset = scale(ray_through(eye, x, y), depth_m)
                point, distance_m = add(eye.position, offset), norm(offset)
                ray = scale(offset, 1.0 / distance_m)
                normal = _normal(ray, axis, clamp((inner + outer) / (2 * half), -0.95, 0.95), side)
                colour, heat = shade_surface(
                    palette, material, light, shadows, point, normal, ray, distance_m
                )
                change = sub(colour, load(colours[y, x])), heat - heats[y, x]
                accumulate(colours, heats, x, y, change, (outer - inner) / (2 * FILTER_PX))
                if abs(away) <= half:
                    labels[y, x], depths[y, x] = palette.rows[material]["label"], depth_m
