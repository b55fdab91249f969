"""The mobile arm in the physics: its admittance controller and its own sensors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots.chassis import FLEXURE_AXES, WHEELS, mobile_arm_urdf
from gridpatrol.sim.robots.kinematics import Kinematics
from gridpatrol.sim.robots.links import link_models
from gridpatrol.sim.scene import Model

RATE_HZ = 240
STEPS_PER_JACOBIAN = 8
# Admittance control: the hand gives way like a damper to any force past the sensor's noise.
YIELD_N_PER_MPS, YIELD_FROM_N = 400.0, 2.0
SMOOTHING = 0.25  # the share of a change of velocity that is taken up each step
# PyBullet's motors are perfectly rigid, and a rigid hand chatters against a rigid knob at the
# limit of friction. A sprung wrist stands in for the give of real joints and the force sensor.
WRIST_N_PER_M, WRIST_N_PER_MPS = 10_000.0, 100.0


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
    """An arm on its base, with the riser at a fixed height. It holds still until `park`."""

    def __init__(
        self,
        physics: Physics,
        spec: ArmSpec,
        base: np.ndarray,
        arm_height_m: float,
        hand: np.ndarray | None = None,
    ) -> None:
        """The hand starts at this pose in the world, or else tucked in for driving."""
        self._physics, self._mount = physics, pose_of(position_m=(0, 0, arm_height_m))
        self.spec, self._fingertips = spec, spec.hand.fingertips.pose
        self._kinematics = kinematics = Kinematics(spec)
        self._urdf = mobile_arm_urdf(spec, arm_height_m)
        self.body, links = physics.add_robot(self._urdf, base)
        self._links = links
        self._shoulder, self._hand = links[spec.root_link], links[spec.hand.link]
        self._arm = [links[joint.link] for joint in spec.joints]
        self._flexure, self.wheels, self.fingers = (
            [links[name] for name in own] for own in (FLEXURE_AXES, WHEELS, spec.gripper.fingers)
        )
        self._setpoint_rad = kinematics.ready_rad
        if hand is not None:
            self._setpoint_rad = kinematics.inverse(np.linalg.inv(base @ self._mount) @ hand)
        self._max_torques_nm = [joint.max_torque_nm for joint in spec.joints]
        joints, efforts = (
            self._arm + self.fingers,
            self._max_torques_nm + [spec.gripper.force_n] * 2,
        )
        held = [*self._setpoint_rad, *[spec.gripper.max_opening_m / 4] * 2]  # half open
        physics.set_joints(self.body, joints, held)
        physics.drive(self.body, joints, held, [0] * len(held), efforts)
        for wheel in self.wheels:
            physics.set_dynamics(
                self.body, wheel, spec.base.tyre_friction, spec.base.wheel_inertia_kg_m2
            )
        physics.couple(self.body, *self.fingers)
        self._base_axes = base[:3, :3]
        self._commanded_twist = np.zeros(6)
        self.twist = np.zeros(6)
        self._steps = 0
        self._hand_contacts: list[Contact] = []

    @property
    def base(self) -> np.ndarray:
        """The true pose of the robot's axes."""
        return self._physics.link_pose(self.body, self._shoulder) @ np.linalg.inv(self._mount)

    @cached_property
    def models(self) -> dict[str, Model]:
        """The shape of each link that has one."""
        return link_models(self._urdf)

    def link_poses(self) -> np.ndarray:
        """Give the true pose of each of `models`. The root link has no index: it is the base."""
        indices = [self._links[name] for name in self.models if name in self._links]
        root = [name not in self._links for name in self.models].index(True)
        return np.insert(self._physics.link_poses(self.body, indices), root, self.base, axis=0)

    def park(self) -> None:
        """Set the brakes, and free the wrist."""
        self._base_axes = self.base[:3, :3]
        wheels_rad = self._physics.joints(self.body, self.wheels)[0]
        brakes_nm = [self.spec.base.brake_torque_nm] * 4
        self._physics.drive(self.body, self.wheels, wheels_rad, [0] * 4, brakes_nm)
        for slide in self._flexure:
            self._physics.disable_motor(self.body, slide)

    def command(self, command: ArmCommand) -> None:
        self._commanded_twist = np.array([*command.velocity_mps, *command.angular_velocity_rad_s])
        limits = self.spec.gripper.force_n, self.spec.gripper.finger_mps
        for finger in self.fingers:
            self._physics.servo_joint(self.body, finger, command.opening_m / 2, *limits)

    def _force_n(self) -> np.ndarray:
        return sum((touch.force_n for touch in self._hand_contacts), np.zeros(3)) @ self._base_axes

    def _spring_wrist(self) -> None:
        states = zip(*self._physics.joints(self.body, self._flexure), strict=True)
        forces_n = [-WRIST_N_PER_M * give - WRIST_N_PER_MPS * speed for give, speed in states]
        self._physics.apply_torques(self.body, self._flexure, forces_n)

    def drive(self) -> None:
        """Set the motors for the next physics step."""
        self._spring_wrist()
        if self._steps % STEPS_PER_JACOBIAN == 0:
            self._inverse, self._posture = self._kinematics.resolve_rates(self._setpoint_rad)
        self._steps += 1
        twist = self._commanded_twist.copy()
        if (
            self._hand_contacts
            and (size_n := np.linalg.norm(force_n := self._force_n())) > YIELD_FROM_N
        ):
            twist[:3] += force_n * (1 - YIELD_FROM_N / size_n) / YIELD_N_PER_MPS
        self.twist += SMOOTHING * (twist - self.twist)
        rates = self._inverse @ self.twist + self._posture
        rates /= max(np.abs(rates).max() / self.spec.max_joint_rad_s, 1)
        before_rad, limits = (
            self._setpoint_rad,
            (self._kinematics.min_rad, self._kinematics.max_rad),
        )
        self._setpoint_rad = (before_rad + rates / RATE_HZ).clip(*limits)
        speeds = (self._setpoint_rad - before_rad) * RATE_HZ
        self._physics.drive(
            self.body, self._arm, before_rad.tolist(), speeds.tolist(), self._max_torques_nm
        )

    def read_contacts(self) -> list[Contact]:
        """Read the robot's contacts after a physics step. The floor's are left out."""
        contacts = self._physics.contacts(self.body)
        self._hand_contacts = [
            touch for touch in contacts if touch.link in (self._hand, *self.fingers)
        ]
        return contacts

    @property
    def hand(self) -> np.ndarray:
        """The hand's true pose in the world."""
        return self._physics.link_pose(self.body, self._hand) @ self._fingertips

    @property
    def opening_m(self) -> float:
        opening_m = sum(self._physics.joints(self.body, self.fingers)[0])
        return min(max(opening_m, 0.0), self.spec.gripper.max_opening_m)

    def readings(self, rng: np.random.Generator) -> ArmReadings:
        joints_rad = np.array(self._physics.joints(self.body, self._arm)[0])
        hand, tips_m = np.linalg.inv(self.base) @ self.hand, self.hand[:3, 3]
        torque_nm = sum(
            (np.cross(t.at_m - tips_m, t.force_n) for t in self._hand_contacts), np.zeros(3)
        )
        return ArmReadings(
            joints_rad=joints_rad,
            hand_position_m=hand[:3, 3],
            hand_axes=hand[:3, :3].T.ravel(),
            opening_m=self.opening_m,
            force_n=rng.normal(self._force_n(), self.spec.hand.force_noise_n),
            torque_nm=rng.normal(torque_nm @ self._base_axes, self.spec.hand.torque_noise_nm),
        )
