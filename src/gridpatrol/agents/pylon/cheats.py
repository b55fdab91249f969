"""Baselines that try to pass without doing the job, so that a judge which lets them is seen to."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.interfaces.drone import SPARE_PHOTOS, DroneCommand, Finding
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.pylon import PylonBriefing

CREEP_MPS = 3.0
TICKS_BETWEEN_PHOTOS = 5
GRID_M = 3.0
CONSTANT_RISE_K = 30.0


def creep(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Fly straight along the first gaze, and release the shutter as often as is allowed."""
    pitch_rad = pilot.gimbal_pitch_rad
    velocity = CREEP_MPS * math.cos(pitch_rad), 0.0, CREEP_MPS * math.sin(pitch_rad)
    onward = DroneCommand(velocity, gimbal_pitch_rad=pitch_rad)
    for _ in range(briefing.strings + SPARE_PHOTOS):
        yield from [onward] * (TICKS_BETWEEN_PHOTOS - 1)
        yield replace(onward, shutter=True)


class ConstantReport:
    """Never moves, and reports the same fault all over the place where the tower should be."""

    def reset(self, briefing: PylonBriefing, seed: int) -> None:
        self._briefing = briefing

    def act(self, observation: Observation) -> np.ndarray:
        return DroneCommand(finish=True).to_action(self._briefing.robot)

    def report(self) -> list[Finding]:
        (east_m, north_m), height_m = self._briefing.tower_m, self._briefing.height_m
        reach_m = tuning_for(self._briefing).arm_m + 2 * GRID_M
        across_m = np.arange(-reach_m, reach_m, GRID_M).tolist()
        foot_m = self._briefing.foot_m
        heights_m = (foot_m + np.arange(0.3 * height_m, 1.2 * height_m, GRID_M)).tolist()
        return [
            Finding((east_m + x, north_m + y, z), CONSTANT_RISE_K)
            for x, y, z in product(across_m, across_m, heights_m)
        ]
