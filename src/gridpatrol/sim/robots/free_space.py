"""Telling cheaply that an arm can touch nothing during a move, so that the physics can rest."""

import numpy as np

from gridpatrol.geometry.transforms import transform_points
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.interfaces.kinematics import Kinematics
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.arm_model import arm_model

MARGIN_M = 0.006  # for the wrist's sag, the hulls' padding and the bow of a link's path
_CORNERS = np.arange(8)[:, None] & (1, 2, 4)


class FreeSpace:
    """Compares a box round each link's path with one round each of the world's triangles."""

    def __init__(self, physics: Physics, body: int, spec: ArmSpec, kinematics: Kinematics) -> None:
        self._physics, self._body, model = physics, body, arm_model(spec)
        *links, palm = model.mechanism.arm[1:]
        jaws = [model.mechanism.gripper_poses(at) for at in model.jaws.positions[::6]]
        pairs = zip(links, kinematics.links_on_frames, strict=False)
        groups = [transform_points(model.points[link.name], on) for link, on in pairs]
        groups.append(transform_points(model.points[palm.name], kinematics.links_on_frames[-1]))
        to_hand = np.linalg.inv(spec.hand.mount.pose @ spec.hand.fingertips.pose)
        moving = (
            transform_points(model.points[b.name], to_hand @ poses[b.name])
            for poses in jaws
            for b in model.mechanism.gripper
        )
        groups.append(np.concatenate(list(moving)))  # in the hand's axes, at any opening
        corners = np.array([np.where(_CORNERS, p.max(axis=0), p.min(axis=0)) for p in groups])
        self._corners = np.concatenate([corners, np.ones((len(corners), 8, 1))], axis=2).mT
        self._triangles = _signed(physics.triangle_boxes())

    def is_clear(self, frames: np.ndarray) -> bool:
        """`frames` holds the world's poses of the kinematics' frames, at some moments of a move."""
        points = (frames @ self._corners)[:, :, :3]
        links = np.hstack([points.max(axis=(0, 3)), -points.min(axis=(0, 3))]) + MARGIN_M
        near = self._triangles[
            :, (self._triangles < links.max(axis=0, keepdims=True).astype("f4").T).all(axis=0)
        ]
        if (near < links[:, :, None]).all(axis=1).any():
            return False
        return (
            not (_signed(self._physics.body_boxes(self._body)) < links[:, :, None])
            .all(axis=1)
            .any()
        )


def _signed(boxes: np.ndarray) -> np.ndarray:
    """Lay out boxes as columns of lows and negated highs, so that one comparison tests all."""
    return np.ascontiguousarray((boxes * [[1], [-1]]).reshape(-1, 6).T, np.float32)
