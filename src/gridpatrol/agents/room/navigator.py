"""The default controllers for the room.

It turns until the localizer has placed it, and follows the aisles to the ordered cabinet. If it
cannot yet tell that cabinet from the next, it goes round until it can. Then it faces the door,
finds the row of knobs in the mask, and docks on that.
"""

import math
from collections.abc import Generator, Iterator

import numpy as np

from gridpatrol.agents.knob.blind import operate_blind
from gridpatrol.agents.knob.door_finder import detect_knobs, fit_door_plane, match_drawing_m
from gridpatrol.agents.knob.framing import half_slopes
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.room.driver import Drive, Driver
from gridpatrol.agents.room.route import Route, front_of
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.planar import se2_apply, se2_between, se2_compose
from gridpatrol.geometry.transforms import pose_of, yaw_and_pitch
from gridpatrol.interfaces.arm import door_pose
from gridpatrol.interfaces.mobile_base import (
    SURE_SIGMA_M,
    BaseCommand,
    RoomBriefing,
    SwitchoverCommand,
    camera_view,
)
from gridpatrol.interfaces.robots import ArmSpec

SEARCH_RAD_S = 0.7
SEARCH_S = 20.0
UNSURE_MPS = 0.6
ARRIVED_M = 0.05
DOOR_SEARCH_RADIUS_M = (
    0.3  # less than half a cabinet, so that a neighbour's knobs cannot be taken for its
)
SIGHTING_M = 1.0  # from the door: as near as the camera can be and still see the highest knobs
ASIDE_M, BACK_UP_M = 0.14, 0.35
# Each is a range, and how far to look past the middle of the row; None is straight at the door.
STANCES = ((SIGHTING_M, None), (0.88, 0.0), (0.88, 0.2), (0.88, -0.2), (SIGHTING_M, 0.0))
NEAREST_STANCE = 0.72, 0.0  # for a lens so wide that the row fits, and whose knobs are small
LOOKS = 3
MAX_SIGHTING_M = 1.8  # any farther back, and it could not turn in the narrowest aisle
KNOB_REACH_M = 0.02  # from its pivot: what must be in view to find its middle


def sighting_range_m(
    lens: Intrinsics, robot: ArmSpec, row_width_m: float, row_height_m: float
) -> float:
    """How far from the door the base must stand for a row of knobs to fit in the picture."""
    ahead_m, _, height_m = robot.base.camera_m
    needed_m = np.array([row_width_m / 2, abs(row_height_m - height_m)]) + KNOB_REACH_M
    return float(ahead_m + (needed_m / half_slopes(lens)).max())


