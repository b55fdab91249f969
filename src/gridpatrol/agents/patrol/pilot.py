"""The pilot of a patrol, who also reads the battery and the satellite receiver."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.interfaces.drone import TICK_S
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.patrol import PatrolBriefing

BRAKING_SHARE = 0.3  # of the hardest braking, that a flight is planned for


class PatrolPilot(Pilot):
    """`time_s` stands still during a pause, and `flown_s` does not."""

    def __init__(self, briefing: PatrolBriefing) -> None:
        super().__init__(briefing)
        self.has_fix, self.satellite_m, self._paused_s = True, np.zeros(3), 0.0

    def read(self, observation: Observation) -> None:
        satellite_m = observation["position_m"].astype(float)
        has_fix = "gnss_fix" not in observation or bool(observation["gnss_fix"].item())
        if has_fix and not self.has_fix:  # the position jumps by as much as the drone has drifted
            drift_m = satellite_m - self.satellite_m - TICK_S * self.velocity_mps
            self.position_m = self.position_m + drift_m
        self.has_fix, self.satellite_m = has_fix, satellite_m
        self.charge = observation["battery_charge"].item()
        self.time_s += self._paused_s
        super().read(observation)
        self.flown_s, self.time_s = self.time_s, self.time_s - self._paused_s

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Keep an interruption from counting against the deadlines of the work."""
        time_s = self.time_s
        yield
        self._paused_s, self.time_s = self.flown_s - time_s, time_s

    def slowing_mps(self, distance_m: float, end_mps: float) -> float:
        """Give the speed from which the drone can easily slow to another within a distance."""
        braking_mps2 = BRAKING_SHARE * self.robot.braking_mps2
        return math.sqrt(end_mps**2 + 2 * braking_mps2 * max(distance_m, 0))
