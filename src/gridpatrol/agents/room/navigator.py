"""The default controllers for the room.

It looks round, and explores if need be, until the localizer is sure. It drives to the ordered
cabinet, round whatever the depth camera shows. Then it faces the door, finds the row of knobs in
the mask, and docks on that.
"""

import math
from collections.abc import Generator, Iterator
from itertools import takewhile

import numpy as np

from gridpatrol.agents.knob.blind import operate_blind
from gridpatrol.agents.knob.door_finder import (
    MATCH_M,
    detect_knobs,
    fit_door_plane,
    match_drawing_m,
)
from gridpatrol.agents.knob.framing import half_slopes
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.room.driver import Drive, Driver
from gridpatrol.agents.room.route import Router
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.planar import se2_apply, se2_between, se2_compose
from gridpatrol.geometry.transforms import pose_of, yaw_and_pitch
from gridpatrol.interfaces.arm import door_pose
from gridpatrol.interfaces.door import DrawnKnob, WorkOrder
from gridpatrol.interfaces.floor_plan import DRIVABLE_M, STAND_OFF_M
from gridpatrol.interfaces.mobile_base import (
    TICK_S,
    BaseCommand,
    RoomBriefing,
    SwitchoverCommand,
    camera_view,
    is_sure,
)
from gridpatrol.interfaces.robots import ArmSpec

SEARCH_RAD_S, MAX_SEARCHES = 0.8, 4
# Less than half a cabinet, so that a neighbour's knobs cannot be taken for the ordered one's.
DOOR_SEARCH_RADIUS_M, SEARCH_HEIGHT_M = 0.3, 0.03
SIGHTING_M = 1.0  # from the door: as near as the camera can be and still see the highest knobs
ASIDE_M, BACK_UP_M = 0.14, 0.35
# Each is a range, and how far to look past the middle of the row; None is straight at the door.
STANCES = ((SIGHTING_M, None), (0.88, 0.0), (0.88, 0.2), (0.88, -0.2), (SIGHTING_M, 0.0))
NEAREST_STANCE = 0.72, 0.0  # for a lens so wide that the row fits, and whose knobs are small
LOOKS = 3
MAX_SIGHTING_M = 1.8  # any farther back, and it could not turn in the narrowest aisle
STAND_OFFS_M = np.linspace(STAND_OFF_M, MAX_SIGHTING_M, 20)
MAX_STOP_M = 1.2  # from the door, where the route ends
REAR_M = 0.5  # the room that the base's tail needs
ASIDES_M = np.array([0, 0.06, -0.06, 0.12, -0.12, 0.18, -0.18])  # of the parking place
KNOB_REACH_M = 0.02  # from its pivot: what must be in view to find its middle


def sighting_range_m(
    lens: Intrinsics, robot: ArmSpec, row_width_m: float, row_height_m: float
) -> float:
    """How far from the door the base must stand for a row of knobs to fit in the picture."""
    ahead_m, _, height_m = robot.base.camera_m
    needed_m = np.array([row_width_m / 2, abs(row_height_m - height_m)]) + KNOB_REACH_M
    return float(ahead_m + (needed_m / half_slopes(lens)).max())


def docking_knobs(order: WorkOrder) -> list[DrawnKnob]:
    """Choose the knobs by the work, and all level with them, which could be taken for those."""
    heights_m = [knob.place_m[1] for knob in order.landmarks]
    return [
        knob
        for knob in order.knobs
        if any(abs(knob.place_m[1] - m) < SEARCH_HEIGHT_M + MATCH_M for m in heights_m)
    ]


class Navigator:
    def __init__(self, briefing: RoomBriefing, driver: Driver) -> None:
        self._driver, self._front = driver, briefing.front
        right_m = briefing.order.work_m[0]
        self._landmarks = docking_knobs(briefing.order)
        self._lens, self._robot = briefing.lens, briefing.robot
        self._parking = np.array(
            [-self._robot.workspace.parking_m, -right_m, 0]
        )  # in the front's axes
        self._router = Router(briefing, driver)
        # Beside a wall it parks a little to one side, and in a narrow aisle it stands nearer.
        asides_m = np.outer(ASIDES_M, (0, 1, 0))
        rooms_m = briefing.plan.room_m(se2_compose(self._front, self._parking + asides_m))
        self._parking += asides_m[rooms_m.clip(max=DRIVABLE_M).argmax()]
        line = np.column_stack([-STAND_OFFS_M, np.full(len(STAND_OFFS_M), self._parking[1])])
        rooms_m = briefing.plan.room_m(line_m := se2_apply(self._front, line))
        self._stop_m = line_m[np.where(STAND_OFFS_M <= MAX_STOP_M, rooms_m, 0).argmax()]
        self._max_range_m = STAND_OFFS_M[np.cumprod(rooms_m > REAR_M)[1:].sum()]

    def _until_sure(self, drive: Drive) -> Drive:
        return takewhile(lambda _: not is_sure(self._driver.sigmas), drive)

    def _look_round(self) -> Drive:
        """Turn once on the spot, beginning toward the cabinet."""
        driver = self._driver
        way = math.copysign(1, se2_between(driver.pose, np.append(self._stop_m, 0))[1])
        for _ in range(round(math.tau / SEARCH_RAD_S / TICK_S)):
            self._router.look()
            yield driver.move(0, way * SEARCH_RAD_S)

    def _get_to_cabinet(self) -> Generator[BaseCommand, None, bool]:
        """Look round and explore until the localizer is sure, and say if it still is at the end."""
        driver = self._driver
        for _ in range(MAX_SEARCHES):
            yield from self._until_sure(self._look_round())
            if not (is_sure(driver.sigmas) or driver.observation["depth_m"].any()):
                break
            yield from self._until_sure(self._router.explore())
            if is_sure(driver.sigmas):
                yield from self._router.drive_to(lambda: self._stop_m)
                yield from driver.turn_by(se2_between(driver.pose, self._front)[2])
                if is_sure(driver.sigmas) and math.dist(driver.pose[:2], self._stop_m) < 1:
                    return True
        return False

    def _front_in_view(self) -> np.ndarray | None:
        """Measure the doors' pose in the robot's axes, from depth and the row of knobs."""
        seen, view = self._driver.observation, camera_view(self._lens, self._robot)
        x_m, y_m, yaw_rad = se2_between(self._driver.pose, self._front)
        door = door_pose((x_m, y_m, 0), yaw_rad)
        fitted = fit_door_plane(door, view, seen["depth_m"], DOOR_SEARCH_RADIUS_M)
        if fitted is None:
            return None
        knobs_m = detect_knobs(view, seen["mask"], fitted)
        shift_m = match_drawing_m(knobs_m, self._landmarks, (DOOR_SEARCH_RADIUS_M, SEARCH_HEIGHT_M))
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
            stance_m = min(range_m + back_m, self._max_range_m)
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
            yield from driver.roll(
                max(-BACK_UP_M, se2_between(driver.pose, self._front)[0] - self._max_range_m)
            )
            ahead_m, left_m, _ = se2_between(driver.odometry_pose, parking)
            yield from driver.turn_by(math.atan2(left_m, ahead_m))
        else:
            yield from driver.turn_by(se2_between(driver.odometry_pose, parking)[2])
        yield from driver.roll(se2_between(driver.odometry_pose, parking)[0])
        yield from driver.turn_by(se2_between(driver.odometry_pose, parking)[2])

    def park(self) -> Drive:
        """Drive to the cabinet, park, and set `driver.door`. If it gets lost, end early."""
        driver = self._driver
        if not (yield from self._get_to_cabinet()):
            return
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
