"""The drone as a whole: its airframe in the wind, its battery, its gimbal and its navigation."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import Vec, as_vec, direction, wrap_angle, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.gimbal import Gimbal
from gridpatrol.sim.robots.navigation import NavigationErrors, NavigationSettings, Surroundings
from gridpatrol.sim.weather import Weather

GUST_SHARES = (0.25, 0.25, 0.1)  # of the mean wind: east, north, up
GUST_MEMORY_S = 3.0
VELOCITY_NOISE_MPS = 0.05
GIMBAL_NOISE_RAD = math.radians(0.1)
STEPS_PER_TICK = round(TICK_S * quadrotor.RATE_HZ)


class DroneSettings(NavigationSettings):
    command_delay_s: float = Field(0.0, ge=0, le=5)
    """Commands to the airframe, the gimbal and the zoom take effect this much later. The flags,
    such as the shutter, act at once."""
    battery_charge: float | None = Field(None, ge=0.001, le=1)
    """The battery's charge at the start, by default full. Giving it adds `battery_charge` to the
    observation."""


@dataclass(frozen=True)
class Navigation:
    """The drone's state estimate. The origin is the ground at its launch point."""

    position_m: np.ndarray
    velocity_mps: np.ndarray
    heading_rad: float
    gimbal_pitch_rad: float


@dataclass(frozen=True)
class Instruments:
    """Readings that are observed only with the setting or the task that brings each."""

    gimbal_yaw_rad: float
    zoom: float
    gnss_fix: bool
    battery_charge: float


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
        around: Surroundings | None = None,
    ) -> None:
        self._physics, self.robot, frame = physics, robot, robot.airframe
        ground_m = around.scene.ground_height_m(start_m) if around else 0.0
        self.launch_m = np.append(start_m[:2], ground_m)
        self._airframe = quadrotor.kernel_airframe(frame)
        self._body = physics.add_sphere(
            robot.radius_m, frame.mass_kg, frame.inertia_kg_m2, start_m, yaw_rad
        )
        self._motion = self._free_motion = physics.motion(self._body)
        self._rotor_speeds = np.full(4, quadrotor.hover_rad_s(frame))
        self._integral = np.zeros(3)
        self._wind_mps = weather.wind_mps * direction(weather.wind_yaw_rad)
        self._gusts = OrnsteinUhlenbeck(
            np.multiply(GUST_SHARES, weather.wind_mps), GUST_MEMORY_S, seed.stream("gusts")
        )
        self._rng, self._yaw_rng = seed.stream("navigation"), seed.stream("gimbal yaw")
        self._errors = NavigationErrors(settings, around, start_m, seed, self._rng)
        self.gimbal = Gimbal(robot, gimbal_pitch_rad)
        ticks, self._late_steps = divmod(
            round(settings.command_delay_s * quadrotor.RATE_HZ), STEPS_PER_TICK
        )
        hover = DroneCommand(gimbal_pitch_rad=gimbal_pitch_rad)
        self._commands = deque([hover] * (ticks + 2), ticks + 2)
        self._first_charge, self.energy_wh = settings.battery_charge or 1.0, 0.0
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

    @property
    def velocity_mps(self) -> np.ndarray:
        """The true velocity. After a contact, it is that of just before."""
        return np.array(self._free_motion.velocity_mps)

    @property
    def tilt_rad(self) -> float:
        """How far the airframe leans. After a contact, it is how far it leant just before."""
        x, y, *_ = self._free_motion.quaternion
        return 2 * math.asin(min(math.hypot(x, y), 1))

    @property
    def charge(self) -> float:
        """The share of the battery's capacity that is left."""
        return max(self._first_charge - self.energy_wh / self.robot.battery.capacity_wh, 0.0)

    def view(self, lens: Intrinsics) -> Camera:
        """Return the camera, which the gimbal keeps level."""
        yaw_rad = self.heading_rad + self.gimbal.yaw_rad
        return Camera.aimed(lens, self.position_m, yaw_rad, self.gimbal.pitch_rad)

    def optical_flow(self, lens: Intrinsics) -> OpticalFlow:
        yaw_rad_s = self._motion.angular_velocity_rad_s[2] + self.gimbal.yaw_rad_s
        turning_rad_s = np.array([yaw_rad_s, self.gimbal.pitch_rad_s])
        sliding_mps = -self.view(lens).axes[:2] @ self._motion.velocity_mps
        return OpticalFlow(lens.focal_px * turning_rad_s, lens.focal_px * sliding_mps)

    def navigation(self) -> Navigation:
        errors, gimbal = self._errors, self.gimbal
        velocity_mps = errors.velocity_mps + self._motion.velocity_mps
        return Navigation(
            position_m=self.position_m - self.launch_m + errors.position_m,
            velocity_mps=self._rng.normal(velocity_mps, VELOCITY_NOISE_MPS),
            heading_rad=wrap_angle(self.heading_rad + errors.heading_rad),
            gimbal_pitch_rad=self._rng.normal(gimbal.pitch_rad, GIMBAL_NOISE_RAD),
        )

    def instruments(self) -> Instruments:
        yaw_rad = self._yaw_rng.normal(self.gimbal.yaw_rad, GIMBAL_NOISE_RAD)
        return Instruments(yaw_rad, self.gimbal.zoom, self._errors.has_fix, self.charge)

    def fly(self, command: DroneCommand) -> np.ndarray:
        """Fly one tick, or until a contact. Return the position after each physics step."""
        self._commands.append(command)
        wind_mps = self._wind_mps + self._gusts.advance(TICK_S)
        path = self._obey(self._commands[0], self._late_steps, wind_mps)
        if not (path and self.has_collided):
            path += self._obey(self._commands[1], STEPS_PER_TICK - self._late_steps, wind_mps)
        self._errors.advance(self.position_m)
        return np.array(path)

    def _setpoint(self, command: DroneCommand) -> quadrotor.Setpoint:
        """The autopilot takes "forward" from its compass, and holds the heading that that reads."""
        errors = self._errors
        return quadrotor.Setpoint(
            as_vec(yaw_matrix(self.heading_rad + errors.heading_rad) @ command.velocity_mps),
            float(command.yaw_rate_rad_s - errors.pull_rad_s),
            as_vec(errors.velocity_mps),
            errors.heading_rad,
        )

    def _obey(self, command: DroneCommand, steps: int, wind_mps: np.ndarray) -> list[Vec]:
        if not steps:
            return []
        self.gimbal.follow(command, steps / quadrotor.RATE_HZ)
        given = self._setpoint(command), as_vec(wind_mps), self._integral, self._rotor_speeds
        path, loads = [], []
        for _ in range(steps):
            force, torque, load = quadrotor.wrench(self._airframe, self._motion, *given)
            self._physics.push(self._body, self._motion.position_m, force, torque)
            self._physics.step()
            self._motion = self._physics.motion(self._body)
            path.append(self._motion.position_m)
            loads.append(load)
            self.has_collided = self._physics.is_touching(self._body)
            if self.has_collided:
                break
            self._free_motion = self._motion
        power_w = self.robot.power_w(*np.mean(loads, axis=0).tolist())
        self.energy_wh += power_w * len(loads) / quadrotor.RATE_HZ / 3600
        return path
