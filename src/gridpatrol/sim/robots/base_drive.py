"""Driving the mobile arm's base on its four wheels, with the arm held still."""

import math

import numpy as np

from gridpatrol.geometry.planar import wrap_angles
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.mobile_base import TICK_S, RoverCommand
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.chassis import WHEEL_RADIUS_M, WHEELS_M
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.robots.odometer import Odometer

STEPS_PER_UPDATE = 6
MAX_CHANGE = np.array([1.2, 3.0]) * STEPS_PER_UPDATE / RATE_HZ  # of speed and turn; it is tall
SKID_FACTOR = 1.5  # wheels that cannot steer act as if they were this much farther apart
TURN_GAIN = 0.15  # of the inner loop, which trims the wheels by the gyro
AT_REST = 0.1  # m/s and rad/s
WHEEL_NM = 60.0
_SIDES_M = np.array([side_m for _, side_m in WHEELS_M.values()])


class BaseDrive:
    def __init__(self, physics: Physics, robot: MobileArm, rng: np.random.Generator) -> None:
        self._physics, self._robot, self._odometer = physics, robot, Odometer(rng)
        self.rates, self._trim_rad_s = np.zeros(2), 0.0
        self.has_collided = False

    @property
    def pose(self) -> np.ndarray:
        """The truth."""
        base = self._robot.base
        return np.append(base[:2, 3], yaw_and_pitch(base[:3, 0])[0])

    @property
    def is_at_rest(self) -> bool:
        motion = self._physics.motion(self._robot.body)
        return (
            max(math.hypot(*motion.velocity_mps), abs(motion.angular_velocity_rad_s[2])) < AT_REST
        )

    def _rolled_m(self) -> float:
        return WHEEL_RADIUS_M * float(
            np.mean(self._physics.joints(self._robot.body, self._robot.wheels)[0])
        )

    def drive(self, command: RoverCommand) -> np.ndarray:
        """One tick. Gives the step that odometry measured."""
        body, before_m, before_rad = self._robot.body, self._rolled_m(), self.pose[2]
        for _ in range(round(TICK_S * RATE_HZ / STEPS_PER_UPDATE)):
            self.rates += np.clip(
                (command.speed_mps, command.turn_rad_s) - self.rates, -MAX_CHANGE, MAX_CHANGE
            )
            lag_rad_s = self.rates[1] - self._physics.motion(body).angular_velocity_rad_s[2]
            self._trim_rad_s = float(
                np.clip(0.98 * self._trim_rad_s + TURN_GAIN * lag_rad_s, -1, 1)
            )
            rims_mps = self.rates[0] - SKID_FACTOR * (self.rates[1] + self._trim_rad_s) * _SIDES_M
            self._physics.drive_at_speed(
                body, self._robot.wheels, (rims_mps / WHEEL_RADIUS_M).tolist(), WHEEL_NM
            )
            for _ in range(STEPS_PER_UPDATE):
                self._physics.step()
                self.has_collided |= bool(self._physics.contacts(body))
        return self._odometer.step(
            self._rolled_m() - before_m, float(wrap_angles(self.pose[2] - before_rad)), TICK_S
        )
