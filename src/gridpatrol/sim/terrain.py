"""A height field as entities: a quadtree of tiles, which are coarser far from the flight."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity, Geometry, Model, Role
from gridpatrol.sim.shapes import grid_quads, split_quads

TILE_CELLS, SKIN_TRIANGLES = 16, 8000  # to an entity
EXACT_WITHIN_M = 120.0  # of the flight, the tiles have every height
_SOIL = Material(0, (0.2, 0.2, 0.2))  # never shown: the land's map is


def _tile(points: np.ndarray, floor_m: float) -> np.ndarray:
    """Triangulate a grid of points, with a skirt to hide the gaps between tiles."""
    rim = np.concatenate([points[0], points[1:, -1], points[-1, -2::-1], points[-2::-1, 0]])
    feet = rim.copy()
    feet[:, 2] = np.maximum(rim[:, 2] - (points[0, 1, 0] - points[0, 0, 0]), floor_m)
    skirt = np.stack([rim[:-1], rim[1:], feet[1:], feet[:-1]], axis=1)
    return np.concatenate([split_quads(grid_quads(points)), split_quads(skirt)])


def _entity(triangles: np.ndarray) -> Entity:
    corners = triangles.astype(np.float32)
    zeros, none = np.zeros(len(corners), np.int32), np.zeros(0, np.int32)
    rods = np.zeros((0, 2, 3), np.float32), np.zeros(0, np.float32), none, none
    soil = Geometry(corners, 0 * corners, 0 * corners[..., :2], zeros, zeros, *rods, (_SOIL,))
    return Entity(Model((soil,)), role=Role.TERRAIN)


def _is_near_flight(relief: HeightField, row: int, column: int, cells: int) -> bool:
    if relief.flown_m is None:
        return True
    half_m = cells * relief.cell_m / 2
    centre_m = np.array([column, row]) * relief.cell_m + half_m - relief.side_m / 2
    gap_m = np.abs(relief.flown_m - centre_m).max(axis=1).min() - half_m
    return gap_m < max(EXACT_WITHIN_M, half_m)


def _tiles(relief: HeightField, row: int, column: int, step: int) -> Iterator[np.ndarray]:
    """Yield the tiles of a square of `TILE_CELLS` times `step` cells, from its south-west."""
    last, cells = len(relief.heights_m) - 1, TILE_CELLS * step
    if max(row, column) >= last:
        return
    if step > 1 and _is_near_flight(relief, row, column, cells):
        for north, east in product((0, cells // 2), repeat=2):
            yield from _tiles(relief, row + north, column + east, step // 2)
        return
    rows, columns = (
        np.unique(np.arange(first, first + cells + 1, step).clip(max=last))
        for first in (row, column)
    )
    plan_m = np.dstack(np.meshgrid(columns, rows)) * relief.cell_m - relief.side_m / 2
    yield _tile(np.dstack([plan_m, relief.heights_m[np.ix_(rows, columns)]]), relief.floor_m)


def terrain_tiles(relief: HeightField) -> list[Entity]:
    step = 1 << ((len(relief.heights_m) - 2) // TILE_CELLS).bit_length()
    skin_m = relief.skin_m
    skins = [] if skin_m is None else np.array_split(skin_m, 1 + len(skin_m) // SKIN_TRIANGLES)
    return [_entity(triangles) for triangles in (*_tiles(relief, 0, 0, step), *skins)]
