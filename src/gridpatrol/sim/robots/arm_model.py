"""An arm's bodies with their hulls and masses, which the physics and the renderer share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.robots.hulls import hull_of, points_beyond
from gridpatrol.sim.robots.jaws import Jaws, measure_jaws
from gridpatrol.sim.robots.mechanism import Body, Mechanism, find_mechanism
from gridpatrol.sim.robots.urdf import read_urdf
from gridpatrol.storage.files import reporting_os_errors

TIP_M = 0.03  # this much of a finger gets a hull of its own, so that a bent one keeps a flat pad
KG_PER_M3 = 800.0  # of the hulls of a link that has no mass
MAX_MODELS = 8


@dataclass(frozen=True, eq=False)
class ArmModel:
    mechanism: Mechanism
    jaws: Jaws
    hulls: dict[str, list[np.ndarray]]  # for each body, the triangles of its convex parts

    @cached_property
    def points(self) -> dict[str, np.ndarray]:
        """The corners of each body's hulls, or else its origin."""
        return {
            name: np.unique(np.concatenate(hulls or [np.zeros(3)]).reshape(-1, 3), axis=0)
            for name, hulls in self.hulls.items()
        }

    def mass_kg(self, body: Body) -> float:
        volume_m3 = sum(np.linalg.det(hull).sum() / 6 for hull in self.hulls[body.name])
        return body.mass_kg or KG_PER_M3 * float(volume_m3)


def _finger_hulls(parts: list[np.ndarray], out: np.ndarray) -> list[np.ndarray]:
    level_m = max((part @ out).max() for part in parts) - TIP_M
    pieces = (points_beyond(part, way * out, way * level_m) for part in parts for way in (1, -1))
    return [hull_of(piece) for piece in pieces if len(piece) and np.ptp(piece @ out) > 1e-4]


def _build(card: ArmSpec) -> ArmModel:
    mechanism, meshes = find_mechanism(read_urdf(card.urdf), card), card.meshes
    parts = {body: mechanism.parts(body, meshes) for body in (*mechanism.arm, *mechanism.gripper)}
    jaws = measure_jaws(
        mechanism, [np.concatenate(parts[f]) for f in mechanism.fingers], card.gripper.joint_range
    )
    closed, hulls = mechanism.gripper_poses(jaws.positions[0]), {}
    for body, own in parts.items():
        if body in mechanism.fingers:
            out = jaws.fingertips[:3, 2] @ closed[body.name][:3, :3]
            hulls[body.name] = _finger_hulls(own, out)
        else:
            hulls[body.name] = [hull_of(part.reshape(-1, 3)) for part in own]
    return ArmModel(mechanism, jaws, hulls)


def file_stamps(card: ArmSpec) -> tuple[tuple[Path, int, int], ...]:
    """Give what tells that an arm's URDF or one of its meshes has changed."""
    with reporting_os_errors(card.urdf):
        found = [(path, path.stat()) for path in (card.urdf, *card.meshes.values())]
    return tuple((path, status.st_mtime_ns, status.st_size) for path, status in found)


_models: dict[object, ArmModel] = {}


def arm_model(card: ArmSpec) -> ArmModel:
    """Build the model of a card that names its joints and meshes, or give the one built before."""
    gripper, joints = card.gripper, tuple(joint.name for joint in card.joints)
    hand = gripper.joint, gripper.fingers, gripper.joint_range
    key = file_stamps(card), tuple(card.meshes), card.root_link, joints, hand
    if key not in _models:
        if len(_models) == MAX_MODELS:
            _models.clear()
        _models[key] = _build(card)
    return _models[key]
