"""The mobile arm as one URDF: a four-wheel base, a riser, and the spec's arm on top."""

from xml.etree import ElementTree

from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.bullet import models_folder

# The signs of each wheel's offset forward and to the left.
WHEELS = {
    "front_left": (1, 1),
    "front_right": (1, -1),
    "rear_left": (-1, 1),
    "rear_right": (-1, -1),
}
FLEXURE_AXES = {"flexure_x": "1 0 0", "flexure_y": "0 1 0", "flexure_z": "0 0 1"}
_BOX = '<box size="{} {} {}"/>'
_SLIDE_LIMIT = '<limit lower="-0.01" upper="0.01" effort="1" velocity="1"/>'


def _inertial(mass_kg: float, origin: str) -> str:
    """Write a link's mass. The inertia is a placeholder: PyBullet takes it from the shape."""
    inertia = '<inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>'
    return f'<inertial>{origin}<mass value="{mass_kg}"/>{inertia}</inertial>'


def _link(name: str, mass_kg: float, shape: str, height_m: float = 0.0) -> str:
    origin = f'<origin xyz="0 0 {height_m}"/>'
    collision = f"<collision>{origin}<geometry>{shape}</geometry></collision>"
    return f'<link name="{name}">{_inertial(mass_kg, origin)}{collision}</link>'


def _joint(parent: str, child: str, kind: str, at_m: Vec, axis: str = "0 1 0") -> str:
    limit = _SLIDE_LIMIT if kind == "prismatic" else ""
    return (
        f'<joint name="{child}_mount" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{at_m[0]} {at_m[1]} {at_m[2]}"/>'
        f'<axis xyz="{axis}"/>{limit}</joint>'
    )


def _flexure(urdf: ElementTree.Element, hand_link: str) -> list[str]:
    """Insert three prismatic joints between the flange and the hand, for a sprung wrist."""
    flange = urdf.find(f"joint/child[@link='{hand_link}']/../parent")
    assert flange is not None
    parts, parent = [], flange.attrib["link"]
    for name, axis in FLEXURE_AXES.items():
        parts.append(f'<link name="{name}">{_inertial(0.05, "")}</link>')
        parts.append(_joint(parent, name, "prismatic", (0, 0, 0), axis))
        parent = name
    flange.set("link", parent)
    return parts


def mobile_arm_urdf(robot: ArmSpec, arm_height_m: float) -> str:
    """Join the base, the riser and the arm. The origin is on the floor."""
    path, base = models_folder() / robot.urdf, robot.base
    urdf, riser_m = ElementTree.parse(path).getroot(), arm_height_m - base.deck_m
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(path.parent / mesh.attrib["filename"].removeprefix("package://")))
    for link in urdf.iter("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    side_m, (ahead_m, aside_m) = base.riser_side_m, base.wheel_offset_m
    parts = [
        _link("chassis", base.mass_kg, _BOX.format(*base.size_m), base.deck_m - base.size_m[2] / 2),
        _link("riser", base.riser_kg, _BOX.format(side_m, side_m, riser_m), riser_m / 2),
        _joint("chassis", "riser", "fixed", (0, 0, base.deck_m)),
        _joint("riser", robot.root_link, "fixed", (0, 0, riser_m)),
    ]
    for name, (x, y) in WHEELS.items():
        hub_m = x * ahead_m, y * aside_m, base.wheel_radius_m
        parts.append(_link(name, base.wheel_kg, f'<sphere radius="{base.wheel_radius_m}"/>'))
        parts.append(_joint("chassis", name, "continuous", hub_m))
    parts += _flexure(urdf, robot.hand.link)
    urdf.extend(ElementTree.fromstring(part) for part in parts)
    return ElementTree.tostring(urdf, "unicode")
