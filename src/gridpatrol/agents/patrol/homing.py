"""The way home: what it will cost, flying it, and landing."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.patrol.pilot import PatrolPilot
from gridpatrol.agents.pylon.pilot import Flight
from gridpatrol.geometry.transforms import UP
from gridpatrol.interfaces.patrol import PatrolBriefing

HOME_MPS, CORNER_MPS, CORNER_M = 16.0, 8.0, 5.0
HEADWIND_MPS = 6.0  # that it allows for
TURNING_S, MANOEUVRES_S = 4.0, 45.0  # at each tower; and to leave the work and to come down
MIN_RESERVE = 0.1  # that it keeps even if the rules ask for less
FLARE_M, SINK_MPS = 4.0, 0.8  # the last of the descent, and its speed


class Homing:
    """Leads back over the top of each tower, since a span's wires hang below that line."""

    def __init__(self, briefing: PatrolBriefing, pilot: PatrolPilot) -> None:
        self._briefing, self._pilot, robot = briefing, pilot, briefing.robot
        self._launch_m = pilot.position_m * (1, 1, 0)  # as the pilot reckons
        self.tops_m: list[np.ndarray] = []  # a safe place over each tower, the first first
        self._speed_mps = min(HOME_MPS, robot.max_level_mps)
        self._power_w = max(map(robot.cruise_power_w, (0.0, self._speed_mps + HEADWIND_MPS)))

    def _way_s(self) -> float:
        pilot, robot = self._pilot, self._pilot.robot
        way_m = np.array([pilot.position_m, *self.tops_m[::-1], self._launch_m])
        east_m, north_m, up_m = np.diff(way_m, axis=0).T
        climbs_s = np.maximum(up_m / robot.max_climb_mps, -up_m / robot.max_descent_mps)
        legs_s = np.maximum(np.hypot(east_m, north_m) / self._speed_mps, climbs_s)
        return float((legs_s + TURNING_S).sum()) + MANOEUVRES_S

    @property
    def is_due(self) -> bool:
        """Whether the battery or the time would not last if the drone stayed any longer."""
        pilot, briefing, way_s = self._pilot, self._briefing, self._way_s()
        needed = way_s * self._power_w / 3600 / pilot.robot.battery.capacity_wh
        is_low = pilot.charge - needed < max(briefing.reserve, MIN_RESERVE)
        return is_low or pilot.flown_s + way_s > briefing.time_limit_s

    def fly_back(self) -> Flight:
        """Fly to over the first tower. That needs no pictures."""
        pilot = self._pilot
        for top_m in self.tops_m[::-1]:
            end_mps = 2.0 if top_m is self.tops_m[0] else CORNER_MPS
            while (left_m := pilot.distance_m(top_m)) > CORNER_M:
                max_mps = min(self._speed_mps, pilot.slowing_mps(left_m - CORNER_M, end_mps))
                command = pilot.steer(top_m, pilot.yaw_to(top_m), 0.0, max_mps)
                yield replace(command, skip_segmentation=True)

    def over_launch_m(self, height_m: float) -> np.ndarray:
        return self._launch_m + height_m * UP

    def land(self) -> Flight:
        """Sink onto the launch point, where the satellites and the pilot's reckoning put it."""
        pilot = self._pilot
        while True:
            spot_m = (self._launch_m + pilot.position_m - pilot.satellite_m) / 2
            height_m = min(pilot.position_m[2], pilot.satellite_m[2])
            sink_mps = min(pilot.slowing_mps(height_m - FLARE_M, SINK_MPS), 0.8 * height_m)
            is_over = pilot.distance_m(spot_m[:2]) < 1.5 and pilot.has_fix
            spot_m[2] = pilot.position_m[2]
            command = pilot.steer(spot_m, pilot.heading_rad, -math.pi / 2, 3.0)
            velocity = *command.velocity_mps[:2], -max(sink_mps, SINK_MPS) if is_over else 0.0
            yield replace(command, velocity_mps=velocity, skip_segmentation=True)
