"""Where the mapping lap goes: a figure of eight round two rows, or a tour of any other room."""

from itertools import pairwise

import cv2
import numpy as np

from gridpatrol.geometry.grid import Paths
from gridpatrol.geometry.transforms import arc_lengths
from gridpatrol.interfaces.floor_plan import COMFORT_M, TwoRowPlan, costs_per_m
from gridpatrol.sim.worlds.room.layout import Layout

OVERLAP_M = 2.0  # it drives on past the dock
MIN_LAP_M = 20.0  # in a small room it goes on round, so that there are loops to close
MAX_LAP_M = 250.0  # past this it adds no more of the floor, but still every cabinet
NEAR_STAND_M, NEAR_FLOOR_M = 0.7, 2.5  # how near it comes to each cabinet's stand, and to all floor
STRAIGHT_M = 0.15  # how far a straight leg may be from the best way


def _tour_m(layout: Layout) -> np.ndarray:
    """Give the corners of a tour past every cabinet and all the floor, by farthest insertion."""
    roadmap, clearances_m = layout.roadmap, layout.clearances_m
    costs, stands = costs_per_m(clearances_m), [layout.stand(c) for c in layout.reachable]
    dock = roadmap.nearest(np.array(layout.dock_m)) if layout.dock_m else stands[0]
    # Only the middle of an aisle, or open floor, is worth going to.
    widest_m = cv2.dilate(layout.plan.clearances[1], np.ones((7, 7), np.uint8))[roadmap.cells]
    of_floor_m = np.where(
        clearances_m > np.minimum(widest_m - 0.05, COMFORT_M), NEAR_FLOOR_M, np.inf
    )
    of_stands_m = np.full(len(costs), np.inf)
    of_stands_m[stands] = NEAR_STAND_M
    stops, paths = [dock], dict[int, Paths]({dock: roadmap.paths_to([dock], costs)})
    while True:
        legs = list(pairwise([*stops, dock]))
        tour_m = np.vstack(legs_m := [paths[end].from_node(start) for start, end in legs])
        passed = np.searchsorted(
            np.ravel_multi_index(roadmap.cells, roadmap.grid.shape),
            np.ravel_multi_index(roadmap.grid.cells(tour_m), roadmap.grid.shape),
        )
        is_long = arc_lengths(tour_m)[-1] > MAX_LAP_M
        allowed_m = of_stands_m if is_long else np.minimum(of_stands_m, of_floor_m)
        if len(stops) == 1:  # however small the room, it goes somewhere
            allowed_m = np.where(np.isfinite(allowed_m), 0, np.inf)
        excess_m = roadmap.paths_to(np.unique(passed)).costs - allowed_m
        if excess_m.max() <= 0:
            corners = (cv2.approxPolyDP(leg_m.astype("f4"), STRAIGHT_M, False) for leg_m in legs_m)
            return np.vstack([tour_m[:1], *(leg[1:, 0] for leg in corners)])
        stop = int(excess_m.argmax())
        to_it = paths[stop] = roadmap.paths_to([stop], costs)
        detours = [to_it.costs[a] + to_it.costs[b] - paths[b].costs[a] for a, b in legs]
        stops.insert(int(np.argmin(detours)) + 1, stop)


def lap_corners_m(layout: Layout) -> np.ndarray:
    """List the corners of the lap, from its dock on."""
    if isinstance(plan := layout.plan, TwoRowPlan):
        dock_m = plan.loop_corners_m(1)[0]
        past_m = dock_m + np.array([OVERLAP_M, 0])
        return np.array([*plan.loop_corners_m(1), *plan.loop_corners_m(-1), dock_m, past_m])
    once_m = _tour_m(layout)
    length_m = arc_lengths(once_m)[-1]
    corners_m = np.vstack([once_m[:1], *[once_m[1:]] * 8])
    along_m, end_m = arc_lengths(corners_m), max(length_m + OVERLAP_M, MIN_LAP_M)
    last_m = [np.interp(end_m, along_m, column) for column in corners_m.T]
    return np.vstack([corners_m[along_m < end_m], last_m])
