"""A teacher of the knob turn that reads the truth. It is for training, and runs in no suite."""

import math

import numpy as np

from gridpatrol.agents.knob.hand import TUNING, Hand, pose_over
from gridpatrol.agents.knob.pixels import MAX_MPS, MAX_RAD_S
from gridpatrol.envs.knob.env import KnobTurnEnv
from gridpatrol.geometry.transforms import as_vec, rotvec_between
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation

LEVER_M = 0.03  # a turn of the hand counts as a misfit, by how it moves a point this far away
# The hand sinks through a funnel: these misfits, and the height that it keeps at each.
FUNNEL_M = (0.004, 0.009, 0.07), (TUNING.grasp_m, TUNING.hover_m, 0.18)
CLEAR_M = 0.08  # the height at which it ends
CLOSING_M, CLOSED_M = (0.003, 0.009), (0.008, 0.015)  # the most height and misfit to grip at
TURNED_RAD, IN_PLACE_RAD = math.radians(3), math.radians(8)  # while holding, and after
MOVE_GAIN, TURN_GAIN = 4.0, 5.0  # per second


def _limited(vector: np.ndarray, most: float) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)) / most, 1)


class KnobTeacher:
    """Its action follows from the present state alone, so it can label any of a policy's.

    Its motion has no steps at thresholds finer than a policy can see, where that would stall.
    """

    def __init__(self, env: KnobTurnEnv) -> None:
        self._env = env

    def reset(self, briefing: KnobBriefing, seed: int) -> None:
        self._hand = Hand(briefing)

    def _command(self) -> ArmCommand:
        hand, (seat, angle_rad, wanted_rad) = self._hand, self._env.next_turn()
        axes, grasp = seat[:3, :3], pose_over(seat, TUNING.grasp_m, angle_rad)
        aside_m, (height_m,) = np.split((hand.pose[:3, 3] - seat[:3, 3]) @ axes, [2])
        turn_rad = rotvec_between(hand.pose[:3, :3], grasp[:3, :3])
        misfit_m = float(np.linalg.norm(aside_m) + LEVER_M * np.linalg.norm(turn_rad))
        is_open = hand.opening_m > 0.8 * TUNING.opening_m
        above_m, off_m = CLOSING_M if is_open else CLOSED_M
        is_down = height_m < TUNING.grasp_m + above_m and misfit_m < off_m
        is_holding = is_down and TUNING.handle_m[0] < hand.opening_m < TUNING.handle_m[1]
        is_turned = abs(wanted_rad - angle_rad) < (TURNED_RAD if is_holding else IN_PLACE_RAD)
        if is_holding and not is_turned:
            spin = _limited(TURN_GAIN * (wanted_rad - angle_rad) * axes[:, 2], MAX_RAD_S)
            return ArmCommand(angular_velocity_rad_s=as_vec(spin), opening_m=0)
        if is_down and not is_turned:
            return ArmCommand(opening_m=0)
        if not is_open and height_m < TUNING.hover_m:
            return ArmCommand(opening_m=TUNING.opening_m)
        wanted_m = max(float(np.interp(misfit_m, *FUNNEL_M)), CLEAR_M if is_turned else 0.0)
        across = _limited(-MOVE_GAIN * aside_m, MAX_MPS)
        out = np.clip(MOVE_GAIN * (wanted_m - height_m), -MAX_MPS, MAX_MPS)
        spin = _limited(MOVE_GAIN * turn_rad, MAX_RAD_S)
        return ArmCommand(as_vec(axes @ (*across, out)), as_vec(spin), TUNING.opening_m)

    def act(self, observation: Observation) -> np.ndarray:
        self._hand.read(observation)
        return self._command().to_action(self._hand.robot, self._hand.joints_rad)
