"""Which triangle is nearest at each sample."""

import math

import numpy as np

from gridpatrol.compute.kernels import clamp, inlined, kernel, load, mix
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.eye import NEAR_M, KernelCamera, to_camera, to_screen
from gridpatrol.sim.scene import CHUNK

EMPTY = -1


@kernel
def fill_triangle(a: Vec, b: Vec, c: Vec, name: int, names: np.ndarray, near: np.ndarray) -> None:
    """Write a triangle of (column, row, nearness) corners wherever it is the nearest so far."""
    if a[1] > b[1]:
        a, b = b, a
    if b[1] > c[1]:
        b, c = c, b
    if a[1] > b[1]:
        a, b = b, a
    height, width = names.shape
    top, bottom = math.ceil(clamp(a[1], 0, height)), math.ceil(clamp(c[1], 0, height))
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    if top >= bottom or abs(area) < 1e-9:
        return
    per_x = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / area
    per_y = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / area
    long_slope = (c[0] - a[0]) / (c[1] - a[1])
    upper_slope = (b[0] - a[0]) / max(b[1] - a[1], 1e-12)
    lower_slope = (c[0] - b[0]) / max(c[1] - b[1], 1e-12)
    for y in range(top, bottom):
        long_x = a[0] + (y - a[1]) * long_slope
        short_x = b[0] + (y - b[1]) * (upper_slope if y < b[1] else lower_slope)
        x = math.ceil(clamp(min(long_x, short_x), 0, width))
        end = math.ceil(clamp(max(long_x, short_x), 0, width))
        nearness = a[2] + (y - a[1]) * per_y + (x - a[0]) * per_x
        row = np.uint64(y)  # unsigned, so that no test for a negative index is compiled in
        while x < end:
            if nearness > near[row, np.uint64(x)]:
                near[row, np.uint64(x)] = nearness
                names[row, np.uint64(x)] = name
            nearness += per_x
            x += 1


@inlined
def _cut(eye: KernelCamera, front: Vec, behind: Vec) -> Vec:
    """Where an edge crosses the near plane, on the screen."""
    return to_screen(eye, mix(front, behind, (front[2] - NEAR_M) / (front[2] - behind[2])))


@inlined
def _fill_clipped(
    eye: KernelCamera, a: Vec, b: Vec, c: Vec, name: int, names: np.ndarray, near: np.ndarray
) -> None:
    """Fill the part of a camera-space triangle that lies beyond the near plane."""
    while not (a[2] >= NEAR_M > c[2]):
        a, b, c = b, c, a
    first, last = to_screen(eye, a), _cut(eye, a, c)
    if b[2] < NEAR_M:
        fill_triangle(first, _cut(eye, a, b), last, name, names, near)
    else:
        fill_triangle(first, to_screen(eye, b), last, name, names, near)
        fill_triangle(to_screen(eye, b), _cut(eye, b, c), last, name, names, near)


@inlined
def _in_view(eye: KernelCamera, sphere: np.ndarray) -> bool:
    x, y, z = to_camera(eye, load(sphere))
    half_x, half_y = (eye.centre_x + 1) / eye.focal, (eye.centre_y + 1) / eye.focal
    return (
        z > -sphere[3]
        and abs(x) - z * half_x < sphere[3] * math.sqrt(1 + half_x * half_x)
        and abs(y) - z * half_y < sphere[3] * math.sqrt(1 + half_y * half_y)
    )


@kernel
def rasterise(
    eye: KernelCamera,
    corners: np.ndarray,
    spheres: np.ndarray,
    first_name: int,
    names: np.ndarray,
    near: np.ndarray,
) -> None:
    """Fill `names` with `first_name` plus a triangle's index, and `near` with one over depth."""
    for chunk in range(len(spheres)):
        if not _in_view(eye, spheres[chunk]):
            continue
        for index in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(corners))):
            a = to_camera(eye, load(corners[index, 0]))
            b = to_camera(eye, load(corners[index, 1]))
            c = to_camera(eye, load(corners[index, 2]))
            if min(a[2], b[2], c[2]) >= NEAR_M:
                a, b, c = to_screen(eye, a), to_screen(eye, b), to_screen(eye, c)
                left, right = min(a[0], b[0], c[0]), max(a[0], b[0], c[0])
                # Far away, most triangles lie between two columns of samples.
                if right >= 0 and left < names.shape[1] and np.floor(right) >= left:
                    fill_triangle(a, b, c, first_name + index, names, near)
            elif max(a[2], b[2], c[2]) >= NEAR_M:
                _fill_clipped(eye, a, b, c, first_name + index, names, near)
