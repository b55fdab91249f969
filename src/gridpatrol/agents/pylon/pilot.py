"""Turning a place to be and a way to look into one tick's command."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gridpatrol.agents.mask_views import CameraHistory
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit, wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.pylon import PylonBriefing

Flight = Iterator[DroneCommand]

POSITION_GAIN, LEAD = 0.5, 0.8  # over and times the time in which the aircraft changes its speed
YAW_GAIN = 2.6
BRAKING_SHARE = 0.3  # of the hardest braking, that a flight is planned for
LONGEST_EXPOSURE_S = 1 / 30  # of a video camera
# Satellite velocity is far better than satellite position, so the velocity is integrated. The
# position pulls on the result only where the two differ by more than this.
POSITION_SLACK_M, POSITION_PULL_S = 2.5, 30.0


class Pilot:
    """The drone's state and latest mask. `view` took the mask; `camera` is the present one.

    `time_s` is set back after a pause, and `flown_s` is not.
    """

    def __init__(self, briefing: PylonBriefing) -> None:
        self.lens, self.robot, self._cameras = briefing.lens, briefing.robot, CameraHistory()
        self._thermal_camera = briefing.thermal_camera
        self.lead_s = LEAD * self.robot.response_s
        self.position_m, self.velocity_mps, self.time_s = np.zeros(3), np.zeros(3), 0.0
        self.has_fix, self.satellite_m, self.flown_s, self._paused_s = True, np.zeros(3), 0.0, 0.0
        self._headings_rad: deque[float] = deque(maxlen=2)

    def _navigate(self, observation: Observation) -> None:
        position_m, time_s = observation["position_m"].astype(float), observation["time_s"].item()
        velocity_mps = observation["velocity_mps"].astype(float)
        has_fix = "gnss_fix" not in observation or bool(observation["gnss_fix"].item())
        if has_fix and not self.has_fix:  # the position jumps by as much as the drone has drifted
            drift_m = position_m - self.satellite_m - TICK_S * self.velocity_mps
            self.position_m = self.position_m + drift_m
        self.has_fix, self.satellite_m = has_fix, position_m
        if self._headings_rad:
            step_s = time_s - self.flown_s
            reckoned_m = self.position_m + step_s * (self.velocity_mps + velocity_mps) / 2
            excess_m = max(math.dist(position_m, reckoned_m) - POSITION_SLACK_M, 0)
            pull_m = excess_m * min(step_s / POSITION_PULL_S, 1)
            position_m = reckoned_m + pull_m * unit(position_m - reckoned_m)
        self.position_m, self.velocity_mps = position_m, velocity_mps
        self.flown_s, self.time_s = time_s, time_s - self._paused_s
        self.heading_rad = observation["heading_rad"].item()
        self._headings_rad.append(self.heading_rad)

    def read(self, observation: Observation) -> None:
        self._navigate(observation)
        self.gimbal_pitch_rad = pitch_rad = observation["gimbal_pitch_rad"].item()
        self.camera = Camera.aimed(self.lens, self.position_m, self.heading_rad, pitch_rad)
        self.zoom = observation["zoom"].item() if "zoom" in observation else 1.0
        self.charge = observation["battery_charge"].item() if "battery_charge" in observation else 1
        self.mask, self.mask_age_s = observation["mask"], observation["mask_age_s"].item()
        self.view = self._cameras.camera_of_mask(observation, self.camera)
        self.has_new_mask = self._cameras.is_new
        self._pictures = observation  # of which the fast mode has none

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Keep an interruption from counting against the deadlines of the work."""
        time_s = self.time_s
        yield
        self._paused_s, self.time_s = self.flown_s - time_s, time_s

    def charge_for(self, time_s: float, airspeed_mps: float = 0.0) -> float:
        """Give the share of the battery that it takes to fly for so long, at up to this speed."""
        power_w = max(map(self.robot.cruise_power_w, (0.0, airspeed_mps)))
        return time_s * power_w / 3600 / self.robot.battery.capacity_wh

    def slowing_mps(self, distance_m: float, end_mps: float) -> float:
        """Give the speed from which the drone can easily slow to another within a distance."""
        braking_mps2 = BRAKING_SHARE * self.robot.braking_mps2
        return math.sqrt(end_mps**2 + 2 * braking_mps2 * max(distance_m, 0))

    def _picture(self, name: str) -> np.ndarray | None:
        """Give a picture in the mask's pixels, if this frame has it."""
        picture, camera = self._pictures.get(name), self._thermal_camera
        if picture is None or not picture[::8, ::8].any():
            return None
        return camera.register(picture, self.lens) if camera and name != "rgb" else picture

    def rgb(self) -> np.ndarray | None:
        return self._picture("rgb")

    def thermal_counts(self) -> np.ndarray | None:
        return self._picture("thermal_raw")

    def thermal_grey(self) -> np.ndarray | None:
        return self._picture("thermal")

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
        robot, short_m = self.robot, to_m - self.position_m - self.lead_s * self.velocity_mps
        velocity = POSITION_GAIN / robot.response_s * short_m
        speed_share = np.linalg.norm(velocity) / min(max_mps, robot.max_level_mps)
        climb_share = max(velocity[2] / robot.max_climb_mps, -velocity[2] / robot.max_descent_mps)
        velocity /= max(speed_share, climb_share, 1)
        yaw_rate = YAW_GAIN * wrap_angle(yaw_rad - self.heading_rad)
        forward, left, up = yaw_matrix(-self.heading_rad) @ velocity
        return DroneCommand((forward, left, up), yaw_rate, pitch_rad)

    def fly_to(self, place_m: np.ndarray, yaw_rad: float, pitch_rad: float = 0.0) -> Flight:
        while self.distance_m(place_m) > 0.5 or not self.is_facing(yaw_rad, 2):
            yield self.steer(place_m, yaw_rad, pitch_rad)

    def aim_at(self, subject_m: np.ndarray) -> tuple[float, float]:
        """Return the yaw and the pitch to a subject, from where the drone is about to be."""
        return yaw_and_pitch(subject_m - self.position_m - self.lead_s * self.velocity_mps)

    def steer_aiming_at(
        self, to_m: np.ndarray, subject_m: np.ndarray, max_mps: float = math.inf
    ) -> DroneCommand:
        return self.steer(to_m, *self.aim_at(subject_m), max_mps)
