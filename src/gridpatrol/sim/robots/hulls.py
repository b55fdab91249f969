"""A URDF's shapes as triangles, and as the convex hulls that a moving link collides with."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from gridpatrol.geometry.transforms import UP, transform_points
from gridpatrol.sim.mesh_files import read_mesh
from gridpatrol.sim.robots.urdf import UrdfShape
from gridpatrol.sim.shapes import box, lathe

MAX_PARTS = 16  # of one mesh; with more, it is no convex decomposition, and gets one hull
TOLERANCE = 0.008  # how far a hull may fall short of its shape, as a share of its size
_SIDES = 20


def round_shape(kind: str, radius_m: float, length_m: float = 0.0) -> np.ndarray:
    """Give a cylinder, a capsule or a sphere, about the z axis."""
    angles = np.array([0.01, np.pi / 2]) if kind == "cylinder" else np.linspace(0.01, np.pi / 2, 5)
    heights_m = length_m / 2 + radius_m * np.cos(angles) * (kind != "cylinder")
    top = np.column_stack([heights_m, radius_m * np.sin(angles)])
    return lathe(np.zeros(3), UP, np.concatenate([top, top[::-1] * (-1, 1)]), _SIDES).corners


def shape_parts(shape: UrdfShape, meshes: Mapping[str, Path]) -> list[np.ndarray]:
    """Give the triangles of each part of a shape, in its link's axes."""
    if shape.kind == "mesh":  # as in ROS, a file's unit counts and its up axis does not
        mesh = read_mesh(meshes[shape.filename])
        parts = [part.corners * mesh.unit_m * shape.size for part in mesh.parts]
        parts = parts if len(parts) <= MAX_PARTS else [np.concatenate(parts)]
    elif shape.kind == "box":
        parts = [box((0, 0, 0), shape.size).corners]
    else:
        parts = [round_shape(shape.kind, *shape.size)]
    return [transform_points(part, shape.origin) for part in parts]


def points_beyond(corners: np.ndarray, normal: np.ndarray, level_m: float) -> np.ndarray:
    """Cut triangles with a plane. Give their corners beyond it, and where their edges cross it."""
    starts, ends = corners.reshape(-1, 3), np.roll(corners, 1, axis=1).reshape(-1, 3)
    first, last = starts @ normal - level_m, ends @ normal - level_m
    crosses = first * last < 0
    shares = first[crosses] / (first - last)[crosses]
    crossings = starts[crosses] + shares[:, None] * (ends - starts)[crosses]
    return np.concatenate([starts[first >= 0], crossings])


def _convex(points: np.ndarray) -> ConvexHull:
    return ConvexHull(points, qhull_options="QJ")  # joggled, so that a flat part has one too


def hull_of(points: np.ndarray) -> np.ndarray:
    """Give the triangles of a convex hull with few corners, which is cheap to collide with."""
    points = points[_convex(np.tile(points, (1 + (len(points) < 4), 1))).vertices % len(points)]
    tolerance_m = TOLERANCE * np.linalg.norm(np.ptp(points, axis=0))
    ways = np.indices((3, 3, 3)).reshape(3, -1) - 1.0
    kept = (points @ ways).argmax(axis=0)
    while True:  # each face that leaves a point too far outside takes in its farthest
        hull = _convex(points[kept])
        outside_m = points @ hull.equations[:, :3].T + hull.equations[:, 3]
        more = np.setdiff1d(outside_m.argmax(axis=0)[outside_m.max(axis=0) > tolerance_m], kept)
        if not len(more):
            break
        kept = np.append(kept, more)
    corners = hull.points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_inward = (normals * hull.equations[:, :3]).sum(axis=1) < 0
    corners[is_inward] = corners[is_inward, ::-1]
    return corners[normals.any(axis=1)] if normals.any() else corners
