"""Meshes of the simple solids that worlds are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.geometry.transforms import perpendiculars, unit


@dataclass(frozen=True)
class Mesh:
    """Triangles with a normal at each corner."""

    corners: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray | None = None

    @staticmethod
    def flat(corners: np.ndarray) -> "Mesh":
        normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        return Mesh(corners, np.repeat(normals[:, None], 3, axis=1))

    def textured(self) -> "Mesh":
        """Stretch its material's texture over it, as seen from +z with y up."""
        flat = self.corners[..., :2] * (1, -1)
        return Mesh(
            self.corners, self.normals, (flat - flat.min(axis=(0, 1))) / np.ptp(flat, axis=(0, 1))
        )

    def repeated(self, offsets: np.ndarray) -> "Mesh":
        """A copy at each offset."""
        corners = (self.corners + offsets[:, None, None]).reshape(-1, 3, 3)
        return Mesh(corners, np.tile(self.normals, (len(offsets), 1, 1)))


def split_quads(quads: np.ndarray) -> np.ndarray:
    """Triangles from quadrilaterals, whose four corners lie along the last axis but one."""
    return quads[..., [0, 1, 2, 0, 2, 3], :].reshape(-1, 3, quads.shape[-1])


def grid_quads(grid: np.ndarray) -> np.ndarray:
    """The four corners of each cell of a grid of points, whose first two axes index them."""
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)


_BOX_SIGNS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
_BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
_UNIT_BOX = Mesh.flat(split_quads(_BOX_SIGNS[_BOX_FACES]))


def _loft(near: np.ndarray, far: np.ndarray) -> np.ndarray:
    """Triangles between closed rings of points, which run along the last axis but one."""
    return split_quads(np.stack([near, np.roll(near, -1, -2), np.roll(far, -1, -2), far], -2))


def _circles(axes: np.ndarray, sides: int) -> np.ndarray:
    first, second = perpendiculars(axes)
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    return np.cos(angles) * first[..., None, :] + np.sin(angles) * second[..., None, :]


def lathe(origin: np.ndarray, axis: np.ndarray, profile: ArrayLike, sides: int) -> Mesh:
    """A solid of revolution. The profile's points are (distance along the unit axis, radius)."""
    along, radius = np.asarray(profile, dtype=float).T[:, :, None, None]
    outward = _circles(axis, sides)
    rings = origin + along * axis + radius * outward
    normals = unit(np.diff(along, axis=0) * outward - np.diff(radius, axis=0) * axis)
    return Mesh(_loft(rings[:-1], rings[1:]), _loft(normals, normals))


def tubes(ends: np.ndarray, radii_m: np.ndarray, sides: int) -> Mesh:
    """Open cylinders, one between each pair of ends."""
    outward = _circles(unit(ends[:, 1] - ends[:, 0]), sides)
    offsets = outward * radii_m[:, None, None]
    return Mesh(_loft(ends[:, :1] + offsets, ends[:, 1:] + offsets), _loft(outward, outward))


def box(centre: ArrayLike, size: ArrayLike, axes: np.ndarray | None = None) -> Mesh:
    """A cuboid whose sides run along the rows of `axes`, or the world's axes."""
    offsets = _BOX_SIGNS * np.asarray(size) / 2
    points = np.asarray(centre) + (offsets if axes is None else offsets @ axes)
    return Mesh.flat(split_quads(points[_BOX_FACES]))


def boxes(centres: ArrayLike, sizes: ArrayLike) -> Mesh:
    """Cuboids along the world's axes. Either argument may be one for all."""
    halves = np.reshape(sizes, (-1, 1, 1, 3)) / 2
    corners = np.reshape(centres, (-1, 1, 1, 3)) + _UNIT_BOX.corners * halves
    return Mesh(corners.reshape(-1, 3, 3), np.tile(_UNIT_BOX.normals, (len(corners), 1, 1)))


def angle_sections(ends: np.ndarray, flanges: np.ndarray) -> Mesh:
    """L-section steel. `flanges` holds, for each member, the two vectors that span its L."""
    start, end = ends[:, :1], ends[:, 1:]
    corners = np.broadcast_arrays(start, end, end + flanges, start + flanges)
    return Mesh.flat(split_quads(np.stack(corners, axis=2)))


def join(meshes: Sequence[Mesh]) -> Mesh:
    return Mesh(
        np.concatenate([mesh.corners for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
    )


def prism(outline: np.ndarray, back_m: float, front_m: float, bevel_m: float = 0.0) -> Mesh:
    """A convex, anticlockwise outline in x and y, raised along z, with a rounded front edge."""
    outward = unit(np.roll(outline, -1, axis=0) - np.roll(outline, 1, axis=0))[:, ::-1] * (1, -1)
    back, edge, face = (
        np.column_stack([outline - inset * outward, np.full(len(outline), z)])
        for inset, z in ((0, back_m), (0, front_m - bevel_m), (bevel_m, front_m))
    )
    fan = np.stack(np.broadcast_arrays(face[0], face[1:-1], face[2:]), axis=1)
    parts = [Mesh.flat(_loft(back, edge)), Mesh.flat(fan)]
    if bevel_m:
        sideways, forward = np.pad(outward, ((0, 0), (0, 1))), np.tile([0, 0, 1.0], (len(face), 1))
        parts.append(Mesh(_loft(edge, face), _loft(sideways, forward)))
    return join(parts)


def rounded_rectangle(width_m: float, height_m: float, radius_m: float) -> np.ndarray:
    """An outline about the origin."""
    angles = np.radians((np.arange(4)[:, None] * 90 + [0, 45, 90]).ravel())
    signs = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 3, axis=0)
    arcs = radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    return signs * (np.array([width_m, height_m]) / 2 - radius_m) + arcs
