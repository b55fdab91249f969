"""The inspection of one tower of a patrol, which is spared what earlier towers have shown."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from gridpatrol.agents.patrol.mask_pacing import is_mask_due
from gridpatrol.agents.patrol.pattern import PatternScout, pattern_of
from gridpatrol.agents.patrol.photographer import PatrolPhotographer
from gridpatrol.agents.patrol.span import OVER_WIRES_M
from gridpatrol.agents.pylon.inspection import Inspection
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import PLACE_ERROR_M

APART_RAD, MIN_APART_RAD = 1.3, 0.55  # between a string's two photographs
MAX_TOP_ERROR_M = 20.0  # by which a top may be placed too high from a span
NO_PATTERN = np.zeros((0, 2, 2))
FAR_SIDE_M = 2.5  # seen from one side, a tower is placed too near, and its far wires twice as much


class TowerInspection(Inspection):
    scout: PatternScout
    photographer: PatrolPhotographer

    def __init__(
        self, briefing: PatrolBriefing, pilot: Pilot, pattern_m: np.ndarray = NO_PATTERN
    ) -> None:
        """`pattern_m` has the strings of an earlier suspension tower."""
        super().__init__(
            briefing, pilot, partial(PatternScout, pattern_m=pattern_m), PatrolPhotographer
        )
        self.briefing, self.pilot, self._pattern_m = briefing, pilot, pattern_m
        self.tuning = tuning = self._tuning
        self.sighted_top_m: float | None = None  # its height, as judged from the span before it
        self._is_surveying = self._is_side_known = False
        self._surveyed_sides: set[int] = set()
        self.over_m = tuning.keep_out_m + OVER_WIRES_M

    @property
    def pattern_m(self) -> np.ndarray:
        """The strings that the next suspension tower should have."""
        strings = self.scout.strings
        is_whole = self.covered == len(strings) == self.wanted and not len(self._pattern_m)
        is_model = is_whole and all(string.is_hanging for string in strings)
        return pattern_of(self._line, strings) if is_model else self._pattern_m

    @property
    def is_tension(self) -> bool:
        level = sum(not string.is_hanging for string in self.scout.strings)
        return level > 0.3 * len(self.scout.strings)

    @property
    def wanted(self) -> int:
        return self.briefing.tension_strings if self.is_tension else self.briefing.strings

    @property
    def _wants_mask(self) -> bool:
        if not self._line.is_found or self.photographer.is_framing:
            return True
        return is_mask_due(self.pilot, self.scout.space, self._is_surveying)

    def watched(self, flight: Flight) -> Flight:
        """Also spare the masks that would tell it little."""
        for command in super().watched(flight):
            yield command if self._wants_mask else replace(command, skip_segmentation=True)

    def closely(self, flight: Flight) -> Flight:
        """Fly with masks as close together as placing something new needs."""
        self._is_surveying = True
        try:
            yield from flight
        finally:
            self._is_surveying = False

    def fly_from_above(self) -> Flight:
        return self.watched(self._survey_and_photograph())

    def _first_way(self) -> int:
        """Begin beside the span that it has followed, since the next may turn either way."""
        return super()._first_way() if self.sighted_top_m is None else -1

    def _sink(self, side: int, way: int, surveys: int) -> Flight:
        self._is_side_known = not surveys and self.scout.expects_strings
        if not self._is_side_known:
            yield from super()._sink(side, way, surveys)

    def _station_m(self, side: int, way: int, height_m: float, surveys: int = 0) -> np.ndarray:
        """Stand farther out on the far side of a line that seems narrower than usual."""
        line, station_m = self._line, super()._station_m(side, way, height_m, surveys)
        if self._checklist.unknown_side != side or self.scout.expects_strings:
            return station_m
        short_m = self._tuning.arm_m - line.reach_m
        return station_m + side * min(max(short_m, 0), FAR_SIDE_M) * line.across

    def _look_for(self, string: String, visit: Visit) -> Flight:
        return self.closely(super()._look_for(string, visit))

    def _survey(self, side: int, way: int, surveys: int, track_m: np.ndarray) -> Flight:
        if not self._is_side_known:
            yield from self.closely(super()._survey(side, way, surveys, track_m))
            self._surveyed_sides.add(side)
            self._trust_map()

    def _trust_map(self) -> None:
        """Let a later tower be lower than it seemed, or elsewhere, after a survey."""
        if self.sighted_top_m is not None:
            line = self._line
            line.top_range_m = self.sighted_top_m - MAX_TOP_ERROR_M, line.top_range_m[1]
            if len(self._surveyed_sides) == 2:  # from one side, a map has the tower too near
                line.axis_error_m = PLACE_ERROR_M
            self.scout.review()
            line.foot_m = min(line.foot_m, line.top_m - self.briefing.height_m)

    def _bottom_m(self, side: int) -> float:
        """Begin a survey of a later tower under where the earlier ones had their lowest string."""
        if self.briefing.sheet is None or self.scout.strings:
            return super()._bottom_m(side)
        return max(super()._bottom_m(side), self._line.top_m - self._sheet_depth_m())

    def _photograph(self, string: String, visit: Visit) -> Flight:
        """Add a photograph from further round, since one hides a chip on a disc's far side."""
        yield from super()._photograph(string, visit)
        pilot, first_m = self._pilot, self._pilot.position_m
        if not visit.is_done:
            return
        place_m = choose_viewpoint(self.scout, pilot, self._tuning, string, [first_m], APART_RAD)
        if place_m is None or self._line.is_among_wires(*place_m):
            return
        is_near = self._line.across_m(first_m) * self._line.across_m(place_m) > 0  # on this side
        if (
            is_near
            and math.dist(*unit(np.array([first_m, place_m]) - string.centre_m)) > MIN_APART_RAD
        ):
            go = self.navigator.go(place_m.copy, lambda: pilot.aim_at(string.centre_m), 0.5)
            if (yield from go):
                yield from self.photographer.photograph_by_map(string, place_m)

    def top_m(self, over_m: float = 0.0) -> np.ndarray:
        """Give a point over the top. With no string found, the map is no proof of a low one."""
        height_m = self._line.top_m
        if self.sighted_top_m is not None and not self.scout.strings:
            height_m = max(height_m, self.sighted_top_m)
        return self._line.place_m(0, 0, height_m + over_m)

    def station_over_m(self) -> np.ndarray:
        """Give the place from which the nearest survey would begin, above the line."""
        line, here_m = self._line, self.pilot.position_m
        side, way = (1 if m > 0 else -1 for m in (line.across_m(here_m), line.along_m(here_m)))
        return self._station_m(side, way, line.top_m + self.over_m)

    def section_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give how far points are to the left of the line's axis, and above the top."""
        return np.column_stack([self._line.across_m(points_m), points_m[:, 2] - self.top_m()[2]])
