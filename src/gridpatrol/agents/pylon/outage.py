"""Sitting out a loss of the satellites. The drone then drifts unawares, but keeps its height."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.navigator import Navigator
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout

DRIFT_M = 6.0  # that ten seconds may bring, in any level direction
RETREAT_POINTS, RETREAT_MPS = 25, 4.0  # of the trail, which are about a metre apart
ROOMY_M = 5.0  # beyond the drift
PATIENCE_S, OVER_TOP_M = 11.0, 15.0  # after which only height is safe; and how much


def _room_m(scout: Scout, place_m: np.ndarray) -> float:
    """Give the gap from a place to the line and to what is mapped, after the worst drift."""
    line, offsets_m = scout.line, scout.space.obstacles_m(place_m, DRIFT_M + ROOMY_M) - place_m
    to_line_m = max(abs(line.across_m(place_m)) - line.reach_m - DRIFT_M, place_m[2] - line.top_m)
    gaps_m = np.maximum(np.hypot(*offsets_m.T[:2]) - DRIFT_M, np.abs(offsets_m[:, 2]) - DRIFT_M / 2)
    return float(min(to_line_m, gaps_m.min(initial=ROOMY_M)))


def sit_out_outage(
    pilot: Pilot, scout: Scout, navigator: Navigator, trail_m: Sequence[np.ndarray]
) -> Flight:
    """Back along the trail to a roomy place, wait there without mapping, and then come back."""
    gaze, start_s = (pilot.heading_rad, pilot.gimbal_pitch_rad), pilot.time_s
    path_m = [pilot.position_m, *trail_m[: -RETREAT_POINTS - 1 : -1]]
    rooms_m = [_room_m(scout, place_m) - 0.05 * n for n, place_m in enumerate(path_m)]
    path_m = path_m[: int(np.argmax(rooms_m)) + 1]

    def towards(place_m: np.ndarray) -> Flight:
        command = navigator.guarded(pilot.steer(place_m, *gaze, RETREAT_MPS))
        yield replace(command, skip_segmentation=True)

    def along(points_m: Sequence[np.ndarray]) -> Flight:
        for place_m in points_m:
            deadline_s = pilot.time_s + 2 + pilot.distance_m(place_m) / 2
            within_m = 0.7 if place_m is points_m[-1] else 2.5
            while pilot.distance_m(place_m) > within_m and pilot.time_s < deadline_s:
                yield from towards(place_m)

    yield from along(path_m)
    while not pilot.has_fix:
        if pilot.time_s > start_s + PATIENCE_S and path_m[-1][2] < scout.line.top_m + OVER_TOP_M:
            path_m.append(np.append(path_m[-1][:2], scout.line.top_m + OVER_TOP_M))
        yield from towards(path_m[-1])
    yield from along(path_m[::-1])
    yield pilot.steer(path_m[0], *gaze)
