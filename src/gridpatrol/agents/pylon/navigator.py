"""Flying a route: looking into unseen space before entering it, and keeping off obstacles."""

import math
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

import numpy as np

from gridpatrol.agents.pylon.overhead import HEADROOM_M, overhead_m
from gridpatrol.agents.pylon.path_search import NODE_M
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.route_planner import plan_route
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.string_survey import KEYFRAME_M
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.transforms import UP, unit, wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand

Leg = Generator[DroneCommand, None, bool]  # which returns whether it did what it set out to
Gaze = Callable[[], tuple[float, float]]  # a yaw and a pitch

REPLAN_S, STUCK_S, MAX_DETOURS = 1.5, 5.0, 4
CARROT = 3  # how many points ahead on the route it steers for
# An unseen point this far ahead draws the gaze, which is freed when several more are seen too.
GLANCE_M, GLANCE_S, STARE_M = 3.0, 1.0, 5.0
TUBE_M = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])  # round a point, that must be seen
CLOSING_SHARE = 0.42  # of the room that is left, in the time that the aircraft takes to respond
MAX_RETREAT_MPS = 1.0
SCAN_DEG_S, DARK_SCAN_DEG_S = 90.0, 55.0  # in poor light, a quick turn blurs wires away
SCAN_LEVEL_MPS = 0.8  # since it does not watch where it drifts
SCAN_RADIUS_M = 5.0  # a look all round from farther off than this no longer counts
FRESH_S = 1.0  # of creeping since the last mask, after which it waits for the next
STILL_RAD = 0.08  # of turning in a tick
FIRST_RISE_M = 2.5  # that it may climb before it has looked all round


