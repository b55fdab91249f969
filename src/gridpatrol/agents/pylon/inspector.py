"""The default controller: it flies from masks and its own navigation alone.

It approaches under the wires, surveys one side of the tower in a vertical run, photographs the
strings that it triangulated, crosses over the top, and does the same on the other side. Wires
are too thin to see from afar, so it keeps clear of them by knowing that they leave the strings
and the top of the steel, along the line.
"""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.steel_map import LOOKING_PITCH_RAD, SteelMap
from gridpatrol.agents.pylon.string_finder import StringSurvey
from gridpatrol.agents.pylon.tower_finder import TowerFinder
from gridpatrol.agents.pylon.tuning import TUNINGS
from gridpatrol.core.drone import MOST_CLIMB_MPS, PylonBriefing
from gridpatrol.core.geometry import UP, direction, wrap, yaw_and_pitch

BRIEFED_YAW_DOUBT_RAD = math.radians(16)
SPARE_PHOTOS = 2
REPLAN_S = 0.75
# Where a survey may climb, in order of preference: out and along, as shares of its gap.
# It stands a little along the line, so that the far strings do not hide behind the near ones.
_STATIONS = [(out, along) for out in (1.0, 0.85, 1.3, 1.7) for along in (0.3, -0.3, 0.7, -0.7)]


