"""Where to hold the wrist camera, whatever its lens, so that a patch of the door is in view.

A level hand's camera looks down, so what is straight ahead of it is near the top of a wide picture
and out of a narrow one. The wrist cannot tip up that far. For a narrow lens the hand is therefore
rolled on its side, where swinging it round puts the optical axis square to the door.
"""

import math
from functools import lru_cache

import numpy as np

from gridpatrol.agents.knob.hand import Hand, pose_over
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of

MIN_VIEW_M = 0.065  # across the door: the longest handle, to either side of its pivot


@lru_cache(8)
def half_slopes(lens: Intrinsics) -> np.ndarray:
    """Return the tangents of half the field of view: horizontal, and vertical."""
    edges_px = lens.centre_px * np.array([[(0, 1), (2, 1)], [(1, 0), (1, 2)]])
    rays = Camera.at_pose(lens, np.eye(4)).rays(edges_px)
    return np.abs([rays[0, :, 0], rays[1, :, 1]]).min(axis=1)


def level_range_m(hand: Hand, beside_m: float, above_m: float) -> float:
    """The least range at which a level hand sees this far around the point ahead of it."""
    slopes, tilt_rad = half_slopes(hand.lens), math.acos(hand.camera_mount[2, 2])
    above_rad = math.atan(slopes[1]) - tilt_rad
    return max(beside_m / slopes[0], above_m / math.tan(above_rad)) if above_rad > 0 else math.inf


def level_pose(hand: Hand, seat: np.ndarray, range_m: float) -> np.ndarray:
    """The pose of a level hand whose camera is on the seat's axis."""
    return pose_over(seat, range_m) @ pose_of(position_m=-hand.camera_mount[:3, 3])


def hand_for(hand: Hand, camera: np.ndarray) -> np.ndarray:
    """Return the hand's pose that puts its camera at this pose."""
    return camera @ np.linalg.inv(hand.camera_mount)
