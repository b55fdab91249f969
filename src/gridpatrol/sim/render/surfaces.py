"""From the raster's samples to pixels."""

from typing import NamedTuple

import numpy as np

from gridpatrol.core.geometry import unit
from gridpatrol.core.kernels import (
    Vec,
    add,
    dot,
    inlined,
    kernel,
    load,
    norm,
    normalised,
    scale,
    sub,
)
from gridpatrol.sim.render.backdrop import accumulate
from gridpatrol.sim.render.eye import Eye, ray_through
from gridpatrol.sim.render.light import Light, Shade
from gridpatrol.sim.render.materials import Palette, shade_surface
from gridpatrol.sim.render.raster import EMPTY
from gridpatrol.sim.render.shadows import Shadows
from gridpatrol.sim.scene import Scene


class Triangles(NamedTuple):
    normal_fields: np.ndarray  # a corner, the normal there, and its gradient along x, y and z
    materials: np.ndarray


def prepare_triangles(scene: Scene) -> Triangles:
    """Turn corner normals into a linear field, so that shading needs no barycentric weights."""
    origin, normal = scene.corners[:, 0], scene.normals[:, 0]
    first, second = scene.corners[:, 1] - origin, scene.corners[:, 2] - origin
    area = np.cross(first, second)
    face = unit(area) / np.maximum(np.linalg.norm(area, axis=1, keepdims=True), 1e-12)
    gradient = np.cross(second, face)[:, :, None] * (scene.normals[:, 1] - normal)[:, None]
    gradient += np.cross(face, first)[:, :, None] * (scene.normals[:, 2] - normal)[:, None]
    fields = np.concatenate([origin[:, None], normal[:, None], gradient], axis=1)
    return Triangles(fields, scene.triangle_materials)


@inlined
def _normal(field: np.ndarray, point: Vec, ray: Vec) -> Vec:
    x, y, z = sub(point, load(field[0]))
    change = add(add(scale(load(field[2]), x), scale(load(field[3]), y)), scale(load(field[4]), z))
    normal = normalised(add(load(field[1]), change))
    return scale(normal, -1.0) if dot(normal, ray) > 0 else normal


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


@kernel
def draw_triangles(
    eye: Eye,
    light: Light,
    shadows: Shadows,
    palette: Palette,
    triangles: Triangles,
    names: np.ndarray,
    near: np.ndarray,
    covered: np.ndarray,
    colours: np.ndarray,
    heats: np.ndarray,
    depths: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Shade the samples, once for each triangle that a block of 2 x 2 meets in turn."""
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
                material = triangles.materials[name]
                if name != shaded:
                    offset = scale(ray_through(eye, x, y), 1.0 / near[y, x])
                    point, distance_m = add(eye.position, offset), norm(offset)
                    ray = scale(offset, 1.0 / distance_m)
                    normal = _normal(triangles.normal_fields[name], point, ray)
                    shade = shade_surface(
                        palette, material, light, shadows, point, normal, ray, distance_m
                    )
                    shaded = name
                _spread(x, y, shade, colours, heats, covered)
                if corner == 3 and top < rows - 2 and left < columns - 2:
                    labels[y >> 1, x >> 1] = palette.rows[material]["label"]
                    depths[y >> 1, x >> 1] = 1.0 / near[y, x]
