"""An arm's forward and inverse kinematics. Poses are in the axes of the riser's top."""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import add, clamp, cross, dot, kernel, load, norm, scale, sub
from gridpatrol.geometry.transforms import perpendiculars, pose_of, unit
from gridpatrol.interfaces.arm_spec import ArmSpec

DAMPING = 0.03  # of the least squares, which keeps joint speeds sane near a singularity
POSTURE_GAIN = 0.5  # per second, toward the ready pose, in the Jacobian's null space
NEAR_LIMIT_RAD = 0.3  # from here on a joint is used less, so that the others take over
TURN_M_PER_RAD = 0.2  # a miss in orientation counts as it moves a point this far away
SOLVED_M, ITERATION_S, MAX_ITERATION_RAD = 3e-4, 0.8, 0.25
_MIN, _MAX, _READY, _SPEED = range(4)  # the rows of the joints' table
_RATES, _WEIGHTS = range(2)  # and of the scratch for each joint


@kernel
def _forward(links: np.ndarray, joints: np.ndarray, frames: np.ndarray, jac: np.ndarray) -> None:
    """Fill in each joint's frame, whose z is its axis, then the hand's, and the Jacobian."""
    count = len(joints)
    for i in range(count + 1):
        angle, link = joints[i] if i < count else 0.0, links[i]
        cos, sin = math.cos(angle), math.sin(angle)
        for r in range(3):
            row = load(frames[i - 1, r]) if i else (1.0 * (r == 0), 1.0 * (r == 1), 1.0 * (r == 2))
            x, y = dot(row, load(link[:, 0])), dot(row, load(link[:, 1]))
            frames[i, r, 0], frames[i, r, 1] = cos * x + sin * y, cos * y - sin * x
            frames[i, r, 2] = dot(row, load(link[:, 2]))
            frames[i, r, 3] = dot(row, load(link[:, 3])) + (frames[i - 1, r, 3] if i else 0.0)
    for i in range(count):
        axis = load(frames[i, :, 2])
        sweep = cross(axis, sub(load(frames[count, :, 3]), load(frames[i, :, 3])))
        for r in range(3):
            jac[r, i], jac[r + 3, i] = sweep[r], axis[r]


@kernel
def _correct(
    jac: np.ndarray, twist: np.ndarray, damping: float, system: np.ndarray, scratch: np.ndarray
) -> None:
    """Add to the rates the weighted, damped least squares that brings them nearer to a twist."""
    count = jac.shape[1]
    for r in range(6):
        system[r, 6] = twist[r]
        for i in range(count):
            system[r, 6] -= jac[r, i] * scratch[_RATES, i]
        for c in range(r, 6):
            system[r, c] = damping * damping * (r == c)
            for i in range(count):
                system[r, c] += jac[r, i] * jac[c, i] * scratch[_WEIGHTS, i]
    for pivot in range(6):  # Gaussian elimination on the upper half of a symmetric matrix
        for r in range(pivot + 1, 6):
            for c in range(r, 7):
                system[r, c] -= system[pivot, r] / system[pivot, pivot] * system[pivot, c]
    for r in range(5, -1, -1):
        for c in range(r + 1, 6):
            system[r, 6] -= system[r, c] * system[c, 6]
        system[r, 6] /= system[r, r]
        for i in range(count):
            scratch[_RATES, i] += scratch[_WEIGHTS, i] * jac[r, i] * system[r, 6]


@kernel
def _step(
    links: np.ndarray,
    table: np.ndarray,
    joints: np.ndarray,
    motion: np.ndarray,
    posture_gain: float,
    time_s: float,
    frames: np.ndarray,
    jac: np.ndarray,
    system: np.ndarray,
    scratch: np.ndarray,
) -> None:
    count, excess = len(joints), 1.0
    _forward(links, joints, frames, jac)
    for i in range(count):
        scratch[_RATES, i] = posture_gain * (table[_READY, i] - joints[i]) * (count > 6)
        scratch[_WEIGHTS, i] = 1.0
    _correct(jac, system[6], 1e-4, system, scratch)  # to no twist, which leaves the null space
    for i in range(count):
        margin = min(joints[i] - table[_MIN, i], table[_MAX, i] - joints[i])
        scratch[_WEIGHTS, i] = clamp(margin / NEAR_LIMIT_RAD, 0.05, 1.0)
    for _ in range(2):  # the second round takes out the damping's bias, away from a singularity
        _correct(jac, motion, DAMPING, system, scratch)
    for i in range(count):
        scratch[_RATES, i] += motion[6 + i]
        excess = max(excess, abs(scratch[_RATES, i]) / table[_SPEED, i])
    for i in range(count):
        wanted = joints[i] + scratch[_RATES, i] / excess * time_s
        after = clamp(wanted, table[_MIN, i], table[_MAX, i])
        scratch[_RATES, i], joints[i] = (after - joints[i]) / time_s, after