class Inspection:
    def __init__(self, briefing: PylonBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot = briefing, pilot
        self._tuning = TUNINGS[briefing.voltage_kv]
        self._tower = TowerFinder(briefing, self._tuning.base_radius_m)
        self._map = SteelMap(self._tower.axis_m)
        self._outward = direction(briefing.line_yaw_rad + math.pi / 2)  # to the side being worked
        self._arm_m = self._tuning.arm_m[1]
        self._photographed_m: list[np.ndarray] = []

    def fly(self) -> Flight:
        yield from self._look_around()
        if not self._tower.is_found:
            return
        yield from self._approach()
        for visit in range(self._tuning.most_surveys):
            if visit:
                yield from self._cross()
            survey = StringSurvey(self._tuning.string_m)
            yield from self._survey_down(survey) if visit else self._survey_up(survey)
            yield from self._photograph(self._near_strings_m(survey))
            if visit and len(self._photographed_m) >= self._briefing.strings:
                return

    def _from_tower_m(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Out from the line on the side being worked, and along it."""
        offsets_m = points_m[..., :2] - self._tower.axis_m
        return offsets_m @ self._outward[:2], offsets_m @ np.cross(UP, self._outward)[:2]

    def _station_m(self) -> np.ndarray:
        shares = np.array(_STATIONS) * self._tuning.survey_gap_m + (self._arm_m, 0)
        axes = np.array([self._outward, np.cross(UP, self._outward)])[:, :2]
        return self._map.safest(self._tower.axis_m + shares @ axes, self._tower.axis_m)

    def _watch_from_low(self) -> None:
        self._tower.watch_axis(self._pilot.view, self._pilot.mask)
        self._map.watch(self._pilot.view, self._pilot.mask)

    def _look_around(self) -> Flight:
        """Face the tower and step to each side, for the parallax that places it."""
        pilot, tower = self._pilot, self._tower
        home_m = np.append(pilot.position_m[:2], self._tuning.transit_height_m)
        step_m = self._tuning.peek_m * direction(pilot.yaw_to(tower.axis_m) + math.pi / 2)
        for place_m in (home_m + step_m, home_m - step_m):
            while pilot.distance_m(place_m) > 0.7 or not pilot.is_facing(
                pilot.yaw_to(tower.axis_m), 10
            ):
                yield pilot.steer(place_m, pilot.yaw_to(tower.axis_m), LOOKING_PITCH_RAD, 3.0)
                self._watch_from_low()

    def _approach(self) -> Flight:
        """Low, and looking where it goes, to the nearer side of the line."""
        pilot, tuning, tower = self._pilot, self._tuning, self._tower
        if self._from_tower_m(pilot.position_m)[0] < 0:
            self._outward = -self._outward
        while pilot.distance_m(station_m := self._station_m()) > 2.5:
            waypoint_m = self._map.next_waypoint(
                pilot.position_m, station_m, tower.axis_m, tuning.base_radius_m
            )
            yaw_rad, replan_s = pilot.yaw_to(waypoint_m), pilot.time_s + REPLAN_S
            while pilot.time_s < replan_s:
                most_mps = 4.5 if pilot.is_facing(yaw_rad, 30) else 0.7
                place_m = np.append(waypoint_m, tuning.transit_height_m)
                yield pilot.steer(place_m, yaw_rad, LOOKING_PITCH_RAD, most_mps)
                self._watch_from_low()
        while not pilot.is_facing(pilot.yaw_to(tower.axis_m), 8):
            place_m = np.append(station_m, tuning.transit_height_m)
            yield pilot.steer(place_m, pilot.yaw_to(tower.axis_m), LOOKING_PITCH_RAD)
            self._watch_from_low()

    def _survey_tick(self, survey: StringSurvey, station_m: np.ndarray, climb_mps: float) -> Flight:
        """At full speed until a string shows, and then slowly."""
        pilot, tuning = self._pilot, self._tuning
        arms_m = self._tower.axis_m + 0.6 * self._arm_m * self._outward[:2]
        self._tower.watch_top(pilot.view, pilot.mask)
        if survey.watch(pilot.view, pilot.mask, pilot.distance_m(arms_m)):
            climb_mps = math.copysign(tuning.survey_mps, climb_mps)
        command = pilot.steer(np.append(station_m, pilot.position_m[2]), pilot.yaw_to(arms_m))
        yield replace(command, velocity_mps=(*command.velocity_mps[:2], climb_mps))

    def _survey_up(self, survey: StringSurvey) -> Flight:
        pilot, station_m = self._pilot, self._station_m()
        while pilot.position_m[2] < self._tower.top_m - 0.3 * self._tuning.arm_spacing_m:
            yield from self._survey_tick(survey, station_m, MOST_CLIMB_MPS)

    def _survey_down(self, survey: StringSurvey) -> Flight:
        pilot, tuning, station_m = self._pilot, self._tuning, self._station_m()
        floor_m = self._tower.top_m - 3.1 * tuning.arm_spacing_m - tuning.string_m[1]
        while pilot.position_m[2] > max(floor_m, tuning.transit_height_m):
            yield from self._survey_tick(survey, station_m, -MOST_CLIMB_MPS)

    def _near_strings_m(self, survey: StringSurvey) -> list[np.ndarray]:
        """What the survey found on this side. It also tells the arms' length and bearing."""
        (shortest_m, longest_m), string_m = self._tuning.arm_m, self._tuning.string_m[1]

        def is_plausible(points_m: np.ndarray) -> np.ndarray:
            out_m, along_m = np.abs(self._from_tower_m(points_m))
            is_on_an_arm = (out_m > 0.8 * shortest_m - 1.5) & (out_m < longest_m + 3)
            return is_on_an_arm & (along_m < 2.5 + string_m / 2 + 0.3 * out_m)

        farthest_m = self._pilot.distance_m(self._tower.axis_m) + longest_m + 5
        found = [
            m for m in survey.strings_m(farthest_m, is_plausible) if self._from_tower_m(m)[0] > 0
        ]
        if len(found) >= 2:
            out_m, along_m = self._from_tower_m(np.array(found))
            self._turn_outward(math.atan2((along_m.min() + along_m.max()) / 2, out_m.mean()))
            self._arm_m = float(np.clip(out_m.max() + 0.3, (shortest_m + longest_m) / 2, longest_m))
        return found

    def _turn_outward(self, turn_rad: float) -> None:
        yaw_rad = yaw_and_pitch(self._outward)[0] + turn_rad
        off_rad = wrap(2 * (yaw_rad - self._briefing.line_yaw_rad - math.pi / 2)) / 2
        excess_rad = off_rad - np.clip(off_rad, -BRIEFED_YAW_DOUBT_RAD, BRIEFED_YAW_DOUBT_RAD)
        self._outward = direction(yaw_rad - excess_rad)

    def _is_new(self, string_m: np.ndarray) -> bool:
        apart_m = 1.2 + self._tuning.string_m[0] / 2
        return all(math.dist(string_m, done_m) > apart_m for done_m in self._photographed_m)

    def _photograph(self, strings_m: list[np.ndarray]) -> Flight:
        """Always the nearest that is left."""
        pilot, outward, most = self._pilot, self._outward, self._briefing.strings + SPARE_PHOTOS
        passing_m = max((m @ outward for m in strings_m), default=0) + self._tuning.passing_gap_m
        while strings_m and len(self._photographed_m) < most:
            string_m, *strings_m = sorted(strings_m, key=pilot.distance_m)
            if self._is_new(string_m):
                photographer = Photographer(pilot, self._tuning, string_m, outward, passing_m)
                if (yield from photographer.photograph()):
                    self._photographed_m.append(photographer.string_m)

    def _cross(self) -> Flight:
        """Out, up and over the earth wires."""
        pilot, tower, tuning = self._pilot, self._tower, self._tuning
        short_m = self._arm_m + tuning.passing_gap_m + 1 - self._from_tower_m(pilot.position_m)[0]
        clear_m = pilot.position_m + max(short_m, 0) * self._outward
        while pilot.distance_m(clear_m[:2]) > 1:
            yield pilot.steer(clear_m, pilot.yaw_to(tower.axis_m))
        while pilot.position_m[2] < (height_m := tower.top_m + tuning.crossing_gap_m) - 1.5:
            yield pilot.steer(np.append(clear_m[:2], height_m), pilot.yaw_to(tower.axis_m))
            tower.watch_top(pilot.view, pilot.mask)
        self._outward = -self._outward
        station_m = np.append(self._station_m(), height_m)
        while pilot.distance_m(station_m) > 2:
            command = pilot.steer(station_m, yaw_and_pitch(-self._outward)[0])
            yield replace(command, skip_segmentation=pilot.distance_m(station_m) > 5)


def inspect(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    return Inspection(briefing, pilot).fly()
