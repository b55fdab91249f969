"""What an arm's controller and its env agree on: the briefing, the action and its limits.

The robot's axes: x forward, y left, z up, from the floor under its base. The hand's: origin
between the fingertips, z out along the fingers, x along the line that they close on, y away
from the camera.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.registration import SecondCamera
from gridpatrol.geometry.transforms import Vec, as_vec, pose_of
from gridpatrol.interfaces.door import (
    TARGET_ROLE,
    TO_REMOTE,
    DrawnFitting,
    DrawnKnob,
    TicketStep,
    WorkOrder,
)
from gridpatrol.interfaces.episode import validate_action
from gridpatrol.interfaces.kinematics import POSTURE_GAIN, Kinematics
from gridpatrol.interfaces.robots import ArmSpec

TICK_S = 0.1
ACTION_SIZE = 10  # of a twist
SUBSTEPS = 4  # in which a tick's twist is resolved into joint rates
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
    thermal_camera: SecondCamera | None = None  # if it has a view of its own

    @property
    def order(self) -> WorkOrder:
        return WorkOrder(self.knobs, self.fittings, self.ticket, self.drawing_error_m)

    @property
    def camera_mount(self) -> np.ndarray:
        """The wrist camera's calibrated pose in the hand's axes, as a 4 x 4 matrix."""
        return self.robot.camera.pose

    @property
    def target(self) -> DrawnKnob:
        """The local/remote knob, which a door of the user's own may lack."""
        for knob in self.knobs:
            if knob.role == TARGET_ROLE:
                return knob
        raise InputError(f'the controller turns "{TARGET_ROLE}", and this door has no such knob.')

    @property
    def door(self) -> np.ndarray:
        return door_pose(self.door_m, self.door_yaw_rad)


def action_size(robot: ArmSpec) -> int:
    """Count an action's numbers: the motion's, and then the fingers' and three flags."""
    return ACTION_SIZE if robot.action == "twist" else len(robot.joints) + 4


@dataclass(frozen=True)
class ArmCommand:
    """An action in physical units. Velocities are the hand's, in the robot's axes."""

    velocity_mps: Vec = (0.0, 0.0, 0.0)
    angular_velocity_rad_s: Vec = (0.0, 0.0, 0.0)
    opening_m: float = 0.04  # wider than any handle
    finish: bool = False
    decline: bool = False
    skip_segmentation: bool = False  # of the next frame
    joint_rates_rad_s: tuple[float, ...] = ()  # with `action: joints`

    def _joint_shares(self, robot: ArmSpec, joints_rad: np.ndarray | None) -> np.ndarray:
        """Give each joint's rate over its greatest, with the hand's twist resolved into them."""
        kinematics, twist = Kinematics(robot), (*self.velocity_mps, *self.angular_velocity_rad_s)
        rates = np.array(self.joint_rates_rad_s or [0.0] * len(robot.joints))
        if any(twist):
            if joints_rad is None:
                raise ValueError('with "action: joints", give to_action the observed "joints_rad".')
            after_rad, motion = np.array(joints_rad, float), np.append(twist, rates)
            for _ in range(SUBSTEPS):
                kinematics.step(after_rad, motion, TICK_S / SUBSTEPS, POSTURE_GAIN)
            rates = (after_rad - joints_rad) / TICK_S
        return rates / kinematics.max_rad_s

    def to_action(self, robot: ArmSpec, joints_rad: np.ndarray | None = None) -> np.ndarray:
        """Lay it out as the robot takes it. To turn a twist into joint rates takes `joints_rad`."""
        velocity = np.divide(self.velocity_mps, robot.hand.max_mps)
        spin = np.divide(self.angular_velocity_rad_s, robot.hand.max_rad_s)
        is_twist = robot.action == "twist"
        motion = [*velocity, *spin] if is_twist else self._joint_shares(robot, joints_rad).tolist()
        closing = 1 - 2 * self.opening_m / robot.gripper.max_opening_m
        flags = self.finish, self.decline, self.skip_segmentation
        return np.clip([*motion, closing, *flags], -1, 1).astype(np.float32)

    @classmethod
    def from_action(
        cls, action: np.ndarray, robot: ArmSpec, joints_rad: np.ndarray | None = None
    ) -> Self:
        """Read an action. Given `joints_rad`, joint rates come back as the twist that they make."""
        values = validate_action(action, action_size(robot))
        twist, rates = np.zeros((2, 3)), []
        if robot.action == "twist":
            limits, parts = [[robot.hand.max_mps], [robot.hand.max_rad_s]], values[:6].reshape(2, 3)
            twist = parts * limits / np.linalg.norm(parts, axis=1, keepdims=True).clip(1)
        else:
            rates = (values[:-4] * [joint.max_rad_s for joint in robot.joints]).tolist()
        if rates and joints_rad is not None:
            twist, rates = (Kinematics(robot).forward(joints_rad)[1] @ rates).reshape(2, 3), []
        opening_m = float(1 - values[-4]) * robot.gripper.max_opening_m / 2
        finish, decline, skip = (values[-3:] > 0.5).tolist()
        return cls(
            as_vec(twist[0]), as_vec(twist[1]), opening_m, finish, decline, skip, tuple(rates)
        )
