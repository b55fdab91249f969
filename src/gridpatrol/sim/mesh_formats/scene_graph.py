"""A mesh file's nodes and instances, which are counted before any of them is expanded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.storage.files import escape_surrogates

MAX_BYTES = 500 << 20
MAX_TRIANGLES = 2_000_000
MAX_PARTS = 200_000

Names = tuple[str | None, ...]


@dataclass(frozen=True)
class Part:
    names: tuple[str, ...]  # its own first; then its geometry's, its material's and its parents'
    corners: np.ndarray  # triangles x 3 x 3


@dataclass(frozen=True, eq=False)
class Shape:
    """Triangles of one material, which any number of nodes may show."""

    names: Names
    triangles: int  # as the file states
    decode: Callable[[], np.ndarray]  # gives triangles x 3 x 3

    @cached_property
    def corners(self) -> np.ndarray:
        return self.decode()


@dataclass(frozen=True, eq=False)
class SceneNode:
    names: Names = ()
    shapes: Sequence[Shape] = ()
    children: Sequence["SceneNode"] = ()  # each of which may have other parents too
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))
    instances: int = 1  # of its own shapes
    instance_poses: Callable[[], np.ndarray] = field(default=lambda: np.eye(4)[None])

    @cached_property
    def triangles(self) -> int:
        own = self.instances * sum(shape.triangles for shape in self.shapes)
        return own + sum(child.triangles for child in self.children)

    @cached_property
    def parts(self) -> int:
        return len(self.shapes) + sum(child.parts for child in self.children)


@dataclass(frozen=True)
class SceneGraph:
    root: SceneNode
    unit_m: float = 1.0
    up: str | None = None  # if the format says
    side_files: Sequence[Path] = ()


def check_triangles(path: Path, count: int, is_total: bool = True) -> None:
    """Refuse a mesh past the limit. `is_total` is false if `count` covers only some of it."""
    if count > MAX_TRIANGLES:
        raise InputError(
            f"{path}: its {count:,} {'' if is_total else 'or more '}triangles are past the limit "
            f"of {MAX_TRIANGLES:,}. Leave out small parts such as bolts, or simplify it."
        )


def _traverse(
    node: SceneNode, pose: np.ndarray, parents: Names
) -> Iterator[tuple[Names, Shape, np.ndarray]]:
    if not node.triangles:
        return
    pose = pose @ node.pose
    poses = pose @ node.instance_poses() if any(s.triangles for s in node.shapes) else pose
    for shape in node.shapes:
        if shape.triangles:
            yield (*node.names[:1], *shape.names, *node.names[1:], *parents), shape, poses
    for child in node.children:
        yield from _traverse(child, pose, (*node.names, *parents))


def flatten(path: Path, root: SceneNode) -> Iterator[Part]:
    """Yield every shape at every pose where it is shown, without degenerate triangles."""
    check_triangles(path, root.triangles)
    if root.parts > MAX_PARTS:
        raise InputError(
            f"{path}: its {root.parts:,} parts are past the limit of {MAX_PARTS:,}. Join them."
        )
    count = 0
    for names, shape, poses in _traverse(root, np.eye(4), ()):
        count += len(shape.corners) * len(poses)  # compressed data may hold more than it states
        check_triangles(path, count, is_total=False)
        points = shape.corners.reshape(-1, 3) @ poses[:, :3, :3].mT + poses[:, None, :3, 3]
        if not np.isfinite(corners := points.reshape(-1, 3, 3)).all():
            raise InputError(f"{path}: some of its vertices are not numbers.")
        has_area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(1)
        if has_area.any():
            unique = dict.fromkeys(
                map(escape_surrogates, [str(n) for n in names if n] or [path.stem])
            )
            yield Part(tuple(unique), corners[has_area])
