"""An occupancy grid of tall steel, built from masks by space carving, and paths across it.

A cell is suspect while every look toward it has shown steel. A second viewpoint clears the
cells that only lay in front of a mast, or behind it.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor

REACH_M = 50  # the map's cells are a metre wide
CELL_RADIUS_M = 0.7
BANDS_DEG = ((0, 10), (10, 24))  # a mast fills both; a far tower only one, and so does a jib
LOOKING_PITCH_RAD = math.radians(8)
OCCUPIED_SHARE = 0.8
WANTED_GAP_M = 5.0
CLIMBING_GAP_M = 12.0  # from a mast, to pass outside a crane's counterweight
LOOK_AHEAD_CELLS = 5
JIB_HEIGHT_M, MIN_DROP_M = 30.0, 15.0
SEEN_WEIGHT = 4  # of what was seen below, against what is only suspected
_IN_THE_WAY = Outdoor.PYLON, Outdoor.CONDUCTOR

_SIDE = 2 * REACH_M + 1
_CELLS = np.indices((_SIDE, _SIDE)).reshape(2, -1).T


def _neighbours() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    index = np.arange(_SIDE**2).reshape(_SIDE, _SIDE)
    straight = (index[:-1], index[1:]), (index[:, :-1], index[:, 1:])
    diagonal = (index[:-1, :-1], index[1:, 1:]), (index[:-1, 1:], index[1:, :-1])
    pairs = [[near.ravel(), far.ravel()] for near, far in straight + diagonal]
    starts, ends = np.concatenate(pairs, axis=1)
    return starts, ends, np.linalg.norm(_CELLS[starts] - _CELLS[ends], axis=1)


_STARTS, _ENDS, _LENGTHS_M = _neighbours()


class OccupancyGrid:
    def __init__(self, tower_m: np.ndarray, tower_radius_m: float, spare_m: float = 0.0) -> None:
        self._wanted_gap_m = WANTED_GAP_M + spare_m
        self._tower_m, self._tower_radius_m = tower_m, tower_radius_m
        self._places_m = tower_m + _CELLS - REACH_M
        self._looks, self._hits, self._hits_apart, self._seen_below = np.zeros((4, _SIDE**2), int)
        self._is_flown = np.zeros(_SIDE**2, bool)

    def update(self, view: Camera, mask: np.ndarray, tower_m: np.ndarray) -> None:
        """Take in a frame from near the ground, looking slightly up."""
        self._tower_m = tower_m
        lens, offsets_m = view.lens, self._places_m - view.position_m[:2]
        self._is_flown |= np.einsum("ij,ij->i", offsets_m, offsets_m) < 2.5**2
        pitch_rad = math.asin(view.axes[2, 2])
        depths_m = offsets_m @ view.axes[2, :2] / math.cos(pitch_rad) ** 2
        across_px = offsets_m @ view.axes[0, :2] * lens.focal_px / np.maximum(depths_m, 1e-6)
        cells = np.flatnonzero((depths_m > 1) & (np.abs(across_px) < lens.width_px / 2))
        reach_px = CELL_RADIUS_M * lens.focal_px / depths_m[cells]
        edges = lens.centre_px[0] + across_px[cells] + np.array([-reach_px, reach_px + 1])
        left, right = edges.clip(0, lens.width_px).astype(int)
        is_hit = np.ones(len(cells), bool)
        for band_deg in BANDS_DEG:
            rows = lens.centre_px[1] - lens.focal_px * np.tan(np.radians(band_deg) - pitch_rad)
            low, high = rows.clip(0, lens.height_px).astype(int)
            steel = np.append(0, (mask[high:low] == Outdoor.PYLON).sum(axis=0).cumsum())
            is_hit &= steel[right] - steel[left] >= (low - high) / 2
        self._looks[cells] += 1
        self._hits[cells] += is_hit
        east, north = tower_m - view.position_m[:2]
        misses_m = np.abs(unit(offsets_m[cells]) @ (north, -east))
        self._hits_apart[cells] += is_hit & (misses_m > self._tower_radius_m)

    def update_from_above(
        self, view: Camera, mask: np.ndarray, is_clear_of_line: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Take in a frame that looks down. What it shows is put at a jib's usual height."""
        rays = view.rays(
            np.argwhere(cv2.medianBlur(np.isin(mask, _IN_THE_WAY).view(np.uint8), 3))[::7, ::-1]
        )
        drop_m = max(view.position_m[2] - JIB_HEIGHT_M, MIN_DROP_M)
        places_m = (view.position_m + rays * drop_m / -rays[:, 2:])[:, :2]
        cells = list({self._cell(place_m) for place_m in places_m[is_clear_of_line(places_m)]})
        self._seen_below[cells] += 1

    def _cell(self, place_m: np.ndarray) -> int:
        east, north = np.clip(np.round(place_m[:2] - self._places_m[0]), 0, _SIDE - 1)
        return int(east * _SIDE + north)

    def _occupied_cells(self) -> np.ndarray:
        return (self._hits >= 2) & (self._hits >= OCCUPIED_SHARE * self._looks) & ~self._is_flown

    def clearest(self, places_m: np.ndarray) -> int:
        """Return the index of the place farthest from steel that is not the tower's."""

        def gaps_m(cells: np.ndarray) -> np.ndarray:
            offsets_m = places_m[:, None] - self._places_m[cells]
            return np.linalg.norm(offsets_m, axis=2).min(axis=1, initial=CLIMBING_GAP_M)

        suspected_m = gaps_m(self._occupied_cells() & (self._hits_apart >= 2))
        seen_m = gaps_m(self._seen_below >= 2)
        return int((suspected_m + SEEN_WEIGHT * seen_m).argmax())

    def next_waypoint(self, start_m: np.ndarray, goal_m: np.ndarray) -> np.ndarray:
        """Return a point a few metres along the cheapest path, or the goal if nearer."""
        is_tower = np.linalg.norm(self._places_m - self._tower_m, axis=1) < self._tower_radius_m
        is_free = ~(self._occupied_cells() | is_tower).reshape(_SIDE, _SIDE)
        costs = (
            1 + 3 * np.maximum(self._wanted_gap_m - distance_transform_edt(is_free).ravel(), 0) ** 2
        )
        weights = _LENGTHS_M * (costs[_STARTS] + costs[_ENDS])
        graph = coo_array((weights, (_STARTS, _ENDS)), (_SIDE**2,) * 2)
        cell, goal = self._cell(start_m), self._cell(goal_m)
        onward = dijkstra(graph, directed=False, indices=goal, return_predecessors=True)[1]
        for _ in range(LOOK_AHEAD_CELLS):
            if goal in (cell, onward[cell]):
                return goal_m
            cell = onward[cell]
        return self._places_m[cell]
