"""A robot's links as the renderer's models: the very shapes that the physics collides with."""

from functools import cache
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import pose_of, transform_points
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.materials import Material
from gridpatrol.sim.robots.chassis import mobile_arm_urdf
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, box, lathe

_SHELL = Material(0, (0.75, 0.75, 0.75), gloss=0.04, shininess=60, inner_rise_k=6.0)
_TYRE = Material(0, (0.04, 0.04, 0.045), gloss=0.02)


def _numbers(element: Any, name: str, default: str = "0 0 0") -> np.ndarray:
    return np.array((default if element is None else element.get(name, default)).split(), float)


def _origin(element: ElementTree.Element) -> np.ndarray:
    origin = element.find("origin")
    turn = Rotation.from_euler("xyz", _numbers(origin, "rpy")).as_matrix()
    return pose_of(turn, _numbers(origin, "xyz"))


@cache
def _hull(path: str) -> np.ndarray:
    """Give the triangles of a mesh's convex hull, which is what a moving link collides with."""
    import trimesh  # which is slow to import

    points = trimesh.load_mesh(path, skip_materials=True).vertices
    return np.asarray(points)[ConvexHull(points).simplices]


def _add_collision(builder: SceneBuilder, collision: ElementTree.Element) -> None:
    shape, material = collision.findall("geometry/*")[0], _SHELL
    if shape.tag == "mesh":
        corners = _hull(shape.attrib["filename"]) * _numbers(shape, "scale", "1 1 1")
    elif shape.tag == "box":
        corners = box((0, 0, 0), _numbers(shape, "size")).corners
    elif shape.tag == "sphere":
        angles, material = np.linspace(0.01, np.pi - 0.01, 7), _TYRE
        profile = _numbers(shape, "radius") * np.column_stack([np.cos(angles), np.sin(angles)])
        corners = lathe(np.zeros(3), np.array([0, 1.0, 0]), profile, 12).corners
    else:
        raise InputError(f"a link collides as a {shape.tag}, and not a mesh, a box or a sphere.")
    builder.add(Mesh.flat(transform_points(corners, _origin(collision))), material)


def link_models(urdf: str) -> dict[str, Model]:
    """Give a model, in the link's own axes, for each link that collides."""
    models = {}
    for link in ElementTree.fromstring(urdf).findall("link[collision]"):
        builder = SceneBuilder()
        for collision in link.findall("collision"):
            _add_collision(builder, collision)
        models[link.attrib["name"]] = builder.model()
    return models


class LooseHand:
    """An arm's hand and fingers alone, for still pictures that have no physics to pose them."""

    def __init__(self, robot: ArmSpec) -> None:
        urdf = mobile_arm_urdf(robot, robot.base.deck_m + 1)
        models, tree = link_models(urdf), ElementTree.fromstring(urdf)
        self.models = [models[link] for link in (robot.hand.link, *robot.gripper.fingers)]
        joints = [tree.findall(f"joint/child[@link='{f}']/..")[0] for f in robot.gripper.fingers]
        self._slides = [(_origin(joint), _numbers(joint.find("axis"), "xyz")) for joint in joints]
        self._link_on_hand = np.linalg.inv(robot.hand.fingertips.pose)

    def poses(self, hand: np.ndarray, opening_m: float) -> list[np.ndarray]:
        """Give the pose of each of the models, for a pose of the hand's axes."""
        palm = hand @ self._link_on_hand
        fingers = (at @ pose_of(position_m=axis * opening_m / 2) for at, axis in self._slides)
        return [palm, *(palm @ finger for finger in fingers)]
