"""From the raster's samples to pixels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.core.camera import Lens
from gridpatrol.core.geometry import unit
from gridpatrol.core.kernels import (
    Vec,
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
from gridpatrol.sim.render.eye import Eye, ray_through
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


def clean_canvas(lens: Lens, used: Canvas | None) -> Canvas:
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
def _spread(
    x: int, y: int, shade: Shade, colours: np.ndarray, heats: np.ndarray, covered: np.ndarray
) -> None:
    """Share a sample among the one, two or four pixels that it touches: a tent filter."""
    weight = (0.5 if x & 1 else 0.25) * (0.5 if y & 1 else 0.25)
    for row in range(max((y - 1) >> 1, 0), min(y >> 1, heats.shape[0] - 1) + 1):
        for column in range(max((x - 1) >> 1, 0), min(x >> 1, heats.shape[1] - 1) + 1):
            accumulate(colours, heats, column, row, shade, weight)
            covered[np.uint64(row), np.uint64(column)] += weight


@expanded
def shade_samples(
    eye: Eye, canvas: Canvas, labels_of: np.ndarray, shader: Callable[..., Shade], world: Any
) -> None:
    """Shade the samples, once for each triangle that a block of 2 x 2 meets in turn.

    The shader takes `world`, a triangle's index, a point of it, the unit ray and the distance.
    """
    names, near, covered, colours, heats, depths_m, labels = canvas
    rows, columns = names.shape
    shade = (0.0, 0.0, 0.0), 0.0
    for top in range(0, rows, 2):
        for left in range(0, columns, 2):
            # Indices are never negative, so their AND is EMPTY only if all four are.
            upper = names[top, left] & names[top, left + 1]
            if upper & names[top + 1, left] & names[top + 1, left + 1] == EMPTY:
                continue
            shaded = EMPTY
            for corner in range(4):
                x, y = left + (corner & 1), top + (corner >> 1)
                name = names[y, x]
                if name == EMPTY:
                    continue
                if name != shaded:
                    offset = scale(ray_through(eye, x, y), 1.0 / near[y, x])
                    point, distance_m = add(eye.position, offset), norm(offset)
                    shade = shader(world, name, point, scale(offset, 1.0 / distance_m), distance_m)
                    shaded = name
                _spread(x, y, shade, colours, heats, covered)
                if corner == 3 and top < rows - 2 and left < columns - 2:
                    labels[y >> 1, x >> 1] = labels_of[name]
                    depths_m[y >> 1, x >> 1] = 1.0 / near[y, x]
