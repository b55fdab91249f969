"""The inspection of one tower, from the ground or from anywhere in the air near it.

It climbs until the tower's head is level, surveys one side of the line from below, photographs
the strings that it found there, crosses over the top, and does the same on the other side.
docs/drone-controller.md has the whole account.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gridpatrol.agents.pylon.checklist import Checklist
from gridpatrol.agents.pylon.navigator import Navigator
from gridpatrol.agents.pylon.outage import sit_out_outage
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.takeoff import Takeoff
from gridpatrol.agents.pylon.tuning import Tuning, tuning_for
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.pylon import SHEET_ERROR, PylonBriefing

CROSSING_PITCH_DEG = -14.0  # which shows both the way ahead and the wires under it
# Of a tower's height, down to which a side's first survey and later ones go. Trees stand below.
LOWEST_SHARES = 0.45, 0.35
SHEET_SHARE = 0.25  # the same, at the least, where a sheet says that strings hang low
LOWEST_M = 6.0  # above the foot
UNDER_STRINGS_M = 3.0  # how far a survey begins under the lowest string on a sheet
# Of a string with no viewpoint, over its fit: a nearer look may show more of it.
HOPED_LENGTHS = 1.12, 1.26
# How far along the line each survey of a side stands, over how far out from the wires.
ALONG_SHARES, LEVEL_ALONG_SHARES = (0.8, 1.35, 0.5), (0.4, 0.15, 0.7)
NEAR_STATION_M = 7.0  # from which it sinks at once
LEVEL_IN_STRINGS = 3.2  # from one level of arms to the next, at most


class Inspection:
    """The phases of the flight. A `Checklist` chooses each side and string."""

    def __init__(
        self,
        briefing: PylonBriefing,
        pilot: Pilot,
        scout: Callable[[PylonBriefing, Pilot, Tuning], Scout] = Scout,
        photographer: type[Photographer] = Photographer,
    ) -> None:
        self._briefing, self._pilot = briefing, pilot
        self._tuning = tuning = tuning_for(briefing)
        self.scout = scout(briefing, pilot, tuning)
        self.navigator = Navigator(pilot, self.scout, tuning)
        self.photographer = photographer(pilot, self.scout, tuning)
        self._line = self.scout.line
        self._checklist = Checklist(pilot, self.scout, tuning.tries, lambda: self.wanted)
        self._lowest_share = LOWEST_SHARES[0]
        self._is_level = False  # whether most strings are, as it knew before this survey

    @property
    def wanted(self) -> int:
        """How many strings the tower has."""
        return self._briefing.strings

    @property
    def covered(self) -> int:
        """How many strings have a photograph."""
        return self._checklist.covered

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
        height_m = self._briefing.height_m
        takeoff = Takeoff(self._pilot, self.navigator, self.scout, self._tuning, height_m)
        if (yield from takeoff.fly()):
            yield from self._survey_and_photograph()

    def _first_way(self) -> int:
        """Give the way along the line from which each side is first surveyed: past the tower."""
        return -1 if self._line.along_m(self._pilot.position_m) > 0 else 1

    def _survey_and_photograph(self) -> Flight:
        here_m, checklist, barren = self._pilot.position_m, self._checklist, 0
        side = 1 if self._line.across_m(here_m) > 0 else -1
        way = self._first_way()
        surveys, ways = Counter[int](), {side: way}
        while surveys.total() < self._tuning.max_surveys and barren < self._tuning.barren_surveys:
            photos, strings = checklist.photos, self.scout.strings
            self._is_level = 2 * sum(s.is_hanging for s in strings) < len(strings)
            self._lowest_share = LOWEST_SHARES[surveys[side] > 0]
            yield from self._cross(side, way)
            track_m = [self._pilot.position_m]
            for command in self._sink(side, way, surveys[side]):
                yield command
                track_m.append(self._pilot.position_m)
            yield from self._survey(side, way, surveys[side], np.array(track_m))
            checklist.unknown_side = 0 if surveys[-side] else -side
            for string, visit, is_hoped in checklist.attempts(side):
                yield from (self._look_for if is_hoped else self._photograph)(string, visit)
            if checklist.is_finished:
                return
            barren = barren + 1 if checklist.photos == photos else 0
            surveys[side] += 1
            side = checklist.next_side(side, surveys)
            # Each side is surveyed from each way along the line in turn.
            ways[side] = way = -ways[side] if side in ways else way

    def _station_m(self, side: int, way: int, height_m: float, surveys: int = 0) -> np.ndarray:
        """Give a place beside the line, from which strings show clear of the tower's body.

        It is as near as is safe, since a network takes a thin string far off for steel. Level
        strings are looked at more squarely, and from far enough for a pair to fit the picture.
        A narrow lens stands back, so that its picture spans the doubt about where strings are.
        """
        tuning, is_level = self._tuning, self._is_level
        zoom = min(max(tuning.zoom, 1) ** 1.3, 5)
        fitting_m = (3.0 if is_level else 1.7) * tuning.usual_string_m
        gap_m = zoom * max(tuning.wanted_gap_m + 0.3, fitting_m)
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

    def _cross_to(self, place_m: np.ndarray) -> Flight:
        """Pass over the top if a place is right across the line. The short way is between wires."""
        line = self._line
        here_m, there_m = line.across_m(self._pilot.position_m), line.across_m(place_m)
        if here_m * there_m < 0 and min(abs(here_m), abs(there_m)) > 0.7 * line.reach_m:
            yield from self._cross(1 if there_m > 0 else -1, 1 if line.along_m(place_m) > 0 else -1)

    def _sheet_depth_m(self, error: float = 0.0) -> float:
        """Give how far below the top a survey must begin, to see a sheet's lowest string."""
        if (sheet := self._briefing.sheet) is None:
            return 0.0
        return sheet.below_top_m[1] / (1 - error) + self._tuning.usual_string_m + UNDER_STRINGS_M

    def _bottom_m(self, side: int) -> float:
        """Give the height from which a survey begins: under the lowest string that there may be."""
        line, strings = self._line, self.scout.strings
        tower_m = line.top_m - line.foot_m if line.is_top_found else self._briefing.height_m
        by_sheet_m = max(tower_m - self._sheet_depth_m(SHEET_ERROR), SHEET_SHARE * tower_m)
        height_m = line.foot_m + max(min(self._lowest_share * tower_m, by_sheet_m), LOWEST_M)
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

    def _survey(self, side: int, way: int, surveys: int, track_m: np.ndarray) -> Flight:
        """Rise beside the line, looking up at the arms, until this side's strings are all found."""
        line, tuning, pilot = self._line, self._tuning, self._pilot
        range_m = pilot.distance_m(line.place_m(side * line.reach_m, 0, 0)[:2])

        def at_arms() -> tuple[float, float]:
            yaw_rad = pilot.yaw_to(line.place_m(side * line.reach_m * 0.75, 0, 0))
            return yaw_rad, math.radians(tuning.survey_pitch_deg) / tuning.zoom

        def end_m() -> np.ndarray:
            strings, height_m = self.scout.strings, line.top_m - 1 - tuning.usual_string_m
            if len(strings) >= self.wanted:
                near = line.on_side(side, strings)
                height_m = max((s.centre_m[2] for s in near), default=height_m)
            return self._station_m(side, way, max(height_m, pilot.position_m[2]), surveys)

        while abs(pilot.gimbal_pitch_rad - at_arms()[1]) > 0.3 and pilot.gimbal_pitch_rad < 0:
            yield replace(pilot.steer(pilot.position_m, *at_arms()), skip_segmentation=True)
        yield from self.navigator.rise(track_m, end_m, at_arms, self._survey_mps(range_m))
        self.scout.review()

    def _survey_mps(self, range_m: float) -> float:
        tuning = self._tuning
        return min(max(range_m / tuning.zoom / tuning.survey_s, tuning.creep_mps), 4)

    def _look_for(self, string: String, visit: Visit) -> Flight:
        """Look from two near places at where a string may be, so that it is placed if it is."""
        pilot, speed_mps = self._pilot, math.inf
        for _ in range(2):
            place_m = self._viewpoint_m(string, visit, is_wary=True)
            if place_m is None or self._checklist.unknown_side * self._line.across_m(place_m) > 0:
                return
            visit.tried_m.append(place_m)
            yield from self._cross_to(place_m)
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
        pilot, unknown_side = self._pilot, self._checklist.unknown_side
        # Rather than make do with a poor viewpoint, it waits for the other side's survey.
        viewpoint_m = self._viewpoint_m(string, visit, is_wary=not unknown_side)
        if viewpoint_m is not None and self._line.may_hide_wire(*viewpoint_m):
            if unknown_side * self._line.across_m(viewpoint_m) > -self._tuning.keep_out_m:
                visit.tries_left, visit.is_put_off = 0, True
                return
            viewpoint_m = self._viewpoint_m(string, visit, is_wary=True)
        if viewpoint_m is None:
            visit.tries_left, visit.is_put_off = 0, True
            return
        yield from self._cross_to(viewpoint_m)
        if (yield from self.navigator.go(viewpoint_m.copy, lambda: pilot.aim_at(string.centre_m))):
            if (yield from self.photographer.photograph(string, viewpoint_m, visit.misses)):
                visit.is_done = True
                return
            visit.misses += 1
        visit.tried_m.append(viewpoint_m)
