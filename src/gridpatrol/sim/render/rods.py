"""Visibility for wires and other thin cylinders, with their exact coverage.

A conductor is under a pixel wide beyond ten metres. Sampled, it would break into dashes. So each
pixel keeps how much of it all rods cover, and one rod to shade them by: the nearest that covers its
centre, or else the one that covers most.
"""

import math

import numpy as np

from gridpatrol.compute.kernels import clamp, cross, normalised, sub
from gridpatrol.compute.lanes import (
    ROW_THREADS,
    add_to,
    bits_float,
    ceil_to_int,
    in_lane,
    in_lane3,
    keep_nearest,
    lane_bits,
    lerp,
    load12,
    lowest_bit,
    to_float,
    to_int,
    where,
    where3,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.culling import SCALE, TO_CAMERA, placement_of, transform
from gridpatrol.sim.render.geometry_tables import CLUSTER_ROW, FIRST_PRIMITIVE, PRIMITIVE_ROW
from gridpatrol.sim.render.kernel_camera import NEAR_M
from gridpatrol.sim.render.visibility import (
    Grid,
    cut_at_near_plane,
    load_corners,
    project,
    sample_grid,
)
from gridpatrol.sim.scene import CLUSTER

FILTER_PX = 0.6  # half the width of the box that matches the triangles' tent filter
# A rod's rank in a pixel is its coverage, or on the centre, this over its depth: always above 1.
CENTRE_RANK_M = 1e6
OPACITY_STEPS = 4096.0  # opacities add up as integers, so that their order cannot matter


def coverage_of(opacity: int) -> float:
    """Turn a pixel's summed opacity back into the share of it that rods cover."""
    total = to_float(opacity) / OPACITY_STEPS
    return min(total / (1.0 + 0.5 * total), 1.0)


def covered_span(away_px: float, half_px: float) -> tuple[float, float]:
    """Give the part of a rod's width, from its axis, that lies in a pixel `away_px` from that."""
    return max(away_px - FILTER_PX, -half_px), min(away_px + FILTER_PX, half_px)


def _draw(
    grid: Grid,
    a: Vec,
    b: Vec,
    radii: tuple[float, float],
    rod: int,
    thread: int,
    per_px: int,
    buffers: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Walk along the longer screen axis, called `major`, and across the other.

    `radii` are the rod's in metres, and in pixels at a depth of one metre.
    """
    (radius_m, radius_px), (words, rods, opacities) = radii, buffers
    is_steep = abs(b[1] - a[1]) > abs(b[0] - a[0])
    majors, minors = (grid[4], grid[3]) if is_steep else (grid[3], grid[4])
    a, b = ((a[1], a[0], a[2]), (b[1], b[0], b[2])) if is_steep else (a, b)
    a, b = (a, b) if a[0] < b[0] else (b, a)
    if b[0] - a[0] < 1e-6:
        return
    per_major = 1.0 / (b[0] - a[0])
    slope = (b[1] - a[1]) * per_major
    slant, origin = math.sqrt(1.0 + slope * slope), a if a[2] < b[2] else b
    first = ceil_to_int(clamp(a[0] - 0.5 * radius_px * a[2], 0.0, majors))
    last = ceil_to_int(clamp(b[0] + 0.5 * radius_px * b[2], 0.0, majors))
    for major in range(first + thread, last, ROW_THREADS):
        along = to_float(major)
        inverse_depth = lerp(a[2], b[2], clamp((along - a[0]) * per_major, 0.0, 1.0))
        middle, half = origin[1] + (along - origin[0]) * slope, radius_px * inverse_depth
        inverse_depth /= max(1.0 - 0.8 * radius_m * inverse_depth, 0.1)  # of its near side
        reach = (half + FILTER_PX) * slant
        low = ceil_to_int(clamp(middle - reach, 0.0, minors))
        for minor in range(low, ceil_to_int(clamp(middle + reach, 0.0, minors))):
            x, y = (minor, major) if is_steep else (major, minor)
            if inverse_depth > bits_float(words[per_px * (y + 1) - 1, 2 * per_px * (x + 1) - 1]):
                away = (to_float(minor) - middle) / slant
                inner, outer = covered_span(away, half)
                share = (outer - inner) / (2.0 * FILTER_PX)
                rank = where(abs(away) <= half, CENTRE_RANK_M * inverse_depth, min(share, 0.99))
                keep_nearest(rods[y], x, rank, rod)
                add_to(opacities[y], x, to_int(OPACITY_STEPS * share / (1.0 - 0.5 * share)))


def draw_rods(
    view: int,
    work: int,
    place: int,
    cameras: np.ndarray,
    primitives: np.ndarray,
    clusters: np.ndarray,
    placements: np.ndarray,
    lists: np.ndarray,
    counts: np.ndarray,
    per_px: int,
    words: np.ndarray,
    rods: np.ndarray,
    opacities: np.ndarray,
) -> None:
    """Draw the rod at one place of a cluster, where no triangle hides it.

    `words` is the triangles' visibility buffer, as pairs of int32. `rods` is one of its own.
    """
    if work // ROW_THREADS >= counts[view, 1]:
        return
    cluster, thread = lists[view, 1, work // ROW_THREADS], work % ROW_THREADS
    start = placement_of(clusters[view], cluster)
    grid, matrix = sample_grid(cameras[view], 1), load12(placements[view], start, TO_CAMERA)
    stored = to_int(clusters[view, cluster * CLUSTER_ROW + FIRST_PRIMITIVE]) * CLUSTER + place
    a, b, sizes = load_corners(primitives[view], stored * PRIMITIVE_ROW)
    a, b = transform(matrix, a), transform(matrix, b)
    radius_m = sizes[0] * placements[view, start + SCALE]
    side = normalised(cross(sub(b, a), a))
    radius_px = radius_m * grid[0] / math.sqrt(max(1.0 - side[2] * side[2], 0.1))  # wider off-axis
    far, near = where3(a[2] > b[2], a, b), where3(a[2] > b[2], b, a)
    cut = cut_at_near_plane(far, (near[0], near[1], min(near[2], far[2] - 1e-6)))
    a, b = project(grid, far), project(grid, where3(near[2] < NEAR_M, cut, near))
    margin = 2.0 * (radius_px * b[2] + FILTER_PX)
    is_seen = (far[2] > NEAR_M) & (radius_m > 0.0)
    for axis in range(2):
        is_seen &= max(a[axis], b[axis]) > -margin
        is_seen &= min(a[axis], b[axis]) < grid[3 + axis] + margin
    waiting, buffers = lane_bits(is_seen), (words[view], rods[view], opacities[view])
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
        radii, rod = (
            (in_lane(radius_m, lane), in_lane(radius_px, lane)),
            cluster * CLUSTER + in_lane(place, lane),
        )
        _draw(grid, in_lane3(a, lane), in_lane3(b, lane), radii, rod, thread, per_px, buffers)
