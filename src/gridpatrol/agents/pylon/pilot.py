"""Turning a place to be and a way to look into one tick's command."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.constants import g as GRAVITY_MPS2

from gridpatrol.agents.mask_views import CameraHistory
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.pylon import PylonBriefing

Flight = Iterator[DroneCommand]

POSITION_GAIN = 1.3  # per second
LEAD_S = 0.3  # about how long the airframe takes to follow a change of speed
YAW_GAIN = 2.6
LONGEST_EXPOSURE_S = 1 / 30  # of a video camera
# How the autopilot answers a command: acceleration for each m/s of error, and the most upward.
AUTOPILOT_GAIN, MAX_CLIMB_MPS2 = 2.6, 4.0
MAX_THRUST_SHARE = 0.93  # of the rotors' full thrust; the rest holds the attitude
MIN_LEVEL_MPS2 = 3.0  # left even to a drone that has no thrust to spare, so that it can brake


class Pilot:
    """The drone's state estimate and latest mask. `view` is the camera that took the mask."""

    def __init__(self, briefing: PylonBriefing) -> None:
        self.lens, self.robot, self._cameras = briefing.lens, briefing.robot, CameraHistory()
        self._thermal_camera = briefing.thermal_camera
        self._headings_rad: deque[float] = deque(maxlen=2)

    def read(self, observation: Observation) -> None:
        self.position_m = observation["position_m"].astype(float)
        self.velocity_mps = observation["velocity_mps"].astype(float)
        self.heading_rad = observation["heading_rad"].item()
        self._headings_rad.append(self.heading_rad)
        self.time_s = observation["time_s"].item()
        self.gimbal_pitch_rad = observation["gimbal_pitch_rad"].item()
        now = Camera.aimed(self.lens, self.position_m, self.heading_rad, self.gimbal_pitch_rad)
        self.mask, self.view = observation["mask"], self._cameras.camera_of_mask(observation, now)
        self._thermal_raw = observation.get("thermal_raw")  # which the fast mode lacks
        self.has_new_mask = self._cameras.is_new

    def thermal_counts(self) -> np.ndarray | None:
        """Give the thermal picture in the mask's pixels, if this frame has one."""
        counts, camera = self._thermal_raw, self._thermal_camera
        if counts is None or not counts.any():
            return None
        return camera.register(counts, self.lens) if camera else counts

    def distance_m(self, point_m: np.ndarray) -> float:
        """Return the distance to a point, or the level distance to an (east, north) pair."""
        return float(np.linalg.norm(point_m - self.position_m[: len(point_m)]))

    def yaw_to(self, point_m: np.ndarray) -> float:
        east, north = point_m[:2] - self.position_m[:2]
        return math.atan2(north, east)

    def is_facing(self, yaw_rad: float, within_deg: float) -> bool:
        return abs(wrap_angle(yaw_rad - self.heading_rad)) < math.radians(within_deg)

    def blur_px(self, subject_m: np.ndarray) -> float:
        """How far a subject would move in a photograph taken now, in the poorest light."""
        yaw_rate_rad_s = wrap_angle(self._headings_rad[-1] - self._headings_rad[0]) / TICK_S
        sliding_rad_s = self.view.axes[:2] @ self.velocity_mps / self.distance_m(subject_m)
        drift_rad_s = np.linalg.norm(sliding_rad_s - (yaw_rate_rad_s, 0))
        return float(drift_rad_s) * self.lens.focal_px * LONGEST_EXPOSURE_S

    def steer(
        self, to_m: np.ndarray, yaw_rad: float, pitch_rad: float = 0.0, max_mps: float = math.inf
    ) -> DroneCommand:
        """Command one tick of flight in a straight line toward a point."""
        velocity = POSITION_GAIN * (to_m - self.position_m - LEAD_S * self.velocity_mps)
        speed_share = np.linalg.norm(velocity) / min(max_mps, self.robot.max_level_mps)
        velocity /= max(speed_share, abs(velocity[2]) / self.robot.max_climb_mps, 1)
        yaw_rate = YAW_GAIN * wrap_angle(yaw_rad - self.heading_rad)
        forward, left, up = yaw_matrix(-self.heading_rad) @ velocity
        return DroneCommand((forward, left, up), yaw_rate, pitch_rad)

    def limit_thrust(self, command: DroneCommand) -> DroneCommand:
        """Soften a swerve during a hard climb. Any other command is returned as it is.

        Both at once can drive all four rotors to full speed. Nothing is then left to stop a
        roll, and the drone turns over.
        """
        frame = self.robot.airframe
        full_mps2 = 4 * frame.thrust_coefficient * frame.max_rotor_rad_s**2 / frame.mass_kg
        velocity_mps = yaw_matrix(-self.heading_rad) @ self.velocity_mps
        wanted_mps2 = AUTOPILOT_GAIN * (command.velocity_mps - velocity_mps)
        up_mps2 = GRAVITY_MPS2 + np.clip(wanted_mps2[2], 0, MAX_CLIMB_MPS2)
        level_mps2 = math.hypot(*wanted_mps2[:2])
        spare_mps2 = math.sqrt(
            max((MAX_THRUST_SHARE * full_mps2) ** 2 - up_mps2**2, MIN_LEVEL_MPS2**2)
        )
        if min(level_mps2, up_mps2 * math.tan(math.radians(frame.max_tilt_deg))) <= spare_mps2:
            return command
        forward, left, _ = velocity_mps + wanted_mps2 * spare_mps2 / level_mps2 / AUTOPILOT_GAIN
        return replace(command, velocity_mps=(forward, left, command.velocity_mps[2]))

    def fly_to(self, place_m: np.ndarray, yaw_rad: float, pitch_rad: float = 0.0) -> Flight:
        while self.distance_m(place_m) > 0.5 or not self.is_facing(yaw_rad, 2):
            yield self.steer(place_m, yaw_rad, pitch_rad)

    def steer_aiming_at(
        self, to_m: np.ndarray, subject_m: np.ndarray, max_mps: float = math.inf
    ) -> DroneCommand:
        ahead_m = self.position_m + LEAD_S * self.velocity_mps
        return self.steer(to_m, *yaw_and_pitch(subject_m - ahead_m), max_mps)
