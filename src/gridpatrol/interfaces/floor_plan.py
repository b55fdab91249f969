"""The plan of a distribution room."""

import math
from dataclasses import dataclass

import numpy as np

BEHIND_ROW_M = 0.85  # the way keeps near the row, since things stand along the wall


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
        """The distances from the room's centre to its walls, along x and y."""
        across_m = self.middle_aisle_m / 2 + self.cabinet_m[1] + self.rear_aisle_m
        return np.array([self.row_half_m + self.end_aisle_m, across_m])

    @property
    def fronts(self) -> np.ndarray:
        """For each cabinet, the middle of its doors, facing into it. The row at +y comes first."""
        along_m = (np.arange(self.cabinets_in_row) + 0.5) * self.cabinet_m[0] - self.row_half_m
        out_m = self.middle_aisle_m / 2
        return np.array([(s * x, s * out_m, s * math.pi / 2) for s in (1, -1) for x in along_m])

    def distance_to_rows_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearer row of cabinets; zero inside one."""
        depth_m = self.cabinet_m[1]
        along = np.abs(points_m[..., 0]) - self.row_half_m
        across = (
            np.abs(np.abs(points_m[..., 1]) - (self.middle_aisle_m + depth_m) / 2) - depth_m / 2
        )
        return np.hypot(np.maximum(along, 0), np.maximum(across, 0))

    def room_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearest wall, row or obstacle."""
        gaps_m = [
            self.distance_to_rows_m(points_m),
            (self.half_m - np.abs(points_m[..., :2])).min(axis=-1),
        ]
        for x, y, radius_m in self.obstacles_m:
            gaps_m.append(np.linalg.norm(points_m[..., :2] - (x, y), axis=-1) - radius_m)
        return np.min(gaps_m, axis=0)

    def loop_corners_m(self, side: int) -> np.ndarray:
        """Return the corners of a loop round one row: up the middle aisle, and back behind."""
        end_m = self.row_half_m + self.end_aisle_m / 2
        rear_m = self.half_m[1] - self.rear_aisle_m + BEHIND_ROW_M
        return np.array([(-end_m, 0), (end_m, 0), (end_m, side * rear_m), (-end_m, side * rear_m)])
