"""The Franka Panda's kinematics, from its published Denavit-Hartenberg table."""

import math

import numpy as np

from gridpatrol.geometry.transforms import pose_of, rotvec_between, rotvec_to_matrix, yaw_matrix

LOWEST_RAD = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
HIGHEST_RAD = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
MAX_RAD_S = 2.175
MAX_TORQUES_NM = (87, 87, 87, 87, 12, 12, 12)
READY_RAD = np.array([0, -0.5, 0, -1.8, 0, 2.87, 0.785])  # the hand level, pointing forward
# From the hand's own link to the axes of `interfaces.arm`.
FINGERTIPS = pose_of(yaw_matrix(math.pi / 2), (0, 0, 0.1122))
DAMPING = 0.03  # of the least squares, which keeps joint speeds sane near a singularity
POSTURE_GAIN = 0.5  # per second, toward the ready pose, in motions that leave the hand still

_TABLE = [
    (0, 0, 0.333),
    (0, -1, 0),
    (0, 1, 0.316),
    (0.0825, 1, 0),
    (-0.0825, -1, 0.384),
    (0, 1, 0),
    (0.088, 1, 0),
]
_LINKS = np.array(
    [
        pose_of(rotvec_to_matrix((quarters * math.pi / 2, 0, 0)), (a, 0, 0))
        @ pose_of(position_m=(0, 0, d))
        for a, quarters, d in _TABLE
    ]
)
_TOOL = pose_of(yaw_matrix(-math.pi / 4), (0, 0, 0.107)) @ FINGERTIPS


def kinematics(joints_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hand's pose in the arm's own axes, and its Jacobian: velocity over spin."""
    turns = np.tile(np.eye(4), (7, 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(joints_rad)
    turns[:, 1, 0], turns[:, 0, 1] = np.sin(joints_rad), -np.sin(joints_rad)
    frames = _LINKS @ turns
    for index in range(1, 7):
        frames[index] = frames[index - 1] @ frames[index]
    hand, axes = frames[-1] @ _TOOL, frames[:, :3, 2]
    return hand, np.hstack([np.cross(axes, hand[:3, 3] - frames[:, :3, 3]), axes]).T


def joint_rates(joints_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A matrix from the hand's twist to joint speeds, and the speeds to add for the posture."""
    jacobian = kinematics(joints_rad)[1]
    # A joint near its limit is used less, so that the others take over.
    room_rad = np.minimum(joints_rad - LOWEST_RAD, HIGHEST_RAD - joints_rad)
    weighted = jacobian * np.clip(room_rad / 0.3, 0.05, 1)
    inverse = np.linalg.solve(weighted @ jacobian.T + DAMPING**2 * np.eye(6), weighted).T
    idle = np.linalg.svd(jacobian)[2][-1]
    return inverse, POSTURE_GAIN * idle * (idle @ (READY_RAD - joints_rad))


def joints_for(hand: np.ndarray) -> np.ndarray:
    """Joints that reach a pose, found by moving there from the ready pose."""
    joints_rad = READY_RAD
    for _ in range(120):
        now = kinematics(joints_rad)[0]
        twist = np.append(hand[:3, 3] - now[:3, 3], rotvec_between(now[:3, :3], hand[:3, :3]))
        inverse, posture = joint_rates(joints_rad)
        step_rad = 0.2 * (inverse @ twist + posture)
        joints_rad = np.clip(
            joints_rad + step_rad / max(np.abs(step_rad).max() / 0.05, 1), LOWEST_RAD, HIGHEST_RAD
        )
    return joints_rad
