"""A teacher of the approach that reads the truth. It is for training, and runs in no suite."""

import math

import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.pixels import MAX_MPS, AutoShutter, inward
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.envs.pylon.env import PylonInspectionEnv
from gridpatrol.geometry.transforms import direction, unit, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.pylon import PylonBriefing

# From aside and below, the other phases' strings do not overlap the one that it frames. A tension
# string lies along the line, and would look short from aside.
ASIDE_RAD, TENSION_ASIDE_RAD, BELOW_RAD = np.radians([(16, 24), (0, 8), (12, 17)])
LARGER_BY = 1.25  # than the least that releases the shutter
# By which a string may be farther off the gaze, for each factor of e that it is nearer.
NEARNESS_RAD = 0.5
INNER_M = 1.5  # a string this far inside another at its level is behind that one's wires


class ApproachTeacher:
    """Its action follows from the present state alone, so it can label any of a policy's."""

    def __init__(self, env: PylonInspectionEnv) -> None:
        self._env = env

    def reset(self, briefing: PylonBriefing, seed: int) -> None:
        self._pilot, self._tuning = Pilot(briefing), tuning_for(briefing)
        self._outward = -inward(briefing)
        self._range_per_m = AutoShutter(briefing).range_m / self._tuning.usual_string_m / LARGER_BY
        strings = self._env.strings
        centres_m = np.array([string.centre_m for string in strings])
        lengths_m = np.array([string.length_m for string in strings])
        gaps_m = centres_m - centres_m[:, None]
        is_ahead = gaps_m @ self._outward > INNER_M + 0.2 * np.linalg.norm(gaps_m, axis=2)
        is_outer = ~(is_ahead & (np.abs(gaps_m[..., 2]) < 1.2 * lengths_m)).any(axis=1)
        self._centres_m = centres_m[is_outer]
        self._spans_m = np.array([s.ends_m[0, 1] - s.ends_m[0, 0] for s in strings])[is_outer]

    def _choose_string(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the way to the most central of the near strings, and the way along that string."""
        view = self._env.shot().view
        seen_m = (self._centres_m - view.position_m) @ view.axes.T
        ranges_m = np.linalg.norm(seen_m, axis=1)
        costs = np.arccos((seen_m[:, 2] / ranges_m).clip(-1, 1)) + NEARNESS_RAD * np.log(ranges_m)
        best = costs.argmin()
        return seen_m[best] @ self._pilot.camera.axes, self._spans_m[best]

    def act(self, observation: Observation) -> np.ndarray:
        pilot, normal_rad = self._pilot, yaw_and_pitch(self._outward)[0]
        pilot.read(observation)
        way_m, span_m = self._choose_string()
        yaw_rad, pitch_rad = yaw_and_pitch(-way_m)
        aside_rad = wrap_angle(yaw_rad - normal_rad)
        band_rad = ASIDE_RAD if abs(unit(span_m)[2]) > 0.7 else TENSION_ASIDE_RAD
        aside_rad = math.copysign(np.clip(abs(aside_rad), *band_rad), aside_rad)
        away = direction(normal_rad + aside_rad, -np.clip(-pitch_rad, *BELOW_RAD))
        length_m = float(np.linalg.norm(np.cross(span_m, away)))  # as it looks from there
        range_m = max(self._range_per_m * length_m, self._tuning.min_range_m)
        string_m = pilot.position_m + way_m
        command = pilot.steer_aiming_at(string_m + range_m * away, string_m, MAX_MPS)
        return command.to_action(pilot.robot)
