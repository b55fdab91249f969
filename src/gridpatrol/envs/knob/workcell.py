"""The robot and the cabinet together in the physics."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from gridpatrol.envs.knob.contacts import load_on_knob, net_force_n, total_force_n
from gridpatrol.envs.knob.judge import StepSample
from gridpatrol.geometry.transforms import transform_points
from gridpatrol.interfaces.arm import TICK_S, ArmCommand
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.worlds.cabinet.knob import Knob
from gridpatrol.sim.worlds.cabinet.world import KnobWorld


class Workcell:
    """Adds the knobs to a physics that already holds the robot and the static world.

    `controls` are those of its fixed bodies that must not be touched at all, such as buttons.
    """

    def __init__(
        self, physics: Physics, arm: MobileArm, world: KnobWorld, controls: Collection[int]
    ) -> None:
        self._physics, self.arm, self._world = physics, arm, world
        self.knobs = [Knob(physics, switch, world.door) for switch in world.switches]
        self._target, self._seat = self.knobs[world.target], world.spot
        self._other_controls = {*controls, *(k.body for k in self.knobs if k is not self._target)}

    def _sample(self, contacts: list[Contact], is_closing: bool) -> StepSample:
        on_target = [touch for touch in contacts if touch.other == self._target.body]
        stray = [touch for touch in contacts if touch.other != self._target.body]
        left, right = (
            net_force_n([t for t in on_target if t.link == finger]) for finger in self.arm.fingers
        )
        force_n, torque_nm = load_on_knob(on_target, self.arm.fingers, self._seat)
        return StepSample(
            angle_rad=self._target.angle_rad,
            speed_rad_s=self._target.speed_rad_s,
            force_n=force_n,
            torque_nm=torque_nm,
            finger_forces_n=(left, right),
            is_closing=is_closing,
            touches_another_control=any(touch.other in self._other_controls for touch in stray),
            stray_force_n=total_force_n(stray),
        )

    def advance(self, command: ArmCommand) -> Iterator[StepSample]:
        """Run one tick, and yield a sample of each physics step."""
        self.arm.command(command)
        is_closing = command.opening_m < self._world.switches[self._world.target].handle.width_m
        for _ in range(round(TICK_S * RATE_HZ)):
            self.arm.drive()
            self._physics.step()
            for knob in self.knobs:
                knob.spring()
            yield self._sample(self.arm.read_contacts(), is_closing)

    @property
    def gap_m(self) -> float:
        """The distance from the fingertips to the space that the target's handle sweeps."""
        handle = self._world.switches[self._world.target].handle
        x, y, z = transform_points(self.arm.hand[:3, 3], np.linalg.inv(self._world.spot))
        radius_m = np.linalg.norm(handle.outline_m, axis=1).max()
        return math.hypot(max(math.hypot(x, y) - radius_m, 0), max(z - handle.height_m, 0))
