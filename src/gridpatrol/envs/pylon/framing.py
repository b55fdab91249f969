"""Whether a view frames an insulator string well, from the geometry alone."""

import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import perpendiculars, unit
from gridpatrol.interfaces.drone import MIN_HEIGHT_SHARE
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString

MIN_VISIBLE_SHARE = 0.8
BEHIND = "behind_camera"
_RAYS_ALONG, _RAYS_ACROSS = 40, 5
_SKIN_M = 0.02


def _axis(string: InsulatorString) -> np.ndarray:
    return unit(string.ends_m[0, 1] - string.ends_m[0, 0])


def _framing_slacks(string: InsulatorString, view: Camera) -> dict[str, float]:
    size = np.array([view.lens.width_px, view.lens.height_px])
    first, second = perpendiculars(_axis(string))
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
    rims = string.ends_m[:, :, None] + string.radius_m * (
        np.cos(angles) * first + np.sin(angles) * second
    )
    outline, depths_m = view.project(rims)
    ends, centre = view.project(string.ends_m.mean(axis=0))[0], view.project(string.centre_m)[0]
    if (depths_m <= 0).any():
        return {BEHIND: -1.0}
    length_share = float(np.linalg.norm(ends[1] - ends[0])) / size[1]
    return {
        "cut": 2 - 4 * float((np.abs(outline - view.lens.centre_px) / size).max()),
        "off_centre": 1 - 6 * float((np.abs(centre - view.lens.centre_px) / size).max()),
        "too_small": 2 * (length_share / MIN_HEIGHT_SHARE - 1),
    }


def visible_share(string: InsulatorString, eye_m: np.ndarray, physics: Physics) -> float:
    """The share of rays to the discs that meet nothing first. A string cannot hide itself."""
    axis = _axis(string)
    shares = (np.arange(_RAYS_ALONG) + 0.5) / _RAYS_ALONG
    along = string.ends_m[:, :1] + shares[:, None] * np.diff(string.ends_m, axis=1)
    sideways = string.radius_m * unit(np.cross(axis, string.centre_m - eye_m))
    targets = (
        along[:, :, None] + np.linspace(-0.8, 0.8, _RAYS_ACROSS)[:, None] * sideways
    ).reshape(-1, 3)
    reached = eye_m + physics.cast_rays(eye_m, targets)[1][:, None] * (targets - eye_m)
    offsets = reached[:, None] - string.ends_m[:, 0]
    length_m = string.length_m
    is_on_column = (np.abs(offsets @ axis - length_m / 2) <= length_m / 2 + _SKIN_M) & (
        np.linalg.norm(np.cross(offsets, axis), axis=-1) <= string.radius_m + _SKIN_M
    )
    return float(is_on_column.any(axis=1).mean())


def view_slacks(string: InsulatorString, view: Camera, physics: Physics) -> dict[str, float]:
    """Give a slack for each way to frame a string badly; below 0, the view has that fault.

    Rays are cast only if it has none of the others.
    """
    slacks = _framing_slacks(string, view)
    if min(slacks.values()) >= 0:
        visible = visible_share(string, view.position_m, physics)
        slacks["hidden"] = (visible - MIN_VISIBLE_SHARE) / (1 - MIN_VISIBLE_SHARE)
    return slacks
