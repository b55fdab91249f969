"""From the raster's samples to pixels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gridpatrol.compute.kernels import (
    add,
    dot,
    expanded,
    inlined,
    load,
    norm,
    normalised,
    scale,
    sub,
)
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.transforms import Vec, unit
from gridpatrol.sim.render.eye import KernelCamera, ray_through
from gridpatrol.sim.render.raster import EMPTY

NO_DEPTH_M = 1e9  # the depth of the sky
Shade = tuple[Vec, float]  # colour and heat


class Canvas(NamedTuple):
    """A picture's working buffers. Each has a value for each pixel, except the first two."""

    names: np.ndarray  # the triangle at each sample
    near: np.ndarray  # and one over its depth
    covered: np.ndarray  # the share of the pixel that triangles fill
    colours: np.ndarray  # cd/m2, for red, green and blue
    heats: np.ndarray  # band radiance
    depths_m: np.ndarray  # along the optical axis, at the pixel's centre
    labels: np.ndarray  # at the pixel's centre


def clean_canvas(lens: Intrinsics, used: Canvas | None) -> Canvas:
    """It takes over the used one's buffers, but for the labels, which are the caller's to keep."""
    pixels = lens.height_px, lens.width_px
    samples = 2 * lens.height_px + 2, 2 * lens.width_px + 2
    if used is not None and used.labels.shape == pixels:
        buffers = list(used[:-1])
    else:
        shapes = samples, pixels, (*pixels, 3), pixels, pixels
        buffers = [np.empty(samples, np.int32), *(np.empty(shape, np.float32) for shape in shapes)]
    for buffer, value in zip(buffers, (EMPTY, 0, 0, 0, 0, NO_DEPTH_M), strict=True):
        buffer.fill(value)
    return Canvas._make([*buffers, np.zeros(pixels, np.uint8)])


def linear_fields(corners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Three numbers at each corner as a field in space, so that no barycentric weights are needed.

    Each triangle gets a corner, the values there, and their gradient along x, y and z.
    """
    origin, value = corners[:, 0], values[:, 0]
    first, second = corners[:, 1] - origin, corners[:, 2] - origin
    area = np.cross(first, second)
    face = unit(area) / np.maximum(np.linalg.norm(area, axis=1, keepdims=True), 1e-12)
    gradient = np.cross(second, face)[:, :, None] * (values[:, 1] - value)[:, None]
    gradient += np.cross(face, first)[:, :, None] * (values[:, 2] - value)[:, None]
    return np.concatenate([origin[:, None], value[:, None], gradient], axis=1)


@inlined
def field_at(field: np.ndarray, point: Vec) -> Vec:
    x, y, z = sub(point, load(field[0]))
    change = add(add(scale(load(field[2]), x), scale(load(field[3]), y)), scale(load(field[4]), z))
    return add(load(field[1]), change)


@inlined
def facing_normal(field: np.ndarray, point: Vec, ray: Vec) -> Vec:
    normal = normalised(field_at(field, point))
    return scale(normal, -1.0) if dot(normal, ray) > 0 else normal


@inlined
def highlight(aligned: float, power: float) -> float:
    """Blinn and Phong's lobe, from the cosine between the normal and the halfway vector."""
    lobe = aligned / (0.5 * power * (1 - aligned) + aligned)  # its cube is near aligned ** power
    return (power + 8) / 8 * lobe**3


@inlined
def accumulate(
    colours: np.ndarray, heats: np.ndarray, x: int, y: int, shade: Shade, weight: float
) -> None:
    """Add a share of a shade to a pixel. Both bands mix as radiance, never as temperature."""
    row, column = np.uint64(y), np.uint64(x)
    colour, heat = shade
    colours[row, column, 0] += colour[0] * weight
    colours[row, column, 1] += colour[1] * weight
    colours[row, column, 2] += colour[2] * weight
    heats[row, column] += heat * weight


@inlined
def _share(canvas: Canvas, x: int, y: int, shade: Shade, weight: float) -> None:
    height, width = canvas.heats.shape
    if np.uint64(x) < np.uint64(width) and np.uint64(y) < np.uint64(height):
        accumulate(canvas.colours, canvas.heats, x, y, shade, weight)
        canvas.covered[np.uint64(y), np.uint64(x)] += weight


@inlined
def _spread(canvas: Canvas, x: int, y: int, shade: Shade, corners: int) -> None:
    """Share some samples of a pixel's block among the pixels that they touch: a tent filter.

    `corners` has a bit for each: the pixel's top left corner, its top, its left and its centre.
    """
    corner, top = 0.0625 * (corners & 1), 0.0625 * (corners & 2)
    left, centre = 0.03125 * (corners & 4), 0.03125 * (corners & 8)
    _share(canvas, x, y, shade, corner + top + left + centre)
    _share(canvas, x - 1, y, shade, corner + left)
    _share(canvas, x, y - 1, shade, corner + top)
    _share(canvas, x - 1, y - 1, shade, corner)


@expanded
def shade_samples(
    eye: KernelCamera,
    canvas: Canvas,
    labels_of: np.ndarray,
    shader: Callable[..., Shade],
    world: Any,
) -> None:
    """Shade the samples, once for each triangle in a block of 2 x 2.

    The shader takes `world`, a triangle's index, a point of it, the unit ray and the distance.
    """
    names, near, one = canvas.names, canvas.near, np.uint64(1)
    height, width = canvas.heats.shape
    for y in range(height + 1):
        for x in range(width + 1):
            top, left = np.uint64(2 * y), np.uint64(2 * x)
            a, b = names[top, left], names[top, left + one]
            c, d = names[top + one, left], names[top + one, left + one]
            # Indices are never negative, so their AND is EMPTY only if all four are.
            if a & b & c & d == EMPTY:
                continue
            if d != EMPTY and y < height and x < width:
                canvas.labels[y, x] = labels_of[np.uint64(d)]
                canvas.depths_m[y, x] = 1.0 / near[top + one, left + one]
            waiting = (a != EMPTY) | (b != EMPTY) << 1 | (c != EMPTY) << 2 | (d != EMPTY) << 3
            while waiting:
                first = trailing_zeros(waiting)
                row, column = top + np.uint64(first >> 1), left + np.uint64(first & 1)
                name, ray = names[row, column], ray_through(eye, int(column), int(row))
                depth_m, stretch = 1.0 / near[row, column], norm(ray)
                point, ray = add(eye.position, scale(ray, depth_m)), scale(ray, 1.0 / stretch)
                shade = shader(world, np.uint64(name), point, ray, depth_m * stretch)
                corners = (a == name) | (b == name) << 1 | (c == name) << 2 | (d == name) << 3
                _spread(canvas, x, y, shade, corners)
                waiting &= ~corners
