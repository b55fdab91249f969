"""The start of an inspection: finding the tower from the launch point, and climbing beside it."""

import math
from functools import partial

import numpy as np

from gridpatrol.agents.pylon.navigator import Gaze, Leg, Navigator
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.transforms import UP, direction, unit, yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor

SWAY_M, SWAY_LOOKS = 1.3, 12  # from side to side, for the parallax that places tower and wires
SWAY_S = 12.0  # at most, however few masks come
CLIMB_SLACKS_M = 5.0, 8.0, 12.0  # from the spot, in each try
MAX_CHECKS, CHECK_LOOKS = 4, 9  # of what seems to bar a climb; and the frames of each
HEADROOM_M = 0.9  # beyond the keep-out, under what bars a climb
BLIND_RANGE_M = 24.0  # it comes no nearer to a tower that it has not seen
LOW_PITCHES_DEG, HIGH_PITCHES_DEG = (28.0, 10.0), (5.0, -12.0)  # from the ground; after the climb
STEEL_SHARE = 0.002  # of a mask, from which a tower that cannot be placed is worth a climb
CLIMB_SHARE, UNDER_WIRES_SHARE = 0.7, 0.33  # of the tower's height


class Takeoff:
    def __init__(
        self, pilot: Pilot, navigator: Navigator, scout: Scout, tuning: Tuning, height_m: float
    ) -> None:
        """`height_m` is the tower's, as briefed."""
        self._pilot, self._navigator, self._scout, self._tuning = pilot, navigator, scout, tuning
        self._line, self._height_m, self._has_seen_steel = scout.line, height_m, False

    def fly(self) -> Leg:
        """Say whether it found the tower, and got high enough to work on it."""
        self._scout.is_taking_off = True
        is_ready = yield from self._find_and_climb()
        self._scout.is_taking_off = False
        return is_ready

    def _find_and_climb(self) -> Leg:
        is_found = yield from self._find_tower()
        if not (is_found or self._has_seen_steel) or not (yield from self._climb()):
            return False
        # Trees or haze may hide a slender pole from the ground.
        return is_found or self._line.is_found or (yield from self._find_tower(HIGH_PITCHES_DEG))

    def _at_tower(self, pitch_deg: float) -> tuple[float, float]:
        return self._pilot.yaw_to(self._line.axis_m), math.radians(pitch_deg) / self._tuning.zoom

    def _sway(self, place_m: np.ndarray, gaze: Gaze, wanted_looks: int = SWAY_LOOKS) -> Flight:
        """Look one way from side to side of a place."""
        pilot, line, looks, deadline_s = self._pilot, self._line, 0, self._pilot.time_s + SWAY_S
        aside = direction(gaze()[0] + math.pi / 2)
        while looks < wanted_looks and pilot.time_s < deadline_s:
            sway_m = SWAY_M * math.copysign(min(looks, 1), math.cos(looks * math.tau / SWAY_LOOKS))
            yaw_rad, pitch_rad = gaze()
            yield pilot.steer(place_m + sway_m * aside, yaw_rad, pitch_rad)
            if pilot.is_facing(yaw_rad, 20) and pilot.has_new_mask:
                looks += 1
                line.find_axis()
                self._has_seen_steel |= np.mean(pilot.mask == Outdoor.PYLON.value) > STEEL_SHARE

    def _find_tower(self, pitches_deg: tuple[float, float] = LOW_PITCHES_DEG) -> Leg:
        """Look where the tower should be, and if it does not show, look again from nearer."""
        pilot, line = self._pilot, self._line
        for _ in range(2):
            place_m = pilot.position_m
            for pitch_deg in pitches_deg:
                yield from self._sway(place_m + 2 * UP, partial(self._at_tower, pitch_deg))
                if line.is_found:
                    break
            short_m = pilot.distance_m(line.axis_m) - BLIND_RANGE_M - self._tuning.spare_m
            if line.is_found or short_m < 2:
                break
            share = short_m / pilot.distance_m(line.axis_m)
            goal_m = (
                place_m
                + share * (line.place_m(0, 0, max(line.foot_m, place_m[2])) - place_m)
                + 3 * UP
            )
            yield from self._navigator.go(goal_m.copy, lambda: self._at_tower(20), slack_m=4)
        return line.is_found

    def _headroom(self, goal_m: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Give the highest free place under a goal, and the obstacle that bars the rest, if any."""
        tuning, height_m = self._tuning, self._pilot.position_m[2]
        least_m, half_m = tuning.least_gap_m, (goal_m[2] - height_m) / 2
        points_m = self._scout.space.obstacles_m(goal_m - half_m * UP, abs(half_m) + least_m)
        squares = ((points_m[:, :2] - goal_m[:2]) ** 2).sum(axis=1)
        is_over = (squares < least_m**2) & (points_m[:, 2] > height_m)
        under_m = np.sqrt((tuning.keep_out_m + HEADROOM_M) ** 2 - squares[is_over])
        tops_m = points_m[is_over, 2] - under_m
        if tops_m.min(initial=np.inf) >= goal_m[2]:
            return goal_m, None
        return np.append(goal_m[:2], tops_m.min()), points_m[is_over][tops_m.argmin()]

    def _rise(self, goal_m: np.ndarray) -> Leg:
        """Rise straight up, as far as there is room. Say whether that reached the goal.

        A wire seen from one spot may be at any height, and a bare tree may pass for a jib. So
        before it yields to an obstacle, it looks at that from side to side.
        """
        pilot, navigator = self._pilot, self._navigator
        for _ in range(MAX_CHECKS):
            yield from navigator.go(
                lambda: self._headroom(goal_m)[0], partial(self._at_tower, 10), 1.0, within_m=1.2
            )
            top_m, obstacle_m = self._headroom(goal_m)
            if obstacle_m is None or pilot.distance_m(goal_m) < 2.5:
                break
            yield from self._look_again(obstacle_m, top_m)
            if math.dist(self._headroom(goal_m)[0], top_m) < 0.2:
                break
        return pilot.distance_m(goal_m) < 2.5

    def _look_again(self, obstacle_m: np.ndarray, from_m: np.ndarray) -> Flight:
        aim = yaw_and_pitch(self._navigator.where_seen_m(obstacle_m) - self._pilot.position_m)
        yield from self._sway(from_m, lambda: aim, CHECK_LOOKS)
        self._navigator.draw_overhead(is_anew=True)

    def _climb(self) -> Leg:
        """Rise until the tower's head is level, clear of most that stands about."""
        line, pilot, go = self._line, self._pilot, self._navigator.go

        def rise_to(share: float, slack_m: float) -> Leg:
            """Rise on the spot. With any slack, go round what bars that, from as high as it got."""
            goal_m = np.append(pilot.position_m[:2], line.foot_m + share * self._height_m)
            if goal_m[2] < pilot.position_m[2] or (yield from self._rise(goal_m)):
                return True
            gaze = partial(self._at_tower, 10)
            return slack_m > 0 and (yield from go(goal_m.copy, gaze, slack_m, within_m=2))

        def short_m() -> float:
            """How far it has yet to go to be out from under the line."""
            width_m = line.half_width_m(line.along_m(pilot.position_m)) + self._tuning.spare_m
            return float(width_m + 2 - abs(line.across_m(pilot.position_m)))

        for slack_m in CLIMB_SLACKS_M:
            if pilot.position_m[2] < line.foot_m + CLIMB_SHARE * self._height_m:
                if short_m() > 1:
                    yield from rise_to(UNDER_WIRES_SHARE, 0)
                if short_m() > 1:
                    yield from self._leave_line(short_m())
                if short_m() > 3:
                    continue
            if (yield from rise_to(CLIMB_SHARE, slack_m)):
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
