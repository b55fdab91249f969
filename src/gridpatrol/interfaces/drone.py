"""What a drone's controller and its env agree on: the action, its limits and the photo rule."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from gridpatrol.config.settings import Settings
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.episode import validate_action
from gridpatrol.interfaces.robots import DroneSpec

TICK_S = 0.25
ACTION_SIZE = 8
SPARE_PHOTOS = 2  # beyond one for each string
MIN_HEIGHT_SHARE = 0.25  # of a photograph, that a string's length must fill


class PhotoRule(Settings):
    """What a well-framed photograph must also meet to show a string's discs."""

    band: Literal["either", "visible", "thermal", "both"] = "either"
    mm_per_px: float = Field(45.0, ge=1, le=1000)  # at most, at the string
    blur_px: float = Field(1.0, ge=0.1, le=100)  # at most, of motion blur
    contrast_to_noise: float = Field(3.0, ge=0, le=100)  # at least

    def max_range_m(self, lens: Intrinsics) -> float:
        """The distance at which a pixel covers `mm_per_px`."""
        return self.mm_per_px / 1000 * lens.focal_px


class Finding(NamedTuple):
    """An overheating clamp, as a controller's `report()` lists it."""

    place_m: tuple[float, float, float]  # east, north and up from the launch point
    rise_k: float  # over a sound clamp


@dataclass(frozen=True)
class DroneCommand:
    """An action in physical units."""

    velocity_mps: tuple[float, float, float] = (0.0, 0.0, 0.0)  # forward, left, up
    yaw_rate_rad_s: float = 0.0
    gimbal_pitch_rad: float = 0.0
    shutter: bool = False  # keeps the frame that was just observed
    finish: bool = False
    skip_segmentation: bool = False  # of the next frame

    def to_action(self, robot: DroneSpec) -> np.ndarray:
        flags = self.shutter, self.finish, self.skip_segmentation
        values = *self.velocity_mps, self.yaw_rate_rad_s, self.gimbal_pitch_rad, *flags
        return np.clip(np.array(values) / _action_scales(robot), -1, 1).astype(np.float32)

    @classmethod
    def from_action(cls, action: np.ndarray, robot: DroneSpec) -> Self:
        values = validate_action(action, ACTION_SIZE)
        forward, left, up, yaw_rate, pitch, *flags = (values * _action_scales(robot)).tolist()
        slowing = max(math.hypot(forward, left) / robot.max_level_mps, 1)
        velocity = forward / slowing, left / slowing, up
        pitch = min(
            max(pitch, math.radians(robot.min_gimbal_deg)), math.radians(robot.max_gimbal_deg)
        )
        return cls(velocity, yaw_rate, pitch, *(x > 0.5 for x in flags))


def _action_scales(robot: DroneSpec) -> np.ndarray:
    """Return what 1 means in each element of an action."""
    level_mps, yaw_rad_s = robot.max_level_mps, math.radians(robot.max_yaw_deg_s)
    return np.array([level_mps, level_mps, robot.max_climb_mps, yaw_rad_s, math.pi / 2, 1, 1, 1])
