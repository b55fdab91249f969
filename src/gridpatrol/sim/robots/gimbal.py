"""A drone's gimbal and zoom, which follow their commands at limited speeds."""

import math

from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.interfaces.still_camera import ZOOM_PER_S


def _slewed(now: float, wanted: float, per_s: float, time_s: float) -> tuple[float, float]:
    """Give where an axis is after some time, and how fast it is still moving."""
    if abs(wanted - now) <= per_s * time_s:
        return wanted, 0.0
    speed = math.copysign(per_s, wanted - now)
    return now + speed * time_s, speed


class Gimbal:
    """It keeps the cameras level. Its yaw is from the airframe's heading, to the left."""

    def __init__(self, robot: DroneSpec, pitch_rad: float) -> None:
        self._max_rad_s = math.radians(robot.max_gimbal_deg_s)
        self.pitch_rad, self.yaw_rad, self.zoom = pitch_rad, 0.0, 1.0
        self.pitch_rad_s = self.yaw_rad_s = 0.0

    def follow(self, command: DroneCommand, time_s: float) -> None:
        pace = self._max_rad_s, time_s
        self.pitch_rad, self.pitch_rad_s = _slewed(self.pitch_rad, command.gimbal_pitch_rad, *pace)
        self.yaw_rad, self.yaw_rad_s = _slewed(self.yaw_rad, command.gimbal_yaw_rad, *pace)
        reach = ZOOM_PER_S**time_s
        self.zoom = min(max(command.zoom, self.zoom / reach), self.zoom * reach)
