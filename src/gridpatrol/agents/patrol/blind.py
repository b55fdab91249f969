"""The best that can be flown from the briefing alone: a baseline that must fail."""

from dataclasses import replace

import numpy as np

from gridpatrol.agents.patrol.homing import Homing
from gridpatrol.agents.pylon.blind import inspect_blind
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import HEIGHT_ERROR

SPAN_IN_HEIGHTS, OVER_M = 8.0, 15.0  # of a usual line; and over a tower that it cannot see


def _work(briefing: PatrolBriefing, pilot: Pilot, homing: Homing) -> Flight:
    span_m = SPAN_IN_HEIGHTS * briefing.height_m * direction(briefing.line_yaw_rad)
    height_m = briefing.foot_m + briefing.height_m / (1 - HEIGHT_ERROR) + OVER_M
    for number in range(briefing.towers):
        top_m = np.append(briefing.tower_m, height_m) + number * span_m
        if number:
            yield from pilot.fly_to(top_m - span_m / 10, briefing.line_yaw_rad)
        yield from inspect_blind(replace(briefing, tower_m=(top_m[0], top_m[1])), pilot)
        homing.trails_m.append([top_m])
        rise_m = (height_m - pilot.position_m[2]) * UP
        yield from pilot.fly_to(pilot.position_m + rise_m, briefing.line_yaw_rad)


def patrol_blind(briefing: PatrolBriefing, pilot: Pilot) -> Flight:
    """Take the line to be straight and level, and its towers and spans to be typical."""
    homing = Homing(briefing, pilot)
    for command in _work(briefing, pilot, homing):
        yield command
        if homing.is_due:
            break
    while homing.trails_m:
        yield from homing.fly_back()
    yield from homing.land()
