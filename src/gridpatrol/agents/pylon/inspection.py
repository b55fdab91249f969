"""The inspection of one tower, from the ground or from anywhere in the air near it.

It climbs to the height of the top, surveys one side of the line from below, photographs
the strings that it found there, crosses over the top, and does the same on the other side.
docs/drone-controller.md has the whole account.
"""

import math
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from gridpatrol.agents.pylon.navigator import Leg, Navigator
from gridpatrol.agents.pylon.outage import sit_out_outage
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit, Visits
from gridpatrol.geometry.transforms import UP, direction, unit, yaw_and_pitch
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.pylon import PylonBriefing

SWAY_M, SWAY_LOOKS = 1.3, 12  # from side to side, for the parallax that places tower and wires
GIVE_UP_S, CLIMBS = 40.0, 3
BLIND_RANGE_M = 24.0  # it comes no nearer to a tower that it has not seen
CLIMB_SHARE, UNDER_WIRES_SHARE = 0.7, 0.33  # of the tower's height
CROSSING_PITCH_DEG = -14.0  # which shows both the way ahead and the wires under it
LOWEST_SHARE = 0.35  # of a tower's height, under which no string hangs
# Of a string with no viewpoint, over its fit: a nearer look may show more of it.
HOPED_LENGTHS = 1.12, 1.26
# How far along the line each survey of a side stands, over how far out from the wires.
ALONG_SHARES, LEVEL_ALONG_SHARES = (0.8, 1.35, 0.5), (0.4, 0.15, 0.7)
CROSSING_M = 40.0
NEAR_STATION_M = 7.0  # from which it sinks at once
LEVEL_IN_STRINGS = 3.2  # from one level of arms to the next, at most


