"""Poses on a floor, each (x, y, yaw), and the plan of a distribution room."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.core.geometry import pose_of, yaw_matrix

BEHIND_ROW_M = 0.85  # the way keeps near the row, since things stand along the wall


def wrapped(angles_rad: ArrayLike) -> np.ndarray:
    return (np.asarray(angles_rad) + math.pi) % math.tau - math.pi


def placed(pose: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """Points from a pose's own axes into its parent's. Any third coordinate is kept."""
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    x, y = points_m[..., 0], points_m[..., 1]
    flat = pose[..., 0] + cos * x - sin * y, pose[..., 1] + sin * x + cos * y
    return np.stack(np.broadcast_arrays(*flat, *np.moveaxis(points_m[..., 2:], -1, 0)), axis=-1)


def compose(pose: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Where a step, given in a pose's own axes, ends."""
    result = placed(pose, step)
    result[..., 2] = wrapped(result[..., 2] + pose[..., 2])
    return result


def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The step from one pose to another, in the first one's axes."""
    step = placed(start * (0, 0, -1), end - start)
    step[..., 2] = wrapped(step[..., 2])
    return step


def dead_reckoning(start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.array(list(accumulate(steps, compose, initial=start)))


def lifted(pose: np.ndarray) -> np.ndarray:
    """As a 4 x 4 pose."""
    return pose_of(yaw_matrix(pose[2]), (pose[0], pose[1], 0))


@dataclass(frozen=True)
class FloorPlan:
    """The origin is the room's middle, and x runs along the rows. It shows no names."""

    cabinets_in_row: int
    cabinet_m: tuple[float, float]  # width, depth
    middle_aisle_m: float
    rear_aisle_m: float
    end_aisle_m: float
    obstacles_m: tuple[tuple[float, float, float], ...]  # x, y, radius

    @property
    def row_half_m(self) -> float:
        return self.cabinets_in_row * self.cabinet_m[0] / 2

    @property
    def half_m(self) -> np.ndarray:
        """From the middle to the walls."""
        across_m = self.middle_aisle_m / 2 + self.cabinet_m[1] + self.rear_aisle_m
        return np.array([self.row_half_m + self.end_aisle_m, across_m])

    @property
    def fronts(self) -> np.ndarray:
        """For each cabinet, the middle of its doors, facing into it. The row at +y comes first."""
        along_m = (np.arange(self.cabinets_in_row) + 0.5) * self.cabinet_m[0] - self.row_half_m
        return np.array(
            [
                (s * x, s * self.middle_aisle_m / 2, s * math.pi / 2)
                for s in (1, -1)
                for x in along_m
            ]
        )

    def from_rows_m(self, points_m: np.ndarray) -> np.ndarray:
        """How far points are from the nearer row; zero inside one."""
        depth_m = self.cabinet_m[1]
        along = np.abs(points_m[..., 0]) - self.row_half_m
        across = (
            np.abs(np.abs(points_m[..., 1]) - (self.middle_aisle_m + depth_m) / 2) - depth_m / 2
        )
        return np.hypot(np.maximum(along, 0), np.maximum(across, 0))

    def room_m(self, points_m: np.ndarray) -> np.ndarray:
        """How far points are from anything on the plan."""
        gaps_m = [
            self.from_rows_m(points_m),
            (self.half_m - np.abs(points_m[..., :2])).min(axis=-1),
        ]
        gaps_m += [
            np.linalg.norm(points_m[..., :2] - (x, y), axis=-1) - r for x, y, r in self.obstacles_m
        ]
        return np.min(gaps_m, axis=0)

    def circuit_m(self, side: int) -> np.ndarray:
        """The corners of the way round one row: up the middle aisle, and back behind the row."""
        end_m = self.row_half_m + self.end_aisle_m / 2
        rear_m = self.half_m[1] - self.rear_aisle_m + BEHIND_ROW_M
        return np.array([(-end_m, 0), (end_m, 0), (end_m, side * rear_m), (-end_m, side * rear_m)])
