"""The drone as a whole: its airframe in the wind, its gimbal and its navigation."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
from pydantic import Field

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import Settings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import as_vec, direction, wrap_angle, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.interfaces.robots import Airframe, DroneSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.weather import Weather

GUST_SHARES = (0.25, 0.25, 0.1)  # of the mean wind: east, north, up
GUST_MEMORY_S = 3.0
BIAS_MEMORY_S = 200.0
VELOCITY_NOISE_MPS = 0.05
GIMBAL_NOISE_RAD = math.radians(0.1)


class DroneSettings(Settings):
    """Standard deviations of the navigation's drifting errors."""

    position_error_m: float = Field(0.75, ge=0, le=10)  # east and north, each
    height_error_m: float = Field(0.4, ge=0, le=10)
    heading_error_deg: float = Field(1.0, ge=0, le=20)


@dataclass(frozen=True)
class Navigation:
    """The drone's state estimate. The origin is the ground at its launch point."""

    position_m: np.ndarray
    velocity_mps: np.ndarray
    heading_rad: float
    gimbal_pitch_rad: float


@dataclass(frozen=True)
class OpticalFlow:
    """How fast things cross the middle of the picture, as the camera turns and moves."""

    turning_px_s: np.ndarray
    sliding_px_m_s: np.ndarray  # of something a metre away

    def px_s(self, range_m: float) -> np.ndarray:
        return self.turning_px_s + self.sliding_px_m_s / range_m


class Drone:
    def __init__(
        self,
        physics: Physics,
        robot: DroneSpec,
        settings: DroneSettings,
        weather: Weather,
        start_m: np.ndarray,
        yaw_rad: float,
        seed: Seed,
        gimbal_pitch_rad: float = 0.0,
    ) -> None:
        self._physics, self.launch_m = physics, start_m * (1, 1, 0)
        self.robot, frame = robot, robot.airframe
        self._airframe = cast(Airframe, quadrotor.KernelAirframe(**dict(frame)))
        self._body = physics.add_sphere(
            robot.radius_m, frame.mass_kg, frame.inertia_kg_m2, start_m, yaw_rad
        )
        self._motion = physics.motion(self._body)
        self._rotor_speeds = np.full(4, quadrotor.hover_rad_s(frame))
        self._integral = np.zeros(3)
        self._wind_mps = weather.wind_mps * direction(weather.wind_yaw_rad)
        self._gusts = OrnsteinUhlenbeck(
            np.multiply(GUST_SHARES, weather.wind_mps), GUST_MEMORY_S, seed.stream("gusts")
        )
        self._rng = seed.stream("navigation")
        level_m, heading_rad = settings.position_error_m, math.radians(settings.heading_error_deg)
        self._bias = OrnsteinUhlenbeck(
            [level_m, level_m, settings.height_error_m, heading_rad], BIAS_MEMORY_S, self._rng
        )
        self._pitch_rad, self._pitch_rate_rad_s = gimbal_pitch_rad, 0.0
        self.has_collided = False

    def remove(self) -> None:
        self._physics.remove(self._body)

    @property
    def position_m(self) -> np.ndarray:
        return np.array(self._motion.position_m)

    @property
    def heading_rad(self) -> float:
        x, y, z, w = self._motion.quaternion
        return math.atan2(2 * (x * y + z * w), 1 - 2 * (y * y + z * z))

    def view(self, lens: Intrinsics) -> Camera:
        """Return the camera, which the gimbal keeps level and on the airframe's heading."""
        return Camera.aimed(lens, self.position_m, self.heading_rad, self._pitch_rad)

    def optical_flow(self, lens: Intrinsics) -> OpticalFlow:
        turning_rad_s = np.array([self._motion.angular_velocity_rad_s[2], self._pitch_rate_rad_s])
        sliding_mps = -self.view(lens).axes[:2] @ self._motion.velocity_mps
        return OpticalFlow(lens.focal_px * turning_rad_s, lens.focal_px * sliding_mps)

    def navigation(self) -> Navigation:
        return Navigation(
            position_m=self.position_m - self.launch_m + self._bias.value[:3],
            velocity_mps=self._rng.normal(self._motion.velocity_mps, VELOCITY_NOISE_MPS),
            heading_rad=wrap_angle(self.heading_rad + self._bias.value[3]),
            gimbal_pitch_rad=self._rng.normal(self._pitch_rad, GIMBAL_NOISE_RAD),
        )

    def fly(self, command: DroneCommand) -> np.ndarray:
        """Fly one tick, or until a collision. Return the position after each physics step."""
        wanted = as_vec(yaw_matrix(self.heading_rad) @ command.velocity_mps)
        wind = as_vec(self._wind_mps + self._gusts.advance(TICK_S))
        self._bias.advance(TICK_S)
        self._slew(command.gimbal_pitch_rad)
        setpoint, state = (wanted, command.yaw_rate_rad_s), (self._integral, self._rotor_speeds)
        path = []
        for _ in range(round(TICK_S * quadrotor.RATE_HZ)):
            force, torque = quadrotor.wrench(self._airframe, self._motion, *setpoint, wind, *state)
            self._physics.push(self._body, self._motion.position_m, force, torque)
            self._physics.step()
            self._motion = self._physics.motion(self._body)
            path.append(self._motion.position_m)
            if self._physics.is_touching(self._body):
                self.has_collided = True
                break
        return np.array(path)

    def _slew(self, wanted_rad: float) -> None:
        rate_rad_s = math.radians(self.robot.max_gimbal_deg_s)
        gap, reach = wanted_rad - self._pitch_rad, rate_rad_s * TICK_S
        self._pitch_rad += min(max(gap, -reach), reach)
        self._pitch_rate_rad_s = math.copysign(rate_rad_s, gap) if abs(gap) > reach else 0.0
