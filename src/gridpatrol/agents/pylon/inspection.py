"""A whole inspection, flown from masks and the drone's own navigation alone.

It approaches under the wires, surveys one side of the tower in a vertical run, photographs the
strings that it triangulated, crosses over the top, and does the same on the other side. It keeps
clear of the wires by knowing that they leave the strings and the top of the steel, along the line.
"""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.line_finder import LineFinder
from gridpatrol.agents.pylon.occupancy_grid import LOOKING_PITCH_RAD, OccupancyGrid
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.string_finder import StringSurvey
from gridpatrol.agents.pylon.thermographer import Thermographer
from gridpatrol.agents.pylon.tower_finder import MAX_BRIEFING_ERROR_M, Panorama, TowerFinder
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.geometry.transforms import UP, direction, unit, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.drone import SPARE_PHOTOS, DroneCommand
from gridpatrol.interfaces.pylon import PylonBriefing

PARTNER_M = 3.3  # two hanging strings this close are on one arm
REPLAN_S = 0.75
MAX_LOOK_AROUNDS = 3
BLIND_SHARE = 0.3  # of the survey's speed, while no mask arrives
# Where a survey may climb, in order of preference: out and along, as shares of its gap.
_STATIONS = [
    (out, side * along) for out, along in ((1, 0.85), (0.85, 0.55), (1.3, 1.1)) for side in (1, -1)
]
# Masks do not show trees, so below their tops it keeps to the ground that is cleared round a tower.
EASEMENT_M, TREE_TOPS_M = 38.0, 22.0
SURVEY_PITCH_RAD = math.radians(16)
SWEEP_RAD = math.radians(70)  # each way from outward


