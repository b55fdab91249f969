"""The inspection of one tower, from the ground or from anywhere in the air near it.

It climbs to the height of the top, surveys one side of the line on the way down, photographs
the strings that it found there, crosses over the top, and does the same on the other side.
docs/drone-controller.md has the whole account.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gridpatrol.agents.pylon.navigator import Leg, Navigator
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.geometry.transforms import UP, direction, yaw_and_pitch
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.pylon import PylonBriefing

SWAY_M, SWAY_LOOKS = 1.3, 12  # from side to side, for the parallax that places tower and wires
GIVE_UP_S = 40.0
BLIND_RANGE_M = 24.0  # it comes no nearer to a tower that it has not seen
SAME_STRING_M = 1.3  # by which two fits of one string may differ
LOWEST_SHARE = 0.35  # of a tower's height, under which no string hangs
HOPED_LENGTH = 1.12  # of a string with no viewpoint, over its fit: a nearer look may show more
SQUARE_SHARES = 0.3, 0.15, 0.45  # how far along the line it surveys level strings, over how far out
LEVEL_IN_STRINGS = 3.2  # from one level of arms to the next, at most


@dataclass
class Visit:
    """What has been done about one string."""

    centre_m: np.ndarray
    tried_m: list[np.ndarray] = field(default_factory=list)  # viewpoints that gave no photograph
    misses: int = 0  # how many of them it reached
    tries_left: int = 0
    is_done: bool = False
    is_put_off: bool = False  # until the other side has been surveyed


class Inspection:
    """The phases of the flight, and what has been done about each string."""

    def __init__(self, briefing: PylonBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot = briefing, pilot
        self._tuning = tuning = tuning_for(briefing)
        self.scout = Scout(briefing, pilot, tuning)
        self.navigator = Navigator(pilot, self.scout, tuning)
        self.photographer = Photographer(pilot, self.scout, tuning)
        self._line, self._visits = self.scout.line, list[Visit]()
        self._has_level_strings = False  # as it knew them before the present survey
        self._unknown_side = 0  # of the line, whose wires no survey has placed yet

    @property
    def wanted(self) -> int:
        """How many strings the tower has."""
        return self._briefing.strings

    @property
    def photos(self) -> int:
        return sum(visit.is_done for visit in self._visits)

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
        if place_m[2] < height_m:
            goal_m = np.append(place_m[:2], height_m)
            if line.is_among_wires(*goal_m):
                out_m = math.copysign(line.reach_m + 5, across_m := line.across_m(goal_m))
                goal_m += (out_m - across_m) * line.across
            yield from self.navigator.go(goal_m.copy, lambda: self._at_tower(10), 8, within_m=3)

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

        if side * line.across_m(self._pilot.position_m) < 0:
            along_m = float(np.clip(line.along_m(self._pilot.position_m), -8, 8))
            out_m = -side * (line.reach_m + over_m)
            yield from go(lambda: line.place_m(out_m, along_m, line.top_m + 2), at_top, 5, 3)
            self.scout.review()
            yield from go(lambda: self._station_m(side, way, line.top_m + over_m), at_top, 5, 3)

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
        range_m = pilot.distance_m(line.place_m(side * line.reach_m, 0, 0)[:2])
        speed_mps = max(
            range_m / tuning.zoom / tuning.survey_s / (1.4 if surveys else 1), tuning.creep_mps
        )
        while (yield from go(bottom_m, at_arms, 6, 1.5, min(speed_mps, 4))):
            lowest_m = bottom_m()[2]
            self.scout.review()
            if bottom_m()[2] > lowest_m - 2:  # no string has turned up lower down
                break

    def _on_side(self, side: int) -> list[String]:
        middle_m = 1 + 0.15 * self._line.reach_m  # within which a string is on both sides
        return [s for s in self.scout.strings if side * self._line.across_m(s.centre_m) > -middle_m]

    def _visits_by_string(self) -> dict[String, Visit]:
        """Match each string, as it is now fitted, with what has been done about it."""
        pairs = [
            (math.dist(s.centre_m, v.centre_m), s, v)
            for s in self.scout.strings
            for v in self._visits
        ]
        found: dict[String, Visit] = {}
        for gap_m, string, visit in sorted(pairs, key=lambda pair: pair[0]):
            is_taken = string in found or any(visit is other for other in found.values())
            if gap_m < SAME_STRING_M and not is_taken:
                found[string], visit.centre_m = visit, string.centre_m
        for string in self.scout.strings:
            if string not in found:
                found[string] = Visit(string.centre_m, tries_left=self._tuning.tries)
                self._visits.append(found[string])
        return found

    def _photograph_side(self, side: int) -> Flight:
        """Photograph the strings on one side of the line, from the lowest up."""
        pilot, scout = self._pilot, self.scout
        for visit in self._visits:
            visit.tries_left = self._tuning.tries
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

    def _photograph(self, string: String, visit: Visit) -> Flight:
        pilot = self._pilot
        searches = [(False, 1.0), (True, 1.0), (True, HOPED_LENGTH)]
        for is_tight, stretch in searches[len(visit.tried_m) >= 2 :]:
            viewpoint_m = choose_viewpoint(
                self.scout,
                pilot,
                self._tuning,
                string,
                visit.tried_m,
                is_tight=is_tight,
                stretch=stretch,
            )
            if viewpoint_m is not None:
                break
        if viewpoint_m is None:
            visit.tries_left = 0
            return
        beyond_m = self._unknown_side * self._line.across_m(viewpoint_m) + self._tuning.keep_out_m
        if self._unknown_side and beyond_m > 0:
            visit.tries_left, visit.is_put_off = 0, True
            return
        if (yield from self.navigator.go(viewpoint_m.copy, lambda: pilot.aim_at(string.centre_m))):
            if (yield from self.photographer.photograph(string, viewpoint_m, visit.misses)):
                visit.is_done = True
                return
            visit.misses += 1
        visit.tried_m.append(viewpoint_m)
