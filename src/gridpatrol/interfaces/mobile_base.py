"""What the mobile base's controller, its localizer and its env agree on."""

import hashlib
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.planar import se2_apply
from gridpatrol.geometry.registration import SecondCamera
from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces import arm
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.door import TO_REMOTE, DrawnFitting, DrawnKnob, TicketStep, WorkOrder
from gridpatrol.interfaces.episode import validate_action
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.robots import ArmSpec

TICK_S = 0.25
ACTION_SIZE = 5
SURE_SIGMA_M = 0.12  # three of these fall short of half a cabinet
SURE_SIGMA_RAD = 0.5
START_ERROR = np.array([1.0, 1.0, np.radians(20)])  # the most, of a start that is known
_ORIGIN = np.zeros(3)


def switchover_action_size(robot: ArmSpec) -> int:
    return 3 + arm.action_size(robot)


def camera_view(lens: Intrinsics, robot: ArmSpec, pose: np.ndarray = _ORIGIN) -> Camera:
    """Return the navigation camera of a robot that stands at a planar pose."""
    return Camera.aimed(lens, se2_apply(pose, np.array(robot.base.camera_m)), pose[2], 0.0)


def is_sure(sigmas: np.ndarray) -> bool:
    """Say whether a pose with these standard deviations tells one cabinet from every other."""
    return bool(sigmas[:2].max() < SURE_SIGMA_M and sigmas[2] < SURE_SIGMA_RAD)


class CabinetSighting(NamedTuple):
    name: str
    frame: int  # of the lap, as the cabinet was passed
    side: int  # 1 on the left, and -1 on the right


@dataclass(frozen=True, eq=False)
class Lap:
    """A recording of one earlier lap through the aisles."""

    rgb: np.ndarray  # frames x height x width x 3
    depth_m: np.ndarray  # frames x height x width, float16; 0 where there is no reading
    steps: np.ndarray  # by odometry, from each frame to the next, in the first one's axes
    start: np.ndarray  # on the floor plan, exactly: the dock
    namings: np.ndarray  # for each of `names`: its frame and side
    names: tuple[str, ...]
    cabinets: tuple[int, ...]  # for each of `names`: which of the floor plan's it is

    @property
    def named(self) -> list[CabinetSighting]:
        rows = zip(self.names, self.namings.tolist(), strict=True)
        return [CabinetSighting(name, *row) for name, row in rows]

    def digest(self) -> bytes:
        """Hash what was recorded on the way."""
        total = hashlib.sha256(repr(self.rgb.shape).encode())
        for array in (self.rgb, self.depth_m, self.steps, self.start):
            total.update(np.ascontiguousarray(array).data)
        return total.digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lap) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
        )


@dataclass(frozen=True)
class RoomBriefing:
    cabinet: str  # the name on the work order
    plan: FloorPlan
    lap: Lap
    start: Vec | None  # x and y, each to 1 m, and the yaw, to 20 degrees; None if it is unknown
    knobs: tuple[DrawnKnob, ...]  # of the drawing of the named cabinet's door
    time_limit_s: float
    lens: Intrinsics  # of the navigation camera
    wrist_lens: Intrinsics
    robot: ArmSpec
    force_limit_n: float = arm.FORCE_LIMIT_N  # on the knob, besides the grip
    torque_limit_nm: float = arm.TORQUE_LIMIT_NM  # on the knob, about its axis
    fittings: tuple[DrawnFitting, ...] = ()
    ticket: tuple[TicketStep, ...] = TO_REMOTE
    drawing_error_m: float = 0.0  # the most that a control's place is said to be off
    thermal_camera: SecondCamera | None = None  # if it has a view of its own
    wrist_thermal_camera: SecondCamera | None = None

    @property
    def order(self) -> WorkOrder:
        return WorkOrder(self.knobs, self.fittings, self.ticket, self.drawing_error_m)

    @property
    def camera_mount(self) -> np.ndarray:
        """The wrist camera's calibrated pose in the hand's axes, as a 4 x 4 matrix."""
        return self.robot.camera.pose

    @property
    def front(self) -> np.ndarray:
        """The pose at the middle of the ordered cabinet's doors that faces into it."""
        return self.plan.fronts[self.lap.cabinets[self.lap.names.index(self.cabinet)]]

    @property
    def first_guess(self) -> np.ndarray:
        """Where dead reckoning begins: at `start`, or for want of one, at the lap's dock."""
        return np.array(self.start or self.lap.start)

    def at_door(self, door_m: Vec, door_yaw_rad: float) -> KnobBriefing:
        """Brief the arm, given the door's estimated pose in the robot's axes."""
        return KnobBriefing(
            **self.order._asdict(),
            door_m=door_m,
            door_yaw_rad=door_yaw_rad,
            time_limit_s=self.time_limit_s,
            lens=self.wrist_lens,
            robot=self.robot,
            force_limit_n=self.force_limit_n,
            torque_limit_nm=self.torque_limit_nm,
            thermal_camera=self.wrist_thermal_camera,
        )


@dataclass(frozen=True)
class BaseCommand:
    """An action in physical units."""

    speed_mps: float = 0.0
    turn_rad_s: float = 0.0  # to the left
    parked: bool = False
    decline: bool = False
    skip_segmentation: bool = False  # of the next frame

    def to_action(self, robot: ArmSpec) -> np.ndarray:
        flags = self.parked, self.decline, self.skip_segmentation
        motion = self.speed_mps / robot.base.max_mps, self.turn_rad_s / robot.base.max_rad_s
        return np.clip([*motion, *flags], -1, 1).astype(np.float32)

    @classmethod
    def from_action(cls, action: np.ndarray, robot: ArmSpec) -> Self:
        speed, turn, *flags = validate_action(action, ACTION_SIZE).tolist()
        return cls(
            speed * robot.base.max_mps, turn * robot.base.max_rad_s, *(x > 0.5 for x in flags)
        )


@dataclass(frozen=True)
class SwitchoverCommand:
    """The base obeys until it has parked, and then the arm. They share their last two flags."""

    rover: BaseCommand = BaseCommand()
    arm: ArmCommand = ArmCommand()  # noqa: RUF009

    def to_action(self, robot: ArmSpec, joints_rad: np.ndarray | None = None) -> np.ndarray:
        driving, working = self.rover.to_action(robot), self.arm.to_action(robot, joints_rad)
        return np.concatenate([driving[:3], working[:-2], np.maximum(driving[3:], working[-2:])])

    @classmethod
    def from_action(
        cls, action: np.ndarray, robot: ArmSpec, joints_rad: np.ndarray | None = None
    ) -> Self:
        values = validate_action(action, switchover_action_size(robot))
        return cls(
            BaseCommand.from_action(np.append(values[:3], values[-2:]), robot),
            ArmCommand.from_action(values[3:], robot, joints_rad),
        )
