"""The exact distance from a point to the nearest obstacle: anything but the ground's cover.

PyBullet can answer this too, but takes milliseconds at the distances that matter.
"""

import math
from collections.abc import Sequence

import numpy as np

from gridpatrol.compute.kernels import clamp, cross, dot, inlined, kernel, load, mix, norm, sub
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.scene import CLUSTER, Role, Scene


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
    corners: np.ndarray,
    spheres: np.ndarray,
    ends: np.ndarray,
    radii: np.ndarray,
) -> float:
    for index in range(len(points)):
        point = load(points[index])
        for rod in range(len(ends)):
            distance = _to_segment(point, load(ends[rod, 0]), load(ends[rod, 1]))
            least = min(least, distance - radii[rod])
        for cluster in range(len(spheres)):
            if norm(sub(point, load(spheres[cluster]))) - spheres[cluster, 3] >= least:
                continue
            for triangle in range(cluster * CLUSTER, min((cluster + 1) * CLUSTER, len(corners))):
                a, b, c = (
                    load(corners[triangle, 0]),
                    load(corners[triangle, 1]),
                    load(corners[triangle, 2]),
                )
                least = min(least, _to_triangle(point, a, b, c))
    return least


def clearance_m(
    scene: Scene,
    points_m: np.ndarray,
    at_most_m: float = math.inf,
    moving_poses: Sequence[np.ndarray] = (),
    roles: Role = Role.FIXED | Role.MOVING,
) -> float:
    """Give the least distance from any of the points to an entity of these roles, or `at_most_m`.

    A lower `at_most_m` is quicker. With `Role.TERRAIN`, the land's relief counts too.
    """
    poses, least_m = scene.poses_with(moving_poses), min(at_most_m, 1e9)
    gaps_m = scene.gaps_m(points_m[0], poses) - np.linalg.norm(points_m - points_m[0], axis=1).max()
    near = np.flatnonzero((gaps_m < least_m) & (scene.roles & roles > 0))
    near = near[np.argsort(gaps_m[near])]
    turns, scales = poses[near, :3, :3], np.linalg.norm(poses[near, 0, :3], axis=1)
    own_points = (points_m - poses[near, None, :3, 3]) @ turns / scales[:, None, None] ** 2
    for index, points, scale in zip(near.tolist(), own_points, scales.tolist(), strict=True):
        if gaps_m[index] >= least_m:
            break
        own = scene.entities[index].model.levels[0]
        shapes = own.corners, own.triangle_spheres, own.rod_ends, own.rod_radii_m
        if (found := _nearest(points, least_m / scale, *shapes)) < least_m / scale:
            least_m = found * scale
    return least_m
