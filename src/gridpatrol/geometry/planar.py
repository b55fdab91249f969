"""Poses on a floor, each (x, y, yaw)."""

import math
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.geometry.transforms import pose_of, yaw_matrix


def wrap_angles(angles_rad: ArrayLike) -> np.ndarray:
    return (np.asarray(angles_rad) + math.pi) % math.tau - math.pi


def se2_apply(pose: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """Transform points from a pose's axes into its parent's. A third coordinate is kept."""
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    x, y = points_m[..., 0], points_m[..., 1]
    east = pose[..., 0] + cos * x - sin * y
    result = np.empty((*east.shape, points_m.shape[-1]), east.dtype)
    result[..., 0], result[..., 1] = east, pose[..., 1] + sin * x + cos * y
    result[..., 2:] = points_m[..., 2:]
    return result


def se2_compose(pose: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the pose at which a step, given in a pose's own axes, ends."""
    result = se2_apply(pose, step)
    result[..., 2] = wrap_angles(result[..., 2] + pose[..., 2])
    return result


def se2_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the step from one pose to another, in the first one's axes."""
    step = se2_apply(start * (0, 0, -1), end - start)
    step[..., 2] = wrap_angles(step[..., 2])
    return step


def dead_reckoning(start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.array(list(accumulate(steps, se2_compose, initial=start)))


def se2_to_se3(pose: np.ndarray) -> np.ndarray:
    """Convert a planar pose to a 4 x 4 matrix."""
    return pose_of(yaw_matrix(pose[2]), (pose[0], pose[1], 0))