class Navigator:
    def __init__(self, pilot: Pilot, scout: Scout, tuning: Tuning) -> None:
        self._pilot, self._scout, self._tuning = pilot, scout, tuning
        self._least_m = tuning.least_gap_m  # that a route keeps from anything
        self._is_staring = self._is_scanning = False
        # While it turns on the spot to look overhead: the angle turned so far, and its place.
        self._scan: deque[tuple[float, np.ndarray]] = deque()
        self._heading_rad, self._overhead_m = 0.0, np.zeros((0, 2, 3))

    def _ease(self, place_m: np.ndarray) -> None:
        """Ease the margin as far as this place and the present one need, down to the keep-out."""
        space, tuning = self._scout.space, self._tuning
        gaps_m = (space.gap_m(m, tuning.least_gap_m) for m in (place_m, self._pilot.position_m))
        self._least_m = max(min(gaps_m), tuning.keep_out_m)

    def guarded(self, command: DroneCommand) -> DroneCommand:
        """Take from a command whatever would carry the drone too near to something in the map."""
        pilot, least_m = self._pilot, self._least_m - self._tuning.least_room_m / 2
        turn = yaw_matrix(pilot.heading_rad)
        velocity, place_m = (
            turn @ command.velocity_mps,
            pilot.position_m + pilot.lead_s * pilot.velocity_mps,
        )
        closing_per_s = CLOSING_SHARE / pilot.robot.response_s
        within_m = least_m + max(float(np.linalg.norm(velocity)), 1) / closing_per_s
        offsets_m = self._scout.space.obstacles_m(place_m, within_m) - place_m
        if not len(offsets_m):
            return command
        gaps_m = np.linalg.norm(offsets_m, axis=1) + 1e-6
        ways = offsets_m / gaps_m[:, None]
        allowed_mps = np.maximum(closing_per_s * (gaps_m - least_m), -MAX_RETREAT_MPS)
        for _ in range(8):
            excess_mps = ways @ velocity - allowed_mps
            if excess_mps[worst := excess_mps.argmax()] < 0.02:
                break
            velocity = velocity - excess_mps[worst] * ways[worst]
        else:  # it is hemmed in, so it slows down and backs off
            velocity *= 1 / max((ways @ velocity / np.maximum(allowed_mps, 0.02)).max(), 1)
            velocity += 0.4 * unit(np.minimum(allowed_mps, 0) @ ways)
        forward, left, up = velocity @ turn
        return replace(command, velocity_mps=(forward, left, up))

    def _route_m(self, goal_m: np.ndarray, slack_m: float) -> np.ndarray | None:
        """Plan a route. Failing that, try gaps that the planner's coarse grid may understate."""
        scout, tuning, start_m = self._scout, self._tuning, self._pilot.position_m
        self._ease(start_m if slack_m else goal_m)
        plan = partial(plan_route, scout.space, scout.line, tuning, start_m, goal_m, slack_m)
        if (route_m := plan(self._least_m)) is None:
            self._least_m = tuning.keep_out_m
            route_m = plan(tuning.keep_out_m - NODE_M / 2)
        return route_m

    def go(
        self,
        goal: Callable[[], np.ndarray],
        gaze: Gaze,
        slack_m: float = 0.0,
        within_m: float = 1.5,
        max_mps: float = math.inf,
    ) -> Leg:
        """Fly to a goal, which may move, or to a roomier place within `slack_m` of it."""
        pilot, max_mps = self._pilot, min(max_mps, self._tuning.cruise_mps)
        least_left, progress_s, detours = math.inf, pilot.time_s, 0
        while pilot.time_s < progress_s + STUCK_S + self._scan_s * bool(self._scan):
            self.draw_overhead(is_anew=self._is_scanning and self._has_turned)
            if (route_m := self._route_m(goal(), slack_m)) is None:
                return False
            replan_s = pilot.time_s + (REPLAN_S / 2 if self._is_scanning else REPLAN_S)
            had_turned = self._has_turned
            while pilot.time_s < replan_s and self._has_turned <= had_turned:
                if (left_m := pilot.distance_m(route_m[-1])) < within_m:
                    return True
                route_m = route_m[np.linalg.norm(route_m[:6] - pilot.position_m, axis=1).argmin() :]
                if (left := left_m + len(route_m)) < least_left - 1:
                    least_left, progress_s = left, pilot.time_s
                elif left > least_left + 12 and detours < MAX_DETOURS:  # with its own progress
                    least_left, detours = left, detours + 1
                command = self._follow(route_m, gaze, max_mps)
                # In transit through seen space, every second frame is enough.
                is_idle = (
                    slack_m > 0 and max_mps == self._tuning.cruise_mps and not self._is_staring
                )
                is_idle |= self._is_slow(command)
                yield replace(command, skip_segmentation=is_idle and pilot.has_new_mask)
        return False

    def rise(
        self, track_m: np.ndarray, goal: Callable[[], np.ndarray], gaze: Gaze, max_mps: float
    ) -> Flight:
        """Rise to a goal's height, leaving the track by which it sank only for seen space.

        To look up into unseen space it must turn on the spot, which takes the gaze away.
        """
        pilot, space, tuning = self._pilot, self._scout.space, self._tuning
        track_m = track_m[track_m[:, 2].argmax() :][::-1]
        heights_m, room_m = np.maximum.accumulate(track_m[:, 2]), tuning.wanted_gap_m
        deadline_s = pilot.time_s + STUCK_S + 2 * (heights_m[-1] - heights_m[0]) / max_mps
        while pilot.position_m[2] < min((goal_m := goal())[2], heights_m[-1]) - 1.5:
            if pilot.time_s > deadline_s:
                return
            height_m = pilot.position_m[2] + CARROT * NODE_M
            back_m = [np.interp(height_m, heights_m, along_m) for along_m in track_m.T]
            *aside_m, carrot_m = np.linspace([*goal_m[:2], back_m[2]], back_m, 4)
            for place_m in aside_m:
                way_m = np.linspace(pilot.position_m, place_m + GLANCE_M * UP, 5)
                if self._is_tube_seen(way_m).all() and space.gap_m(place_m, room_m) >= room_m:
                    carrot_m = place_m
                    break
            left_m = goal_m[2] - pilot.position_m[2]
            target_m = pilot.position_m + left_m * unit(carrot_m - pilot.position_m)
            yield pilot.steer(target_m, *gaze(), max_mps)
        if pilot.position_m[2] < goal_m[2] - 2.5:
            yield from self.go(goal, gaze, 2.5, 1.5, max_mps)

    def _is_tube_seen(self, way_m: np.ndarray) -> np.ndarray:
        """Say, for each point of a way, which places of the tube round it have been seen."""
        return self._scout.space.is_seen(way_m[:, None] + TUBE_M / self._tuning.zoom)

    def _is_slow(self, command: DroneCommand) -> bool:
        """Whether the next frame will show nearly what this one did."""
        pilot = self._pilot
        moved_m = TICK_S * max(math.hypot(*pilot.velocity_mps), math.hypot(*command.velocity_mps))
        turned_rad = math.hypot(
            TICK_S * command.yaw_rate_rad_s, command.gimbal_pitch_rad - pilot.gimbal_pitch_rad
        )
        return moved_m < KEYFRAME_M and turned_rad < STILL_RAD / self._tuning.zoom

    def _follow(self, route_m: np.ndarray, gaze: Gaze, max_mps: float) -> DroneCommand:
        pilot, lens = self._pilot, self._pilot.lens
        here_m, carrot_m = pilot.position_m, route_m[min(CARROT, len(route_m) - 1)]
        target_m = here_m + unit(carrot_m - here_m) * max(
            len(route_m) - 1, pilot.distance_m(carrot_m)
        )
        was_scanning, self._is_scanning = self._is_scanning, False
        ahead_m = route_m[: round(GLANCE_M + GLANCE_S * max_mps + STARE_M * self._is_staring)]
        unseen = np.flatnonzero(self._is_tube_seen(ahead_m).sum(axis=1) < len(TUBE_M) - 1)
        self._is_staring = len(unseen) > 0
        if not self._is_staring:
            return pilot.steer(target_m, *gaze(), max_mps)
        first = int(unseen[0])
        yaw_rad, pitch_rad = yaw_and_pitch(route_m[min(first + 3, len(route_m) - 1)] - here_m)
        half_rad, top_rad = (
            math.radians(lens.vertical_fov_deg) / 2,
            math.radians(pilot.robot.max_gimbal_deg),
        )
        if pitch_rad > top_rad + (0.1 if was_scanning else 0.8) * half_rad:
            return self._climb(target_m, first, max_mps)
        if pitch_rad < -math.pi / 2 + half_rad:  # straight down, any heading will do
            yaw_rad, pitch_rad = gaze()[0], -math.pi / 2
        pitch_rad = min(max(pitch_rad, math.radians(pilot.robot.min_gimbal_deg)), top_rad)
        is_facing = pilot.camera.axes[2] @ unit(ahead_m[first] - here_m) > math.cos(1.3 * half_rad)
        is_facing |= pilot.is_facing(yaw_rad, 15) and abs(pitch_rad - pilot.gimbal_pitch_rad) < 0.2
        is_fresh = pilot.distance_m(pilot.view.position_m) < self._tuning.creep_mps * FRESH_S
        least_mps = self._tuning.creep_mps if is_facing and is_fresh else 0.01
        return pilot.steer(
            target_m, yaw_rad, pitch_rad, min(max(0.8 * (first - 2), least_mps), max_mps)
        )

    @property
    def _turn_rad(self) -> float:
        """How far the drone must turn to have looked all round."""
        return math.tau - self._pilot.lens.width_px / self._pilot.lens.focal_px

    @property
    def _has_turned(self) -> bool:
        return bool(self._scan) and self._scan[-1][0] - self._scan[0][0] >= self._turn_rad

    @property
    def _scan_s(self) -> float:
        return 360 / self._scan_deg_s

    @property
    def _scan_deg_s(self) -> float:
        wanted = DARK_SCAN_DEG_S if self._scout.is_dark else SCAN_DEG_S
        return min(wanted / max(self._tuning.zoom / 2, 1), self._pilot.robot.max_yaw_deg_s)

    def draw_overhead(self, is_anew: bool) -> None:
        """Bring what may pass overhead up to date in the map."""
        space, line, place_m = self._scout.space, self._scout.line, self._pilot.position_m
        while self._scan and math.dist(self._scan[0][1][:2], place_m[:2]) > SCAN_RADIUS_M:
            self._scan.popleft()
        if is_anew:
            ground_m = float(line.ground_m(*place_m[:2]))
            self._overhead_m = overhead_m(space, place_m, ground_m, line.axis_m)
        if is_anew or len(self._overhead_m):
            self._overhead_m = self._overhead_m[~space.is_seen(self._overhead_m[:, 0])]
            space.draw("overhead", self._overhead_m[:, 0])

    def where_seen_m(self, obstacle_m: np.ndarray) -> np.ndarray:
        """Give the place to look at for an obstacle, which may be drawn from farther off."""
        is_drawn = np.linalg.norm(self._overhead_m[:, 0] - obstacle_m, axis=1) < NODE_M
        return self._overhead_m[is_drawn.argmax(), 1] if is_drawn.any() else obstacle_m

    def _climb(self, target_m: np.ndarray, seen_m: float, max_mps: float) -> DroneCommand:
        """Turn on the spot, looking up, and rise only as far as a whole turn has examined."""
        pilot, scan = self._pilot, self._scan
        step_rad, self._is_scanning = (
            np.clip(wrap_angle(pilot.heading_rad - self._heading_rad), -math.pi, 0.6),
            True,
        )
        scan.append((scan[-1][0] + step_rad if scan else 0.0, pilot.position_m))
        self._heading_rad = pilot.heading_rad
        while len(scan) > 1 and scan[-1][0] - scan[1][0] >= self._turn_rad:
            scan.popleft()
        ceiling_m = scan[0][1][2] + (
            HEADROOM_M - self._tuning.keep_out_m if self._has_turned else FIRST_RISE_M
        )
        room_m = max(ceiling_m - pilot.position_m[2], seen_m - 2, 0.01)
        rate_deg_s = self._scan_deg_s
        if pilot.is_facing(pilot.yaw_to(self._scout.line.axis_m), 30):  # where the wires gather
            rate_deg_s = min(rate_deg_s, DARK_SCAN_DEG_S)
        pitch_rad = math.radians(pilot.robot.max_gimbal_deg)
        command = pilot.steer(target_m, pilot.heading_rad, pitch_rad, min(1.3 * room_m, max_mps))
        forward, left, up = command.velocity_mps
        share = min(SCAN_LEVEL_MPS / (math.hypot(forward, left) + 1e-9), 1)
        velocity_mps = share * forward, share * left, up
        return replace(command, velocity_mps=velocity_mps, yaw_rate_rad_s=math.radians(rate_deg_s))
