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
from gridpatrol.geometry.transforms import Vec, pose_of, rotvec_to_matrix
from gridpatrol.interfaces.episode import checked_action

TICK_S = 0.1
MAX_MPS = 0.25
MAX_RAD_S = 1.5
MAX_OPENING_M = 0.08
ACTION_SIZE = 10
TARGET_ROLE = "local-remote"
FORCE_LIMIT_N, TORQUE_LIMIT_NM = 80.0, 1.0  # on the knob, unless a scenario sets others
MAX_DETENT_NM = 1.5  # of the stiffest switch that there is
# The camera on the hand, as calibrated: above and behind the fingers, and tipped toward them.
CAMERA_MOUNT = pose_of(rotvec_to_matrix((-math.radians(15), 0, 0)), (0, -0.055, -0.075))


def door_pose(origin_m: Vec, yaw_rad: float) -> np.ndarray:
    """Of a drawing's axes (x right, y up, z out), given the yaw of the way into the door."""
    sin, cos = math.sin(yaw_rad), math.cos(yaw_rad)
    return pose_of(np.array([[sin, 0, -cos], [-cos, 0, -sin], [0, 1, 0]]), origin_m)


@dataclass(frozen=True)
class DrawnKnob:
    """One selector switch, as the door's drawing has it."""

    role: str
    place_m: tuple[float, float]  # right of the door's middle, and above the floor
    positions_rad: tuple[float, ...]  # anticlockwise from up, as one faces the door
    legends: tuple[str, ...]  # one for each position

    @property
    def remote_rad(self) -> float:
        return self.positions_rad[self.legends.index("REMOTE")]


@dataclass(frozen=True)
class KnobBriefing:
    """The door's drawing, which is exact, and its pose in the robot's axes, which is not."""

    knobs: tuple[DrawnKnob, ...]
    door_m: Vec  # the drawing's origin, to 4 cm each way
    door_yaw_rad: float  # of the way into the door, to 8 degrees
    time_limit_s: float
    lens: Intrinsics
    force_limit_n: float = FORCE_LIMIT_N  # on the knob, besides the grip
    torque_limit_nm: float = TORQUE_LIMIT_NM  # on the knob, about its axis

    @property
    def target(self) -> DrawnKnob:
        return next(knob for knob in self.knobs if knob.role == TARGET_ROLE)

    @property
    def door(self) -> np.ndarray:
        return door_pose(self.door_m, self.door_yaw_rad)


@dataclass(frozen=True)
class ArmCommand:
    """An action in physical units. Velocities are the hand's, in the robot's axes."""

    velocity_mps: Vec = (0.0, 0.0, 0.0)
    angular_velocity_rad_s: Vec = (0.0, 0.0, 0.0)
    opening_m: float = MAX_OPENING_M / 2
    finish: bool = False
    decline: bool = False
    skip_segmentation: bool = False  # of the next frame

    def to_action(self) -> np.ndarray:
        closing = 1 - 2 * self.opening_m / MAX_OPENING_M
        flags = (self.finish, self.decline, self.skip_segmentation)
        values = [
            *np.divide(self.velocity_mps, MAX_MPS),
            *np.divide(self.angular_velocity_rad_s, MAX_RAD_S),
            closing,
            *flags,
        ]
        return np.clip(values, -1, 1).astype(np.float32)

    @classmethod
    def from_action(cls, action: np.ndarray) -> Self:
        values = checked_action(action, ACTION_SIZE)
        x, y, z = (values[:3] * MAX_MPS / max(np.linalg.norm(values[:3]), 1)).tolist()
        roll, pitch, yaw = (values[3:6] * MAX_RAD_S / max(np.linalg.norm(values[3:6]), 1)).tolist()
        opening_m = float(1 - values[6]) * MAX_OPENING_M / 2
        return cls((x, y, z), (roll, pitch, yaw), opening_m, *(values[7:] > 0.5).tolist())