class Navigator:
    def __init__(self, briefing: RoomBriefing, driver: Driver) -> None:
        self._briefing, self._driver, self._front = briefing, driver, front_of(briefing)
        right_m = briefing.order.work_m[0]
        self._landmarks = briefing.order.landmarks
        self._lens, self._robot = briefing.lens, briefing.robot
        self._parking = np.array(
            [-self._robot.workspace.parking_m, -right_m, 0]
        )  # in the front's axes
        self._stop_m = se2_apply(self._front, self._parking[:2]) * (1, 0)

    @property
    def _is_sure(self) -> bool:
        return self._driver.sigmas[0] < SURE_SIGMA_M

    def _route(self) -> Route:
        return Route(self._briefing.plan, self._driver.pose[:2], self._stop_m, self._is_sure)

    def _localize(self) -> Generator[BaseCommand, None, bool]:
        """Turn toward the way that the lap ran here, and on round if need be."""
        driver = self._driver
        look_ahead_m = self._route().advance(driver.pose[:2])[0]
        way = math.copysign(1, se2_between(driver.pose, np.append(look_ahead_m, 0))[1])
        while driver.sigmas[1] > SURE_SIGMA_M and driver.time_s < SEARCH_S:
            yield driver.move(0, way * SEARCH_RAD_S)
        return driver.sigmas[1] <= SURE_SIGMA_M

    def _follow_aisles(self) -> Drive:
        driver, route, was_sure = self._driver, self._route(), self._is_sure
        while True:
            look_ahead_m, left_m = route.advance(driver.pose[:2])
            if self._is_sure != was_sure or (left_m < ARRIVED_M and not self._is_sure):
                route, was_sure = self._route(), self._is_sure
                look_ahead_m, left_m = route.advance(driver.pose[:2])
            if left_m < ARRIVED_M and self._is_sure:
                return
            if left_m < 0.5:  # hold the aisle's line, where a near point would swing it about
                look_ahead_m = look_ahead_m + np.array(
                    [math.copysign(0.5, math.cos(driver.pose[2])), 0]
                )
            max_mps = self._robot.base.max_mps if self._is_sure else UNSURE_MPS
            yield driver.command_toward(driver.pose, look_ahead_m, left_m + ARRIVED_M, max_mps)

    def _front_in_view(self) -> np.ndarray | None:
        """Measure the doors' pose in the robot's axes, from depth and the row of knobs."""
        seen, view = self._driver.observation, camera_view(self._lens, self._robot)
        x_m, y_m, yaw_rad = se2_between(self._driver.pose, self._front)
        door = door_pose((x_m, y_m, 0), yaw_rad)
        fitted = fit_door_plane(door, view, seen["depth_m"], DOOR_SEARCH_RADIUS_M)
        if fitted is None:
            return None
        knobs_m = detect_knobs(view, seen["mask"], fitted)
        shift_m = match_drawing_m(knobs_m, self._landmarks, (DOOR_SEARCH_RADIUS_M, 0.03))
        if shift_m is None:
            return None
        door = fitted @ pose_of(position_m=(shift_m[0], 0, 0))
        return np.append(door[:2, 3], yaw_and_pitch(-door[:3, 2])[0])

    def _find_front(self) -> Generator[BaseCommand, None, np.ndarray | None]:
        """Look for the doors from several stances, since a knob may be small or out of frame."""
        driver = self._driver
        rights_m, heights_m = np.transpose([knob.place_m for knob in self._landmarks])
        row = se2_compose(self._front, np.array([0, -rights_m.mean(), 0]))
        fitting_m = sighting_range_m(
            self._lens,
            self._robot,
            np.ptp(rights_m),
            heights_m[np.abs(heights_m - self._robot.base.camera_m[2]).argmax()],
        )
        back_m = max(fitting_m - STANCES[1][0], 0)  # for a narrow lens
        nearer = [NEAREST_STANCE] if fitting_m < NEAREST_STANCE[0] else []
        for range_m, aside_rad in (*STANCES, *nearer):
            stance_m = min(range_m + back_m, MAX_SIGHTING_M)
            yield from driver.roll(se2_between(driver.pose, self._front)[0] - stance_m)
            if aside_rad is not None:
                ahead_m, left_m, _ = se2_between(driver.pose, row)
                yield from driver.turn_by(math.atan2(left_m, ahead_m) + aside_rad)
            for _ in range(LOOKS):
                yield BaseCommand()
                if (front := self._front_in_view()) is not None:
                    return front
            yield from driver.turn_by(se2_between(driver.pose, self._front)[2])
        return None

    def _dock(self, parking: np.ndarray) -> Drive:
        """Drive onto the parking pose, backing up first if it is far to one side."""
        driver = self._driver
        if abs(se2_between(parking, driver.odometry_pose)[1]) > ASIDE_M:
            yield from driver.roll(-BACK_UP_M)
            ahead_m, left_m, _ = se2_between(driver.odometry_pose, parking)
            yield from driver.turn_by(math.atan2(left_m, ahead_m))
        else:
            yield from driver.turn_by(se2_between(driver.odometry_pose, parking)[2])
        yield from driver.roll(se2_between(driver.odometry_pose, parking)[0])
        yield from driver.turn_by(se2_between(driver.odometry_pose, parking)[2])

    def park(self) -> Drive:
        """Drive to the cabinet, park, and set `driver.door`. If it gets lost, end early."""
        driver = self._driver
        if not (yield from self._localize()):
            return
        yield from self._follow_aisles()
        yield from driver.turn_by(se2_between(driver.pose, self._front)[2])
        expected = se2_between(driver.pose, self._front)
        seen = (
            expected if driver.is_blind or not self._landmarks else (yield from self._find_front())
        )
        if seen is not None:
            front = se2_compose(driver.odometry_pose, seen)
            yield from self._dock(se2_compose(front, self._parking))
            yield BaseCommand(parked=True)
            driver.door = se2_between(driver.odometry_pose, front)


def navigate(briefing: RoomBriefing, driver: Driver, is_blind: bool = False) -> Drive:
    """Park at the named cabinet: by the localizer and the mask, or blind by odometry alone."""
    driver.is_blind = is_blind
    driver.locate()
    return Navigator(briefing, driver).park()


def switch_over(
    briefing: RoomBriefing, driver: Driver, is_blind: bool = False
) -> Iterator[SwitchoverCommand]:
    yield from map(SwitchoverCommand, navigate(briefing, driver, is_blind))
    if driver.door is not None:
        yield from driver.work(driver.door, operate_blind if is_blind else operate)
