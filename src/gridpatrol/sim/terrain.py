"""A height field as entities: tiles of triangles, each with coarser levels of detail."""

from itertools import product

import numpy as np

from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity, Geometry, Model, Role
from gridpatrol.sim.shapes import split_quads

TILE_CELLS = 16
STEPS = (1, 2, 4)  # cells to a quadrilateral, at each level
MAX_ERROR_PX = 1.0  # of a coarser level's height
_SOIL = Material(0, (0.2, 0.2, 0.2))  # never shown: the land's map is


def _tile(points: np.ndarray) -> Geometry:
    """Triangulate a grid of points, with a skirt to hide the gaps between levels."""
    quads = np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], axis=2)
    rim = np.concatenate([points[0], points[1:, -1], points[-1, -2::-1], points[-2::-1, 0]])
    feet = rim * (1, 1, 0)
    skirt = np.stack([rim[:-1], rim[1:], feet[1:], feet[:-1]], axis=1)
    corners = np.concatenate([split_quads(quads), split_quads(skirt)], dtype=np.float32)
    zeros, none = np.zeros(len(corners), np.int32), np.zeros(0, np.int32)
    rods = np.zeros((0, 2, 3), np.float32), np.zeros(0, np.float32), none, none
    return Geometry(corners, 0 * corners, 0 * corners[..., :2], zeros, zeros, *rods, (_SOIL,))


def _thinned(count: int, step: int) -> np.ndarray:
    return np.append(np.arange(0, count - 1, step), count - 1)


def terrain_tiles(relief: HeightField) -> list[Entity]:
    count, tiles = len(relief.heights_m), []
    along_m = np.linspace(-relief.side_m / 2, relief.side_m / 2, count)
    grid = np.dstack([*np.meshgrid(along_m, along_m), relief.heights_m])
    for row, column in product(range(0, count - 1, TILE_CELLS), repeat=2):
        points = grid[row : row + TILE_CELLS + 1, column : column + TILE_CELLS + 1]
        levels = [points[np.ix_(*(_thinned(n, step) for n in points.shape[:2]))] for step in STEPS]
        # Skipping points costs about half the greatest second difference, times the step squared.
        bend_m = max(np.abs(np.diff(points[..., 2], 2, axis)).max(initial=0) for axis in (0, 1))
        sizes_m = tuple(float(bend_m * step**2 / 4 / MAX_ERROR_PX) for step in STEPS[1:])
        tiles.append(Entity(Model(tuple(map(_tile, levels)), sizes_m), role=Role.TERRAIN))
    return tiles
