"""The inspection of one tower of a patrol: how it begins, how it ends, and satellite outages."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from gridpatrol.agents.patrol.outage import sit_out_outage
from gridpatrol.agents.patrol.photographer import PatrolPhotographer
from gridpatrol.agents.patrol.pilot import PatrolPilot
from gridpatrol.agents.patrol.span import OVER_WIRES_M, Span
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.agents.pylon.inspection import Inspection
from gridpatrol.agents.pylon.navigator import Leg
from gridpatrol.agents.pylon.pilot import Flight
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.viewpoints import choose_viewpoint
from gridpatrol.agents.pylon.visits import Visit
from gridpatrol.geometry.transforms import UP, unit, yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import TypeSheet

ASIDE_M, MIN_ASIDE_M = 1.5, 6.0  # beyond the outermost wire, and from the line's axis
LEAST_DOUBTS = 0.035, 0.035  # of a span's yaw and slope, as the map gives them
CLIMB_S, LOOK_S, CONFIRM_MPS = 40.0, 5.0, 5.0
HEAD_M, MIN_STEEL_SHARE = 6.0, 0.01  # half the size of a tower's head; how much of it must show
APART_RAD, MIN_APART_RAD = 1.3, 0.55  # between a string's two photographs
HEIGHT_SHARE = 0.9  # the first tower may stand on a body extension, which the next ones lack


class TowerInspection(Inspection):
    def __init__(self, briefing: PatrolBriefing, pilot: PatrolPilot) -> None:
        super().__init__(briefing, pilot)
        self._order, self._patrol_pilot = briefing, pilot
        self.photographer = PatrolPhotographer(pilot, self.scout, self._tuning)
        self._second = PatrolPhotographer(pilot, self.scout, self._tuning)  # reports no clamps
        self._least_top_m = -math.inf
        self.over_m = self._tuning.keep_out_m + OVER_WIRES_M

    @property
    def is_tension(self) -> bool:
        level = sum(not string.is_hanging for string in self.scout.strings)
        return level > 0.3 * len(self.scout.strings)

    @property
    def wanted(self) -> int:
        return self._order.tension_strings if self.is_tension else self._order.strings

    def watched(self, flight: Flight) -> Flight:
        """Also interrupt the flight whenever the satellites are lost."""
        pilot = self._patrol_pilot
        trail_m = [pilot.position_m]
        for command in super().watched(flight):
            yield command
            if pilot.distance_m(trail_m[-1]) > 1:
                trail_m.append(pilot.position_m)
            if not pilot.has_fix:
                with pilot.pause():
                    yield from sit_out_outage(pilot, self.scout, self.navigator, trail_m)

    def confirm(self) -> Leg:
        """Fly aside, to see if the steel stays where it was placed. If not, come back."""
        line, pilot, go = self._line, self._pilot, self.navigator.go
        self._least_top_m, start_m = line.top_m, pilot.position_m
        station_m = self._station_m(
            1 if line.across_m(start_m) > 0 else -1,
            1 if line.along_m(start_m) > 0 else -1,
            self.top_m(self.over_m)[2],
        )

        head_m = self.top_m(-HEAD_M)

        def at_head() -> tuple[float, float]:
            return yaw_and_pitch(head_m - pilot.position_m)

        def look() -> Flight:
            yield from go(station_m.copy, at_head, 6, 3, CONFIRM_MPS)
            place_m, deadline_s = pilot.position_m, pilot.time_s + LOOK_S
            while pilot.time_s < deadline_s and len(shares) < 3:
                yield pilot.steer(place_m, *at_head())
                shares.extend(self._steel_shares(head_m) if pilot.has_new_mask else ())

        shares = list[float]()
        yield from self.watched(look())
        self.scout.review()
        if line.is_found or max(shares, default=1) > MIN_STEEL_SHARE:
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
                yield from self._second.photograph(string, place_m, 1)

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
        """Rise above the top, and go by the map to a place there that it has come from."""
        pilot = self._pilot

        def legs() -> Flight:
            if pilot.position_m[2] < self.top_m(self.over_m - 3)[2]:
                yield from self.rise()
            for slack_m in (2, 6):
                go = self.navigator.go(place_m.copy, lambda: pilot.aim_at(place_m), slack_m, 3)
                if (yield from go):
                    return

        return self.watched(legs())

    def _section_m(self, points_m: np.ndarray) -> np.ndarray:
        return np.column_stack([self._line.across_m(points_m), points_m[:, 2] - self.top_m()[2]])

    def span_ahead(self) -> Span:
        """Prepare for the next span, whose wires leave from this tower's clamps."""
        line, (way, spreads) = self._line, self._line.spans[1]
        section_m = self._section_m(line.clamps_m(self.scout.strings, 1))
        wires = WireTracker(self.top_m(), way, np.hypot(1.3 * spreads, LEAST_DOUBTS), section_m)
        keep_out_m, height_m = self._tuning.keep_out_m, line.top_m - line.foot_m
        return Span(self._patrol_pilot, wires, self.aside_m, keep_out_m, height_m)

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
