"""The start of an inspection: finding the tower from the launch point, and climbing beside it."""

import math

import numpy as np

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.navigator import Leg, Navigator
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.transforms import UP, direction, unit

SWAY_M, SWAY_LOOKS = 1.3, 12  # from side to side, for the parallax that places tower and wires
GIVE_UP_S, CLIMBS = 40.0, 3
BLIND_RANGE_M = 24.0  # it comes no nearer to a tower that it has not seen
CLIMB_SHARE, UNDER_WIRES_SHARE = 0.7, 0.33  # of the tower's height


class Takeoff:
    def __init__(
        self, pilot: Pilot, navigator: Navigator, line: LineModel, tuning: Tuning, height_m: float
    ) -> None:
        """`height_m` is the tower's, as briefed."""
        self._pilot, self._navigator, self._line, self._tuning = pilot, navigator, line, tuning
        self._height_m = height_m

    def fly(self) -> Leg:
        """Say whether it found the tower, and got high enough to work on it."""
        return (yield from self._find_tower()) and (yield from self._climb())

    def _at_tower(self, pitch_deg: float) -> tuple[float, float]:
        return self._pilot.yaw_to(self._line.axis_m), math.radians(pitch_deg) / self._tuning.zoom

    def _find_tower(self) -> Leg:
        """Look where the tower should be, and if it does not show, look again from nearer."""
        pilot, line, deadline_s = self._pilot, self._line, self._pilot.time_s + GIVE_UP_S
        for _ in range(2):
            place_m, looks = pilot.position_m, 0
            aside = direction(pilot.yaw_to(line.axis_m) + math.pi / 2)
            while looks < SWAY_LOOKS * (1 if line.is_found else 2) and pilot.time_s < deadline_s:
                sway_m = SWAY_M * math.copysign(
                    min(looks, 1), math.cos(looks * math.tau / SWAY_LOOKS)
                )
                yaw_rad, pitch_rad = self._at_tower(28 if looks < SWAY_LOOKS else 10)
                yield pilot.steer(place_m + 2 * UP + sway_m * aside, yaw_rad, pitch_rad)
                if pilot.is_facing(yaw_rad, 20) and pilot.has_new_mask:
                    looks += 1
                    line.find_axis()
            short_m = pilot.distance_m(line.axis_m) - BLIND_RANGE_M - self._tuning.spare_m
            if line.is_found or short_m < 2:
                break
            share = short_m / pilot.distance_m(line.axis_m)
            goal_m = place_m + share * (line.place_m(0, 0, line.foot_m) - place_m) + 3 * UP
            yield from self._navigator.go(goal_m.copy, lambda: self._at_tower(20), slack_m=4)
        return line.is_found

    def _climb(self) -> Leg:
        """Rise on the spot until the tower's head is level, clear of most that stands about."""
        line, pilot, go = self._line, self._pilot, self._navigator.go

        def rise_to(share: float, slack_m: float) -> Leg:
            goal_m = np.append(pilot.position_m[:2], line.foot_m + share * self._height_m)
            if goal_m[2] < pilot.position_m[2]:
                return True
            return (yield from go(goal_m.copy, lambda: self._at_tower(10), slack_m, within_m=2))

        def short_m() -> float:
            """How far it has yet to go to be out from under the line."""
            width_m = line.half_width_m(line.along_m(pilot.position_m)) + self._tuning.spare_m
            return float(width_m + 2 - abs(line.across_m(pilot.position_m)))

        for _ in range(CLIMBS):
            if pilot.position_m[2] < line.foot_m + CLIMB_SHARE * self._height_m:
                if short_m() > 1:
                    yield from rise_to(UNDER_WIRES_SHARE, 2)
                    yield from self._leave_line(short_m())
                if short_m() > 3:
                    continue
            if (yield from rise_to(CLIMB_SHARE, 5)):
                return True
        # Flying on among trees and sheds would risk a collision.
        return bool(pilot.position_m[2] > line.ground_m(*pilot.position_m[:2]) + self._tuning.low_m)

    def _leave_line(self, short_m: float) -> Flight:
        """Creep out sideways from under the wires, watching the way, where trees may stand."""
        line, pilot = self._line, self._pilot
        goal_m = (
            pilot.position_m + math.copysign(short_m, line.across_m(pilot.position_m)) * line.across
        )

        def ahead() -> tuple[float, float]:
            return pilot.yaw_to(goal_m + unit(goal_m - pilot.position_m)), 0.0

        while not pilot.is_facing(ahead()[0], 20):
            yield pilot.steer(pilot.position_m, *ahead())
        yield from self._navigator.go(goal_m.copy, ahead, 4, 1.5, 1.5 * self._tuning.creep_mps)
