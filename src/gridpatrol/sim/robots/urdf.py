"""Reading a URDF: its links with their masses and shapes, and the tree of its joints."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from gridpatrol.errors import InputError, suggestion
from gridpatrol.geometry.transforms import pose_of, rotvec_to_matrix, unit
from gridpatrol.interfaces.arm_spec import rpy_to_matrix
from gridpatrol.storage.files import cached_by_mtime, read_bytes

MAX_BYTES, MAX_LINKS = 10 << 20, 500
KINDS = "revolute", "continuous", "prismatic", "fixed", "floating", "planar"
# The attributes that give each kind of shape its size, with how many numbers each holds.
_SIZES = {
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
    "mesh": {"scale": 3},
}
_COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")
_XACRO = re.compile(rb'<xacro:|="[^"<]*\$(?:\{|\((?:arg|eval) )')  # a macro, or one's argument


@dataclass(frozen=True, eq=False)
class UrdfShape:
    kind: str
    origin: np.ndarray
    size: np.ndarray  # a mesh's is its scale
    filename: str


@dataclass(frozen=True, eq=False)
class UrdfLink:
    mass_kg: float  # 0 if the file does not say
    collisions: tuple[UrdfShape, ...]
    visuals: tuple[UrdfShape, ...]


@dataclass(frozen=True, eq=False)
class UrdfJoint:
    name: str
    kind: str
    parent: str
    child: str
    origin: np.ndarray
    axis: np.ndarray
    range: tuple[float, float]  # both ends are 0 if the file does not say
    effort: float
    velocity: float
    mimic: tuple[str, float, float] | None  # the joint that it follows, a multiplier and an offset

    @property
    def moves(self) -> bool:
        return self.kind in KINDS[:3]

    def pose(self, position: float) -> np.ndarray:
        """Give the child link's pose on the parent link."""
        return self.origin @ joint_motion(self.axis, self.kind == "prismatic", position)

    @property
    def rest_pose(self) -> np.ndarray:
        """The pose of a joint that nothing drives: as near to zero as its range allows."""
        return self.pose(float(np.clip(0, *self.range))) if self.moves else self.origin


def joint_motion(axis: np.ndarray, slides: bool, position: float) -> np.ndarray:
    shift = axis * position
    return pose_of(position_m=shift) if slides else pose_of(rotvec_to_matrix(shift))


@dataclass(frozen=True, eq=False)
class Urdf:
    path: Path
    links: dict[str, UrdfLink]
    joints: dict[str, UrdfJoint]

    def check_name(self, name: str, kind: str, key: str) -> None:
        """Refuse a card's `key` unless it names a `link` or a `joint` of this file."""
        known, others = (self.links, self.joints)[:: 1 if kind == "link" else -1]
        if name not in known:
            other = "joint" if kind == "link" else "link"
            hint = f"That is a {other}'s name. " if name in others else ""
            raise InputError(
                f'"{key}": {self.path} has no {kind} "{name}". {hint}{suggestion(name, known)}'
            )

    def joints_to(self, link: str) -> list[UrdfJoint]:
        """List the joints from the file's root link out to a link."""
        above, chain = {joint.child: joint for joint in self.joints.values()}, list[UrdfJoint]()
        while link in above:
            chain.insert(0, above.pop(link))
            link = chain[0].parent
        return chain

    def joints_on(self, link: str) -> Iterator[UrdfJoint]:
        return (joint for joint in self.joints.values() if joint.parent == link)


def _numbers(element: Element | None, name: str, default: str) -> np.ndarray:
    """Read an attribute that holds as many numbers as its default."""
    text, count = default if element is None else element.get(name, default), len(default.split())
    try:
        values = np.array(text.split(), float)
    except ValueError:
        values = np.array([])
    if len(values) != count or np.isnan(values).any():
        raise InputError(
            f'"{name}" should hold {count} number(s) with decimal points, not "{text[:60]}"'
        )
    if np.isinf(values).any() and name not in ("lower", "upper", "effort", "velocity"):
        raise InputError(f'"{name}" should be finite')
    return values


def _number(element: Element | None, name: str, default: float = 0.0) -> float:
    return float(_numbers(element, name, str(default))[0])


