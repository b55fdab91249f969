"""The mobile arm in the physics: its inner loop, which yields to force, and its senses."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import MAX_OPENING_M, ArmCommand
from gridpatrol.sim.bullet import models_folder
from gridpatrol.sim.physics import Contact, Physics
from gridpatrol.sim.robots import panda
from gridpatrol.sim.robots.chassis import (
    FLEXURE_AXES,
    TYRE_FRICTION,
    WHEEL_KG_M2,
    WHEELS_M,
    mobile_arm_urdf,
)

RATE_HZ = 240
ARM_BELOW_KNOB_M = 0.71  # how the riser is set, to suit `interfaces.mobile_base.PARKING_M`
STEPS_PER_JACOBIAN = 8
GRIP_N = 70.0
FINGER_MPS = 0.025
BRAKE_NM = 200.0
# The hand gives way like a damper to any force past the sensor's noise.
YIELD_N_PER_MPS, YIELD_FROM_N = 400.0, 2.0
FORCE_NOISE_N, TORQUE_NOISE_NM = 0.3, 0.01
SMOOTHING = 0.25  # the share of a change of velocity that is taken up each step
# PyBullet's motors are perfectly rigid, and a rigid hand chatters against a rigid knob at the
# limit of friction. A sprung wrist stands in for the give of real joints and the force sensor.
WRIST_N_PER_M, WRIST_N_PER_MPS = 10_000.0, 100.0


@dataclass(frozen=True)
class ArmReadings:
    """What the robot knows of itself, in its own axes."""

    joints_rad: np.ndarray
    hand_position_m: np.ndarray
    hand_axes: np.ndarray  # its x, y and z, one after the other
    opening_m: float
    force_n: np.ndarray  # on the hand, with its own weight taken out
    torque_nm: np.ndarray  # about the fingertips


class MobileArm:
    """With the riser set to a height. It holds still until `park` readies it for work."""

    def __init__(
        self,
        physics: Physics,
        base: np.ndarray,
        arm_height_m: float,
        hand: np.ndarray | None = None,
    ) -> None:
        """The hand starts at this pose in the world, or else tucked in for driving."""
        self._physics, self._mount = physics, pose_of(position_m=(0, 0, arm_height_m))
        self.body, links = physics.add_robot(mobile_arm_urdf(models_folder(), arm_height_m), base)
        self._shoulder, self._hand = links["panda_link0"], links["panda_hand"]
        self._arm = [links[f"panda_link{number}"] for number in range(1, 8)]
        self._flexure, self.wheels = (
            [links[name] for name in names] for names in (FLEXURE_AXES, WHEELS_M)
        )
        self.fingers = links["panda_leftfinger"], links["panda_rightfinger"]
        self._wanted_rad = (
            panda.READY_RAD
            if hand is None
            else panda.joints_for(np.linalg.inv(base @ self._mount) @ hand)
        )
        joints = [*self._arm, *self.fingers]
        held = [*self._wanted_rad, *[ArmCommand().opening_m / 2] * 2]
        physics.set_joints(self.body, joints, held)
        physics.drive(
            self.body, joints, held, [0] * len(held), [*panda.MAX_TORQUES_NM, GRIP_N, GRIP_N]
        )
        for wheel in self.wheels:
            physics.tune(self.body, wheel, TYRE_FRICTION, WHEEL_KG_M2)
        physics.couple(self.body, *self.fingers)
        self._base_axes = base[:3, :3]
        self._asked = np.zeros(6)
        self.twist = np.zeros(6)
        self._steps = 0
        self._touches: list[Contact] = []

    @property
    def base(self) -> np.ndarray:
        """The true pose of the robot's axes."""
        return self._physics.link_pose(self.body, self._shoulder) @ np.linalg.inv(self._mount)

    def park(self) -> None:
        """Set the brakes, and free the wrist."""
        self._base_axes = self.base[:3, :3]
        wheels_rad = self._physics.joints(self.body, self.wheels)[0]
        self._physics.drive(self.body, self.wheels, wheels_rad, [0] * 4, [BRAKE_NM] * 4)
        for slide in self._flexure:
            self._physics.disable_motor(self.body, slide)

    def command(self, command: ArmCommand) -> None:
        self._asked = np.array([*command.velocity_mps, *command.angular_velocity_rad_s])
        for finger in self.fingers:
            self._physics.servo_joint(self.body, finger, command.opening_m / 2, GRIP_N, FINGER_MPS)

    def _force_n(self) -> np.ndarray:
        return sum((touch.force_n for touch in self._touches), np.zeros(3)) @ self._base_axes

    def _spring_wrist(self) -> None:
        states = zip(*self._physics.joints(self.body, self._flexure), strict=True)
        forces_n = [-WRIST_N_PER_M * give - WRIST_N_PER_MPS * speed for give, speed in states]
        self._physics.apply_torques(self.body, self._flexure, forces_n)

    def drive(self) -> None:
        """Set the motors for the next physics step."""
        self._spring_wrist()
        if self._steps % STEPS_PER_JACOBIAN == 0:
            self._inverse, self._posture = panda.joint_rates(self._wanted_rad)
        self._steps += 1
        twist = self._asked.copy()
        if self._touches and (size_n := np.linalg.norm(force_n := self._force_n())) > YIELD_FROM_N:
            twist[:3] += force_n * (1 - YIELD_FROM_N / size_n) / YIELD_N_PER_MPS
        self.twist += SMOOTHING * (twist - self.twist)
        rates = self._inverse @ self.twist + self._posture
        rates /= max(np.abs(rates).max() / panda.MAX_RAD_S, 1)
        before_rad = self._wanted_rad
        self._wanted_rad = (before_rad + rates / RATE_HZ).clip(panda.LOWEST_RAD, panda.HIGHEST_RAD)
        speeds = (self._wanted_rad - before_rad) * RATE_HZ
        self._physics.drive(
            self.body, self._arm, before_rad.tolist(), speeds.tolist(), panda.MAX_TORQUES_NM
        )

    def feel(self) -> list[Contact]:
        """After a physics step: all that the robot touches but the floor."""
        contacts = self._physics.contacts(self.body)
        self._touches = [touch for touch in contacts if touch.link in (self._hand, *self.fingers)]
        return contacts

    @property
    def hand(self) -> np.ndarray:
        """Its true pose in the world."""
        return self._physics.link_pose(self.body, self._hand) @ panda.FINGERTIPS

    @property
    def opening_m(self) -> float:
        opening_m = sum(self._physics.joints(self.body, self.fingers)[0])
        return min(max(opening_m, 0.0), MAX_OPENING_M)

    def readings(self, rng: np.random.Generator) -> ArmReadings:
        joints_rad = np.array(self._physics.joints(self.body, self._arm)[0])
        hand, tips_m = np.linalg.inv(self.base) @ self.hand, self.hand[:3, 3]
        torque_nm = sum((np.cross(t.at_m - tips_m, t.force_n) for t in self._touches), np.zeros(3))
        return ArmReadings(
            joints_rad=joints_rad,
            hand_position_m=hand[:3, 3],
            hand_axes=hand[:3, :3].T.ravel(),
            opening_m=self.opening_m,
            force_n=rng.normal(self._force_n(), FORCE_NOISE_N),
            torque_nm=rng.normal(torque_nm @ self._base_axes, TORQUE_NOISE_NM),
        )
