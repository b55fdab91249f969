"""The exact distance from a point to the nearest obstacle: anything but the ground's cover.

PyBullet can answer this too, but takes milliseconds at the distances that matter.
"""

import math

import numpy as np

from gridpatrol.compute.kernels import clamp, cross, dot, inlined, kernel, load, mix, norm, sub
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.scene import CHUNK, Scene

GROUND_COVER_M = 2.0  # what is of no class and no higher than this, as a bush is, counts as ground


@inlined
def _to_segment(point: Vec, a: Vec, b: Vec) -> float:
    along = sub(b, a)
    share = clamp(dot(sub(point, a), along) / (dot(along, along) + 1e-30), 0.0, 1.0)
    return norm(sub(point, mix(a, b, share)))


@inlined
def _to_triangle(point: Vec, a: Vec, b: Vec, c: Vec) -> float:
    normal = cross(sub(b, a), sub(c, a))
    if (
        dot(cross(sub(b, a), sub(point, a)), normal) > 0
        and dot(cross(sub(c, b), sub(point, b)), normal) > 0
        and dot(cross(sub(a, c), sub(point, c)), normal) > 0
    ):
        return abs(dot(sub(point, a), normal)) / norm(normal)
    return min(_to_segment(point, a, b), _to_segment(point, b, c), _to_segment(point, c, a))


@kernel
def _nearest(
    points: np.ndarray,
    least: float,
    labels: np.ndarray,
    triangles: tuple[np.ndarray, np.ndarray, np.ndarray],
    rods: tuple[np.ndarray, np.ndarray],
) -> float:
    corners, triangle_materials, spheres = triangles
    ends, radii = rods
    for index in range(len(points)):
        point = load(points[index])
        for rod in range(len(ends)):
            distance = _to_segment(point, load(ends[rod, 0]), load(ends[rod, 1]))
            least = min(least, distance - radii[rod])
        for chunk in range(len(spheres)):
            if norm(sub(point, load(spheres[chunk]))) - spheres[chunk, 3] >= least:
                continue
            for name in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(corners))):
                a, b, c = load(corners[name, 0]), load(corners[name, 1]), load(corners[name, 2])
                if labels[triangle_materials[name]] or max(a[2], b[2], c[2]) > GROUND_COVER_M:
                    least = min(least, _to_triangle(point, a, b, c))
    return least


def clearance_m(scene: Scene, points_m: np.ndarray, at_most_m: float = math.inf) -> float:
    """The least distance from any of the points, or `at_most_m`; a lower bound is quicker."""
    triangles = scene.corners, scene.triangle_materials, scene.chunk_spheres
    rods = scene.rod_ends, scene.rod_radii_m
    return _nearest(points_m, min(at_most_m, 1e9), scene.material_labels, triangles, rods)
