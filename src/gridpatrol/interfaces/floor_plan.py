"""The plan of a distribution room."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gridpatrol.geometry.grid import Grid
from gridpatrol.geometry.planar import se2_apply, se2_between

Point = tuple[float, float]
FIELD_CELL_M, ROUTE_CELL_M = 0.04, 0.1
FIELD_MARGIN_M = 1.0
DRIVABLE_M = 0.65  # from the base's centre to anything, for it to pass and to turn on the spot
COMFORT_M = 1.0  # a route keeps this far from things where it can
STAND_OFF_M = 0.87  # the nearest to a door that the base turns to face it
BEHIND_ROW_M = 0.85  # the way keeps near the row, since things stand along the wall
_FOOTPRINT = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)])  # in depths and widths


def costs_per_m(clearances_m: np.ndarray) -> np.ndarray:
    """Price a metre of driving by its clearance. A squeeze costs more than any way round."""
    discomfort = (COMFORT_M - clearances_m).clip(0) / (COMFORT_M - DRIVABLE_M)
    return 1 + 2 * discomfort**2 + 2000 * (DRIVABLE_M - clearances_m).clip(0)


def footprints_m(cabinets: np.ndarray) -> np.ndarray:
    """Give the four corners of each of `FloorPlan.cabinets`."""
    return se2_apply(cabinets[:, None, :3], _FOOTPRINT * cabinets[:, None, :2:-1])


@dataclass(frozen=True)
class FloorPlan:
    """Walls, cabinets and obstacles, seen from above. It shows no names."""

    walls_m: tuple[tuple[Point, ...], ...]  # closed rings of corners, with the floor on their left
    # The middle of each one's doors as x and y, the yaw into it, and its width and depth.
    cabinets: tuple[tuple[float, float, float, float, float], ...]
    obstacles_m: tuple[tuple[float, float, float], ...]  # x, y, radius

    @property
    def fronts(self) -> np.ndarray:
        """For each cabinet, the pose at the middle of its doors that faces into it."""
        return np.array(self.cabinets)[:, :3]

    @property
    def bounds_m(self) -> np.ndarray:
        """The least x and y of the walls, and their greatest."""
        corners_m = np.vstack(self.walls_m)
        return np.array([corners_m.min(axis=0), corners_m.max(axis=0)])

    def before_doors_m(self, out_m: float) -> np.ndarray:
        """Give the place this far in front of the middle of each cabinet's doors."""
        return se2_apply(self.fronts, np.array([-out_m, 0]))

    @cached_property
    def grid(self) -> Grid:
        return Grid.around(self.bounds_m, FIELD_MARGIN_M, FIELD_CELL_M)

    @cached_property
    def distance_field_m(self) -> np.ndarray:
        """Each cell's distance from the nearest wall or cabinet; negative within one."""
        grid, rings_m = self.grid, list(map(np.array, self.walls_m))
        is_solid = ~grid.inside(rings_m) | grid.along(rings_m, is_closed=True)
        is_solid |= grid.inside_any(footprints_m(np.array(self.cabinets)))
        within_m = grid.cell_m - grid.distances_m(~is_solid)
        return np.where(is_solid, within_m, grid.distances_m(is_solid))

    def distance_to_rows_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearest cabinet; zero inside one."""
        cabinets = np.array(self.cabinets)
        poses = np.concatenate([points_m[..., :2], 0 * points_m[..., :1]], axis=-1)
        local_m = se2_between(cabinets[:, :3], poses[..., None, :])
        widths_m, depths_m = cabinets[:, 3:].T
        across_m = np.abs(local_m[..., 0] - depths_m / 2) - depths_m / 2
        along_m = np.abs(local_m[..., 1]) - widths_m / 2
        return np.hypot(across_m.clip(0), along_m.clip(0)).min(axis=-1)

    def room_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearest wall, cabinet or obstacle, to 3 cm."""
        gaps_m = self.distance_field_m[self.grid.cells(points_m)]
        return np.minimum(gaps_m, distance_to_discs_m(points_m, np.array(self.obstacles_m)))

    @cached_property
    def clearances(self) -> tuple[Grid, np.ndarray]:
        """A grid to plan routes on, and the `room_m` of its cells."""
        grid = Grid.around(self.bounds_m, ROUTE_CELL_M, ROUTE_CELL_M)
        return grid, self.room_m(grid.centres_m())


def distance_to_discs_m(points_m: np.ndarray, discs_m: np.ndarray) -> np.ndarray:
    """Return each point's distance from the nearest of some discs, each an x, a y and a radius."""
    x, y, radii_m = discs_m.reshape(-1, 3).T
    gaps_m = np.hypot(points_m[..., :1] - x, points_m[..., 1:2] - y) - radii_m
    return gaps_m.min(axis=-1, initial=np.inf)


@dataclass(frozen=True)
class TwoRowPlan(FloorPlan):
    """A generated room. The origin is its middle, and x runs along its two facing rows."""

    cabinets_in_row: int
    cabinet_m: tuple[float, float]  # width, depth
    middle_aisle_m: float
    rear_aisle_m: float
    end_aisle_m: float

    @classmethod
    def of(
        cls,
        count: int,
        cabinet_m: tuple[float, float],
        middle_m: float,
        rear_m: float,
        end_m: float,
    ) -> Self:
        """Lay out an empty room. The row at +y comes first."""
        width_m, depth_m = cabinet_m
        x, y = count * width_m / 2 + end_m, middle_m / 2 + depth_m + rear_m
        cabinets = tuple(
            (s * (place - (count - 1) / 2) * width_m, s * middle_m / 2, s * math.pi / 2, *cabinet_m)
            for s in (1, -1)
            for place in range(count)
        )
        walls_m = (((x, -y), (x, y), (-x, y), (-x, -y)),)
        return cls(walls_m, cabinets, (), count, cabinet_m, middle_m, rear_m, end_m)

    @property
    def row_half_m(self) -> float:
        return self.cabinets_in_row * self.cabinet_m[0] / 2

    @property
    def half_m(self) -> np.ndarray:
        """The distances from the room's centre to its walls, along x and y."""
        return self.bounds_m[1]

    def loop_corners_m(self, side: int) -> np.ndarray:
        """Return the corners of a loop round one row: up the middle aisle, and back behind."""
        end_m = self.row_half_m + self.end_aisle_m / 2
        rear_m = self.half_m[1] - self.rear_aisle_m + BEHIND_ROW_M
        return np.array([(-end_m, 0), (end_m, 0), (end_m, side * rear_m), (-end_m, side * rear_m)])
