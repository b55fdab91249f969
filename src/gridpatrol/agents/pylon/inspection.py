"""The inspection of one tower, from the ground or from anywhere in the air near it.

It climbs to the height of the top, surveys one side of the line on the way down, photographs
the strings that it found there, crosses over the top, and does the same on the other side.
docs/drone-controller.md has the whole account.
"""

import math
from collections import Counter
from functools import partial

import numpy as np

from gridpatrol.agents.pylon.navigator import Leg, Navigator
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit, Visits
from gridpatrol.geometry.transforms import UP, direction, yaw_and_pitch
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.pylon import PylonBriefing

SWAY_M, SWAY_LOOKS = 1.3, 12  # from side to side, for the parallax that places tower and wires
GIVE_UP_S = 40.0
BLIND_RANGE_M = 24.0  # it comes no nearer to a tower that it has not seen
UNDER_WIRES_M = 7.0  # above the ground: over cars and sheds, and under the wires near a tower
CROSSING_PITCH_DEG = -14.0  # which shows both the way ahead and the wires under it
LOWEST_SHARE = 0.35  # of a tower's height, under which no string hangs
HOPED_LENGTH = 1.12  # of a string with no viewpoint, over its fit: a nearer look may show more
SQUARE_SHARES = 0.3, 0.15, 0.45  # how far along the line it surveys level strings, over how far out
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
        self._has_level_strings = False  # as it knew them before the present survey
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
        """Keep the map up to date through a flight, and keep the flight clear of what is in it."""
        self.scout.update()
        for command in flight:
            yield self.navigator.guarded(command)
            self._line.wanted = self.wanted
            self.scout.update()

    def _phases(self) -> Flight:
        if (yield from self._find_tower()):
            yield from self._climb()
            yield from self._survey_and_photograph()

    def _survey_and_photograph(self) -> Flight:
        here_m, barren = self._pilot.position_m, 0
        side = 1 if self._line.across_m(here_m) > 0 else -1
        way = -1 if self._line.along_m(here_m) > 0 else 1
        surveys, ways = Counter[int](), {side: way}
        while surveys.total() < self._tuning.max_surveys and barren < self._tuning.barren_surveys:
            photos, strings = self.photos, self.scout.strings
            self._has_level_strings = 2 * sum(s.is_hanging for s in strings) < len(strings)
            yield from self._cross(side, way)
            yield from self._survey(side, way, surveys[side])
            if self._line.lacks_strings(side) and not surveys[side]:
                yield from self._sweep(side, way)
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
        return surveys - 0.6 * min(lack, 1) - 0.6 * (not all(is_done)) if surveys else -9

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

    def _climb(self) -> Flight:
        """Rise on the spot until the tower's head is level, clear of most that stands about."""
        line, place_m = self._line, self._pilot.position_m
        height_m = line.foot_m + 0.7 * self._briefing.height_m
        if place_m[2] >= height_m:
            return
        across_m, go = line.across_m(place_m), self.navigator.go
        out_m = line.half_width_m(line.along_m(place_m)) + self._tuning.keep_out_m + 1
        if abs(across_m) < out_m:  # so it leaves from under the wires first
            place_m = place_m + (math.copysign(out_m, across_m) - across_m) * line.across
            place_m[2] = max(place_m[2], line.ground_m(*place_m[:2]) + UNDER_WIRES_M)
            yield from go(place_m.copy, lambda: self._at_tower(10), 4, within_m=2)
        goal_m = np.append(place_m[:2], height_m)
        yield from go(goal_m.copy, lambda: self._at_tower(10), 8, within_m=3)

    def _station_m(self, side: int, way: int, height_m: float, surveys: int = 0) -> np.ndarray:
        """Give a place beside the line, from which strings show clear of the tower's body.

        Later surveys look more along the line, between strings that hid each other. Level
        strings hide each other from there, so they are looked at more squarely.
        """
        tuning, zoom = self._tuning, min(max(self._tuning.zoom, 1), 2.5)
        gap_m = tuning.keep_out_m + 1.6 + (0.2 if surveys else 0.6) * tuning.usual_string_m
        out_m = self._line.reach_m + gap_m * zoom
        along_m = (4 + 1.5 * tuning.usual_string_m) * zoom if surveys % 3 else 0.6 * out_m
        if self._has_level_strings:
            along_m = SQUARE_SHARES[surveys % 3] * out_m
        return self._line.place_m(side * out_m, way * along_m, height_m)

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

    def _survey_mps(self, side: int, surveys: int) -> float:
        line, tuning = self._line, self._tuning
        range_m = self._pilot.distance_m(line.place_m(side * line.reach_m, 0, 0)[:2])
        speed_mps = range_m / tuning.zoom / tuning.survey_s / (1.4 if surveys else 1)
        return min(max(speed_mps, tuning.creep_mps), 4)

    def _survey(self, side: int, way: int, surveys: int) -> Flight:
        """Sink beside the line from the top to below the lowest string, looking at the tower."""
        line, tuning, pilot, go = self._line, self._tuning, self._pilot, self.navigator.go

        def station_m(height_m: float) -> np.ndarray:
            return self._station_m(side, way, height_m, surveys)

        def at_head() -> tuple[float, float]:
            head_m = line.place_m(
                side * line.reach_m / 2, 0, min(pilot.position_m[2] + 2, line.top_m - 3)
            )
            return yaw_and_pitch(head_m - pilot.position_m)

        def at_arms() -> tuple[float, float]:
            yaw_rad = pilot.yaw_to(line.place_m(side * line.reach_m * 0.6, 0, 0))
            is_under = all(s.centre_m[2] > pilot.position_m[2] + 2 for s in self.scout.strings)
            # Under the strings that it knows, it looks level, so it need not sink so near to trees.
            share = 0.3 if is_under and self.scout.strings else 1.5 if surveys else 1
            return yaw_rad, self._at_tower(tuning.survey_pitch_deg * share)[1]

        def bottom_m() -> np.ndarray:
            height_m = line.foot_m + max(LOWEST_SHARE * (line.top_m - line.foot_m), 6)
            if heights_m := [string.centre_m[2] for string in self.scout.strings]:
                found = len(self._on_side(side))
                is_whole = found >= self.wanted or (2 * found >= self.wanted and not surveys)
                level_m = LEVEL_IN_STRINGS * tuning.usual_string_m * (2 if surveys else 1)
                height_m = max(height_m, min(heights_m) - (2 if is_whole else level_m))
            return station_m(min(height_m, pilot.position_m[2]))

        # The first metres of the way down are flown looking down, which places what stands below.
        yield from go(lambda: station_m(line.top_m + 4), at_head, 6, 3)
        self.scout.review()
        yield from go(
            lambda: station_m(line.top_m - 3), lambda: (at_arms()[0], -math.pi / 2), 6, 1.5, 3.0
        )
        while (yield from go(bottom_m, at_arms, 6, 1.5, self._survey_mps(side, surveys))):
            lowest_m = bottom_m()[2]
            self.scout.review()
            if bottom_m()[2] > lowest_m - 2:  # no string has turned up lower down
                break

    def _sweep(self, side: int, way: int) -> Flight:
        """Move along the line and up, since strings hide each other and the land hides some."""
        line, pilot = self._line, self._pilot
        height_m = max(line.top_m - 2 * self._tuning.usual_string_m - 2, pilot.position_m[2])

        def at_arms() -> tuple[float, float]:
            head_m = min(pilot.position_m[2] + 3, line.top_m - 2 * self._tuning.usual_string_m)
            return yaw_and_pitch(
                line.place_m(side * line.reach_m * 0.6, 0, head_m) - pilot.position_m
            )

        yield from self.navigator.go(
            lambda: self._station_m(side, -way, height_m, 1),
            at_arms,
            3,
            1.5,
            self._survey_mps(side, 1),
        )
        self.scout.review()

    def _on_side(self, side: int) -> list[String]:
        return self._line.on_side(side, self.scout.strings)

    def _visits_by_string(self) -> dict[String, Visit]:
        return self._visits.of(self.scout.strings)

    def _photograph_side(self, side: int) -> Flight:
        """Photograph the strings on one side of the line, from the lowest up."""
        pilot, scout = self._pilot, self.scout
        self._visits.renew_tries()
        while self.photos < self.wanted + SPARE_PHOTOS:
            scout.review()
            visits = self._visits_by_string()
            near = self._on_side(side)
            waiting = [
                s
                for s, v in visits.items()
                if (s in near or v.is_put_off) and v.tries_left and not v.is_done
            ]
            if self.covered >= self.wanted:  # so one photograph may have been a second
                waiting = [s for s in waiting if s.is_sure]
            if not waiting:
                return
            string = min(waiting, key=lambda s: pilot.distance_m(s.centre_m) + 1.5 * s.centre_m[2])
            visit = visits[string]
            visit.tries_left -= 1
            yield from self._photograph(string, visit)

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
        searches = [(False, 1.0), (True, 1.0), (True, HOPED_LENGTH)]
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
