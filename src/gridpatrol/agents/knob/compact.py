"""The knob turn's feature vector and reduced action. docs/train-a-controller.md lists them.

Lengths and speeds span from a millimetre to half a metre, so both are on a scale that is linear
near zero and logarithmic beyond.
"""

from typing import ClassVar

import numpy as np

from gridpatrol.agents.compact import symlog, to_features
from gridpatrol.agents.knob.hand import TUNING, Hand, pose_over
from gridpatrol.agents.knob.knob_finder import AT_OVERVIEW_M, AT_READING_M, KnobFinder
from gridpatrol.geometry.transforms import as_vec, rotvec_between
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation, validate_action

FINE_M, FINE_RAD, FINE_N = 0.003, 0.02, 5.0  # where the observation's scales turn logarithmic
STRETCH = 3.5  # of the action's


class CompactKnobTurn:
    NAME: ClassVar[str] = "knob-turn-1"
    GOAL: ClassVar[str | None] = None
    BINARY_ACTIONS: ClassVar[int] = 2
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *("knows_row", "is_looking", "knows_position", "is_at_remote"),
        *(f"{place}_{axis}" for place in ("overview", "reading", "grasp") for axis in "xyz"),
        *("hover_z", "tilt_x", "tilt_y", "to_upright", "to_handle", "to_remote"),
        *("opening", "opening_rate", "force"),
    )
    ACTION: ClassVar[tuple[str, ...]] = (*"xyz", "spin_x", "spin_y", "spin_z", "grip", "finish")

    def __init__(self, briefing: KnobBriefing) -> None:
        self._hand, self._remote_rad = Hand(briefing), briefing.target.remote_rad
        self._finder, self._is_looking = KnobFinder(briefing, self._hand), False
        self._opening_m: float | None = None
        limits = briefing.robot.hand
        self._twist_scales = np.array([[limits.max_mps], [limits.max_rad_s]]) / np.sinh(STRETCH)

    def _look(self) -> None:
        """Update the knob's estimate while the hand is at the overview or the reading pose."""
        finder, hand = self._finder, self._hand
        if self._is_looking and finder.knows_the_row:
            finder.look_at_handle()
            self._is_looking = finder.position_rad is None
        elif self._is_looking:
            finder.look_at_row()
            self._is_looking = not finder.knows_the_row
        if hand.opening_m < TUNING.handle_m[1]:  # it may be turning the handle
            finder.forget_position()
            self._is_looking = False
        elif not finder.knows_the_row:
            self._is_looking |= hand.is_at(finder.overview, AT_OVERVIEW_M)
        elif finder.position_rad is None:
            self._is_looking |= hand.is_at(finder.reading_pose, AT_READING_M)

    def observe(self, observation: Observation) -> np.ndarray:
        finder, hand = self._finder, self._hand
        hand.read(observation)
        self._look()
        seat, position_rad = finder.seat, finder.position_rad
        grasp = pose_over(seat, TUNING.grasp_m)
        places_m = np.array([pose[:3, 3] for pose in (finder.overview, finder.reading_pose, grasp)])
        ways_m = (places_m - hand.pose[:3, 3]) @ seat[:3, :3]
        upright_rad = rotvec_between(hand.pose[:3, :3], grasp[:3, :3]) @ seat[:3, :3]
        tilt_rad = np.cross(hand.pose[:3, 2], grasp[:3, 2]) @ seat[:3, :2]
        turns_rad = upright_rad[2] + np.array([0, position_rad or 0, self._remote_rad])
        change_m = hand.opening_m - (self._opening_m or hand.opening_m)
        self._opening_m = hand.opening_m
        return to_features(
            [finder.knows_the_row, self._is_looking],
            [position_rad is not None, position_rad == self._remote_rad],
            symlog(np.append(ways_m, ways_m[2, 2] + TUNING.hover_m - TUNING.grasp_m), FINE_M),
            symlog(np.append(tilt_rad, turns_rad), FINE_RAD),
            2 * hand.opening_m / TUNING.opening_m - 1,
            symlog(change_m, FINE_M / 6),
            symlog(hand.force_n, FINE_N),
        )

    def expand(self, action: np.ndarray) -> np.ndarray:
        """Convert a policy's action, whose motions are in the door's axes, to the env's."""
        values = validate_action(action, len(self.ACTION))
        twist = np.sinh(STRETCH * values[:6]).reshape(2, 3) * self._twist_scales
        velocity, spin = twist @ self._finder.seat[:3, :3].T
        opening_m = 0.0 if values[6] > 0 else TUNING.opening_m
        command = ArmCommand(as_vec(velocity), as_vec(spin), opening_m, bool(values[7] > 0))
        return command.to_action(self._hand.robot, self._hand.joints_rad)

    def compress(self, action: np.ndarray) -> np.ndarray:
        command = ArmCommand.from_action(action, self._hand.robot, self._hand.joints_rad)
        twist = np.array([command.velocity_mps, command.angular_velocity_rad_s])
        motion = np.arcsinh(twist @ self._finder.seat[:3, :3] / self._twist_scales) / STRETCH
        switches = np.array([command.opening_m < TUNING.handle_m[0], command.finish])
        return np.append(motion, 2.0 * switches - 1).clip(-1, 1)

    def is_giving_up(self, action: np.ndarray) -> bool:
        return ArmCommand.from_action(action, self._hand.robot).decline
