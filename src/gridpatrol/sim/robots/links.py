"""A robot's links, for the physics as a URDF and for the renderer as the very same shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.interfaces.arm_spec import ArmSpec, Mount
from gridpatrol.sim.materials import Material
from gridpatrol.sim.robots.arm_model import arm_model
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh

_SHELL = Material(0, (0.75, 0.75, 0.75), gloss=0.04, shininess=60, inner_rise_k=6.0)
_TYRE = Material(0, (0.04, 0.04, 0.045), gloss=0.02)
_RUBBER_PAD = (
    '<contact><friction_anchor/><stiffness value="60000"/><damping value="1000"/>'
    '<spinning_friction value="0.1"/><lateral_friction value="{}"/></contact>'
)


class Mass(NamedTuple):
    kg: float
    centre_m: np.ndarray
    inertia_kg_m2: np.ndarray


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid body, and the joint that carries it."""

    name: str
    hulls: Sequence[np.ndarray]  # the triangles of each convex part
    mass: Mass
    parent: str | None = None
    origin: np.ndarray = field(default_factory=lambda: np.eye(4))
    joint: str = "fixed"
    axis: ArrayLike = (0, 0, 1)
    limits: tuple[float, float] = (0, 0)
    ball_m: float | None = None  # the radius of a wheel, which rolls as a true sphere
    pad_friction: float | None = None


def hull_model(hulls: Sequence[np.ndarray], material: Material = _SHELL) -> Model:
    builder = SceneBuilder()
    builder.add(Mesh.flat(np.concatenate(hulls)), material)
    return builder.model()


def link_models(links: Sequence[Link]) -> dict[str, Model]:
    """Give a model, in the link's own axes, for each link that collides."""
    solid = (link for link in links if link.hulls)
    return {link.name: hull_model(link.hulls, _TYRE if link.ball_m else _SHELL) for link in solid}


def _words(numbers: ArrayLike) -> str:
    return " ".join(f"{number:.9f}" for number in np.ravel(numbers).tolist())


@lru_cache(64)
def _obj(*hulls: bytes) -> str:
    """Write an object for each hull. PyBullet reads only which vertices its faces use."""
    lines, first = [], 1
    for index, hull in enumerate(hulls):
        points = list(dict.fromkeys(map(tuple, np.frombuffer(hull).reshape(-1, 3).tolist())))
        points += points[:2]
        lines += [f"o hull{index}", *("v {:.6f} {:.6f} {:.6f}".format(*p) for p in points)]
        lines += [f"f {i} {i + 1} {i + 2}" for i in range(first, first + len(points) - 2, 3)]
        first += len(points)
    return "\n".join([*lines, ""])


def urdf_files(links: Sequence[Link]) -> dict[str, str]:
    """Write `robot.urdf` and its meshes. Links go by number, since a user's name is any text."""
    numbers, files, parts = {link.name: n for n, link in enumerate(links)}, {}, []
    for n, link in enumerate(links):
        (x, y, z), extras = link.mass.inertia_kg_m2, ""
        if link.hulls:
            shape = f'<sphere radius="{link.ball_m}"/>'
            if not link.ball_m:
                shape, files[f"{n}.obj"] = (
                    f'<mesh filename="{n}.obj"/>',
                    _obj(*(hull.astype(float).tobytes() for hull in link.hulls)),
                )
            extras += f"<collision><geometry>{shape}</geometry></collision>"
        if link.pad_friction:
            extras += _RUBBER_PAD.format(link.pad_friction)
        parts.append(
            f'<link name="{n}"><inertial><origin xyz="{_words(link.mass.centre_m)}"/>'
            f'<mass value="{link.mass.kg}"/><inertia ixx="{x}" iyy="{y}" izz="{z}" '
            f'ixy="0" ixz="0" iyz="0"/></inertial>{extras}</link>'
        )
        if link.parent is not None:
            at, (low, high) = Mount.at(link.origin), link.limits
            limit = f'<limit lower="{low}" upper="{high}" effort="1" velocity="1"/>'
            parts.append(
                f'<joint name="{n}" type="{link.joint}"><parent link="{numbers[link.parent]}"/>'
                f'<child link="{n}"/><origin xyz="{_words(at.position_m)}" '
                f'rpy="{_words(np.radians(at.rpy_deg))}"/><axis xyz="{_words(link.axis)}"/>'
                f"{limit if low < high else ''}</joint>"
            )
    # PyBullet breaks any line of over 8 kB, even inside a number.
    return files | {"robot.urdf": "\n".join(['<robot name="robot">', *parts, "</robot>"])}


class LooseHand:
    """An arm's hand and fingers alone, for still pictures that have no physics to pose them."""

    def __init__(self, robot: ArmSpec) -> None:
        self._model = model = arm_model(robot)
        self.names = [name for name in model.mechanism.gripper_poses(0) if model.hulls[name]]
        self.models = [hull_model(model.hulls[name]) for name in self.names]
        self._palm_on_hand = np.linalg.inv(robot.hand.mount.pose @ robot.hand.fingertips.pose)

    def poses(self, hand: np.ndarray, opening_m: float) -> list[np.ndarray]:
        """Give the pose of each of the models, for a pose of the hand's axes."""
        poses = self._model.mechanism.gripper_poses(self._model.jaws.position(opening_m))
        return [hand @ self._palm_on_hand @ poses[name] for name in self.names]
