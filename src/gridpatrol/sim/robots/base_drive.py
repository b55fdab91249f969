"""Driving the mobile arm's base on its four wheels, with the arm held still."""

import math

import numpy as np

from gridpatrol.geometry.planar import wrap_angles
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.mobile_base import TICK_S, BaseCommand
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.chassis import WHEELS
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.robots.odometer import Odometer

DRIVING_HZ = 40  # rolling needs fewer steps than a grip does
TURN_GAIN = 0.15  # of the inner loop, which trims the wheels by the gyro
AT_REST = 0.1  # m/s and rad/s


class BaseDrive:
    def __init__(self, physics: Physics, robot: MobileArm, rng: np.random.Generator) -> None:
        self._spec = spec = robot.spec.base
        self._physics, self._robot, self._odometer = physics, robot, Odometer(spec, rng)
        self._max_change = np.array(spec.max_acceleration) / DRIVING_HZ
        self._sides_m = np.array([side * spec.wheel_offset_m[1] for _, side in WHEELS.values()])
        self.rates, self._trim_rad_s = np.zeros(2), 0.0
        self.has_collided = False
        self.pose = self._read_pose()  # the true one, on the floor plan, after the last tick

    def _read_pose(self) -> np.ndarray:
        base = self._robot.base
        return np.append(base[:2, 3], yaw_and_pitch(base[:3, 0])[0])

    @property
    def is_at_rest(self) -> bool:
        *_, velocity_mps, (_, _, turn_rad_s) = self._physics.motion(self._robot.body)
        return max(math.hypot(*velocity_mps), abs(turn_rad_s)) < AT_REST

    def _rolled_m(self) -> float:
        wheels_rad = self._physics.joints(self._robot.body, self._robot.wheels)[0]
        return self._spec.wheel_radius_m * float(np.mean(wheels_rad))

    def drive(self, command: BaseCommand) -> np.ndarray:
        """Drive for one tick. Return the step that odometry measured."""
        body, before_m, before_rad = self._robot.body, self._rolled_m(), self.pose[2]
        spec, setpoint = self._spec, (command.speed_mps, command.turn_rad_s)
        self._physics.set_rate(DRIVING_HZ)
        self._robot.hold()
        for _ in range(round(TICK_S * DRIVING_HZ)):
            self.rates += np.clip(setpoint - self.rates, -self._max_change, self._max_change)
            lag_rad_s = self.rates[1] - self._physics.motion(body).angular_velocity_rad_s[2]
            self._trim_rad_s = min(max(0.98 * self._trim_rad_s + TURN_GAIN * lag_rad_s, -1), 1)
            turn_rad_s = spec.skid_factor * (self.rates[1] + self._trim_rad_s)
            speeds = ((self.rates[0] - turn_rad_s * self._sides_m) / spec.wheel_radius_m).tolist()
            self._physics.drive_at_speed(body, self._robot.wheels, speeds, spec.wheel_torque_nm)
            self._physics.step()
            self.has_collided |= bool(self._physics.contacts(body))
        self._physics.set_rate(RATE_HZ)
        self.pose = self._read_pose()
        return self._odometer.step(
            self._rolled_m() - before_m, float(wrap_angles(self.pose[2] - before_rad)), TICK_S
        )
