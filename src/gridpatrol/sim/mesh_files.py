"""A mesh file as named parts, with its scene's transforms applied."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.sim.mesh_formats.dae import read_collada
from gridpatrol.sim.mesh_formats.gltf import read_gltf
from gridpatrol.sim.mesh_formats.obj import read_obj
from gridpatrol.sim.mesh_formats.scene_graph import MAX_BYTES, Part, flatten
from gridpatrol.sim.mesh_formats.stl import read_stl
from gridpatrol.storage.files import cached_by_mtime, read_bytes

_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".stl": read_stl,
    ".dae": read_collada,
}
SUFFIXES = tuple(_READERS)


@dataclass(frozen=True, eq=False)
class MeshFile:
    parts: tuple[Part, ...]
    unit_m: float
    up: str | None  # if the format says
    files: tuple[Path, ...]  # itself, and those beside it that it needs


@cached_by_mtime
def read_mesh(path: Path) -> MeshFile:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a mesh is one of {', '.join(SUFFIXES)}. Export it as one.")
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            scene = _READERS[path.suffix.lower()](path, read_bytes(path, MAX_BYTES))
            parts = tuple(flatten(path, scene.root))
    except InputError:
        raise
    except RecursionError as error:
        raise InputError(f"{path}: its nodes hold themselves, or nest too deeply.") from error
    except Exception as error:  # the parsers raise whatever they trip over
        raise InputError(f"{path}: not a readable mesh: {type(error).__name__}: {error}") from error
    if not parts:
        raise InputError(f"{path}: it holds no triangles.")
    return MeshFile(parts, scene.unit_m, scene.up, (path, *scene.side_files))
