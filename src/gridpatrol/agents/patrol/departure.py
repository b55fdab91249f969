"""Leaving a tower: over its top, and then along the next span or toward home."""

import math

import numpy as np

from gridpatrol.agents.patrol.span import Span
from gridpatrol.agents.patrol.tower_inspection import TowerInspection
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.agents.pylon.pilot import Flight
from gridpatrol.geometry.transforms import UP, yaw_and_pitch

ASIDE_M, MIN_ASIDE_M = 1.5, 6.0  # beyond the outermost wire, and from the line's axis
MIN_DOUBTS = 0.035, 0.035  # of a span's yaw and slope, as the map gives them
STRAIGHT_DOUBT_RAD = 0.015  # of the bearing from one tower to the next
NO_ROUTE_S, NO_ROUTE_MPS = 40.0, 2.5  # of flying straight on, where only the guard keeps it clear


def _aside_m(tower: TowerInspection) -> float:
    """Give how far to the left of the line's axis the drone leaves, on the side that it is on."""
    line = tower.scout.line
    out_m = max(line.reach_m + ASIDE_M, MIN_ASIDE_M)
    return math.copysign(out_m, line.across_m(tower.pilot.position_m))


def rise(tower: TowerInspection) -> Flight:
    """Climb to above the tower's top, beside it. If no route leads there, go straight up."""
    line, pilot, aside_m = tower.scout.line, tower.pilot, _aside_m(tower)

    def goal_m() -> np.ndarray:
        return line.place_m(aside_m, -3, tower.top_m(tower.over_m)[2])

    def gaze() -> tuple[float, float]:
        return yaw_and_pitch(tower.top_m(-3) + 12 * line.along - pilot.position_m)

    def is_low() -> bool:
        return bool(pilot.position_m[2] < goal_m()[2] - 3)

    for slack_m in (2, 4, 6):
        if (yield from tower.navigator.go(goal_m, gaze, slack_m, 2)) and not is_low():
            return
    deadline_s = pilot.time_s + NO_ROUTE_S
    while is_low() and pilot.time_s < deadline_s:
        yield pilot.steer(pilot.position_m + 2 * UP, *gaze())


def leave_for(tower: TowerInspection, place_m: np.ndarray) -> Flight:
    """Rise above the top, and go by the tower's map to a place that is as high."""
    pilot, go = tower.pilot, tower.navigator.go

    def legs() -> Flight:
        if pilot.position_m[2] < tower.top_m(tower.over_m - 3)[2]:
            yield from rise(tower)
        for slack_m in (2, 6):
            if (yield from go(place_m.copy, lambda: pilot.aim_at(place_m), slack_m, 3)):
                return
        deadline_s = pilot.time_s + NO_ROUTE_S
        while pilot.distance_m(place_m) > 4 and pilot.time_s < deadline_s:
            yield pilot.steer_aiming_at(place_m, place_m, NO_ROUTE_MPS)

    return tower.watched(legs())


def span_ahead(tower: TowerInspection) -> Span:
    """Prepare for the next span, whose wires leave from this tower's clamps."""
    line, rigging, strings = tower.scout.line, tower.scout.rigging, tower.scout.strings
    way, spreads = rigging.spans[1]
    doubts = np.hypot(1.3 * spreads, MIN_DOUBTS)
    if tower.sighted_top_m is not None and all(string.is_hanging for string in strings):
        # The line goes straight on, and a whole span has shown its bearing.
        way, doubts[0] = np.array([tower.briefing.line_yaw_rad, way[1]]), STRAIGHT_DOUBT_RAD
    wires = WireTracker(tower.top_m(), way, doubts, tower.section_m(rigging.clamps_m(strings, 1)))
    height_m = line.top_m - line.foot_m
    return Span(tower.pilot, wires, _aside_m(tower), tower.tuning.keep_out_m, height_m)
