"""The robot and the cabinet together in the physics."""

import math
from collections.abc import Iterator

import numpy as np

from gridpatrol.core.arm import TICK_S, ArmCommand
from gridpatrol.core.geometry import moved
from gridpatrol.envs.knob.judge import Instant
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.worlds.cabinet.knob import Knob
from gridpatrol.sim.worlds.cabinet.world import KnobWorld


class Workcell:
    """The physics already holds the robot, and all of the world that is fixed."""

    def __init__(self, physics: Physics, arm: MobileArm, world: KnobWorld) -> None:
        self._physics, self.arm, self._world = physics, arm, world
        self.knobs = [Knob(physics, switch, world.door) for switch in world.switches]
        self._target = self.knobs[world.target]
        self._bodies, self.has_touched_a_knob = {knob.body for knob in self.knobs}, False
        self._others = [knob for knob in self.knobs if knob is not self._target]

    def _instant(self, contacts: list[Contact], is_closing: bool) -> Instant:
        def size_n(touches: list[Contact]) -> float:
            return math.hypot(*sum(touch.force_n for touch in touches)) if touches else 0.0  # type: ignore[misc]

        on_target = [touch for touch in contacts if touch.other == self._target.body]
        left, right = (
            size_n([t for t in on_target if t.link == finger]) for finger in self.arm.fingers
        )
        return Instant(
            angle_rad=self._target.angle_rad,
            speed_rad_s=self._target.speed_rad_s,
            net_force_n=size_n(on_target),
            finger_forces_n=(left, right),
            is_closing=is_closing,
            others_turned_rad=[knob.turned_rad for knob in self._others],
            stray_force_n=size_n([touch for touch in contacts if touch.other != self._target.body]),
        )

    def advance(self, command: ArmCommand) -> Iterator[Instant]:
        """One tick, a physics step at a time."""
        self.arm.command(command)
        is_closing = command.opening_m < self._world.switches[self._world.target].handle.width_m
        for _ in range(round(TICK_S * RATE_HZ)):
            self.arm.drive()
            self._physics.step()
            for knob in self.knobs:
                knob.spring()
            contacts = self.arm.feel()
            self.has_touched_a_knob |= any(touch.other in self._bodies for touch in contacts)
            yield self._instant(contacts, is_closing)

    @property
    def gap_m(self) -> float:
        """From the fingertips to the space that the local/remote handle sweeps."""
        handle = self._world.switches[self._world.target].handle
        x, y, z = moved(self.arm.hand[:3, 3], np.linalg.inv(self._world.spot))
        radius_m = np.linalg.norm(handle.outline_m, axis=1).max()
        return math.hypot(max(math.hypot(x, y) - radius_m, 0), max(z - handle.height_m, 0))
