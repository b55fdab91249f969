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
ACTION_SIZE = 8  # without a still camera
SPARE_PHOTOS = 2  # beyond one for each string
MIN_HEIGHT_SHARE = 0.25  # of a photograph, that a string's length must fill


class PhotoRule(Settings):
    """What a well-framed photograph must also meet to show a string's discs."""

    band: Literal["either", "visible", "thermal", "both"] = "either"
    """Which of the two pictures must show the discs."""
    mm_per_px: float = Field(45.0, ge=1, le=1000)
    """The most that one pixel may cover at the string."""
    blur_px: float = Field(1.0, ge=0.1, le=100)
    """The farthest that the string may move during the exposure."""
    contrast_to_noise: float = Field(3.0, ge=0, le=100)
    """The discs must stand out from what is beside them by this many times the noise."""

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
    shutter: bool = False  # keeps the frame that was just observed, or takes a still of its instant
    finish: bool = False
    skip_segmentation: bool = False  # of the next frame
    # These two act only where there is a still camera.
    gimbal_yaw_rad: float = 0.0  # from the heading, to the left
    zoom: float = 1.0

    def to_action(self, robot: DroneSpec) -> np.ndarray:
        flags = self.shutter, self.finish, self.skip_segmentation
        values = [*self.velocity_mps, self.yaw_rate_rad_s, self.gimbal_pitch_rad, *flags]
        values += [self.gimbal_yaw_rad, math.log(max(self.zoom, 1))]
        action = (np.array(values) / _action_scales(robot))[: action_size(robot)]
        return action.clip(-1, 1).astype(np.float32)

    @classmethod
    def from_action(cls, action: np.ndarray, robot: DroneSpec) -> Self:
        """Read an action. One that leaves out the still camera's numbers leaves it at rest."""
        size = ACTION_SIZE if np.shape(action) == (ACTION_SIZE,) else action_size(robot)
        values = _action_scales(robot)
        values[:size] *= validate_action(action, size)
        values[size:] = 0
        forward, left, up, yaw_rate, pitch, *flags, yaw, log_zoom = values.tolist()
        slowing = max(math.hypot(forward, left) / robot.max_level_mps, 1)
        velocity = (
            forward / slowing,
            left / slowing,
            _within(up, -robot.max_descent_mps, robot.max_climb_mps),
        )
        pitch = _within(
            pitch, math.radians(robot.min_gimbal_deg), math.radians(robot.max_gimbal_deg)
        )
        max_yaw = math.radians(robot.max_gimbal_yaw_deg)
        shutter, finish, skip = (flag > 0.5 for flag in flags)
        aim = _within(yaw, -max_yaw, max_yaw), math.exp(max(log_zoom, 0))
        return cls(velocity, yaw_rate, pitch, shutter, finish, skip, *aim)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def action_size(robot: DroneSpec) -> int:
    """A still camera adds the gimbal's yaw and the zoom."""
    return ACTION_SIZE + (2 if robot.still else 0)


def _action_scales(robot: DroneSpec) -> np.ndarray:
    """Return what 1 means in each element of the longest action. The zoom's is a logarithm."""
    level_mps, up_mps = robot.max_level_mps, max(robot.max_climb_mps, robot.max_descent_mps)
    flight = level_mps, level_mps, up_mps, math.radians(robot.max_yaw_deg_s), math.pi / 2
    log_zoom = math.log(robot.still.max_zoom) if robot.still else 0.0
    return np.array([*flight, 1, 1, 1, math.pi, max(log_zoom, 1e-9)])
