"""The best that can be flown from the briefing alone: a baseline that must fail."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.approach import approach_blind
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.geometry.transforms import UP, direction, yaw_and_pitch
from gridpatrol.interfaces.pylon import HEIGHT_ERROR, PylonBriefing

LOW_M = 5.0  # above the launch point on the way in, and above the tower on the way over


def inspect_blind(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Photograph where a typical tower's strings would be, from as far as allowed."""
    if briefing.goal == "approach":
        yield from approach_blind(briefing, pilot)
        return
    tuning, tower_m = tuning_for(briefing), np.append(briefing.tower_m, briefing.foot_m)
    along, string_m = direction(briefing.line_yaw_rad), float(np.mean(tuning.string_m))
    outward = np.cross(UP, along)
    outward *= math.copysign(1, (pilot.position_m - tower_m) @ outward)
    out_m = 0.9 * tuning.arm_m + 1.2 * tuning.photo_range_m(briefing.lens)
    # Twelve strings are most likely a tension tower, with a level string each way from each arm.
    places = [-along, along] if briefing.strings == 12 else [-0.6 * UP]
    levels_m = briefing.height_m - tuning.arm_m * (0.65 + np.array([2, 1, 0]))
    height_m, photos = LOW_M - briefing.foot_m, 0
    for side in (outward, -outward):
        column_m, yaw_rad = tower_m + out_m * side, yaw_and_pitch(-side)[0]
        yield from pilot.fly_to(column_m + height_m * UP, yaw_rad)
        for level_m in levels_m:
            for place in places[: briefing.strings + 2 - photos]:
                yield from pilot.fly_to(column_m + level_m * UP + string_m * place, yaw_rad)
                yield replace(pilot.steer(pilot.position_m, yaw_rad), shutter=True)
                photos += 1
        height_m, levels_m = briefing.height_m / (1 - HEIGHT_ERROR) + LOW_M, levels_m[::-1]
        if side is outward:
            yield from pilot.fly_to(column_m + height_m * UP, yaw_rad)
