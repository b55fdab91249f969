"""The line's true bearing, from the `conductor` class.

All the rays to one straight wire lie in a plane that holds its direction. So when they are
looked at along the right direction, they bunch into a few sharp angles.
"""

import math

import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import UP, direction, unit
from gridpatrol.interfaces.classes import Outdoor

SAG_SLOPE = 0.11  # at which wires leave a tower
MIN_ELEVATION = 0.2  # seen level, a wire looks the same at any bearing
BIN_RAD = math.radians(0.8)
MAX_RAYS = 500
MIN_RAYS = 40
MIN_FRAMES = 2
_TURNS_RAD = np.radians(np.arange(-18, 19, 1.5))  # a little more than the briefing's error
_BINS = math.ceil(math.pi / BIN_RAD) + 1


def _alignment_votes(rays: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Count, for each candidate direction, the pairs of rays that share an angle about it."""
    across = unit(np.cross(UP, ways))
    angles = np.arctan2(np.abs(np.cross(ways, across) @ rays.T), across @ rays.T)
    bins = (angles / BIN_RAD).astype(int) + _BINS * np.arange(len(ways))[:, None]
    counts = np.bincount(bins.ravel(), minlength=_BINS * len(ways)).reshape(len(ways), _BINS)
    return ((counts[:, 1:] + counts[:, :-1]) ** 2).sum(axis=1)


class LineFinder:
    def __init__(self, briefed_yaw_rad: float) -> None:
        self.yaw_rad, self._yaws_rad = briefed_yaw_rad, briefed_yaw_rad + _TURNS_RAD
        self._alongs = np.array([direction(yaw) for yaw in self._yaws_rad])
        self._evidence, self._frames = np.zeros(len(_TURNS_RAD)), 0

    @property
    def is_found(self) -> bool:
        return self._frames >= MIN_FRAMES

    def update(self, view: Camera, mask: np.ndarray, arm_m: np.ndarray) -> None:
        """Add a mask's evidence. `arm_m` is about where the near wires leave the tower."""
        pixels = np.argwhere(mask == Outdoor.CONDUCTOR)[:, ::-1]
        rays = unit(view.rays(pixels[:: len(pixels) // MAX_RAYS + 1]))
        rays = rays[rays[:, 2] > MIN_ELEVATION]
        if len(rays) < MIN_RAYS:
            return
        leftward = np.cross(UP, np.append(arm_m - view.position_m[:2], 0))
        alongs = self._alongs * np.sign(direction(self.yaw_rad) @ leftward)
        votes = sum(
            _alignment_votes(
                rays[side * (rays @ leftward) > 0], unit(side * alongs - SAG_SLOPE * UP)
            )
            for side in (1, -1)
        )
        self._evidence += votes / len(rays)
        self._frames += 1
        if self.is_found:
            self.yaw_rad = float(self._yaws_rad[self._evidence.argmax()])
