"""The base's state as the controller reads it, and its motion primitives."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from gridpatrol.agents.knob.hand import Hand, Motion
from gridpatrol.geometry.planar import se2_between, se2_compose
from gridpatrol.interfaces.arm import KnobBriefing
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.mobile_base import BaseCommand, RoomBriefing, SwitchoverCommand

Drive = Iterator[BaseCommand]

TURN_GAIN, SPEED_GAIN = 2.0, 1.3  # per second
FACING_RAD = 0.6  # past this it turns on the spot


class Driver:
    """`pose` is the localizer's, and may jump. `odometry_pose` is odometry since the start."""

    def __init__(self, briefing: RoomBriefing) -> None:
        self._briefing, self._max_rad_s = briefing, briefing.robot.base.max_rad_s
        self.odometry_pose, self._keyframes = np.zeros(3), {-1.0}
        self.hand: Hand | None = None  # once there is work for it
        self.door: np.ndarray | None = None  # its planar pose in the robot's axes, once parked
        self.is_blind = False  # if so, `pose` is dead reckoning from the briefing's guess

    def read(self, observation: Observation) -> None:
        self.observation, self.time_s = observation, observation["time_s"].item()
        self.odometry_pose = se2_compose(self.odometry_pose, observation["odometry"].astype(float))
        self.is_at_new_keyframe = observation["keyframe"].item() not in self._keyframes
        self._keyframes.add(observation["keyframe"].item())
        self.locate()
        if self.hand:
            self.hand.read(observation)

    def locate(self) -> None:
        self.pose, self.sigmas = (
            self.observation["pose"].astype(float),
            self.observation["pose_sigmas"],
        )
        if self.is_blind:
            self.pose = se2_compose(self._briefing.first_guess, self.odometry_pose)
            self.sigmas = np.zeros(3)

    def work(
        self, front: np.ndarray, script: Callable[[KnobBriefing, Hand], Motion]
    ) -> Iterator[SwitchoverCommand]:
        """Run an arm's script at the door whose planar pose, in the robot's axes, is `front`."""
        briefing = self._briefing.at_door((front[0], front[1], 0), front[2])
        self.hand = Hand(briefing)
        self.hand.read(self.observation)
        return (SwitchoverCommand(arm=command) for command in script(briefing, self.hand))

    def move(self, speed_mps: float, turn_rad_s: float) -> BaseCommand:
        """Command one tick. Only a frame at a newly recognised keyframe is segmented."""
        turn_rad_s = min(max(turn_rad_s, -self._max_rad_s), self._max_rad_s)
        return BaseCommand(speed_mps, turn_rad_s, skip_segmentation=not self.is_at_new_keyframe)

    def command_toward(
        self, pose: np.ndarray, place_m: np.ndarray, left_m: float, max_mps: float
    ) -> BaseCommand:
        """Steer for a point by pure pursuit, slowing so as to stop in `left_m`."""
        ahead_m, aside_m, _ = se2_between(pose, np.append(place_m, 0))
        bearing_rad = math.atan2(aside_m, ahead_m)
        speed_mps = min(SPEED_GAIN * left_m, max_mps) * max(1 - (bearing_rad / FACING_RAD) ** 2, 0)
        return self.move(speed_mps, TURN_GAIN * bearing_rad)

    def turn_by(self, angle_rad: float) -> Drive:
        """Turn on the spot by odometry, and come to rest."""
        goal = se2_compose(self.odometry_pose, np.array([0, 0, angle_rad]))
        while abs(left_rad := se2_between(self.odometry_pose, goal)[2]) > math.radians(2):
            yield self.move(0, TURN_GAIN * left_rad)
        yield self.move(0, 0)

    def roll(self, distance_m: float) -> Drive:
        """Drive straight ahead, or back, by odometry."""
        goal = se2_compose(self.odometry_pose, np.array([distance_m, 0, 0]))
        while abs((left := se2_between(self.odometry_pose, goal))[0]) > 0.025:
            speed_mps = min(SPEED_GAIN * abs(left[0]) + 0.02, 0.4)
            yield self.move(math.copysign(speed_mps, left[0]), TURN_GAIN * left[2])
