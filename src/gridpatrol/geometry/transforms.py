"""Vectors, rotations and poses in 3D. The world's axes are east, north and up, in metres."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

Vec = tuple[float, float, float]
UP = np.array([0.0, 0.0, 1.0])
_IDENTITY = np.eye(3)


def as_vec(array: np.ndarray) -> Vec:
    """Convert three numbers to a tuple of floats."""
    return float(array[0]), float(array[1]), float(array[2])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors scaled to length one along the last axis; a zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def direction(yaw_rad: float, pitch_rad: float = 0.0) -> np.ndarray:
    """The unit vector at a yaw (anticlockwise from east) and a pitch (up from level)."""
    level = math.cos(pitch_rad)
    return np.array([level * math.cos(yaw_rad), level * math.sin(yaw_rad), math.sin(pitch_rad)])


def yaw_and_pitch(vector: np.ndarray) -> tuple[float, float]:
    """The inverse of `direction`."""
    return math.atan2(vector[1], vector[0]), math.atan2(vector[2], math.hypot(*vector[:2]))


def yaw_matrix(yaw_rad: float) -> np.ndarray:
    """The rotation about the vertical."""
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def wrap_angle(angle_rad: float) -> float:
    """The same angle between -pi and pi."""
    return math.remainder(angle_rad, math.tau)


def perpendiculars(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two unit vectors that make a right-handed frame with each unit axis; the first is level."""
    first = unit(np.cross(np.where(np.abs(axes[..., 2:]) < 0.999, UP, [0.0, 1.0, 0.0]), axes))
    return first, np.cross(axes, first)


def from_segments(points: np.ndarray, starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each point's offset from the nearest place on its segment, which is a start and a step."""
    offsets = points - starts
    shares = np.einsum("...i,...i", offsets, steps) / (np.einsum("...i,...i", steps, steps) + 1e-12)
    return offsets - shares.clip(0, 1)[..., None] * steps


def arc_lengths(path: np.ndarray) -> np.ndarray:
    """The distance along a polyline from its first point to each of its points."""
    return np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())


def pose_of(rotation: ArrayLike = _IDENTITY, position_m: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """A 4 x 4 matrix that takes a part's own axes to its parent's."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position_m
    return pose


def transform_points(points_m: np.ndarray, pose: np.ndarray) -> np.ndarray:
    return points_m @ pose[:3, :3].T + pose[:3, 3]


def rotvec_to_matrix(rotation_vector: ArrayLike) -> np.ndarray:
    """The rotation about a vector, by its length in radians."""
    return Rotation.from_rotvec(rotation_vector).as_matrix()


def rotvec_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The rotation vector that takes one orientation to another, in their parent's axes."""
    return cv2.Rodrigues(end @ start.T)[0].ravel()
