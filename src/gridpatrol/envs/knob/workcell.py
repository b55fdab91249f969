"""The robot and the cabinet together in the physics."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gridpatrol.core.arm import CAMERA_MOUNT, TICK_S, ArmCommand
from gridpatrol.core.camera import Lens
from gridpatrol.core.geometry import moved, pose_of, yaw_matrix
from gridpatrol.envs.knob.judge import Instant
from gridpatrol.envs.knob.views import start_viewpoint
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.worlds.cabinet.knob import Knob
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorld

# A level hand has little room between the wrist's limit and a straight elbow. These centre it.
PARKING_M = 0.75  # from the base's middle to the door
ARM_BELOW_KNOB_M = 0.71
REACH_M = 1.3  # nothing farther from the base can be touched
AIM_ERROR_RAD = math.radians(8)  # or the hand's first pose would give the knob away


class Workcell:
    def __init__(
        self, physics: Physics, world: KnobWorld, lens: Lens, rng: np.random.Generator
    ) -> None:
        self._physics, self._world, knob_m = physics, world, world.spot[:3, 3]
        out_m, aside_m, yaw_rad = rng.uniform(-1, 1, 3) * (0.03, 0.08, math.radians(5))
        self.base = pose_of(yaw_matrix(yaw_rad), (out_m - PARKING_M, knob_m[1] + aside_m, 0))
        corners, base_m = world.scene.corners, self.base[:2, 3]
        is_near = (corners.min(axis=1)[:, :2] < base_m + REACH_M) & (
            corners.max(axis=1)[:, :2] > base_m - REACH_M
        )
        physics.add_fixed(corners[is_near.all(axis=1) & (corners[..., 2].max(axis=1) > 0.01)])
        self.knobs = [Knob(physics, switch, DOOR) for switch in world.switches]
        self._target = self.knobs[world.target]
        self._others = [knob for knob in self.knobs if knob is not self._target]
        viewpoint = start_viewpoint(world)
        yaw, pitch, roll = viewpoint.aim_rad + rng.uniform(-1, 1, 3) * AIM_ERROR_RAD
        hand = replace(viewpoint, aim_rad=(yaw, pitch, roll)).camera(lens, knob_m) @ np.linalg.inv(
            CAMERA_MOUNT
        )
        self.arm = MobileArm(
            physics, self.base, knob_m[2] - ARM_BELOW_KNOB_M + rng.uniform(-0.02, 0.02), hand
        )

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
            yield self._instant(self.arm.feel(), is_closing)

    @property
    def gap_m(self) -> float:
        """From the fingertips to the space that the local/remote handle sweeps."""
        handle = self._world.switches[self._world.target].handle
        x, y, z = moved(self.arm.hand[:3, 3], np.linalg.inv(self._world.spot))
        radius_m = np.linalg.norm(handle.outline_m, axis=1).max()
        return math.hypot(max(math.hypot(x, y) - radius_m, 0), max(z - handle.height_m, 0))
