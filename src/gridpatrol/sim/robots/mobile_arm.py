"""The mobile arm in the physics: its motors, its sprung wrist and its own sensors."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridpatrol.geometry.transforms import as_vec, pose_of, transform_points
from gridpatrol.interfaces.airframe import GRAVITY_MPS2
from gridpatrol.interfaces.arm import TICK_S, ArmCommand
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.physics import Contact, Physics, net_force_n, net_torque_nm
from gridpatrol.sim.robots.arm_model import arm_model
from gridpatrol.sim.robots.chassis import FLANGE, FLEXURES, RISER, WHEELS, mobile_arm_links
from gridpatrol.sim.robots.free_space import FreeSpace
from gridpatrol.sim.robots.gripper_drive import GripperDrive
from gridpatrol.sim.robots.inner_loop import RATE_HZ as RATE_HZ
from gridpatrol.sim.robots.inner_loop import InnerLoop
from gridpatrol.sim.robots.links import link_models, urdf_files
from gridpatrol.sim.scene import Model

LOCK_N = 5000.0  # of a slide that must not give
STILL_MPS, STILL_RAD_S = 0.005, 0.01  # of a base on its brakes, which no longer rocks
STEPS_PER_TICK, COASTING_STEPS = round(TICK_S * RATE_HZ), 6


@dataclass(frozen=True)
class ArmReadings:
    """The arm's proprioception, in the robot's axes."""

    joints_rad: np.ndarray
    hand_position_m: np.ndarray
    hand_axes: np.ndarray  # its x, y and z, one after the other
    opening_m: float
    force_n: np.ndarray  # on the hand, with its own weight taken out
    torque_nm: np.ndarray  # about the fingertips


class MobileArm:
    """An arm on its base, with its root at a height over the floor. It is still until `park`."""

    def __init__(
        self,
        physics: Physics,
        spec: ArmSpec,
        base: np.ndarray,
        arm_height_m: float,
        hand: np.ndarray | None = None,
        *,
        riser_travel_m: tuple[float, float] | None = None,
        is_fixed: bool = False,
    ) -> None:
        """The hand starts at this pose in the world, or else tucked in. A fixed base never drives.

        Given a travel, which is the root's least and greatest height, the riser follows the hand.
        """
        self._physics, self.spec, mechanism = physics, spec, arm_model(spec).mechanism
        self._parts = parts = mobile_arm_links(spec, arm_height_m, riser_travel_m, is_fixed)
        self.body, indices = physics.add_robot(urdf_files(parts), base, is_fixed)
        self._links = links = {part.name: indices[str(n)] for n, part in enumerate(parts) if n}
        self._fixed_base = base if is_fixed else None
        self._base_on_body = pose_of(position_m=-parts[0].mass.centre_m)
        self._palm, self._tool = (
            links[mechanism.arm[-1].name],
            spec.hand.mount.pose @ spec.hand.fingertips.pose,
        )
        self._arm = [*(links[body.name] for body in mechanism.arm[1:-1]), links[FLANGE]]
        self._flexure = [*(links[name] for name in FLEXURES), self._palm]
        self.wheels = [links[name] for name in WHEELS if not is_fixed]
        self.fingers = [links[finger.name] for finger in mechanism.fingers]
        self._gripper = GripperDrive(physics, self.body, links, spec)
        self._sensed = {self._palm, *self._gripper.joints}
        self._root_on_base = pose_of(position_m=(spec.workspace.root_ahead_m, 0, arm_height_m))
        start = None if hand is None else np.linalg.inv(base @ self._root_on_base) @ hand
        lifts_m = riser_travel_m and (
            riser_travel_m[0] - arm_height_m,
            riser_travel_m[1] - arm_height_m,
        )
        self.loop, self._has_lift = InnerLoop(spec, start, lifts_m), bool(lifts_m)
        self._motors = self._arm + [links[RISER]] * self._has_lift
        self._max_efforts = [j.max_torque_nm for j in spec.joints] + [LOCK_N] * self._has_lift
        physics.set_joints(self.body, self._motors, self._setpoints())
        self.hold()
        hand_kg = sum(part.mass.kg for part in parts[1:] if links[part.name] in self._sensed)
        self._sag_m = hand_kg * GRAVITY_MPS2 / spec.hand.wrist_n_per_m
        for wheel in self.wheels:
            physics.set_dynamics(
                self.body, wheel, spec.base.tyre_friction, spec.base.wheel_inertia_kg_m2
            )
        self._base_axes = base[:3, :3]
        self.applied = ArmCommand(opening_m=spec.gripper.max_opening_m / 2)  # the one in force
        self._hand_contacts: list[Contact] = []
        self._hand = -1, base  # its pose as last read, and at which step

    @property
    def base(self) -> np.ndarray:
        """The true pose of the robot's axes."""
        if self._fixed_base is not None:
            return self._fixed_base
        return self._physics.body_pose(self.body) @ self._base_on_body

    @cached_property
    def models(self) -> dict[str, Model]:
        """The shape of each link that has one."""
        return link_models(self._parts)

    def link_poses(self) -> np.ndarray:
        """Give the true pose of each of `models`. The first is the base."""
        indices = [self._links[name] for name in list(self.models)[1:]]
        return np.concatenate([self.base[None], self._physics.link_poses(self.body, indices)])

    def radius_m(self) -> float:
        """Measure how far the robot stands out from its vertical axis, as it is now."""
        poses = np.linalg.inv(self.base) @ self.link_poses()
        pairs = zip(self.models.values(), poses, strict=True)
        points_m = np.vstack([transform_points(m.levels[0].corners, pose) for m, pose in pairs])
        return float(np.linalg.norm(points_m[..., :2], axis=2).max())

    def hold(self) -> None:
        """Lock the arm and its wrist. PyBullet scales the efforts by the rate that is set now."""
        joints, held = self._motors + self._flexure, [*self._setpoints(), 0, 0, 0]
        efforts = self._max_efforts + [LOCK_N] * 3
        self._physics.drive(self.body, joints, held, [0] * len(held), efforts)

    def park(self) -> None:
        """Set the brakes, and free the wrist."""
        self._base_axes = self.base[:3, :3]
        if self.wheels:
            wheels_rad = self._physics.joints(self.body, self.wheels)[0]
            brakes_nm = [self.spec.base.brake_torque_nm] * 4
            self._physics.drive(self.body, self.wheels, wheels_rad, [0] * 4, brakes_nm)
        for slide in self._flexure:
            self._physics.disable_motor(self.body, slide)

    def command(self, command: ArmCommand) -> None:
        """Take one tick's command."""
        self.loop.receive(command)
        self._obey()

    def _obey(self) -> None:
        while command := self.loop.take_due():
            self.applied = command
            self._gripper.command(command.opening_m)

    def _force_n(self) -> np.ndarray:
        return np.dot(net_force_n(self._hand_contacts), self._base_axes)

    def _spring_wrist(self) -> None:
        stiffness, damping = self.spec.hand.wrist_n_per_m, self.spec.hand.wrist_n_per_mps
        states = zip(*self._physics.joints(self.body, self._flexure), strict=True)
        forces_n = [-stiffness * give - damping * speed for give, speed in states]
        self._physics.apply_torques(self.body, self._flexure, forces_n)

    def _setpoints(self) -> list[float]:
        joints_rad = self.loop.setpoint_rad.tolist()
        return [*joints_rad, self.loop.lift[0]] if self._has_lift else joints_rad

    def _speeds(self) -> list[float]:
        rates = self.loop.kinematics.rates_rad_s.tolist()
        return [*rates, self.loop.lift[1]] if self._has_lift else rates

    def drive(self) -> None:
        """Set the motors for the next physics step."""
        self._obey()
        self._spring_wrist()
        before = self._setpoints()
        self.loop.advance(self._force_n() if self._hand_contacts else None)
        self._physics.drive(self.body, self._motors, before, self._speeds(), self._max_efforts)

    @cached_property
    def _free_space(self) -> FreeSpace:
        return FreeSpace(self._physics, self.body, self.spec, self.loop.kinematics)

    def _is_base_still(self) -> bool:
        *_, velocity_mps, spin_rad_s = self._physics.motion(self.body)
        return math.hypot(*velocity_mps) < STILL_MPS and math.hypot(*spin_rad_s) < STILL_RAD_S

    def _frames(self) -> np.ndarray:
        """Give the kinematics' frames at the setpoints, on the riser's top as it was built."""
        frames = self.loop.kinematics.frames(self.loop.setpoint_rad)
        frames[:, 2, 3] += self.loop.lift[0]
        return frames

    def coast(self) -> bool:
        """Make this tick's whole move without the physics, if nothing is near enough to touch.

        Return whether it did. Call it when parked, after `command`, if all other bodies rest.
        """
        loop, steps = self.loop, self.loop.steps
        is_new_command_due = loop.pending and loop.pending[0][0] < steps + STEPS_PER_TICK
        if self._hand_contacts or is_new_command_due or not self._is_base_still():
            return False
        state, moments = loop.state.copy(), [self._frames()]
        for _ in range(STEPS_PER_TICK // COASTING_STEPS):
            loop.advance(steps=COASTING_STEPS)
            moments.append(self._frames())
        frames = self.base @ self._root_on_base @ np.array(moments)
        if not self._free_space.is_clear(frames):
            loop.state[:], loop.steps = state, steps
            self._frames()
            return False
        sag_m = -self._sag_m * self._tool[:3, :3] @ frames[-1][-1, 2, :3]  # in the palm's axes
        self._physics.set_joints(self.body, self._motors, self._setpoints(), self._speeds())
        self._physics.set_joints(self.body, self._flexure, sag_m.tolist())
        self._gripper.coast()
        return True

    def read_contacts(self) -> list[Contact]:
        """Read the robot's contacts after a physics step. The floor's are left out."""
        contacts = self._physics.contacts(self.body)
        self._hand_contacts = [touch for touch in contacts if touch.link in self._sensed]
        return contacts

    @property
    def twist(self) -> np.ndarray:
        """The hand's velocity and spin, in the robot's axes."""
        return self.loop.kinematics.twist + np.array([0, 0, self.loop.lift[1], 0, 0, 0])

    @property
    def hand(self) -> np.ndarray:
        """The hand's true pose in the world."""
        if self._fixed_base is None or self._hand[0] != self.loop.steps:
            pose = self._physics.link_pose(self.body, self._palm) @ self._tool
            self._hand = self.loop.steps, pose
        return self._hand[1]

    @property
    def opening_m(self) -> float:
        return self._gripper.opening_m

    def readings(self, rng: np.random.Generator) -> ArmReadings:
        joints_rad, in_world = np.array(self._physics.joints(self.body, self._arm)[0]), self.hand
        hand = np.linalg.inv(self.base) @ in_world
        torque_nm = np.array(net_torque_nm(self._hand_contacts, as_vec(in_world[:3, 3])))
        return ArmReadings(
            joints_rad=joints_rad,
            hand_position_m=hand[:3, 3],
            hand_axes=hand[:3, :3].T.ravel(),
            opening_m=self.opening_m,
            force_n=rng.normal(self._force_n(), self.spec.hand.force_noise_n),
            torque_nm=rng.normal(torque_nm @ self._base_axes, self.spec.hand.torque_noise_nm),
        )
