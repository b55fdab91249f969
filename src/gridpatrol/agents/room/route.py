"""Driving to a place on the floor plan, round all that the costmap holds."""

import math
from collections.abc import Callable

import numpy as np

from gridpatrol.agents.room.costmap import Costmap
from gridpatrol.agents.room.driver import Drive, Driver
from gridpatrol.geometry.grid import Roadmap
from gridpatrol.geometry.planar import se2_apply, se2_between, se2_compose
from gridpatrol.interfaces.floor_plan import DRIVABLE_M
from gridpatrol.interfaces.mobile_base import BaseCommand, RoomBriefing, camera_view

OPEN_M = 0.3  # of clearance on the plan, for a cell to be searched at all
BODY_M = 0.56  # the base drives no nearer than this to anything
LOOK_AHEAD_CELLS, CORNER_CUT_M = 9, 0.04
AHEAD_M = np.linspace(0, 1.6, 17)  # where it checks that the way is free
STOPPING_S = 1.3
NARROW_MPS, MPS_PER_SPARE_M = 0.35, 2.5  # its speed in a squeeze, and how that rises with room
ARRIVED_M, PASSED_M = 0.06, 0.25
JUMP = np.array(
    [0.3, 0.3, 0.15]
)  # of the pose in a tick, past which the localizer changed its mind
REPLAN_S = 0.5
BLOCKED_MPS, BLOCKED_S = 0.1, 3.0
DOUBT_S, FACED_RAD = 1.0, 0.2  # blocked for so long, it turns to face what may have walked on
STUCK_S, STUCK_M, BACK_UP_M, TRUSTED_M = 10.0, 0.2, 0.2, 2.0
CHECKED_CELLS, UNSEEN_MPS = 14, 0.55  # it slows if floor beside so much of its path is unseen
LOOK_WITHIN_M, LOOK_RAD_S = 1.15, 0.9
MAX_FRAME_AGE_S = 0.6


