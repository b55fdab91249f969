"""The versions of the libraries that an episode depends on."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata

# The packages whose version can change an episode.
_PACKAGES = (
    "gridpatrol",
    "numpy",
    "numba",
    "scipy",
    "pybullet",
    "onnxruntime",
    "onnxruntime-gpu",
    "opencv-python-headless",
    "linerate",
    "pvlib",
    "pycollada",
    "trimesh",
)


def installed_versions() -> dict[str, str]:
    """Look up the versions here. A conda build that goes by another name is left out."""
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def version_difference(
    first: Mapping[str, str], second: Mapping[str, str]
) -> tuple[str, str, str] | None:
    """Find the first library whose versions differ, and give both. Python's may differ."""
    pairs = ((n, first.get(n, "(none)"), second.get(n, "(none)")) for n in _PACKAGES)
    return next((pair for pair in pairs if pair[1] != pair[2]), None)
