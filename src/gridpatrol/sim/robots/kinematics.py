"""An arm's forward and inverse kinematics, from its spec's Denavit-Hartenberg table."""

import math

import numpy as np

from gridpatrol.geometry.transforms import pose_of, rotvec_between, rotvec_to_matrix
from gridpatrol.interfaces.robots import ArmSpec

DAMPING = 0.03  # of the least squares, which keeps joint speeds sane near a singularity
POSTURE_GAIN = 0.5  # per second, toward the ready pose, in the Jacobian's null space


class Kinematics:
    def __init__(self, robot: ArmSpec) -> None:
        self.min_rad, self.max_rad = np.transpose([joint.range_rad for joint in robot.joints])
        self.ready_rad = np.array([joint.ready_rad for joint in robot.joints])
        self._tool = robot.hand.mount.pose @ robot.hand.fingertips.pose
        self._links = [
            pose_of(rotvec_to_matrix((math.radians(alpha_deg), 0, 0)), (a_m, 0, 0))
            @ pose_of(position_m=(0, 0, d_m))
            for a_m, alpha_deg, d_m in (joint.dh for joint in robot.joints)
        ]

    def forward(self, joints_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hand's pose in the root link's axes, and its Jacobian (linear rows first)."""
        rotations = np.tile(np.eye(4), (len(joints_rad), 1, 1))
        rotations[:, 0, 0] = rotations[:, 1, 1] = np.cos(joints_rad)
        rotations[:, 1, 0], rotations[:, 0, 1] = np.sin(joints_rad), -np.sin(joints_rad)
        frames = self._links @ rotations
        for index in range(1, len(frames)):
            frames[index] = frames[index - 1] @ frames[index]
        hand, axes = frames[-1] @ self._tool, frames[:, :3, 2]
        return hand, np.hstack([np.cross(axes, hand[:3, 3] - frames[:, :3, 3]), axes]).T

    def resolve_rates(self, joints_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the Jacobian's damped inverse, and null-space speeds toward the ready pose."""
        jacobian = self.forward(joints_rad)[1]
        # A joint near its limit is used less, so that the others take over.
        margin_rad = np.minimum(joints_rad - self.min_rad, self.max_rad - joints_rad)
        weighted = jacobian * np.clip(margin_rad / 0.3, 0.05, 1)
        inverse = np.linalg.solve(weighted @ jacobian.T + DAMPING**2 * np.eye(6), weighted).T
        null_space, offset_rad = np.linalg.svd(jacobian)[2][6:], self.ready_rad - joints_rad
        posture = (POSTURE_GAIN * way * (way @ offset_rad) for way in null_space)
        return inverse, sum(posture, np.zeros(len(joints_rad)))

    def inverse(self, hand: np.ndarray) -> np.ndarray:
        """Find joint angles that reach a pose, by iterating from the ready pose."""
        joints_rad = self.ready_rad
        for _ in range(120):
            now = self.forward(joints_rad)[0]
            twist = np.append(hand[:3, 3] - now[:3, 3], rotvec_between(now[:3, :3], hand[:3, :3]))
            inverse, posture = self.resolve_rates(joints_rad)
            step_rad = 0.2 * (inverse @ twist + posture)
            step_rad /= max(np.abs(step_rad).max() / 0.05, 1)
            joints_rad = np.clip(joints_rad + step_rad, self.min_rad, self.max_rad)
        return joints_rad
