"""The approach task's feature vector and reduced action. docs/train-a-controller.md lists them."""

import math
from typing import ClassVar

import numpy as np

from gridpatrol.agents.compact import to_features
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.string_tracker import LOST_S, StringTracker
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.geometry.transforms import wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.episode import Observation, validate_action
from gridpatrol.interfaces.pylon import PylonBriefing

ANGLE_RAD, SPEED_MPS, USUAL_RANGE_M = 0.2, 2.0, 7.5  # about what 1 means in the observation
_ACTION_SCALES = np.array([4.0, 4.0, 4.0, 0.8, 0.3])  # m/s, rad/s, and radians a tick


class CompactApproach:
    NAME: ClassVar[str] = "approach-1"
    GOAL: ClassVar[str | None] = "approach"
    BINARY_ACTIONS: ClassVar[int] = 1
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *("has_string", "yaw_error", "pitch_error", "elevation", "aside", "range", "unseen"),
        *("is_seen", "blob_x", "blob_y", "blob_length", "is_cut"),
        *("forward", "left", "up", "scale"),
    )
    ACTION: ClassVar[tuple[str, ...]] = (
        "forward",
        "left",
        "up",
        "yaw_rate",
        "pitch_change",
        "shoot",
    )

    def __init__(self, briefing: PylonBriefing) -> None:
        tuning = tuning_for(briefing)
        self._pilot, self._tracker = Pilot(briefing), StringTracker(briefing, tuning)
        self._range_m = tuning.photo_range_m(briefing.lens)
        self._outward_rad = yaw_and_pitch(self._tracker.outward)[0]

    def _string_features(self) -> np.ndarray:
        pilot, tracker = self._pilot, self._tracker
        yaw_rad, pitch_rad = yaw_and_pitch(tracker.place_m - pilot.position_m)
        angles_rad = (
            wrap_angle(yaw_rad - pilot.heading_rad),
            pitch_rad - pilot.gimbal_pitch_rad,
            pitch_rad,
            wrap_angle(yaw_rad + math.pi - self._outward_rad) / 2,
        )
        ratio = max(pilot.distance_m(tracker.place_m), 0.1) / self._range_m
        unseen = min((pilot.time_s - tracker.seen_s) / LOST_S, 2)
        return np.array(
            [tracker.has_string, *np.divide(angles_rad, ANGLE_RAD), 3 * math.log(ratio), unseen]
        )

    def _blob_features(self) -> np.ndarray:
        blob, lens = self._tracker.blob, self._pilot.lens
        if blob is None:
            return np.zeros(5)
        x, y = 6 * (blob.centre_px - lens.centre_px) / lens.height_px
        return np.array([1, x, y, 6 * blob.length_px / lens.height_px, blob.is_cut])

    def observe(self, observation: Observation) -> np.ndarray:
        pilot = self._pilot
        pilot.read(observation)
        self._tracker.update(pilot)
        velocity = yaw_matrix(-pilot.heading_rad) @ pilot.velocity_mps / SPEED_MPS
        scale = math.log(self._range_m / USUAL_RANGE_M)
        return to_features(self._string_features(), self._blob_features(), velocity, scale)

    def expand(self, action: np.ndarray) -> np.ndarray:
        """Convert a policy's action to the env's. Its one photograph ends the episode."""
        values = validate_action(action, len(self.ACTION))
        forward, left, up, yaw_rate, change_rad = (values[:5] * _ACTION_SCALES).tolist()
        pitch_rad, shoots = self._pilot.gimbal_pitch_rad + change_rad, bool(values[5] > 0)
        command = DroneCommand((forward, left, up), yaw_rate, pitch_rad, shoots, shoots)
        return command.to_action(self._pilot.robot)

    def compress(self, action: np.ndarray) -> np.ndarray:
        command = DroneCommand.from_action(action, self._pilot.robot)
        change_rad = command.gimbal_pitch_rad - self._pilot.gimbal_pitch_rad
        motion = np.array([*command.velocity_mps, command.yaw_rate_rad_s, change_rad])
        return np.append(motion / _ACTION_SCALES, 2 * command.shutter - 1).clip(-1, 1)

    def is_giving_up(self, action: np.ndarray) -> bool:
        return DroneCommand.from_action(action, self._pilot.robot).finish
