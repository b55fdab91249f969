"""A teacher of the knob turn that reads the truth. It is for training, and runs in no suite."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.knob.hand import TUNING, Hand, pose_over
from gridpatrol.envs.knob.env import KnobTurnEnv
from gridpatrol.geometry.transforms import as_vec, rotvec_between
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation

CLEAR_M = 0.075  # above the door, where it ends
ALIGNED_M, DRIFTED_M = 0.002, 0.005  # off the handle: to begin the descent, and to abandon it
LEVER_M = 0.03  # a turn of the hand counts as it moves a point this far away
FUNNEL_M = 0.1  # the most that it stands back for being off the axis
TURNED_RAD, IN_PLACE_RAD = math.radians(2), math.radians(8)  # while holding, and after
TURN_GAIN = 6.0  # per second


class KnobTeacher:
    """Its action follows from the present state alone, so it can label any of a policy's."""

    def __init__(self, env: KnobTurnEnv) -> None:
        self._env = env

    def reset(self, briefing: KnobBriefing, seed: int) -> None:
        self._hand = Hand(briefing)

    def _leave(self, seat: np.ndarray, height_m: float) -> ArmCommand:
        if self._hand.opening_m < 0.7 * TUNING.opening_m:
            return ArmCommand(opening_m=TUNING.opening_m)
        speed_mps = 5 * (CLEAR_M - height_m)
        return ArmCommand(as_vec(speed_mps * seat[:3, 2]), opening_m=TUNING.opening_m)

    def _command(self) -> ArmCommand:
        hand, (seat, angle_rad, wanted_rad) = self._hand, self._env.next_turn()
        *aside_m, height_m = (hand.pose[:3, 3] - seat[:3, 3]) @ seat[:3, :3]
        grasp = pose_over(seat, TUNING.grasp_m, angle_rad)
        turn_rad = np.linalg.norm(rotvec_between(hand.pose[:3, :3], grasp[:3, :3]))
        misfit_m = math.hypot(*aside_m) + LEVER_M * turn_rad
        is_down = height_m < TUNING.grasp_m + 0.003 and misfit_m < 2 * DRIFTED_M
        is_holding = is_down and TUNING.handle_m[0] < hand.opening_m < TUNING.handle_m[1]
        if abs(wanted_rad - angle_rad) < (TURNED_RAD if is_holding else IN_PLACE_RAD):
            return self._leave(seat, height_m)
        if is_holding:
            rate = np.clip(
                TURN_GAIN * (wanted_rad - angle_rad), -TUNING.turn_rad_s, TUNING.turn_rad_s
            )
            return ArmCommand(angular_velocity_rad_s=as_vec(rate * seat[:3, 2]), opening_m=0)
        if is_down:
            return ArmCommand(opening_m=0)
        is_low = height_m < TUNING.hover_m - 0.005
        if misfit_m < (DRIFTED_M if is_low else ALIGNED_M):
            return hand.command_toward(grasp, TUNING.approach_mps)
        over = pose_over(seat, TUNING.hover_m + min(misfit_m, FUNNEL_M), angle_rad)
        command = hand.command_toward(over)
        # Among the handles it rises before it turns.
        return replace(command, angular_velocity_rad_s=(0.0, 0.0, 0.0)) if is_low else command

    def act(self, observation: Observation) -> np.ndarray:
        self._hand.read(observation)
        return self._command().to_action(self._hand.robot, self._hand.joints_rad)
