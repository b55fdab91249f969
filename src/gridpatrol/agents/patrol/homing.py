"""The way home: what it will cost, flying it, and landing."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.interfaces.patrol import PatrolBriefing

HOME_MPS, END_MPS = 16.0, 2.0
CRUMB_M, CARROT_S = 4.0, 1.0  # between two points of a trail; and ahead on it
HEADWIND_MPS = 6.0  # that it allows for
PASSING_S, MANOEUVRES_S = 20.0, 45.0  # at each tower; and to leave the work and to come down
MIN_RESERVE = 0.1  # that it keeps even if the rules ask for less
FLARE_M, SINK_MPS = 4.0, 0.8  # the last of the descent, and its speed


class Homing:
    """Leads back along each span's trail, which is known to be clear since it was flown."""

    def __init__(self, briefing: PatrolBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot, robot = briefing, pilot, briefing.robot
        self._launch_m = pilot.position_m * (1, 1, 0)  # as the pilot reckons
        self.trails_m: list[list[np.ndarray]] = []  # from each tower toward the next
        self._speed_mps = min(HOME_MPS, robot.max_level_mps)
        self._charge_per_s = pilot.charge_for(1, self._speed_mps + HEADWIND_MPS)

    def extend_trail(self) -> None:
        """Add the drone's place to the last trail, and cut off any loop that this closes."""
        trail_m, place_m = self.trails_m[-1], self._pilot.position_m
        if math.dist(trail_m[-1], place_m) > CRUMB_M:
            is_near = np.linalg.norm(np.array(trail_m) - place_m, axis=1) < CRUMB_M / 2
            trail_m[is_near.argmax() if is_near.any() else len(trail_m) :] = [place_m]

    def _way_s(self) -> float:
        pilot, robot = self._pilot, self._pilot.robot
        way_m = np.vstack([self._launch_m, *self.trails_m, pilot.position_m])[::-1]
        east_m, north_m, up_m = np.diff(way_m, axis=0).T
        climbs_s = np.maximum(up_m / robot.max_climb_mps, -up_m / robot.max_descent_mps)
        legs_s = np.maximum(np.hypot(east_m, north_m) / self._speed_mps, climbs_s)
        return float(legs_s.sum()) + PASSING_S * len(self.trails_m) + MANOEUVRES_S

    @property
    def is_due(self) -> bool:
        """Whether the battery or the time would not last if the drone stayed any longer."""
        pilot, briefing, way_s = self._pilot, self._briefing, self._way_s()
        is_low = pilot.charge - way_s * self._charge_per_s < max(briefing.reserve, MIN_RESERVE)
        return is_low or pilot.flown_s + way_s > briefing.time_limit_s

    @property
    def is_stranded(self) -> bool:
        """Whether it has no fix, and too little charge to wait for one."""
        return not self._pilot.has_fix and self._pilot.charge < MIN_RESERVE

    def fly_back(self) -> Flight:
        """Retrace the last trail, and forget it. That needs no pictures."""
        pilot, trail_m = self._pilot, np.array(self.trails_m.pop()[::-1])
        bends = np.linalg.norm(np.diff(unit(np.diff(trail_m, axis=0)), axis=0), axis=1)
        speeds_mps = np.full(len(trail_m), END_MPS)
        speeds_mps[1:-1] = [pilot.slowing_mps(CRUMB_M / (2 * b + 1e-6), END_MPS) for b in bends]
        for index, place_m in enumerate(trail_m):
            is_last = index == len(trail_m) - 1
            while pilot.distance_m(place_m) > (
                CRUMB_M / 2 if is_last else max(CARROT_S * math.hypot(*pilot.velocity_mps), CRUMB_M)
            ):
                ahead = slice(max(index - 1, 0), index + 20)
                gaps_m = np.linalg.norm(trail_m[ahead] - pilot.position_m, axis=1) - CRUMB_M
                max_mps = min(self._speed_mps, *map(pilot.slowing_mps, gaps_m, speeds_mps[ahead]))
                far_m = pilot.position_m + 100 * unit(place_m - pilot.position_m)
                command = pilot.steer(far_m, pilot.yaw_to(place_m), 0.0, max_mps)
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
            is_over = pilot.distance_m(spot_m[:2]) < 1.5 and (pilot.has_fix or self.is_stranded)
            spot_m[2] = pilot.position_m[2]
            command = pilot.steer(spot_m, pilot.heading_rad, -math.pi / 2, 3.0)
            velocity = *command.velocity_mps[:2], -max(sink_mps, SINK_MPS) if is_over else 0.0
            yield replace(command, velocity_mps=velocity, skip_segmentation=True)
