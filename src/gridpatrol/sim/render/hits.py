"""Where a pixel's ray meets a primitive: the point, its normal and its place on the texture."""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import add, clamp, cross, dot, normalised, scale, sub
from gridpatrol.compute.lanes import any_lane, load4, load12, to_int, vec, where, where3
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.culling import (
    PLACEMENT_ROW,
    TO_LOCAL,
    last_column,
    rotate,
    rotate_inverse,
)
from gridpatrol.sim.render.geometry_tables import (
    CLUSTER_ROW,
    CORNERS,
    ENTITY,
    NORMALS,
    PRIMITIVE_ROW,
    UVS,
)
from gridpatrol.sim.render.rods import covered_span
from gridpatrol.sim.scene import CLUSTER


class Hit(NamedTuple):
    offset: Vec  # from the camera
    normal: Vec  # which faces the camera
    local: Vec  # the point in its entity's own axes, in which stains stay put
    material: int
    u: float
    v: float
    uv_per_m: float


def locate(clusters: np.ndarray, primitive: int) -> tuple[int, int, float]:
    """Give where an id's placement and its primitive's row start, and its first instance id."""
    entity, first, instance, _ = load4(clusters, (primitive >> 5) * CLUSTER_ROW, ENTITY)
    stored = to_int(first) * CLUSTER + (primitive & (CLUSTER - 1))
    return to_int(entity) * PLACEMENT_ROW, stored * PRIMITIVE_ROW, instance


def _barycentric(from_a: Vec, way: Vec, first: Vec, second: Vec) -> tuple[float, float]:
    """Intersect as Moller and Trumbore do. A ray that just misses is moved onto the edge."""
    across = cross(way, second)
    determinant = dot(first, across)
    inverse = 1.0 / where(abs(determinant) < 1e-20, 1e-20, determinant)
    u = clamp(dot(from_a, across) * inverse, 0.0, 1.0)
    return u, clamp(dot(way, cross(from_a, first)) * inverse, 0.0, 1.0 - u)


def _blend(a: Vec, b: Vec, c: Vec, u: float, v: float) -> Vec:
    return add(scale(a, 1.0 - u - v), add(scale(b, u), scale(c, v)))


def _on_rod(to_a: Vec, axis: Vec, radius: float, way: Vec, pixel_rad: float) -> tuple[Vec, Vec]:
    """Give the offset and the normal of the middle of the strip of a rod that a pixel covers."""
    axis, way = normalised(axis), normalised(way)
    front = normalised(sub(scale(axis, dot(way, axis)), way))
    side = cross(axis, front)
    reach = max(dot(to_a, front) / min(dot(way, front), -1e-6), radius)
    per_px = max(reach * pixel_rad, 1e-9)
    half = max(radius / per_px, 1e-6)
    inner, outer = covered_span(-dot(to_a, side) / per_px + reach * dot(way, side) / per_px, half)
    off_centre = clamp((inner + outer) / (2.0 * half), -0.95, 0.95)
    normal = add(scale(side, off_centre), scale(front, math.sqrt(1.0 - off_centre * off_centre)))
    return scale(way, reach - 0.8 * radius), normal


def find_hit(
    tables: tuple[np.ndarray, np.ndarray, np.ndarray],
    primitive: int,
    is_rod: bool,
    ray: Vec,
    pixel_rad: float,
) -> Hit:
    """`tables` are one view's primitives, clusters and placements."""
    primitives, clusters, placements = tables
    start, first, _ = locate(clusters, primitive)
    to_local = load12(placements, start, TO_LOCAL)
    eye, way = last_column(to_local), rotate(to_local, ray)
    p, q, r = load12(primitives, first, CORNERS)
    s, t, w = load12(primitives, first, NORMALS)
    a, b, c = vec(p), (p[3], q[0], q[1]), (q[2], q[3], r[0])
    to_a, first_edge, second_edge = sub(a, eye), sub(b, a), sub(c, a)
    u, v = _barycentric(scale(to_a, -1.0), way, first_edge, second_edge)
    offset = add(to_a, add(scale(first_edge, u), scale(second_edge, v)))
    normal = _blend(vec(s), (s[3], t[0], t[1]), (t[2], t[3], w[0]), u, v)
    if any_lane(is_rod):
        on_rod, rod_normal = _on_rod(to_a, first_edge, c[0], way, pixel_rad)
        offset, normal = where3(is_rod, on_rod, offset), where3(is_rod, rod_normal, normal)
    uv = (0.0, 0.0, 0.0)
    if any_lane(w[1] > 0.0):
        rest = load4(primitives, first, UVS + 2)
        uv = _blend((w[2], w[3], 0.0), (rest[0], rest[1], 0.0), (rest[2], rest[3], 0.0), u, v)
    normal = normalised(rotate_inverse(to_local, normal))
    return Hit(
        scale(rotate_inverse(to_local, offset), 1.0 / dot(vec(to_local[0]), vec(to_local[0]))),
        scale(normal, where(dot(normal, ray) > 0.0, -1.0, 1.0)),
        add(eye, offset),
        to_int(r[1]),
        uv[0],
        uv[1],
        w[1],
    )
