"""The robot and the cabinet together in the physics."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from gridpatrol.envs.knob.contacts import force_on_link_n, load_on_knob, total_force_n
from gridpatrol.envs.knob.judge import StepSample
from gridpatrol.envs.knob.operations import ControlSample
from gridpatrol.interfaces.arm import TICK_S, ArmCommand
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, STEPS_PER_TICK, MobileArm
from gridpatrol.sim.worlds.cabinet.fittings import Button
from gridpatrol.sim.worlds.cabinet.mechanisms import add_mechanism
from gridpatrol.sim.worlds.cabinet.switches import Switch
from gridpatrol.sim.worlds.cabinet.world import KnobWorld

STEPS_TO_REST = RATE_HZ // 4  # untouched and still for so long, a control is left to its friction
STILL = 1e-3  # in radians or metres a second


def add_idle_controls(physics: Physics, world: KnobWorld) -> list[int]:
    """Add the handles and caps that the ticket leaves alone. A touch ends the job at once."""
    cabinet = world.cabinet
    signals = (drawn.role for drawn in cabinet.exact.fittings if drawn.kind != "button")
    corners = cabinet.parts(but=[*cabinet.worked, *signals]).geometry().corners
    return physics.add_static_mesh(corners @ world.door[:3, :3].T + world.door[:3, 3])


class Workcell:
    """Adds the controls that the ticket works to a physics that holds the robot and all else.

    `controls` are those of its fixed bodies that must not be touched at all.
    """

    def __init__(
        self, physics: Physics, arm: MobileArm, world: KnobWorld, controls: Collection[int]
    ) -> None:
        self._physics, self.arm, self._world = physics, arm, world
        self._worked: dict[str, Switch | Button] = world.cabinet.worked
        self.mechanisms = {
            name: add_mechanism(physics, control, world.door)
            for name, control in self._worked.items()
        }
        self._names = {mechanism.body: name for name, mechanism in self.mechanisms.items()}
        self._seats = {
            name: world.door @ control.pose(0.0) for name, control in self._worked.items()
        }
        self._other_controls = set(controls)
        self._steps_awake: dict[str, int] = {}
        self.circuit = world.cabinet.circuit()

    def _follow(self, name: str, contacts: list[Contact], opening_m: float) -> ControlSample:
        """Spring a control that is touched or still moving, and wire its contact through."""
        mechanism, control, fingers = self.mechanisms[name], self._worked[name], self.arm.fingers
        mechanism.spring()
        self.circuit.set(name, mechanism.position)
        touches = [touch for touch in contacts if touch.other == mechanism.body]
        is_busy = touches or abs(mechanism.speed) > STILL
        self._steps_awake[name] = STEPS_TO_REST if is_busy else self._steps_awake[name] - 1
        if not self._steps_awake[name]:
            del self._steps_awake[name]
        left, right = (force_on_link_n(touches, finger) for finger in fingers)
        return ControlSample(
            mechanism.travel,
            mechanism.speed,
            mechanism.position,
            *load_on_knob(touches, fingers, self._seats[name]),
            finger_forces_n=(left, right),
            is_closing=isinstance(control, Switch) and opening_m < control.handle.width_m,
        )

    def _sample(self, contacts: list[Contact], opening_m: float) -> StepSample:
        stray = [touch for touch in contacts if touch.other not in self._names]
        self._steps_awake |= {self._names[t.other]: 1 for t in contacts if t.other in self._names}
        return StepSample(
            {name: self._follow(name, contacts, opening_m) for name in list(self._steps_awake)},
            touches_another_control=any(touch.other in self._other_controls for touch in stray),
            stray_force_n=total_force_n(stray),
        )

    def advance(self, command: ArmCommand) -> Iterator[StepSample]:
        """Run one tick. Sample each physics step in which anything is touched or moves."""
        self.arm.command(command)
        has_coasted = not self._steps_awake and self.arm.coast()
        for _ in range(0 if has_coasted else STEPS_PER_TICK):
            self.arm.drive()
            self._physics.step()
            if (contacts := self.arm.read_contacts()) or self._steps_awake:
                yield self._sample(contacts, self.arm.applied.opening_m)
        self.circuit.wait(TICK_S)

    @property
    def travels(self) -> dict[str, float]:
        """How far the part of each of the cabinet's controls has moved."""
        moved = {name: mechanism.travel for name, mechanism in self.mechanisms.items()}
        return self._world.cabinet.travels(self.circuit.values) | moved

    @property
    def gaps_m(self) -> dict[str, float]:
        """The distance from the fingertips to the space that each worked control sweeps."""
        tips_m, gaps_m = self.arm.hand[:3, 3], {}
        for name, control in self._worked.items():
            x, y, z = np.subtract(tips_m, self._seats[name][:3, 3]) @ self._seats[name][:3, :3]
            aside_m, out_m = math.hypot(x, y) - control.radius_m, z - control.height_m
            gaps_m[name] = math.hypot(max(aside_m, 0), max(out_m, 0))
        return gaps_m
