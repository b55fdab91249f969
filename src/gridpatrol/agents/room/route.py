"""Routes through the aisles. They run the way that the lap did, since keyframes look that way."""

import numpy as np

from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import RoomBriefing

SPACING_M = 0.1
LOOK_AHEAD_M = 0.8


def front_of(briefing: RoomBriefing) -> np.ndarray:
    """Return the pose of the ordered cabinet's doors, from the order of the lap's names."""
    named, fronts = briefing.lap.named, briefing.plan.fronts
    side = next(naming.side for naming in named if naming.name == briefing.cabinet)
    names = [naming.name for naming in sorted(named, key=lambda n: n.frame) if naming.side == side]
    row = fronts[np.sign(fronts[:, 1]) == side]
    return row[np.argsort(row[:, 0])][names.index(briefing.cabinet)]


def _resample_path(corners_m: np.ndarray) -> np.ndarray:
    along_m = np.append(0, np.linalg.norm(np.diff(corners_m, axis=0), axis=1).cumsum())
    wanted_m = np.append(np.arange(0, along_m[-1], SPACING_M), along_m[-1])
    return np.column_stack([np.interp(wanted_m, along_m, column) for column in corners_m.T])


class Route:
    """From a place to a stop in the middle aisle: straight there, or else round a row."""

    def __init__(
        self, plan: FloorPlan, start_m: np.ndarray, stop_m: np.ndarray, may_go_straight: bool
    ) -> None:
        loop_corners_m = plan.loop_corners_m(1 if start_m[1] > 0 else -1)
        is_in_middle = abs(start_m[1]) < plan.middle_aisle_m / 2
        if is_in_middle and (may_go_straight or start_m[0] < -plan.row_half_m):
            self._points_m = _resample_path(np.array([(start_m[0], 0), stop_m]))
        else:
            lap_m = _resample_path(np.array([*loop_corners_m, loop_corners_m[0]]))
            joined_m = lap_m[np.linalg.norm(lap_m[:-15] - start_m, axis=1).argmin() :]
            self._points_m = np.vstack(
                [joined_m, _resample_path(np.array([loop_corners_m[0], stop_m]))]
            )

    def advance(self, place_m: np.ndarray) -> tuple[np.ndarray, float]:
        """Drop what has been passed. Return the look-ahead point, and the distance left."""
        near_m = self._points_m[: round(2 / SPACING_M)]
        nearest = np.linalg.norm(near_m - place_m, axis=1).argmin()
        self._points_m = points_m = self._points_m[nearest:]
        look_ahead_m = points_m[min(round(LOOK_AHEAD_M / SPACING_M), len(points_m) - 1)]
        return look_ahead_m, SPACING_M * (len(points_m) - 1)