class Inspection:
    """The phases of the flight, and what has been done about each string."""

    def __init__(self, briefing: PylonBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot = briefing, pilot
        self._tuning = tuning = tuning_for(briefing)
        self.scout = Scout(briefing, pilot, tuning)
        self.navigator = Navigator(pilot, self.scout, tuning)
        self.photographer = Photographer(pilot, self.scout, tuning)
        self._line, self._visits = self.scout.line, Visits(tuning.tries)
        self._is_level = False  # whether most strings are, as it knew before this survey
        self._hopes = Visits(tries=1)  # of the places where symmetry suggests a string
        self._unknown_side = 0  # of the line, whose wires no survey has placed yet

    @property
    def wanted(self) -> int:
        """How many strings the tower has."""
        return self._briefing.strings

    @property
    def photos(self) -> int:
        return self._visits.photos

    @property
    def covered(self) -> int:
        """How many of the strings that it still believes in have a photograph."""
        return sum(visit.is_done for visit in self._visits_by_string().values())

    @property
    def _is_finished(self) -> bool:
        visits = self._visits_by_string().items()
        is_owed = any(string.is_sure and not (v.is_done or v.tried_m) for string, v in visits)
        is_covered = self.covered >= self.wanted and not is_owed
        return is_covered or self.photos >= self.wanted + SPARE_PHOTOS

    def fly(self) -> Flight:
        return self.watched(self._phases())

    def watched(self, flight: Flight) -> Flight:
        """Keep the map up to date through a flight, keep clear of it, and sit out any outage."""
        pilot = self._pilot
        trail_m = [pilot.position_m]
        self.scout.update()
        for command in flight:
            yield self.navigator.guarded(command)
            if pilot.distance_m(trail_m[-1]) > 1:
                trail_m.append(pilot.position_m)
            if not pilot.has_fix:
                with pilot.pause():
                    yield from sit_out_outage(pilot, self.scout, self.navigator, trail_m)
            self._line.wanted = self.wanted
            self.scout.update()

    def _phases(self) -> Flight:
        if (yield from self._find_tower()) and (yield from self._climb()):
            yield from self._survey_and_photograph()

    def _survey_and_photograph(self) -> Flight:
        here_m, barren = self._pilot.position_m, 0
        side = 1 if self._line.across_m(here_m) > 0 else -1
        way = -1 if self._line.along_m(here_m) > 0 else 1
        surveys, ways = Counter[int](), {side: way}
        while surveys.total() < self._tuning.max_surveys and barren < self._tuning.barren_surveys:
            photos, strings = self.photos, self.scout.strings
            self._is_level = 2 * sum(s.is_hanging for s in strings) < len(strings)
            yield from self._cross(side, way)
            yield from self._sink(side, way, surveys[side])
            yield from self._survey(side, way, surveys[side])
            self._unknown_side = 0 if surveys[-side] else -side
            yield from self._photograph_side(side)
            if self._is_finished:
                return
            barren = barren + 1 if self.photos == photos else 0
            surveys[side] += 1
            side = min(side, -side, key=lambda side: self._fruitlessness(side, surveys[side]))
            # Each side is surveyed from each way along the line in turn.
            ways[side] = way = -ways[side] if side in ways else way

    def _fruitlessness(self, side: int, surveys: int) -> float:
        """Rank a side for the next survey. The least is where a missing string most likely is."""
        visits = self._visits_by_string()
        is_done = [visits[string].is_done for string in self._on_side(side)]
        lack = max(len(self._on_side(-side)) - len(is_done), 0) if is_done else -1.5
        if not surveys:
            return -9
        is_bare = not is_done and len(self.scout.strings) >= 2  # a tower may have arms on one side
        return surveys - 0.6 * min(lack, 1) - 0.6 * (not all(is_done)) + 0.7 * is_bare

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
            yield from self.navigator.go(goal_m.copy, lambda: self._at_tower(20), slack_m=4)
        return line.is_found

    def _climb(self) -> Leg:
        """Rise on the spot until the tower's head is level, clear of most that stands about."""
        line, pilot, go = self._line, self._pilot, self.navigator.go

        def rise_to(share: float, slack_m: float) -> Leg:
            goal_m = np.append(pilot.position_m[:2], line.foot_m + share * self._briefing.height_m)
            if goal_m[2] < pilot.position_m[2]:
                return True
            return (yield from go(goal_m.copy, lambda: self._at_tower(10), slack_m, within_m=2))

        def short_m() -> float:
            """How far it has yet to go to be out from under the line."""
            width_m = line.half_width_m(line.along_m(pilot.position_m)) + self._tuning.spare_m
            return float(width_m + 2 - abs(line.across_m(pilot.position_m)))

        for _ in range(CLIMBS):
            if pilot.position_m[2] < line.foot_m + CLIMB_SHARE * self._briefing.height_m:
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
        yield from self.navigator.go(goal_m.copy, ahead, 4, 1.5, 1.5 * self._tuning.creep_mps)

    def _station_m(self, side: int, way: int, height_m: float, surveys: int = 0) -> np.ndarray:
        """Give a place beside the line, from which strings show clear of the tower's body.

        It is as near as is safe, since a network takes a thin string far off for steel. Level
        strings are looked at more squarely, and from far enough for a pair to fit the picture.
        """
        tuning, zoom, is_level = self._tuning, min(max(self._tuning.zoom, 1), 2.5), self._is_level
        fitting_m = (3.0 if is_level else 1.7) * tuning.usual_string_m
        gap_m = zoom * max(tuning.keep_out_m + tuning.wanted_room_m + 0.3, fitting_m)
        shares = LEVEL_ALONG_SHARES if is_level else ALONG_SHARES
        along_m = shares[surveys % len(shares)] * (gap_m + 0.2 * self._line.reach_m)
        return self._line.place_m(side * (self._line.reach_m + gap_m), way * along_m, height_m)

    def _cross(self, side: int, way: int) -> Flight:
        """Rise beside the line until the top is seen to be below, and pass over it."""
        line, go, over_m = self._line, self.navigator.go, self._tuning.keep_out_m + 2.5

        def at_top() -> tuple[float, float]:
            return yaw_and_pitch(line.place_m(0, 0, line.top_m - 2) - self._pilot.position_m)

        def ahead() -> tuple[float, float]:
            yaw_rad = self._pilot.yaw_to(self._station_m(side, way, 0))
            return yaw_rad, math.radians(CROSSING_PITCH_DEG) / self._tuning.zoom

        if side * line.across_m(self._pilot.position_m) < 0:
            along_m = float(np.clip(line.along_m(self._pilot.position_m), -8, 8))
            out_m = -side * (line.reach_m + over_m)
            yield from go(lambda: line.place_m(out_m, along_m, line.top_m + 2), at_top, 5, 3)
            self.scout.review()
            yield from go(lambda: self._station_m(side, way, line.top_m + over_m), ahead, 5, 3)

    def _bottom_m(self, side: int) -> float:
        """Give the height from which a survey begins: under the lowest string that there may be."""
        line, strings = self._line, self.scout.strings
        height_m = line.foot_m + max(LOWEST_SHARE * (line.top_m - line.foot_m), 6)
        if not strings:
            return height_m
        # The other side's strings tell where this one's are.
        is_known = not (line.lacks_strings(side) and line.lacks_strings(-side))
        levels = 0 if len(strings) >= self.wanted else 0.7 if is_known else 2
        under_m = 2 + (0.5 + levels * LEVEL_IN_STRINGS) * self._tuning.usual_string_m
        return max(height_m, min(string.centre_m[2] for string in strings) - under_m)

    def _sink(self, side: int, way: int, surveys: int) -> Flight:
        """Go down beside the line, looking down, so that the survey can watch only the tower."""
        line, pilot, go = self._line, self._pilot, self.navigator.go

        def station_m(height_m: float) -> np.ndarray:
            return self._station_m(side, way, height_m, surveys)

        def at_head() -> tuple[float, float]:
            height_m = min(pilot.position_m[2] + 2, line.top_m - 3)
            return yaw_and_pitch(
                line.place_m(side * line.reach_m / 2, 0, height_m) - pilot.position_m
            )

        def downward() -> tuple[float, float]:
            return pilot.yaw_to(line.axis_m), -math.pi / 2

        if pilot.distance_m(station_m(0)[:2]) > NEAR_STATION_M:
            yield from go(lambda: station_m(line.top_m + 4), at_head, 5, 3)
        self.scout.review()
        bottom_m = self._bottom_m(side)
        for slack_m in (5, 8):  # a false wire may stall it, until a second look clears that
            if (yield from go(lambda: station_m(bottom_m), downward, slack_m, 2.5)):
                break

    def _survey(self, side: int, way: int, surveys: int) -> Flight:
        """Rise beside the line, looking up at the arms, until this side's strings are all found."""
        line, tuning, pilot = self._line, self._tuning, self._pilot
        range_m = pilot.distance_m(line.place_m(side * line.reach_m, 0, 0)[:2])

        def at_arms() -> tuple[float, float]:
            yaw_rad = pilot.yaw_to(line.place_m(side * line.reach_m * 0.75, 0, 0))
            return yaw_rad, self._at_tower(tuning.survey_pitch_deg)[1]

        def end_m() -> np.ndarray:
            strings, height_m = self.scout.strings, line.top_m - 1 - tuning.usual_string_m
            if len(strings) >= self.wanted:
                height_m = max((s.centre_m[2] for s in self._on_side(side)), default=height_m)
            return self._station_m(side, way, max(height_m, pilot.position_m[2]), surveys)

        while abs(pilot.gimbal_pitch_rad - at_arms()[1]) > 0.3 and pilot.gimbal_pitch_rad < 0:
            yield replace(pilot.steer(pilot.position_m, *at_arms()), skip_segmentation=True)
        yield from self.navigator.go(end_m, at_arms, 2.5, 1.5, self._survey_mps(range_m))
        self.scout.review()

    def _survey_mps(self, range_m: float) -> float:
        tuning = self._tuning
        return min(max(range_m / tuning.zoom / tuning.survey_s, tuning.creep_mps), 4)

    def _on_side(self, side: int) -> list[String]:
        return self._line.on_side(side, self.scout.strings)

    def _visits_by_string(self) -> dict[String, Visit]:
        return self._visits.of(self.scout.strings)

    def _photograph_side(self, side: int) -> Flight:
        """Photograph the strings on one side of the line, or on both once both are surveyed."""
        scout = self.scout
        self._visits.renew_tries()
        self._hopes.renew_tries()
        lean = 1.5 if self._unknown_side else -1.5  # it ends at the top if it has yet to cross
        while self.photos < self.wanted + SPARE_PHOTOS:
            scout.review()
            visits = self._visits_by_string()
            near = self._on_side(side) if self._unknown_side else scout.strings
            waiting = [
                s
                for s, v in visits.items()
                if (s in near or v.is_put_off) and v.tries_left and not v.is_done
            ]
            if self.covered >= self.wanted:  # so one photograph may have been a second
                waiting = [s for s in waiting if s.is_sure]
            hopes = self._hopes.of(scout.hoped)
            waiting += [
                s for s, v in hopes.items() if v.tries_left and self._is_in_surveyed_part(s)
            ]
            if not waiting:
                return
            string = min(waiting, key=lambda s: self._effort_m(s) + lean * s.centre_m[2])
            visit = (visits | hopes)[string]
            visit.tries_left -= 1
            yield from (self._look_for if string in hopes else self._photograph)(string, visit)

    def _effort_m(self, string: String) -> float:
        """Guess the length of the way to a string. One across the line is much farther."""
        line, pilot = self._line, self._pilot
        is_across = line.across_m(string.centre_m) * line.across_m(pilot.position_m) < -line.reach_m
        return pilot.distance_m(string.centre_m) + CROSSING_M * is_across

    def _is_in_surveyed_part(self, string: String) -> bool:
        return self._unknown_side * self._line.across_m(string.centre_m) < 1

    def _look_for(self, string: String, visit: Visit) -> Flight:
        """Look from two near places at where a string may be, so that it is placed if it is."""
        pilot, scout, speed_mps = self._pilot, self.scout, math.inf
        # If symmetry accounts for every string, the map has every wire.
        is_wary = bool(self._unknown_side) or len(scout.strings) + len(scout.hoped) < self.wanted
        for _ in range(2):
            if (place_m := self._viewpoint_m(string, visit, is_wary)) is None:
                return
            visit.tried_m.append(place_m)
            yield from self.navigator.go(
                place_m.copy, lambda: pilot.aim_at(string.centre_m), 1.0, 1.0, speed_mps
            )
            speed_mps = self._survey_mps(pilot.distance_m(string.centre_m))

    def _viewpoint_m(self, string: String, visit: Visit, is_wary: bool) -> np.ndarray | None:
        choose = partial(
            choose_viewpoint,
            self.scout,
            self._pilot,
            self._tuning,
            string,
            visit.tried_m,
            is_wary=is_wary,
        )
        searches = [(False, 1.0), (True, 1.0), *((True, share) for share in HOPED_LENGTHS)]
        for is_tight, stretch in searches[len(visit.tried_m) >= 2 :]:
            if (viewpoint_m := choose(is_tight=is_tight, stretch=stretch)) is not None:
                return viewpoint_m
        return None

    def _photograph(self, string: String, visit: Visit) -> Flight:
        pilot = self._pilot
        # Rather than make do with a poor viewpoint, it waits for the other side's survey.
        viewpoint_m = self._viewpoint_m(string, visit, is_wary=not self._unknown_side)
        if viewpoint_m is not None and self._line.may_hide_wire(*viewpoint_m):
            if self._unknown_side * self._line.across_m(viewpoint_m) > -self._tuning.keep_out_m:
                visit.tries_left, visit.is_put_off = 0, True
                return
            viewpoint_m = self._viewpoint_m(string, visit, is_wary=True)
        if viewpoint_m is None:
            visit.tries_left, visit.is_put_off = 0, True
            return
        if (yield from self.navigator.go(viewpoint_m.copy, lambda: pilot.aim_at(string.centre_m))):
            if (yield from self.photographer.photograph(string, viewpoint_m, visit.misses)):
                visit.is_done = True
                return
            visit.misses += 1
        visit.tried_m.append(viewpoint_m)
