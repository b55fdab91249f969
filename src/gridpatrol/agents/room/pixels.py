"""A base under a pixel policy: its own readings, its motion, and the rule that parks it."""

import math
from typing import ClassVar

import numpy as np

from gridpatrol.agents.compact import symlog, to_features
from gridpatrol.agents.knob.pixels import PixelKnobTurn
from gridpatrol.geometry.planar import se2_between, se2_compose
from gridpatrol.interfaces.episode import Observation, validate_action
from gridpatrol.interfaces.mobile_base import TICK_S, BaseCommand, RoomBriefing, SwitchoverCommand

PARKING_RADIUS_M = 0.5  # round the parking place, by the localizer
RESTING_STEP = 0.01  # metres, and radians, in a tick
RESTING_TICKS = 2
_ACTION_SCALES = np.array([0.6, 0.8])  # m/s and rad/s


class PixelNavigation:
    """It parks once it has stood still near the ordered cabinet."""

    NAME: ClassVar[str] = "room-pixels-1"
    GOAL: ClassVar[str | None] = None
    BINARY_ACTIONS: ClassVar[int] = 0
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *("goal_forward", "goal_left", "goal_sin", "goal_cos", "x", "y", "yaw_sin", "yaw_cos"),
        *("sigma", "speed", "turn_rate"),
    )
    ACTION: ClassVar[tuple[str, ...]] = ("speed", "turn_rate")

    def __init__(self, briefing: RoomBriefing) -> None:
        right_m = briefing.order.work_m[0]
        self._briefing, self._resting_ticks = briefing, 0
        self._door_m = briefing.robot.workspace.parking_m, right_m, 0.0  # from the parking place
        self._parking = se2_compose(briefing.front, -np.array(self._door_m))

    def observe(self, observation: Observation) -> np.ndarray:
        pose, step = observation["pose"].astype(float), observation["odometry"]
        way, bounds_m = se2_between(pose, self._parking), self._briefing.plan.bounds_m
        is_resting = np.abs(step).max() < RESTING_STEP and math.hypot(*way[:2]) < PARKING_RADIUS_M
        self._resting_ticks = self._resting_ticks + 1 if is_resting else 0
        return to_features(
            symlog(way[:2], 0.1),
            [math.sin(way[2]), math.cos(way[2])],
            2 * (pose[:2] - bounds_m[0]) / np.ptp(bounds_m, axis=0) - 1,
            [math.sin(pose[2]), math.cos(pose[2])],
            observation["pose_sigmas"][0],
            step[::2] / TICK_S,
        )

    def _driving(self, action: np.ndarray) -> BaseCommand:
        if self._resting_ticks >= RESTING_TICKS:
            return BaseCommand(parked=True)
        return BaseCommand(*(action * _ACTION_SCALES).tolist())

    @staticmethod
    def _motion_of(command: BaseCommand) -> np.ndarray:
        return ((command.speed_mps, command.turn_rad_s) / _ACTION_SCALES).clip(-1, 1)

    def expand(self, action: np.ndarray) -> np.ndarray:
        command = self._driving(validate_action(action, len(self.ACTION)))
        return command.to_action(self._briefing.robot)

    def compress(self, action: np.ndarray) -> np.ndarray:
        return self._motion_of(BaseCommand.from_action(action, self._briefing.robot))

    def is_giving_up(self, action: np.ndarray) -> bool:
        return BaseCommand.from_action(action, self._briefing.robot).decline


class PixelSwitchover(PixelNavigation):
    """The base's motions, and then the arm's. The arm takes the door to be where it should."""

    NAME: ClassVar[str] = "switchover-pixels-1"
    BINARY_ACTIONS: ClassVar[int] = PixelKnobTurn.BINARY_ACTIONS
    OBSERVATION: ClassVar = (*PixelNavigation.OBSERVATION, "is_parked", *PixelKnobTurn.OBSERVATION)
    ACTION: ClassVar = (*PixelNavigation.ACTION, *PixelKnobTurn.ACTION)
    PICTURES: ClassVar = PixelKnobTurn.PICTURES

    def __init__(self, briefing: RoomBriefing) -> None:
        super().__init__(briefing)
        self._arm = PixelKnobTurn(briefing.at_door(self._door_m, 0.0))

    def observe(self, observation: Observation) -> np.ndarray:
        self._is_parked = bool(observation["is_parked"].item())
        self._joints_rad = observation["joints_rad"]
        idle = np.zeros(len(self._arm.OBSERVATION))
        arm = self._arm.observe(observation) if self._is_parked else idle
        return to_features(super().observe(observation), self._is_parked, arm)

    def expand(self, action: np.ndarray) -> np.ndarray:
        driving, working = np.split(validate_action(action, len(self.ACTION)), [2])
        if self._is_parked:
            command = SwitchoverCommand(arm=self._arm.command(working))
            return command.to_action(self._briefing.robot, self._joints_rad)
        return SwitchoverCommand(self._driving(driving)).to_action(self._briefing.robot)

    def compress(self, action: np.ndarray) -> np.ndarray:
        command = SwitchoverCommand.from_action(action, self._briefing.robot, self._joints_rad)
        idle = np.zeros(len(self._arm.ACTION))
        working = self._arm.motion_of(command.arm) if self._is_parked else idle
        return np.append(self._motion_of(command.rover), working)

    def is_giving_up(self, action: np.ndarray) -> bool:
        return SwitchoverCommand.from_action(action, self._briefing.robot).rover.decline
