"""The hand's axes and the gripper's opening, as the fingers' shapes and motion give them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import pose_of, transform_points, unit
from gridpatrol.sim.robots.hulls import points_beyond
from gridpatrol.sim.robots.mechanism import Mechanism

PAD_M = 0.012  # the length of a finger that lies on a handle
MIN_STROKE_M = 0.005
SAMPLES = 25


@dataclass(frozen=True, eq=False)
class Jaws:
    fingertips: np.ndarray  # the hand's axes in the palm's, with x toward the first finger
    positions: np.ndarray  # of the driven joint, from closed to open
    openings_m: np.ndarray  # at each of them

    def position(self, opening_m: float) -> float:
        return float(np.interp(opening_m, self.openings_m, self.positions))


def _middle(points: np.ndarray) -> np.ndarray:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _approach(mechanism: Mechanism, fingers_m: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Find the way that the fingers point: along an axis of the link that carries them."""
    carrier = mechanism.arm[-1].links[mechanism.hand_link]
    out_m = fingers_m - carrier[:3, 3] + 0.1 * fingers_m  # which tells if that link is at the tips
    axes = np.concatenate([carrier[:3, :3].T, -carrier[:3, :3].T])
    axes -= np.outer(axes @ across, across)
    return unit(axes[(axes @ out_m).argmax()])


def measure_jaws(
    mechanism: Mechanism, fingers: Sequence[np.ndarray], joint_range: tuple[float, float]
) -> Jaws:
    """`fingers` holds each finger's triangles, in its own axes."""

    def placed(points: Sequence[np.ndarray], position: float) -> list[np.ndarray]:
        poses = mechanism.gripper_poses(position)
        pairs = zip(points, mechanism.fingers, strict=True)
        return [transform_points(own, poses[body.name]) for own, body in pairs]

    def apart_m(points: Sequence[np.ndarray], position: float) -> np.ndarray:
        return np.subtract(*placed(list(map(_middle, points)), position))

    def pads(position: float) -> list[np.ndarray]:
        poses = mechanism.gripper_poses(position)
        ways = [out @ poses[body.name][:3, :3] for body in mechanism.fingers]
        pairs = zip(fingers, ways, strict=True)
        return [points_beyond(own, way, (own @ way).max() - PAD_M) for own, way in pairs]

    whole, (closed, opened) = [own.reshape(-1, 3) for own in fingers], joint_range
    halfway = (closed + opened) / 2
    across = unit(apart_m(whole, opened) - apart_m(whole, closed))
    out = _approach(mechanism, _middle(np.concatenate(placed(whole, halfway))), across)
    if abs(apart_m(pads(halfway), closed) @ across) > abs(apart_m(pads(halfway), opened) @ across):
        closed, opened, across = opened, closed, -across
    tips, positions = pads(closed), np.linspace(closed, opened, SAMPLES)
    faces_m = [[(pad @ across) for pad in placed(tips, at)] for at in positions]
    gaps_m = np.array([first.min() - second.max() for first, second in faces_m])
    if gaps_m.max() - max(gaps_m[0], 0) < MIN_STROKE_M:
        raise InputError(
            f'"gripper": the fingers do not move apart as "{mechanism.driven.name}" goes from '
            f"{joint_range[0]:g} to {joint_range[1]:g}. Check the fingers' names and <mimic> tags."
        )
    # The stroke begins where the pads meet, and ends where they are farthest apart.
    end = gaps_m.argmax() + 1
    gaps_m, positions = np.maximum.accumulate(gaps_m[:end]), positions[:end]
    openings_m = np.linspace(max(gaps_m[0], 0), gaps_m[-1], SAMPLES)
    positions = np.interp(openings_m, gaps_m, positions)
    axes = np.column_stack([across, np.cross(out, across), out])
    first, second = (pad @ axes for pad in placed(tips, positions[0]))
    both = np.concatenate([first, second])
    origin_m = (first[:, 0].min() + second[:, 0].max()) / 2, _middle(both)[1], both[:, 2].max()
    return Jaws(pose_of(axes, axes @ origin_m), positions, openings_m)
