"""Finding the files that a URDF names by `package://` and the like, without ROS."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from glob import escape
from pathlib import Path
from urllib.parse import unquote

from gridpatrol.config.documents import resolve_path
from gridpatrol.errors import InputError
from gridpatrol.sim.bullet import models_folder

_IN_PACKAGE = re.compile(r"(?:package://|model://|(?:file://)?\$\(find )([^/)]+)\)?/+(.*)")
WORKSPACE_LEVELS = 4  # how far above a URDF its workspace's other repositories are looked for


def _package_folders(package: str, urdf: Path) -> Iterator[Path]:
    """Yield where a package may be: around the URDF, where ROS has it, nearby, or renamed."""
    if package == "pybullet_data":
        yield models_folder()
    yield from (folder / package for folder in urdf.parents)
    for variable, inside in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share")):
        for root in map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep))):
            yield from (root.parent / package, root / inside / package)
    above_home = resolve_path("~").parents  # where other people's files are
    for folder in (f for f in urdf.parents[:WORKSPACE_LEVELS] if f not in above_home):
        for pattern in (f"*/{escape(package)}", f"{escape(package)}/share/{escape(package)}"):
            yield from sorted(folder.glob(pattern))
    yield from urdf.parents[:3]


def _candidates(name: str, urdf: Path, packages: Mapping[str, Path]) -> Iterator[Path]:
    if found := _IN_PACKAGE.fullmatch(name):
        package, rest = found.groups()
        folders = [packages[package]] if package in packages else _package_folders(package, urdf)
        yield from (folder / rest for folder in folders)
        return
    path = Path(name.removeprefix("file://"))
    yield urdf.parent / path
    # An export often holds the full paths of the machine that it was made on.
    for first in range(1, len(path.parts) - 1) if path.is_absolute() else ():
        yield from (folder.joinpath(*path.parts[first:]) for folder in urdf.parents[:3])


def _in_own_case(path: Path) -> Path:
    """Respell a file's name as its folder has it. On Windows, "a.stl" also opens "a.STL"."""
    with suppress(OSError):
        alike = [own for own in path.parent.iterdir() if own.name.lower() == path.name.lower()]
        return alike[0] if len(alike) == 1 else path
    return path


def find_file(name: str, urdf: Path, packages: Mapping[str, Path]) -> Path:
    for spelling in dict.fromkeys([name, unquote(name).replace("\\", "/")]):
        paths = map(_in_own_case, _candidates(spelling, urdf, packages))
        if path := next(filter(os.path.isfile, paths), None):
            return Path(os.path.realpath(path.parent), path.name)
    found = _IN_PACKAGE.fullmatch(name)
    hint = f'"packages: {{{found[1]}: FOLDER}}"' if found else '"meshes: {NAME: FILE}"'
    raise InputError(f'{urdf}: "{name}" was not found. Say where it is in the card, with {hint}.')
