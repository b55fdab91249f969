"""What an arm's controller and its env agree on: the briefing, the action and its limits.

The robot's axes: x forward, y left, z up, from the floor under its base. The hand's: origin
between the fingertips, z out along the fingers, x along the line that they close on, y away
from the camera.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.transforms import Vec, as_vec, pose_of
from gridpatrol.interfaces.door import TO_REMOTE, DrawnFitting, DrawnKnob, TicketStep, WorkOrder
from gridpatrol.interfaces.episode import validate_action
from gridpatrol.interfaces.robots import ArmSpec

TICK_S = 0.1
ACTION_SIZE = 10
FORCE_LIMIT_N, TORQUE_LIMIT_NM = 80.0, 1.0  # on the knob, unless a scenario sets others


def door_pose(origin_m: Vec, yaw_rad: float) -> np.ndarray:
    """Return a door's pose (x right, y up, z out), given the yaw of the way into it."""
    sin, cos = math.sin(yaw_rad), math.cos(yaw_rad)
    return pose_of(np.array([[sin, 0, -cos], [-cos, 0, -sin], [0, 1, 0]]), origin_m)


@dataclass(frozen=True)
class KnobBriefing:
    """The door's drawing, the ticket, and the door's rough pose in the robot's axes."""

    knobs: tuple[DrawnKnob, ...]
    door_m: Vec  # the drawing's origin, to 4 cm each way
    door_yaw_rad: float  # of the way into the door, to 8 degrees
    time_limit_s: float
    lens: Intrinsics
    robot: ArmSpec
    force_limit_n: float = FORCE_LIMIT_N  # on the knob, besides the grip
    torque_limit_nm: float = TORQUE_LIMIT_NM  # on the knob, about its axis
    fittings: tuple[DrawnFitting, ...] = ()
    ticket: tuple[TicketStep, ...] = TO_REMOTE
    drawing_error_m: float = 0.0  # the most that a control's place is said to be off

    @property
    def order(self) -> WorkOrder:
        return WorkOrder(self.knobs, self.fittings, self.ticket, self.drawing_error_m)

    @property
    def camera_mount(self) -> np.ndarray:
        """The wrist camera's calibrated pose in the hand's axes, as a 4 x 4 matrix."""
        return self.robot.camera.pose

    @property
    def target(self) -> DrawnKnob:
        """The first knob to turn: with no ticket, the local/remote one."""
        return next(control for control in self.order.visited if isinstance(control, DrawnKnob))

    @property
    def door(self) -> np.ndarray:
        return door_pose(self.door_m, self.door_yaw_rad)


@dataclass(frozen=True)
class ArmCommand:
    """An action in physical units. Velocities are the hand's, in the robot's axes."""

    velocity_mps: Vec = (0.0, 0.0, 0.0)
    angular_velocity_rad_s: Vec = (0.0, 0.0, 0.0)
    opening_m: float = 0.04  # wider than any handle
    finish: bool = False
    decline: bool = False
    skip_segmentation: bool = False  # of the next frame

    def to_action(self, robot: ArmSpec) -> np.ndarray:
        velocity = np.divide(self.velocity_mps, robot.hand.max_mps)
        spin = np.divide(self.angular_velocity_rad_s, robot.hand.max_rad_s)
        closing = 1 - 2 * self.opening_m / robot.gripper.max_opening_m
        flags = self.finish, self.decline, self.skip_segmentation
        return np.clip([*velocity, *spin, closing, *flags], -1, 1).astype(np.float32)

    @classmethod
    def from_action(cls, action: np.ndarray, robot: ArmSpec) -> Self:
        values = validate_action(action, ACTION_SIZE)
        velocity, spin = (
            as_vec(part * limit / max(np.linalg.norm(part), 1))
            for part, limit in (
                (values[:3], robot.hand.max_mps),
                (values[3:6], robot.hand.max_rad_s),
            )
        )
        opening_m = float(1 - values[6]) * robot.gripper.max_opening_m / 2
        return cls(velocity, spin, opening_m, *(values[7:] > 0.5).tolist())
