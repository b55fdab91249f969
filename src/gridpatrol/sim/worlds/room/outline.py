"""The walls of a user's room, as rings round its floor: from an occupancy map, or from lines."""

from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.geometry.grid import Grid
from gridpatrol.geometry.planar import se2_apply, se2_between
from gridpatrol.interfaces.floor_plan import STAND_OFF_M, footprints_m
from gridpatrol.sim.worlds.room.ros_map import OccupancyMap

SURROUNDINGS_M = 12.0  # of the cabinets; floor that lies farther off is left out
MAP_CELL_M, LINE_CELL_M = 0.025, 0.02
SPECK_M = 0.09  # across; a smaller thing that stands alone on the floor is noise
STREAK_M = 0.3  # a strip of unknown or of floor that is narrower lies between or along laser rays
MAP_TOLERANCE_M, LINE_TOLERANCE_M = 0.08, 0.04  # of a straight wall
CABINET_TOLERANCE_M = 0.25  # between a cabinet and its own outline on the map


def _grid_for(cabinets: np.ndarray, corners_m: np.ndarray, cell_m: float) -> Grid:
    """Cover what lies both among some corners and around the cabinets."""
    near_m = (
        cabinets[:, :2].min(axis=0) - SURROUNDINGS_M,
        cabinets[:, :2].max(axis=0) + SURROUNDINGS_M,
    )
    return Grid.around(corners_m.clip(*near_m), 2 * STREAK_M, cell_m)


def _square(grid: Grid, side_m: float) -> np.ndarray:
    return np.ones((round(side_m / grid.cell_m) | 1,) * 2, np.uint8)


def _opened(raster: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Keep the parts that the kernel fits into."""
    return cv2.morphologyEx(raster.view(np.uint8), cv2.MORPH_OPEN, kernel) > 0


def _rings_m(grid: Grid, is_floor: np.ndarray, doors_m: np.ndarray, tolerance_m: float) -> list:
    """Trace the piece of floor that most doors face. There is no ring if none faces any."""
    is_floor[[0, -1]] = is_floor[:, [0, -1]] = False
    pieces = cv2.connectedComponents(is_floor.view(np.uint8), connectivity=4)[1]
    faced = pieces[grid.cells(doors_m)]
    if not faced.any():
        return []
    piece = pieces == np.bincount(faced[faced > 0]).argmax()
    contours = cv2.findContours(piece.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = (cv2.approxPolyDP(contour, tolerance_m / grid.cell_m, True) for contour in contours)
    return [grid.corner_m + grid.cell_m * ring[::-1, 0] for ring in rings if len(ring) > 1]


def _before_doors_m(cabinets: np.ndarray) -> np.ndarray:
    return se2_apply(cabinets[:, :3], np.array([-STAND_OFF_M / 2, 0]))


def rings_of_lines(chains_m: Sequence[np.ndarray], cabinets: np.ndarray) -> list[np.ndarray]:
    """Trace the floor between some walls. Their convex hull closes any doorway to the outside."""
    corners_m = np.vstack(chains_m)
    grid, hull = _grid_for(cabinets, corners_m, LINE_CELL_M), cv2.convexHull(corners_m.astype("f4"))
    is_wall = grid.along(chains_m, is_closed=False) | grid.along([hull[:, 0]], is_closed=True)
    is_floor = grid.inside([hull[:, 0]]) & ~is_wall
    return _rings_m(grid, is_floor, _before_doors_m(cabinets), LINE_TOLERANCE_M)


def _without_specks(grid: Grid, is_solid: np.ndarray, is_occupied: np.ndarray) -> np.ndarray:
    """Drop the islands that are tiny, and those in which the laser hit next to nothing."""
    _, islands, stats, _ = cv2.connectedComponentsWithStats(is_solid.view(np.uint8))
    sides_m = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * grid.cell_m
    hits_m2 = np.bincount(islands[is_occupied], minlength=len(stats)) * grid.cell_m**2
    is_real = (sides_m > SPECK_M) & (hits_m2 > SPECK_M**2)
    is_real[islands[0, 0]] = True  # what lies outside
    return is_solid & is_real[islands]


def rings_of_map(occupancy: OccupancyMap, cabinets: np.ndarray) -> list[np.ndarray]:
    """Trace a map's free floor, without its noise and without the cabinets' own outlines."""
    local = np.column_stack([se2_between(occupancy.origin, cabinets[:, :3]), cabinets[:, 3:]])
    size_m = np.array(occupancy.is_free.shape[::-1]) * occupancy.cell_m
    grid = _grid_for(local, np.array([(0, 0), size_m]), MAP_CELL_M)
    scale, first = grid.cell_m / occupancy.cell_m, grid.corner_m / occupancy.cell_m - 0.4999
    is_free, is_occupied = (
        cv2.warpAffine(
            np.ascontiguousarray(raster).view(np.uint8),
            np.column_stack([scale * np.eye(2), first]),
            grid.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        > 0
        for raster in (occupancy.is_free, occupancy.is_occupied)
    )
    streak, is_cabinet = _square(grid, STREAK_M), grid.inside_any(footprints_m(local))
    is_solid = (is_occupied | _opened(~is_free, streak)) & ~is_cabinet
    is_thin = ~_opened(is_solid, _square(grid, CABINET_TOLERANCE_M))
    is_solid &= ~(is_thin & (grid.distances_m(is_cabinet) < CABINET_TOLERANCE_M))
    is_floor = _opened(~_without_specks(grid, is_solid, is_occupied & is_solid), streak)
    rings_m = _rings_m(grid, is_floor, _before_doors_m(local), MAP_TOLERANCE_M)
    return [se2_apply(occupancy.origin, ring_m) for ring_m in rings_m]
