"""The inspection of one tower of a patrol: how it begins and ends, and what it is spared."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from gridpatrol.agents.patrol.pattern import PatternScout, pattern_of
from gridpatrol.agents.patrol.photographer import PatrolPhotographer
from gridpatrol.agents.patrol.span import OVER_WIRES_M, Span
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.agents.pylon.inspection import Inspection
from gridpatrol.agents.pylon.navigator import Leg, Navigator
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit
from gridpatrol.geometry.transforms import UP, unit, yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.drone import TICK_S
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import TypeSheet

ASIDE_M, MIN_ASIDE_M = 1.5, 6.0  # beyond the outermost wire, and from the line's axis
MIN_DOUBTS = 0.035, 0.035  # of a span's yaw and slope, as the map gives them
CLIMB_S, LOOK_S, CONFIRM_MPS = 40.0, 5.0, 5.0
HEAD_M, MIN_STEEL_SHARE = 6.0, 0.01  # half the size of a tower's head; how much of it must show
APART_RAD, MIN_APART_RAD = 1.3, 0.55  # between a string's two photographs
# Between two masks it moves this far, or twice as far if it has seen the way ahead, or it turns.
STRIDE_M, SURVEY_STRIDE_M, STRIDE_RAD, MAX_MASK_AGE_S = 1.5, 0.6, 0.35, 0.75
KNOWN_M, UNDER_STRINGS_M = 6.0, 3.0
NO_PATTERN = np.zeros((0, 2, 2))
TOP_ERROR_M, AXIS_ERROR_M = 4.0, 2.5  # of a tower, as it was seen from the span
FAR_SIDE_M = 2.5  # seen from one side, a tower is placed too near, and its far wires twice as much
HEIGHT_SHARE = 0.9  # the first tower may stand on a body extension, which the next ones lack


class TowerInspection(Inspection):
    scout: PatternScout

    def __init__(
        self, briefing: PatrolBriefing, pilot: Pilot, pattern_m: np.ndarray = NO_PATTERN
    ) -> None:
        """`pattern_m` has the strings of an earlier suspension tower."""
        super().__init__(briefing, pilot)
        self._order, self._pattern_m, tuning = briefing, pattern_m, self._tuning
        self.scout = scout = PatternScout(briefing, pilot, tuning, pattern_m)
        self.navigator, self._line = Navigator(pilot, scout, tuning), scout.line
        self.photographer: PatrolPhotographer = PatrolPhotographer(pilot, scout, tuning)
        self._least_top_m, self._is_surveying, self._is_side_known = -math.inf, False, False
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
        return self._order.tension_strings if self.is_tension else self._order.strings

    @property
    def _wants_mask(self) -> bool:
        """Whether the next frame will be new enough, for what the drone is doing."""
        pilot, view = self._pilot, self._pilot.view
        if not self._line.is_found or self.photographer.is_framing:
            return True
        is_known = self.scout.space.is_seen(pilot.position_m + KNOWN_M * unit(pilot.velocity_mps))
        stride_m = SURVEY_STRIDE_M if self._is_surveying else STRIDE_M * (2 if is_known else 1)
        moved_m = math.dist(pilot.position_m + TICK_S * pilot.velocity_mps, view.position_m)
        news = moved_m / stride_m + math.dist(pilot.camera.axes[2], view.axes[2]) / STRIDE_RAD
        return news > 1 or pilot.mask_age_s >= MAX_MASK_AGE_S

    def watched(self, flight: Flight) -> Flight:
        """Also spare the masks that would tell it little."""
        for command in super().watched(flight):
            yield command if self._wants_mask else replace(command, skip_segmentation=True)

    def _closely(self, flight: Flight) -> Flight:
        """Fly with masks as close together as placing something new needs."""
        self._is_surveying = True
        yield from flight
        self._is_surveying = False

    def confirm(self) -> Leg:
        """Fly aside, to see if the steel stays where it was placed. If not, come back."""
        line, pilot, go = self._line, self._pilot, self.navigator.go
        self._least_top_m, start_m = line.top_m, pilot.position_m
        line.axis_error_m = AXIS_ERROR_M  # the span's bearings are better than a first, smeared map
        line.top_range_m = line.top_m - TOP_ERROR_M, line.top_range_m[1]  # a thin peak may not show
        station_m = self._station_m(
            1 if line.across_m(start_m) > 0 else -1,
            1 if line.along_m(start_m) > 0 else -1,
            self._least_top_m + self.over_m,
        )
        head_m = line.place_m(0, 0, self._least_top_m - HEAD_M)

        def at_head() -> tuple[float, float]:
            return yaw_and_pitch(head_m - pilot.position_m)

        def look() -> Flight:
            yield from go(station_m.copy, at_head, 6, 3, CONFIRM_MPS)
            place_m, deadline_s = pilot.position_m, pilot.time_s + LOOK_S
            while pilot.time_s < deadline_s and len(shares) < 3:
                yield pilot.steer(place_m, *at_head())
                shares.extend(self._steel_shares(head_m) if pilot.has_new_mask else ())

        shares = list[float]()
        yield from self.watched(self._closely(look()))
        self.scout.review()
        if line.is_found or max(shares, default=0) > MIN_STEEL_SHARE:
            return True
        yield from self.watched(go(start_m.copy, at_head, 3, 2))
        return False

    def _steel_shares(self, head_m: np.ndarray) -> list[float]:
        """Give the share of steel in the mask about a point, if that is well in the picture."""
        view, mask = self._pilot.view, self._pilot.mask
        centre_px, depth_m = view.project(head_m)
        if depth_m < HEAD_M or (np.abs(centre_px / view.lens.centre_px - 1) > 0.6).any():
            return []
        half_px = HEAD_M * view.lens.focal_px / depth_m
        left, top = np.maximum(centre_px - half_px, 0).astype(int)
        right, bottom = (centre_px + half_px).astype(int) + 1
        return [float((mask[top:bottom, left:right] == Outdoor.PYLON.value).mean())]

    def fly_from_above(self) -> Flight:
        return self.watched(self._survey_and_photograph())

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
        return self._closely(super()._look_for(string, visit))

    def _survey(self, side: int, way: int, surveys: int) -> Flight:
        if not self._is_side_known:
            yield from self._closely(super()._survey(side, way, surveys))

    def _bottom_m(self, side: int) -> float:
        """Begin a survey of a later tower under where the earlier ones had their lowest string."""
        if (sheet := self._order.sheet) is None or self.scout.strings:
            return super()._bottom_m(side)
        under_m = sheet.below_top_m[1] + self._tuning.usual_string_m + UNDER_STRINGS_M
        return max(super()._bottom_m(side), self._line.top_m - under_m)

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

    @property
    def aside_m(self) -> float:
        """How far to the left of the line's axis the drone leaves, on the side that it is on."""
        line = self._line
        out_m = max(line.reach_m + ASIDE_M, MIN_ASIDE_M)
        return math.copysign(out_m, line.across_m(self._pilot.position_m))

    def top_m(self, over_m: float = 0.0) -> np.ndarray:
        """If no string was found, the map is no proof of where the wires are."""
        least_m = -math.inf if self.scout.strings else self._least_top_m
        return self._line.place_m(0, 0, max(self._line.top_m, least_m) + over_m)

    def rise(self) -> Flight:
        """Climb to above the tower's top, beside it. If no route leads there, go straight up."""
        line, pilot, aside_m = self._line, self._pilot, self.aside_m

        def goal_m() -> np.ndarray:
            return line.place_m(aside_m, -3, self.top_m(self.over_m)[2])

        def gaze() -> tuple[float, float]:
            return yaw_and_pitch(self.top_m(-3) + 12 * line.along - pilot.position_m)

        def is_low() -> bool:
            return bool(pilot.position_m[2] < goal_m()[2] - 3)

        for slack_m in (2, 4, 6):
            if (yield from self.navigator.go(goal_m, gaze, slack_m, 2)) and not is_low():
                return
        deadline_s = pilot.time_s + CLIMB_S
        while is_low() and pilot.time_s < deadline_s:
            yield pilot.steer(pilot.position_m + 2 * UP, *gaze())

    def leave_for(self, place_m: np.ndarray) -> Flight:
        """Rise above the top, and go by the map to a place that is as high."""
        pilot = self._pilot

        def legs() -> Flight:
            if pilot.position_m[2] < self.top_m(self.over_m - 3)[2]:
                yield from self.rise()
            for slack_m in (2, 6):
                go = self.navigator.go(place_m.copy, lambda: pilot.aim_at(place_m), slack_m, 3)
                if (yield from go):
                    return
            deadline_s = pilot.time_s + CLIMB_S  # with no route, the guard still keeps it clear
            while pilot.distance_m(place_m) > 4 and pilot.time_s < deadline_s:
                yield pilot.steer_aiming_at(place_m, place_m, CONFIRM_MPS / 2)

        return self.watched(legs())

    def _section_m(self, points_m: np.ndarray) -> np.ndarray:
        return np.column_stack([self._line.across_m(points_m), points_m[:, 2] - self.top_m()[2]])

    def span_ahead(self) -> Span:
        """Prepare for the next span, whose wires leave from this tower's clamps."""
        line, (way, spreads) = self._line, self._line.spans[1]
        section_m = self._section_m(line.clamps_m(self.scout.strings, 1))
        doubts = np.hypot(1.3 * spreads, MIN_DOUBTS)
        is_later = math.isfinite(self._least_top_m)
        if is_later and all(string.is_hanging for string in self.scout.strings):
            # The line goes straight on, and a whole span has shown its bearing.
            way, doubts[0] = np.array([self._order.line_yaw_rad, way[1]]), MIN_DOUBTS[0]
        wires = WireTracker(self.top_m(), way, doubts, section_m)
        keep_out_m, height_m = self._tuning.keep_out_m, line.top_m - line.foot_m
        return Span(self._pilot, wires, self.aside_m, keep_out_m, height_m)

    def _sheet(self) -> TypeSheet:
        """Describe this tower, since a line's are alike. The strings' length stays a guess."""
        line, strings = self._line, self.scout.strings
        across_m, up_m = self._section_m(np.array([s.centre_m for s in strings])).T
        return TypeSheet(
            string_m=(self._tuning.usual_string_m,) * 2,
            arm_m=_extremes(np.abs(across_m)),
            below_top_m=_extremes(-up_m),
            string_gap_m=float(pdist([s.centre_m for s in strings]).min(initial=10)),
            is_suspension=not self.is_tension,
            has_wires=True,
            base_radius_m=line.reach_m,
        )

    def briefing_for(self, top_m: np.ndarray, yaw_rad: float) -> PatrolBriefing:
        """Write the order for a later tower, from this one and from where its top was seen."""
        order, line = self._order, self._line
        height_m = HEIGHT_SHARE * (line.top_m - line.foot_m)
        return replace(
            order,
            tower_m=(top_m[0], top_m[1]),
            foot_m=top_m[2] - height_m,
            height_m=height_m,
            line_yaw_rad=yaw_rad,
            sheet=order.sheet or self._sheet(),
        )


def _extremes(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    return float(min(values)), float(max(values))
