"""A mesh file as named parts, with its scene's transforms applied."""

import io
import json
import logging
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import read_bytes, read_text, remembered

MOST_BYTES = 500 << 20
MOST_TRIANGLES = 2_000_000
SUFFIXES = (".glb", ".gltf", ".obj", ".stl", ".dae")


@dataclass(frozen=True)
class Part:
    names: tuple[str, ...]  # its own first; then its geometry's, its material's and its parents'
    corners: np.ndarray  # triangles x 3 x 3


@dataclass(frozen=True, eq=False)
class MeshFile:
    parts: tuple[Part, ...]
    unit_m: float = 1.0
    up: str | None = None  # if the format says


def _known(names: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(name) for name in names if name))


def _collada_parts(node: Any, pose: np.ndarray, names: tuple[str, ...]) -> Iterator[Part]:
    if hasattr(node, "geometry"):
        for bound in node.objects("geometry", pose):
            for primitive in bound.primitives():
                faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
                if faces.vertex is not None and faces.vertex_index.shape[1:] == (3,):
                    material = [getattr(primitive.material, key, None) for key in ("name", "id")]
                    own = *names[:1], node.geometry.name, node.geometry.id, *material, *names[1:]
                    yield Part(_known(own), faces.vertex[faces.vertex_index])
    for child in getattr(node, "children", ()):
        own = node.xmlnode.get("name"), node.id
        yield from _collada_parts(child, pose @ node.matrix, (*filter(None, own), *names))


def _read_collada(path: Path) -> MeshFile:
    """With the library that trimesh wraps, since trimesh drops the names and the up axis."""
    import collada

    ignored = [collada.common.DaeUnsupportedError]
    document = collada.Collada(io.BytesIO(read_bytes(path, MOST_BYTES)), ignore=ignored)
    parts = (part for node in document.scene.nodes for part in _collada_parts(node, np.eye(4), ()))
    about = document.assetInfo
    return MeshFile(tuple(parts), about.unitmeter or 1.0, (about.upaxis or "y")[0].lower())


def _buffers(path: Path) -> dict[str, Path]:
    """Those that a glTF keeps in files of their own, by how it names them."""
    if path.suffix.lower() != ".gltf":
        return {}
    names = (
        b.get("uri", "data:") for b in json.loads(read_text(path, MOST_BYTES)).get("buffers", [])
    )
    found = {name: path.parent / unquote(name) for name in names if not name.startswith("data:")}
    for name, buffer in found.items():
        if ".." in buffer.parts or not buffer.is_relative_to(path.parent):
            raise InputError(f'{path}: its buffer "{name}" must lie in its own folder.')
    return found


def _read_scene(path: Path) -> MeshFile:
    import trimesh

    kind, data = path.suffix.lower()[1:], read_bytes(path, MOST_BYTES)
    if kind != "glb" and data.startswith(b"\xef\xbb\xbf"):
        data = data[3:]
    if kind == "obj":  # whose names may be in any encoding
        data = data.decode(errors="replace").encode()
    scene = trimesh.load_scene(
        io.BytesIO(data),
        kind,
        resolver={name: read_bytes(file, MOST_BYTES) for name, file in _buffers(path).items()},
        process=False,
        split_objects=True,
        split_groups=True,
    )
    parts, parents = [], scene.graph.transforms.parents
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            names = [node, name, getattr(getattr(mesh.visual, "material", None), "name", None)]
            while (node := parents.get(node)) in parents:
                names.append(node)
            parts.append(Part(_known(names), mesh.triangles @ pose[:3, :3].T + pose[:3, 3]))
    return MeshFile(tuple(parts), up="y" if kind.startswith("gl") else None)


def _tidied(part: Part, otherwise: str) -> Part:
    """Without triangles that have no area."""
    corners = part.corners.astype(float)
    has_area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)
    return Part(part.names or (otherwise,), corners[has_area])


@remembered
def read_mesh(path: Path) -> MeshFile:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a mesh is one of {', '.join(SUFFIXES)}. Export it as one.")
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            found = (_read_collada if path.suffix.lower() == ".dae" else _read_scene)(path)
    except InputError:
        raise
    except Exception as error:  # the parsers raise whatever they trip over
        raise InputError(f"{path}: not a readable mesh: {type(error).__name__}: {error}") from error
    if (count := sum(len(part.corners) for part in found.parts)) > MOST_TRIANGLES:
        raise InputError(
            f"{path}: its {count:,} triangles are past the limit of {MOST_TRIANGLES:,}."
        )
    if not all(np.isfinite(part.corners).all() for part in found.parts):
        raise InputError(f"{path}: some of its vertices are not numbers.")
    tidy = (_tidied(part, path.stem) for part in found.parts)
    if not (parts := tuple(part for part in tidy if len(part.corners))):
        raise InputError(f"{path}: it holds no triangles.")
    return MeshFile(parts, found.unit_m, found.up)


def files_of(path: Path) -> list[Path]:
    return [path, *_buffers(path).values()]