def _origin(element: Element) -> np.ndarray:
    rpy, xyz = (_numbers(element.find("origin"), name, "0 0 0") for name in ("rpy", "xyz"))
    return pose_of(rpy_to_matrix(*rpy), xyz)


def _shape(element: Element) -> UrdfShape:
    shape = element.find("geometry/*")
    if shape is None or shape.tag not in _SIZES:
        raise InputError(f"a {element.tag}'s geometry should be one of: {', '.join(_SIZES)}")
    default, sizes = "1 " if shape.tag == "mesh" else "0 ", _SIZES[shape.tag].items()
    size = np.concatenate([_numbers(shape, name, default * count) for name, count in sizes])
    return UrdfShape(shape.tag, _origin(element), size, shape.get("filename", "").strip())


def _link(element: Element) -> UrdfLink:
    collisions, visuals = (
        tuple(
            shape for shape in map(_shape, element.findall(f"{tag}[geometry]")) if shape.size.all()
        )
        for tag in ("collision", "visual")
    )
    return UrdfLink(max(_number(element.find("inertial/mass"), "value"), 0), collisions, visuals)


def _joint(element: Element) -> UrdfJoint:
    kind, limit, mimic = element.get("type", ""), element.find("limit"), element.find("mimic")
    if kind not in KINDS:
        raise InputError(f'its type cannot be "{kind}". {suggestion(kind, KINDS)[:-1]}')
    ends = [element.find(f"{end}[@link]") for end in ("parent", "child")]
    if ends[0] is None or ends[1] is None:
        raise InputError("it needs a parent link and a child link")
    axis = _numbers(element.find("axis"), "xyz", "1 0 0")
    if kind in KINDS[:3] and not axis.any():
        raise InputError("its axis has no direction")
    lower, upper = _number(limit, "lower"), _number(limit, "upper")
    soft = element.find("safety_controller")
    soft_range = (
        max(_number(soft, "soft_lower_limit", lower), lower),
        min(_number(soft, "soft_upper_limit", upper), upper),
    )
    if soft_range[0] < soft_range[1]:
        lower, upper = soft_range
    return UrdfJoint(
        element.get("name", ""),
        kind,
        ends[0].attrib["link"],
        ends[1].attrib["link"],
        _origin(element),
        unit(axis),
        (-math.inf, math.inf) if kind == "continuous" else (lower, upper),
        _number(limit, "effort"),
        _number(limit, "velocity"),
        None
        if mimic is None
        else (mimic.get("joint", ""), _number(mimic, "multiplier", 1), _number(mimic, "offset")),
    )


def _parse(path: Path) -> Element:
    data = read_bytes(path, MAX_BYTES)
    if _XACRO.search(_COMMENT.sub(b"", data)):
        raise InputError(
            f"{path}: this is a xacro file, whose macros are not expanded. "
            f'Make a URDF of it with ROS: "xacro FILE -o robot.urdf".'
        )
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not a readable URDF: {error}.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # some exporters declare a default namespace
    if root.tag != "robot":
        raise InputError(f"{path}: a URDF begins with <robot>, not <{root.tag}>. Export it as one.")
    if len(root.findall("link")) > MAX_LINKS or len(root.findall("joint")) > MAX_LINKS:
        raise InputError(f"{path}: it is past the limit of {MAX_LINKS} links and joints.")
    return root


@cached_by_mtime
def read_urdf(path: Path) -> Urdf:
    root, urdf = _parse(path), Urdf(path, {}, {})
    for element in (*root.findall("link"), *root.findall("joint")):
        name = element.get("name", "")
        try:
            if name in (urdf.links if element.tag == "link" else urdf.joints):
                raise InputError("the name is used twice")
            if element.tag == "link":
                urdf.links[name] = _link(element)
                continue
            joint = _joint(element)
            if missing := {joint.parent, joint.child} - set(urdf.links):
                raise InputError(f'there is no link "{min(missing)}"')
            above = [joint.parent, *(j.parent for j in urdf.joints_to(joint.parent))]
            if joint.child in above or urdf.joints_to(joint.child):
                raise InputError(
                    "it closes a loop, and a URDF is a tree. Use <mimic> for a linkage"
                )
            urdf.joints[name] = joint
        except InputError as error:
            raise InputError(f'{path}: the {element.tag} "{name}": {error}.') from error
    return urdf