class Inspection:
    def __init__(self, briefing: PylonBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot = briefing, pilot
        self._tuning = tuning = tuning_for(briefing)
        self._tower = TowerFinder(briefing, tuning.base_radius_m)
        self._map = OccupancyGrid(self._tower.axis_m, tuning.base_radius_m, tuning.spare_m)
        self._resample_path = LineFinder(briefing.line_yaw_rad)
        self.thermographer = Thermographer(pilot, sum(self._tuning.string_m) / 2)
        self._side = 1  # of the line, that is being worked
        self._along_sign = 1  # which way along the line it stands; a second try flips it
        self._station = 0
        self._survey_pitch_rad = SURVEY_PITCH_RAD / self._tuning.standoff
        self._arm_m = self._tuning.arm_m[1]
        self._photographed_m: list[np.ndarray] = []

    def fly(self) -> Flight:
        tuning = self._tuning
        home_m = np.append(self._pilot.position_m[:2], tuning.transit_height_m)
        for _ in range(MAX_LOOK_AROUNDS):
            yield from self._look_around(home_m)
            if self._tower.is_found:
                break
        else:
            return
        yield from self._approach()
        for visit in range(self._tuning.max_surveys):
            if visit:
                self._along_sign = -self._along_sign if visit % 2 else self._along_sign
                yield from self._cross()
            survey = StringSurvey(tuning.string_m, tuning.merge_gap_m, tuning.standoff)
            yield from self._survey_down(survey) if visit else self._survey_up(survey)
            yield from self._photograph(self._near_strings_m(survey))
            if visit and len(self._photographed_m) >= self._briefing.strings:
                return

    @property
    def _outward(self) -> np.ndarray:
        return self._side * direction(self._resample_path.yaw_rad + math.pi / 2)

    @property
    def _usual_top_m(self) -> float:
        """The height that the top would have on a usual tower with these arms."""
        return self._tower.top_m - self._tuning.peak_m

    def _from_tower_m(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return points' offsets from the tower: out on the side being worked, and along."""
        offsets_m = points_m[..., :2] - self._tower.axis_m
        return offsets_m @ self._outward[:2], offsets_m @ np.cross(UP, self._outward)[:2]

    def _yaw_to_tower(self, place_m: np.ndarray) -> float:
        return yaw_and_pitch(np.append(self._tower.axis_m, 0) - place_m)[0]

    def _stations_m(self) -> np.ndarray:
        shares = np.array(_STATIONS) * self._tuning.survey_gap_m + (self._arm_m, 0)
        axes = np.array([self._outward, self._along_sign * np.cross(UP, self._outward)])[:, :2]
        allowed_m = EASEMENT_M + 3 * max(self._pilot.position_m[2] - TREE_TOPS_M, 0)
        shares /= np.maximum(np.linalg.norm(shares, axis=1, keepdims=True) / allowed_m, 1)
        return self._tower.axis_m + shares @ axes

    def _choose_station(self) -> np.ndarray:
        self._station = self._map.clearest(self._stations_m())
        return self._stations_m()[self._station]

    def _update_from_ground(self) -> None:
        if self._pilot.has_new_mask:
            if not self._tuning.is_narrow:
                self._tower.update_axis(self._pilot.view, self._pilot.mask, self._pilot.time_s)
            self._map.update(self._pilot.view, self._pilot.mask, self._tower.axis_m)

    def _look_around(self, home_m: np.ndarray) -> Flight:
        """Face the tower and step to each side, for the parallax that places it."""
        pilot, tower = self._pilot, self._tower
        step_m = self._tuning.baseline_m * direction(pilot.yaw_to(tower.axis_m) + math.pi / 2)
        for place_m in (home_m + step_m, home_m - step_m):
            while pilot.distance_m(place_m) > 0.7 or not pilot.is_facing(
                pilot.yaw_to(tower.axis_m), 10
            ):
                yield pilot.steer(place_m, pilot.yaw_to(tower.axis_m), LOOKING_PITCH_RAD, 3.0)
                self._update_from_ground()
            yield from self._sweep_tower(place_m)

    def _sweep_tower(self, place_m: np.ndarray) -> Flight:
        """Through a narrow lens, take the tower's bearing by panning across its waist."""
        pilot, tower = self._pilot, self._tower
        if not self._tuning.is_narrow:
            return
        range_m, middle_rad = pilot.distance_m(tower.axis_m), pilot.yaw_to(tower.axis_m)
        reach_rad = math.atan((self._tuning.base_radius_m / 2 + MAX_BRIEFING_ERROR_M) / range_m)
        max_pitch_rad = math.radians(pilot.robot.max_gimbal_deg)
        pitch_rad = min(math.atan(0.35 * tower.lowest_top_m / range_m), max_pitch_rad)
        panorama = Panorama(middle_rad, reach_rad)
        field_rad = pilot.lens.width_px / pilot.lens.focal_px
        offsets_rad = np.arange(reach_rad - field_rad / 3, -reach_rad, -field_rad / 2)
        for yaw_rad in middle_rad + offsets_rad:
            while not pilot.is_facing(yaw_rad, math.degrees(field_rad) / 3):
                yield pilot.steer(place_m, yaw_rad, pitch_rad)
                if pilot.has_new_mask and pilot.gimbal_pitch_rad > 0.9 * pitch_rad:
                    panorama.update(pilot.view, pilot.mask)
        if (bearing_rad := panorama.bearing_rad()) is not None:
            tower.add_bearing(pilot.position_m, bearing_rad, pilot.time_s)

    def _approach(self) -> Flight:
        """Fly low to the nearer side of the line, looking ahead for obstacles."""
        pilot, tuning = self._pilot, self._tuning
        if self._from_tower_m(pilot.position_m)[0] < 0:
            self._side = -self._side
        self._along_sign = 1 if self._from_tower_m(pilot.position_m)[1] > 0 else -1
        yield from self._go_to_station()
        # A mast beyond the station may have been out of sight, and its jib would be overhead.
        here_m = np.append(pilot.position_m[:2], tuning.transit_height_m)
        outward_rad = yaw_and_pitch(self._outward)[0]
        first_rad = math.copysign(SWEEP_RAD, wrap_angle(pilot.heading_rad - outward_rad))
        for turn_rad in (first_rad, -first_rad):
            yield from self._turn_to(outward_rad + turn_rad, here_m, 25)
        yield from self._go_to_station()
        station_m = np.append(self._stations_m()[self._station], tuning.transit_height_m)
        yield from self._turn_to(self._yaw_to_tower(station_m), station_m, 15)
        yield from self._sweep_tower(station_m)

    def _turn_to(self, yaw_rad: float, place_m: np.ndarray, within_deg: float) -> Flight:
        while not self._pilot.is_facing(yaw_rad, within_deg):
            yield self._pilot.steer(place_m, yaw_rad, LOOKING_PITCH_RAD)
            self._update_from_ground()

    def _go_to_station(self) -> Flight:
        pilot = self._pilot
        while pilot.distance_m(station_m := self._choose_station()) > 2.5:
            waypoint_m = self._map.next_waypoint(pilot.position_m, station_m)
            yaw_rad, replan_s = pilot.yaw_to(waypoint_m), pilot.time_s + REPLAN_S
            while pilot.time_s < replan_s:
                max_mps = 4.5 if pilot.is_facing(yaw_rad, 30) else 0.7
                place_m = np.append(waypoint_m, self._tuning.transit_height_m)
                yield pilot.steer(place_m, yaw_rad, LOOKING_PITCH_RAD, max_mps)
                self._update_from_ground()

    def _update_survey(self, survey: StringSurvey, arms_m: np.ndarray) -> None:
        pilot, view, mask = self._pilot, self._pilot.view, self._pilot.mask
        self._tower.update_top(view, mask)
        if not self._tuning.is_narrow or pilot.position_m[2] > self._tower.lowest_top_m / 2:
            self._tower.update_axis(view, mask, pilot.time_s)
        if self._briefing.sheet is None or self._briefing.sheet.has_wires:
            self._resample_path.update(view, mask, arms_m)
        survey.update(view, mask, pilot.distance_m(arms_m))

    def _survey_tick(self, survey: StringSurvey, way: int) -> DroneCommand:
        """Climb or sink for one tick, slowly where the strings should be."""
        pilot, arms_m = self._pilot, self._tower.axis_m + 0.75 * self._arm_m * self._outward[:2]
        if pilot.has_new_mask:
            self._update_survey(survey, arms_m)
        station_m = self._stations_m()[self._station]
        below_top_m = self._usual_top_m - pilot.position_m[2]
        is_among_arms = 0.7 < below_top_m / self._tuning.arm_spacing_m < 4.5 or (
            way > 0 and self._resample_path.is_found
        )
        speed_mps = self._tuning.survey_mps if is_among_arms else pilot.robot.max_climb_mps
        speed_mps *= 1 if pilot.has_new_mask else BLIND_SHARE
        speed_mps /= max(pilot.distance_m(station_m) / 1.5, 1) ** 2
        place_m = np.append(station_m, pilot.position_m[2])
        command = pilot.steer(place_m, pilot.yaw_to(arms_m), self._survey_pitch_rad)
        return replace(command, velocity_mps=(*command.velocity_mps[:2], way * speed_mps))

    def _survey_up(self, survey: StringSurvey) -> Flight:
        while self._pilot.position_m[2] < self._usual_top_m - 0.9 * self._tuning.arm_spacing_m:
            yield self._survey_tick(survey, 1)

    def _survey_down(self, survey: StringSurvey) -> Flight:
        tuning = self._tuning
        arms_m = 2.8 * tuning.arm_spacing_m + tuning.string_m[1]
        drop_m = arms_m + 0.6 * tuning.survey_gap_m / tuning.standoff
        while self._pilot.position_m[2] > max(self._usual_top_m - drop_m, tuning.transit_height_m):
            yield self._survey_tick(survey, -1)

    def _near_strings_m(self, survey: StringSurvey) -> list[np.ndarray]:
        """Return the survey's strings on this side, and update the arms' length from them."""
        (shortest_m, longest_m), string_m = self._tuning.arm_m, self._tuning.string_m[1]

        def is_plausible(points_m: np.ndarray) -> np.ndarray:
            out_m, along_m = np.abs(self._from_tower_m(points_m))
            is_on_an_arm = (out_m > 0.8 * shortest_m - 1.5) & (out_m < longest_m + 3)
            if self._briefing.sheet:
                is_on_an_arm &= out_m < longest_m + 1.5
            return is_on_an_arm & (along_m < 2.5 + string_m / 2 + 0.3 * out_m)

        farthest_m = self._pilot.distance_m(self._tower.axis_m) + longest_m + 5
        found = [
            m for m in survey.strings_m(farthest_m, is_plausible) if self._from_tower_m(m)[0] > 0
        ]
        if len(found) >= 2 and not self._briefing.sheet:
            out_m = self._from_tower_m(np.array(found))[0]
            self._arm_m = float(np.clip(out_m.max() + 0.3, (shortest_m + longest_m) / 2, longest_m))
        return found

    def _is_new(self, string_m: np.ndarray) -> bool:
        apart_m = min(1.2 + self._tuning.string_m[0] / 2, 0.6 * self._tuning.string_gap_m)
        return all(math.dist(string_m, done_m) > apart_m for done_m in self._photographed_m)

    def _away_from(self, string_m: np.ndarray, found_m: list[np.ndarray]) -> np.ndarray:
        """Return the direction from a string to a place that has no steel behind the string."""
        partners_m = [m for m in found_m if 0 < math.dist(m, string_m) < PARTNER_M]
        if self._tuning.is_suspension and partners_m:  # square to the pair, and then off its end
            apart = unit(
                (string_m - min(partners_m, key=lambda m: math.dist(m, string_m))) * (1, 1, 0)
            )
            if abs(apart @ self._outward) < 0.75:
                level = unit(self._outward - (self._outward @ apart) * apart) + 0.35 * apart
                return direction(yaw_and_pitch(level)[0], -math.radians(self._tuning.below_deg))
        out_m, along_m = self._from_tower_m(string_m)
        bearing_rad, aside_rad = math.atan2(along_m, out_m), math.radians(self._tuning.aside_deg)
        is_off_the_arm = abs(bearing_rad) > aside_rad / 3  # as a tension string is
        drone_along_m = self._from_tower_m(self._pilot.position_m)[1]
        side = -bearing_rad if is_off_the_arm else drone_along_m - along_m
        turn_rad = np.clip(bearing_rad + math.copysign(aside_rad, side), -aside_rad, aside_rad)
        return direction(
            yaw_and_pitch(self._outward)[0] + turn_rad, -math.radians(self._tuning.below_deg)
        )

    def _photograph(self, strings_m: list[np.ndarray]) -> Flight:
        """Photograph these strings, always the nearest remaining one first."""
        pilot, outward, most = self._pilot, self._outward, self._briefing.strings + SPARE_PHOTOS
        # The longest arm's string may be one that the survey missed.
        tip_m = self._tower.axis_m @ outward[:2] + self._arm_m - 0.3
        passing_m = max([tip_m, *(m @ outward for m in strings_m)]) + self._tuning.passing_gap_m
        found_m = strings_m
        while strings_m and len(self._photographed_m) < most:
            string_m, *strings_m = sorted(strings_m, key=pilot.distance_m)
            if self._is_new(string_m):
                away = self._away_from(string_m, found_m)
                photographer = Photographer(pilot, self._tuning, string_m, away, outward, passing_m)
                onward = np.sign(self._from_tower_m(string_m)[1]) * np.cross(UP, outward)
                has_photo = yield from photographer.photograph(self.thermographer, onward)
                self.thermographer.leave_string()
                if has_photo:
                    if self._tuning.string_gap_m < PARTNER_M:
                        # Navigation drifts by half their gap in a minute, so the rest move with it.
                        drift_m = photographer.string_m - string_m
                        drift_m -= (drift_m @ outward) * outward / 2  # partly an error of range
                        strings_m, found_m, self._photographed_m = (
                            [m + drift_m for m in places_m]
                            for places_m in (strings_m, found_m, self._photographed_m)
                        )
                    self._photographed_m.append(photographer.string_m)

    def _cross(self) -> Flight:
        """Fly out, up and over the earth wires to the other side of the line."""
        pilot, tower, tuning = self._pilot, self._tower, self._tuning
        short_m = self._arm_m + tuning.passing_gap_m + 1 - self._from_tower_m(pilot.position_m)[0]
        clear_m = pilot.position_m + max(short_m, 0) * self._outward
        while pilot.distance_m(clear_m[:2]) > 1:
            yield pilot.steer(clear_m, pilot.yaw_to(tower.axis_m))
        while pilot.position_m[2] < (height_m := tower.top_m + tuning.crossing_gap_m) - 1.5:
            yield pilot.steer(np.append(clear_m[:2], height_m), pilot.yaw_to(tower.axis_m))
            tower.update_top(pilot.view, pilot.mask)
        self._side = -self._side
        yield from self._find_way_down(height_m)

    def _find_way_down(self, height_m: float) -> Flight:
        """Look down from over a station, and move to another if something stands below."""
        pilot = self._pilot

        def is_clear_of_line(places_m: np.ndarray) -> np.ndarray:
            return self._from_tower_m(places_m)[0] > self._arm_m + self._tuning.passing_gap_m

        tried: set[int] = set()
        while True:
            station_m = np.append(self._choose_station(), height_m)
            yaw_rad = self._yaw_to_tower(station_m)
            if self._station in tried:
                break
            tried.add(self._station)
            while pilot.distance_m(station_m) > 1.5:
                is_far = pilot.distance_m(station_m) > 5
                command = pilot.steer(station_m, yaw_rad, math.radians(pilot.robot.min_gimbal_deg))
                yield replace(command, skip_segmentation=is_far)
                if pilot.has_new_mask and pilot.view.axes[2, 2] < -0.95:
                    self._map.update_from_above(pilot.view, pilot.mask, is_clear_of_line)
        while pilot.distance_m(station_m) > 2 or pilot.gimbal_pitch_rad < -0.4:
            command = pilot.steer(station_m, yaw_rad, self._survey_pitch_rad)
            yield replace(command, skip_segmentation=pilot.gimbal_pitch_rad < -1)
