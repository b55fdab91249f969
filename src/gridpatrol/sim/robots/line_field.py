"""The magnetic field of a loaded line, and how far it pulls a compass."""

import math

import numpy as np

from gridpatrol.geometry.transforms import from_segments
from gridpatrol.sim.scene import Scene

UT_M_PER_A = 0.2  # mu0 / 2 pi: a straight wire's field is this times its current over the distance
EARTH_LEVEL_UT = 20.0  # the level part of the earth's field, at middle latitudes
MIN_DISTANCE_M = 0.2


def conductor_ends_m(scene: Scene) -> np.ndarray:
    """List the ends of every piece of wire that carries the line's load, as n x 2 x 3."""
    return scene.rod_ends_m(lambda material: material.wire is not None)


class LineField:
    """The field of the nearest conductor, taken as a straight wire with one phase's current."""

    def __init__(self, ends_m: np.ndarray, current_a: float, toward: np.ndarray) -> None:
        """The current flows along each piece in the sense that is nearer to `toward`."""
        ends_m = ends_m[(ends_m[:, 0] != ends_m[:, 1]).any(axis=1)]
        self._starts_m, self._along_m = ends_m[:, 0], ends_m[:, 1] - ends_m[:, 0]
        self._lengths_m = np.linalg.norm(self._along_m, axis=1)
        self._currents_a = np.copysign(current_a, self._along_m @ toward)

    def field_ut(self, point_m: np.ndarray) -> np.ndarray:
        if not len(self._starts_m):
            return np.zeros(3)
        offsets_m = from_segments(point_m, self._starts_m, self._along_m)
        squares_m2 = np.einsum("ij,ij->i", offsets_m, offsets_m)
        n = squares_m2.argmin()
        flow_a = self._currents_a[n] * self._along_m[n] / self._lengths_m[n]
        return UT_M_PER_A * np.cross(flow_a, offsets_m[n]) / max(squares_m2[n], MIN_DISTANCE_M**2)

    def heading_error_rad(self, point_m: np.ndarray) -> float:
        """Give a compass's heading less the true one. North seems to lie along the level field."""
        east_ut, north_ut, _ = self.field_ut(point_m)
        return math.atan2(east_ut, EARTH_LEVEL_UT + north_ut)
