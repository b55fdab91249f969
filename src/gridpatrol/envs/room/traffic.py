"""What stands or walks in the robot's way: in the physics, and for the judge's story."""

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.planar import se2_apply, se2_to_se3
from gridpatrol.interfaces.floor_plan import distance_to_discs_m
from gridpatrol.interfaces.mobile_base import TICK_S
from gridpatrol.interfaces.story import Reason, Timeline
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.scene import Model, merge
from gridpatrol.sim.worlds.room import person
from gridpatrol.sim.worlds.room.world import RoomWorld

FORESIGHT_S = 1.2  # for which a person expects the robot to keep its speed


class Traffic:
    def __init__(self, physics: Physics, world: RoomWorld, has_person: bool, seed: Seed) -> None:
        self._physics, self._world, self.person = physics, world, None
        self.clearance = Timeline("Distance from the base's centre to the nearest thing", "m")
        self.models: list[Model] = []  # of what moves
        self.poses: list[np.ndarray] = []
        if world.clutter.entities:
            physics.add_static_mesh(merge(world.clutter.entities).corners)
        if has_person:
            ends_m = world.start[:2], world.plan.before_doors_m(1.0)[world.target]
            self.person = person.Person(
                world.plan, world.clutter.discs_m, *ends_m, seed.stream("person")
            )
            self.models = [self.person.model]
            self._bodies = physics.add_static_mesh(self.person.model.levels[0].corners)
            self._place(self.person.pose)

    def _place(self, pose: np.ndarray) -> None:
        self.poses = [se2_to_se3(pose * (1, 1, 0.999))]  # `shift` cannot make a whole half turn
        self._physics.shift(self._bodies, np.array(self.poses))

    def advance(self, robot_pose: np.ndarray, speed_mps: float) -> None:
        """Let the person walk for a tick."""
        if self.person:
            ahead_m = np.array([(0, 0), (FORESIGHT_S * speed_mps, 0)])
            self.person.walk(TICK_S, se2_apply(robot_pose, ahead_m))
            self._place(self.person.pose)

    def send_away(self) -> None:
        """Take the person out of the physics, as they are out of the wrist camera's pictures."""
        for body in self._bodies if self.person else ():
            self._physics.remove(body)

    def note(self, time_s: float, robot_pose: np.ndarray) -> None:
        """Record how near the robot is to things."""
        walking_m = np.array([*self.person.pose[:2], person.RADIUS_M] if self.person else [])
        self._gaps_m = {
            "a wall, a cabinet or an obstacle on the plan": self._world.plan.room_m(robot_pose),
            "an obstacle that is not on the plan": distance_to_discs_m(
                robot_pose, self._world.clutter.discs_m
            ),
            "the person": distance_to_discs_m(robot_pose, walking_m),
        }
        self.clearance.add(time_s, float(min(self._gaps_m.values(), key=float)))

    @property
    def collision(self) -> Reason:
        """Name what the robot has hit, if it just has."""
        return Reason(f"The robot hit {min(self._gaps_m, key=lambda k: float(self._gaps_m[k]))}.")