@kernel
def _miss(hand: np.ndarray, goal: np.ndarray, twist: np.ndarray) -> float:
    """Fill in the twist that takes the hand to a goal in a second, and return its size."""
    sines, cosine = (0.0, 0.0, 0.0), -0.5
    for c in range(3):
        sines = add(sines, scale(cross(load(hand[:, c]), load(goal[:, c])), 0.5))
        cosine += 0.5 * dot(load(hand[:, c]), load(goal[:, c]))
    angle, shift = math.atan2(norm(sines), cosine), sub(load(goal[:, 3]), load(hand[:, 3]))
    for r in range(3):
        twist[r], twist[r + 3] = shift[r], sines[r] * angle / (norm(sines) + 1e-12)
    return max(norm(shift), TURN_M_PER_RAD * angle)


@kernel
def _follow(
    links: np.ndarray,
    table: np.ndarray,
    goals: np.ndarray,
    iterations: int,
    posture_gain: float,
    track: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    motion: np.ndarray,
    system: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for g in range(len(goals)):
        joints, frames, jac = track[0][g], track[2][g], track[3][g]
        for i in range(len(joints)):
            joints[i] = track[0][max(g - 1, 0), i]
        for left in range(iterations, -1, -1):
            _forward(links, joints, frames, jac)
            track[1][g] = _miss(frames[len(joints)], goals[g], motion)
            if track[1][g] < SOLVED_M or not left:
                break
            _step(
                links,
                table,
                joints,
                motion,
                posture_gain,
                ITERATION_S,
                frames,
                jac,
                system,
                scratch,
            )


class Track(NamedTuple):
    """How an arm stands at each of a row of goals."""

    joints_rad: np.ndarray
    misses_m: np.ndarray
    frames: np.ndarray  # each joint's, turned so that z is its axis; and then the hand's
    jacobians: np.ndarray


class Kinematics:
    def __init__(self, robot: ArmSpec) -> None:
        rows = [(*joint.range_rad, joint.ready_rad, joint.max_rad_s) for joint in robot.joints]
        self._table, count = np.array(rows, float).T.copy(), len(rows)
        self.min_rad, self.max_rad, self.ready_rad, self.max_rad_s = self._table
        axes = unit(np.array([joint.axis for joint in robot.joints], float))
        # From each joint's frame to its link's own axes.
        self.links_on_frames = np.array(
            list(map(pose_of, np.stack([*perpendiculars(axes), axes], 1)))
        )
        tool = robot.hand.mount.pose @ robot.hand.fingertips.pose
        self._links = np.array([*(joint.origin.pose for joint in robot.joints), tool])
        self._links[:-1] = self._links[:-1] @ self.links_on_frames.mT
        self._links = np.array([robot.root.pose, *self.links_on_frames]) @ self._links
        self._frames, self._jacobian = np.tile(np.eye(4), (count + 1, 1, 1)), np.zeros((6, count))
        self._scratch = np.zeros((7, 7)), np.zeros((2, count))
        self.rates_rad_s = self._scratch[1][_RATES]  # of the last `step`

    def forward(self, joints_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hand's pose, and its Jacobian with the linear rows first."""
        return self.frames(np.array(joints_rad, float))[-1], self._jacobian.copy()

    def frames(self, joints_rad: np.ndarray) -> np.ndarray:
        """Return each joint's frame, turned so that z is its axis, and then the hand's pose."""
        _forward(self._links, joints_rad, self._frames, self._jacobian)
        return self._frames.copy()

    @property
    def extension_m(self) -> tuple[float, float, float]:
        """Before the last `step`: how far out the hand was, its height, and the shoulder's."""
        x, y, z = self._frames[-1, :3, 3].tolist()
        return math.hypot(x, y), z, float(self._frames[1, 2, 3])

    @property
    def twist(self) -> np.ndarray:
        """The hand's velocity and spin in the last `step`."""
        return self._jacobian @ self.rates_rad_s

    def step(
        self, joints_rad: np.ndarray, motion: np.ndarray, time_s: float, posture_gain: float = 0.0
    ) -> None:
        """Move joint angles in place, within their limits of range and speed.

        `motion` is a twist of the hand, and then a rate to add for each joint.
        """
        work = self._frames, self._jacobian, *self._scratch
        _step(self._links, self._table, joints_rad, motion, posture_gain, time_s, *work)

    def follow(
        self,
        start_rad: np.ndarray,
        goals: np.ndarray,
        iterations: int = 20,
        posture_gain: float = POSTURE_GAIN,
    ) -> Track:
        """Take the hand through poses that lie near each other, as nearly as it can go."""
        count, table = len(goals), self._table.copy()
        table[_SPEED] = MAX_ITERATION_RAD
        joints, frames = np.tile(start_rad, (count, 1)), np.tile(self._frames, (count, 1, 1, 1))
        track = joints, np.zeros(count), frames, np.zeros((count, *self._jacobian.shape))
        motion, goals = np.zeros(6 + len(start_rad)), np.ascontiguousarray(goals)
        scratch = map(np.zeros_like, self._scratch)
        _follow(self._links, table, goals, iterations, posture_gain, track, motion, *scratch)
        return Track(*track)
