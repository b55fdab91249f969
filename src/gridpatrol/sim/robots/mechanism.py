"""Which of a URDF's joints are the arm's and the gripper's, and the rigid bodies between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.robots.hulls import shape_parts
from gridpatrol.sim.robots.urdf import Urdf, UrdfJoint, UrdfShape, joint_motion

MIN_JOINTS, MAX_JOINTS = 6, 7
MAX_SIZE_M = 3.0
Coupling = tuple[float, float]  # a joint's position is the driven joint's times this, plus this


@dataclass(frozen=True, eq=False)
class Body:
    """A link that a joint moves, with all the links that are fixed to it."""

    name: str
    parent: str  # a body's name
    joint: UrdfJoint | None  # None for the root
    origin: np.ndarray  # on the parent, where the driven joint is at zero
    ratio: float  # of a gripper's joint to the driven one
    links: dict[str, np.ndarray]  # the pose of each
    shapes: tuple[UrdfShape, ...]
    mass_kg: float

    @property
    def slides(self) -> bool:
        return self.joint is not None and self.joint.kind == "prismatic"

    def pose(self, driven: float) -> np.ndarray:
        """Give a gripper's body's pose on its parent."""
        assert self.joint is not None
        return self.origin @ joint_motion(self.joint.axis, self.slides, self.ratio * driven)


@dataclass(frozen=True, eq=False)
class Mechanism:
    urdf: Urdf
    arm: list[Body]  # the root, and then one for each joint. The last is the palm.
    gripper: list[Body]  # parents first
    fingers: tuple[Body, Body]
    driven: UrdfJoint
    hand_link: str  # the last link that carries both fingers

    @property
    def mesh_names(self) -> list[str]:
        shapes = (shape for body in (*self.arm, *self.gripper) for shape in body.shapes)
        return list(dict.fromkeys(shape.filename for shape in shapes if shape.kind == "mesh"))

    def gripper_poses(self, driven: float) -> dict[str, np.ndarray]:
        """Give the pose of the palm and of each of the gripper's bodies, in the palm's axes."""
        poses = {self.arm[-1].name: np.eye(4)}
        for body in self.gripper:
            poses[body.name] = poses[body.parent] @ body.pose(driven)
        return poses

    def parts(self, body: Body, meshes: Mapping[str, Path]) -> list[np.ndarray]:
        """Give the triangles of each part of a body, in its own axes."""
        parts = [part for shape in body.shapes for part in shape_parts(shape, meshes)]
        if (size_m := max((np.abs(part).max() for part in parts), default=0)) > MAX_SIZE_M:
            raise InputError(
                f'{self.urdf.path}: the link "{body.name}" is {size_m:.0f} m large. A URDF is in '
                'metres, so a mesh in millimetres needs scale="0.001 0.001 0.001".'
            )
        return parts


def _leader(urdf: Urdf, joint: UrdfJoint) -> tuple[UrdfJoint, Coupling]:
    """Follow `mimic` tags to the joint that has none."""
    ratio, offset = 1.0, 0.0
    for _ in urdf.joints:
        if joint.mimic is None:
            return joint, (ratio, offset)
        name, multiplier, shift = joint.mimic
        if name not in urdf.joints:
            raise InputError(f'{urdf.path}: "{joint.name}" mimics "{name}", which is no joint.')
        joint, ratio, offset = urdf.joints[name], ratio * multiplier, offset + ratio * shift
    raise InputError(f'{urdf.path}: the <mimic> tags round "{joint.name}" go in a circle.')


def _arm_joints(urdf: Urdf, card: ArmSpec, chain: list[UrdfJoint]) -> list[UrdfJoint]:
    """Choose the arm's among the joints from the file's root to the hand."""
    if card.root_link:
        urdf.check_name(card.root_link, "link", "root_link")
        if card.root_link not in (parents := [joint.parent for joint in chain]):
            raise InputError(f'"root_link": "{card.root_link}" does not carry the hand.')
        chain = chain[parents.index(card.root_link) :]
    joints, named = [joint for joint in chain if joint.moves], [joint.name for joint in card.joints]
    for name in named:
        urdf.check_name(name, "joint", "joints")
    listed = ", ".join(joint.name for joint in joints)
    if 0 < len(named) < MIN_JOINTS <= len(joints):
        raise InputError(f'"joints" should list all of the arm\'s, if only by name: {listed}.')
    if named and named != [joint.name for joint in joints if joint.name in named]:
        raise InputError(f'"joints" should be among these, once each and in this order: {listed}.')
    joints = [joint for joint in joints if joint.name in named or not named]
    is_plain = all(joint.kind != "prismatic" and not joint.mimic for joint in joints)
    if not (is_plain and MIN_JOINTS <= len(joints) <= MAX_JOINTS):
        found = ", ".join(f"{j.name} ({'mimic' if j.mimic else j.kind})" for j in joints) or "none"
        raise InputError(
            f"{urdf.path}: an arm has six or seven revolute joints, and those that carry both "
            f'fingers are: {found}. Check "gripper.fingers", or give "root_link" or "joints".'
        )
    return joints


def _axis_in_root(urdf: Urdf, joint: UrdfJoint) -> np.ndarray:
    poses = [np.eye(4), *(above.rest_pose for above in urdf.joints_to(joint.child))]
    return np.linalg.multi_dot(poses)[:3, :3] @ joint.axis


def _couplings(
    urdf: Urdf, driven: UrdfJoint, branches: list[list[UrdfJoint]]
) -> dict[str, Coupling]:
    """Find the joints that move with the driven one. `branches` lead out to each finger."""
    leaders = {joint.name: _leader(urdf, joint) for joint in urdf.joints.values() if joint.moves}
    found = {name: how for name, (leader, how) in leaders.items() if leader is driven}
    loose = [
        joint for branch in branches for joint in branch if joint.moves and joint.name not in found
    ]
    if len(loose) == 1 and loose[0].kind == driven.kind == "prismatic" and not loose[0].mimic:
        # Two slides that are exported as independent mirror each other.
        twin = loose.pop()
        ratio = -np.sign(_axis_in_root(urdf, twin) @ _axis_in_root(urdf, driven)).item()
        found[twin.name] = ratio, (sum(twin.range) - ratio * sum(driven.range)) / 2
    if loose:
        raise InputError(
            f'{urdf.path}: "{loose[0].name}" moves a finger, and does not follow "{driven.name}". '
            'Check "gripper.joint", or give it a <mimic> tag.'
        )
    if not all(any(found.get(joint.name, (0,))[0] for joint in branch) for branch in branches):
        raise InputError(
            f'"gripper": both fingers must move with "{driven.name}", each on a branch of its own.'
        )
    return found


def _bodies(urdf: Urdf, first: Body, moving: Mapping[str, Coupling]) -> Iterator[Body]:
    """Fill in a body, and yield it and all that it carries."""
    links, waiting, children = {first.name: np.eye(4)}, [first.name], []
    for link in waiting:
        for joint in urdf.joints_on(link):
            ratio, offset = moving.get(joint.name, (0.0, 0.0))
            pose = links[link] @ (joint.pose(offset) if joint.name in moving else joint.rest_pose)
            if ratio:
                children.append(Body(joint.child, first.name, joint, pose, ratio, {}, (), 0))
            else:
                links[joint.child] = pose
                waiting.append(joint.child)
    collisions, visuals = (
        tuple(
            replace(shape, origin=pose @ shape.origin)
            for link, pose in links.items()
            for shape in getattr(urdf.links[link], kind)
        )
        for kind in ("collisions", "visuals")
    )
    mass_kg = sum(urdf.links[link].mass_kg for link in links)
    yield replace(first, links=links, shapes=collisions or visuals, mass_kg=mass_kg)
    for child in children:
        yield from _bodies(urdf, child, moving)


def find_mechanism(urdf: Urdf, card: ArmSpec) -> Mechanism:
    urdf.check_name(card.gripper.joint, "joint", "gripper.joint")
    for finger in card.gripper.fingers:
        urdf.check_name(finger, "link", "gripper.fingers")
    chains = [urdf.joints_to(finger) for finger in card.gripper.fingers]
    shared = [joint for joint in chains[0] if joint in chains[1]]
    driven = _leader(urdf, urdf.joints[card.gripper.joint])[0]
    couplings = _couplings(urdf, driven, [chain[len(shared) :] for chain in chains])
    joints = _arm_joints(urdf, card, shared)
    in_hand = {
        k: how
        for k, how in couplings.items()
        if shared[-1] in urdf.joints_to(urdf.joints[k].parent)
    }
    root = Body(card.root_link or joints[0].parent, "", None, np.eye(4), 0, {}, (), 0)
    bodies = list(_bodies(urdf, root, in_hand | {joint.name: (1.0, 0.0) for joint in joints}))
    arm, gripper = bodies[: len(joints) + 1], bodies[len(joints) + 1 :]
    left, right = (next(b for b in gripper if link in b.links) for link in card.gripper.fingers)
    for body in (left, right):
        if not body.shapes:
            raise InputError(
                f'"gripper.fingers": the link "{body.name}" has no geometry to grip with.'
            )
    if max(np.abs(body.origin[:3, 3]).max() for body in bodies) > MAX_SIZE_M / 2:
        raise InputError(
            f"{urdf.path}: its joints are metres apart. A URDF's lengths are in metres."
        )
    return Mechanism(urdf, arm, gripper, (left, right), driven, shared[-1].child)
