"""The mobile arm as one URDF: a four-wheel base, a riser, and PyBullet's Panda on top."""

from pathlib import Path
from xml.etree import ElementTree

from gridpatrol.geometry.transforms import Vec

BODY_M = 0.738, 0.5, 0.24
BODY_KG, RISER_KG, WHEEL_KG = 90.0, 15.0, 3.0
WHEEL_RADIUS_M = 0.11
WHEEL_KG_M2 = 0.4  # with its geared motor; a bare wheel is too light for the solver to settle
TYRE_FRICTION = 1.6  # PyBullet multiplies it by the floor's 0.5
DECK_M = 0.338
WHEELS_M = {
    "front_left": (0.2, 0.29),
    "front_right": (0.2, -0.29),
    "rear_left": (-0.2, 0.29),
    "rear_right": (-0.2, -0.29),
}


FLEXURE_AXES = {"flexure_x": "1 0 0", "flexure_y": "0 1 0", "flexure_z": "0 0 1"}


def _inertial(mass_kg: float, origin: str) -> str:
    """PyBullet works the inertia out from the link's shape."""
    inertia = '<inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>'
    return f'<inertial>{origin}<mass value="{mass_kg}"/>{inertia}</inertial>'


def _link(name: str, mass_kg: float, shape: str, height_m: float = 0.0) -> str:
    origin = f'<origin xyz="0 0 {height_m}"/>'
    collision = f"<collision>{origin}<geometry>{shape}</geometry></collision>"
    return f'<link name="{name}">{_inertial(mass_kg, origin)}{collision}</link>'


def _joint(parent: str, child: str, kind: str, at_m: Vec, axis: str = "0 1 0") -> str:
    limit = '<limit lower="-0.01" upper="0.01" effort="1" velocity="1"/>' * (kind == "prismatic")
    return (
        f'<joint name="{child}_mount" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{at_m[0]} {at_m[1]} {at_m[2]}"/>'
        f'<axis xyz="{axis}"/>{limit}</joint>'
    )


def _flexure(robot: ElementTree.Element) -> list[str]:
    """Three slides between the flange and the hand, to be sprung."""
    flange = robot.find("joint[@name='panda_hand_joint']/parent")
    assert flange is not None
    parts, parent = [], flange.attrib["link"]
    for name, axis in FLEXURE_AXES.items():
        parts.append(f'<link name="{name}">{_inertial(0.05, "")}</link>')
        parts.append(_joint(parent, name, "prismatic", (0, 0, 0), axis))
        parent = name
    flange.set("link", parent)
    return parts


def mobile_arm_urdf(models: Path, arm_height_m: float) -> str:
    """`models` is PyBullet's data folder. The origin is on the floor."""
    folder, riser_m = models / "franka_panda", arm_height_m - DECK_M
    robot = ElementTree.parse(folder / "panda.urdf").getroot()
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(folder / mesh.attrib["filename"].removeprefix("package://")))
    for link in robot.iter("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    parts = [
        _link("chassis", BODY_KG, '<box size="{} {} {}"/>'.format(*BODY_M), DECK_M - BODY_M[2] / 2),
        _link("riser", RISER_KG, f'<box size="0.2 0.2 {riser_m}"/>', riser_m / 2),
        _joint("chassis", "riser", "fixed", (0, 0, DECK_M)),
        _joint("riser", "panda_link0", "fixed", (0, 0, riser_m)),
    ]
    for name, (x_m, y_m) in WHEELS_M.items():
        parts.append(_link(name, WHEEL_KG, f'<sphere radius="{WHEEL_RADIUS_M}"/>'))
        parts.append(_joint("chassis", name, "continuous", (x_m, y_m, WHEEL_RADIUS_M)))
    parts += _flexure(robot)
    robot.extend(ElementTree.fromstring(part) for part in parts)
    return ElementTree.tostring(robot, "unicode")