class Router:
    """Plans by Dijkstra's algorithm, follows by pure pursuit, and slows for what is ahead."""

    def __init__(self, briefing: RoomBriefing, driver: Driver) -> None:
        self._driver, self._max_mps = driver, briefing.robot.base.max_mps
        self._costmap = Costmap(
            briefing.plan, camera_view(briefing.lens, briefing.robot), driver.pose
        )
        grid, clearances_m = briefing.plan.clearances
        self._roadmap = Roadmap(grid, clearances_m > OPEN_M)
        self._drivable_m = grid.centres_m()[clearances_m > DRIVABLE_M]
        self._last, self._free_s = (driver.pose, driver.odometry_pose), driver.time_s
        self._visited_m = driver.pose[None, :2]  # where it has looked round, and last, is to next

    def look(self) -> None:
        """Take in this tick's depth. If the pose has jumped, all that was seen moves with it."""
        driver, costmap = self._driver, self._costmap
        expected = se2_compose(self._last[0], se2_between(self._last[1], driver.odometry_pose))
        self._last = driver.pose, driver.odometry_pose
        if (np.abs(se2_between(expected, driver.pose)) > JUMP).any():
            jump = se2_compose(driver.pose, se2_between(expected, np.zeros(3)))
            costmap.points_m = se2_apply(jump, costmap.points_m)
            costmap.start_at(driver.pose)
            self._visited_m = se2_apply(jump, self._visited_m)
        if not (driver.is_blind or driver.observation["frame_age_s"]):
            costmap.see(driver.pose, driver.observation["depth_m"], driver.time_s)

    def _look_ahead_m(self, path_m: np.ndarray) -> np.ndarray:
        """Choose the farthest point of a path that can be driven straight to, cutting no corner."""
        place_m, room_m = self._driver.pose[:2], self._costmap.room_m
        least_m = min(room_m(np.vstack([place_m, path_m])).min(), DRIVABLE_M + 0.1) - CORNER_CUT_M
        for point_m in path_m[:3:-2]:
            if room_m(np.linspace(place_m, point_m, 8)).min() > least_m:
                return point_m
        return path_m[min(3, len(path_m) - 1)]

    def _safe_mps(self, left_m: float) -> float:
        """Give the speed at which it can stop short of what lies straight ahead."""
        rooms_m = self._costmap.room_m(se2_apply(self._driver.pose, np.outer(AHEAD_M, (1, 0))))
        is_blocked = (rooms_m < min(BODY_M, rooms_m[0] - 0.01)) & (left_m + 0.1 > AHEAD_M)
        free_m = AHEAD_M[is_blocked.argmax() - 1] if is_blocked.any() else math.inf
        spare_m = max(rooms_m[:6].min() - BODY_M, 0)
        return min(free_m / STOPPING_S, NARROW_MPS + MPS_PER_SPARE_M * spare_m, self._max_mps)

    def _get_unstuck(self) -> Drive:
        """Forget what is far off, which may have walked away, and back up to see what is near."""
        driver, costmap = self._driver, self._costmap
        ranges_m = np.linalg.norm(costmap.points_m[:, :2] - driver.pose[:2], axis=1)
        costmap.points_m = costmap.points_m[ranges_m < TRUSTED_M]
        if costmap.room_m(se2_apply(driver.pose, np.array([[-BACK_UP_M, 0]]))) > BODY_M:
            yield from driver.roll(-BACK_UP_M)

    def _look_at_doubt(self) -> BaseCommand | None:
        """Face what is in the way, until the camera sees through it or it proves to stand still."""
        driver = self._driver
        if (point_m := self._costmap.nearest_doubt_m(driver.pose[:2])) is None:
            return None
        ahead_m, aside_m, _ = se2_between(driver.pose, point_m)
        bearing_rad = math.atan2(aside_m, ahead_m)
        if math.hypot(ahead_m, aside_m) > LOOK_WITHIN_M or abs(bearing_rad) < FACED_RAD:
            return None
        return driver.move(0, math.copysign(LOOK_RAD_S, bearing_rad))

    def _command_along(self, path_m: np.ndarray, goal_m: np.ndarray) -> BaseCommand:
        """Follow a path, but first turn to look at any floor close by that has not been seen."""
        driver, is_last = self._driver, len(path_m) <= LOOK_AHEAD_CELLS
        left_m = math.dist(driver.pose[:2], goal_m) if is_last else math.inf
        max_mps = self._safe_mps(left_m)
        self._free_s = driver.time_s if max_mps > BLOCKED_MPS else self._free_s
        if driver.time_s > self._free_s + BLOCKED_S:
            self._costmap.forget_glimpses(driver.pose[:2])
        if not driver.is_blind:
            if driver.observation["frame_age_s"] > MAX_FRAME_AGE_S:
                return driver.move(0, 0)
            if driver.time_s > self._free_s + DOUBT_S and (look := self._look_at_doubt()):
                return look
            unseen_m = self._costmap.unseen_near(path_m, BODY_M)
            ahead_m, aside_m = se2_apply(se2_between(driver.pose, np.zeros(3)), unseen_m).T
            if len(ranges_m := np.hypot(ahead_m, aside_m)) and ranges_m.min() < LOOK_WITHIN_M:
                return driver.move(0, math.copysign(LOOK_RAD_S, aside_m[ranges_m.argmin()]))
            max_mps = min(max_mps, UNSEEN_MPS) if len(unseen_m) else max_mps
        point_m = goal_m if is_last else self._look_ahead_m(path_m[:LOOK_AHEAD_CELLS])
        return driver.command_toward(driver.pose, point_m, left_m + ARRIVED_M, max_mps)

    def drive_to(self, goal_m: Callable[[], np.ndarray], arrived_m: float = ARRIVED_M) -> Drive:
        """Drive to a goal, which is asked for on every tick."""
        driver, roadmap = self._driver, self._roadmap
        planned_goal, planned_s, was_empty = -1, 0.0, False
        moved_s, moved_to_m = driver.time_s, driver.odometry_pose[:2]
        while True:
            self.look()
            ahead_m, aside_m, _ = se2_between(driver.pose, np.append(goal_m(), 0))
            left_m = math.hypot(ahead_m, aside_m)
            if left_m < arrived_m or (left_m < PASSED_M and ahead_m < abs(aside_m) / 2):
                return
            goal, is_empty = roadmap.nearest(goal_m()), not len(self._costmap.points_m)
            is_stale = driver.time_s >= planned_s + REPLAN_S and not (is_empty and was_empty)
            if goal != planned_goal or is_stale:
                paths = roadmap.paths_to([goal], self._costmap.costs_per_m()[roadmap.cells])
                planned_goal, planned_s, was_empty = goal, driver.time_s, is_empty
            path_m = paths.from_node(roadmap.nearest(driver.pose), CHECKED_CELLS)
            yield self._command_along(path_m, goal_m())
            if math.dist(driver.odometry_pose[:2], moved_to_m) < STUCK_M:
                if driver.time_s < moved_s + STUCK_S:
                    continue
                yield from self._get_unstuck()
            moved_s, moved_to_m = driver.time_s, driver.odometry_pose[:2]

    def explore(self) -> Drive:
        """Drive toward the place that is farthest from all that it has looked round from."""
        gaps_m = np.linalg.norm(self._drivable_m[:, None] - self._visited_m, axis=2).min(axis=1)
        self._visited_m = np.vstack([self._visited_m, self._drivable_m[gaps_m.argmax()]])
        return self.drive_to(lambda: self._visited_m[-1], arrived_m=1.0)
