"""The plan of one block of land, drawn flat: its paving, fences, pole lines and things."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.geometry.transforms import UP, Vec, arc_lengths, unit
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Geometry, Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, boxes, grid_quads, split_quads, tubes
from gridpatrol.sim.worlds.land.covers import Kind
from gridpatrol.sim.worlds.land.surfaces import METALS, TILE_M, WOODS, Surfaces, with_uvs

PIECE_M = 6.0  # paving is cut this small, so that it can follow the relief
LIFT_M, LAYER_M = 0.08, 0.035  # of the lowest paving over the ground, and of each over the last


def resampled(path: ArrayLike, step_m: float) -> np.ndarray:
    """Cut each leg of a path into equal pieces of at most `step_m`."""
    path = np.asarray(path, float)
    counts = np.ceil(np.linalg.norm(np.diff(path, axis=0), axis=1) / step_m).astype(int)
    places = np.append(0, np.repeat(1 / counts.clip(1), counts).cumsum())
    path = path[np.append(True, counts > 0)]
    return np.column_stack([np.interp(places, np.arange(len(path)), axis) for axis in path.T])


def left_of(path: np.ndarray) -> np.ndarray:
    """Give the unit normal at each point of a path."""
    return unit(np.gradient(path, axis=0))[:, ::-1] * (-1, 1)


def rectangle(centre: ArrayLike, half: ArrayLike, radius_m: float = 0.0) -> np.ndarray:
    """Give a closed, anticlockwise path, with rounded corners."""
    steps = np.linspace(0, 1, 6 if radius_m else 1)
    angles = ((np.arange(4)[:, None] + steps) * np.pi / 2).ravel()
    signs = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], len(steps), axis=0)
    arcs = radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    path = np.asarray(centre) + signs * (np.asarray(half) - radius_m) + arcs
    start = (path[0] + path[-1]) / 2
    return np.vstack([start, path, start])


def _raised(points: np.ndarray, height_m: float) -> np.ndarray:
    return np.concatenate([points, np.full((*points.shape[:-1], 1), height_m)], axis=-1)


def _cells(grid: np.ndarray) -> np.ndarray:
    """Give the two triangles of each cell of a grid of points."""
    return split_quads(grid_quads(grid))


class Layout:
    """Coordinates are metres from the block's centre, and heights are above the ground."""

    def __init__(self, surfaces: Surfaces) -> None:
        self._surfaces, self._rng = surfaces, surfaces.rng
        self._paving, self._works = SceneBuilder(), SceneBuilder()
        self._things = defaultdict[Model, list[tuple[float, ...]]](list)
        self.paint: list[tuple[np.ndarray, Kind, Vec | None]] = []  # outlines for the land's map

    @cached_property
    def paving(self) -> Geometry:
        return self._paving.geometry()

    @cached_property
    def works(self) -> Geometry:
        """The fences and the pole lines."""
        return with_uvs(self._works.geometry())

    @cached_property
    def things_by_model(self) -> dict[Model, np.ndarray]:
        """For each model, a row of x, y, yaw and scale for each time that it was put."""
        return {model: np.array(rows) for model, rows in self._things.items()}

    def put(self, model: Model, place: ArrayLike, yaw_rad: float, scale: float = 1.0) -> None:
        self._things[model].append((*np.asarray(place).tolist(), yaw_rad, scale))

    def _pave(self, plan: np.ndarray, uvs_m: np.ndarray, material: Material, layer: int) -> None:
        corners = _raised(plan, LIFT_M + layer * LAYER_M)
        self._paving.add(
            Mesh(corners, np.broadcast_to(UP, corners.shape), uvs_m / TILE_M), material
        )

    def pave_between(
        self, first: np.ndarray, second: np.ndarray, material: Material, layer: int
    ) -> None:
        """Pave the strip between two paths of as many points. The texture follows the first."""
        along_m = arc_lengths(first)
        across_m = np.linalg.norm(second - first, axis=1)
        uvs_m = np.array([(along_m, 0 * along_m), (along_m, across_m)]).transpose(0, 2, 1)
        self._pave(_cells(np.stack([first, second])), _cells(uvs_m + 0.3), material, layer)

    def ribbon(
        self, path: np.ndarray, offsets_m: Sequence[float], material: Material, layer: int
    ) -> None:
        """Pave a strip beside a path, between two offsets to its left."""
        normals = left_of(path)
        self.pave_between(
            path + offsets_m[0] * normals, path + offsets_m[1] * normals, material, layer
        )

    def slab(self, centre: np.ndarray, half: ArrayLike, material: Material, layer: int = 0) -> None:
        """Pave a rectangle."""
        axes = (np.linspace(-h, h, 2 + int(2 * h / PIECE_M)) for h in np.asarray(half))
        plan = _cells(np.dstack(np.meshgrid(*axes)) + centre)
        self._pave(plan, plan, material, layer)
        self.paint.append((rectangle(centre, np.subtract(half, 0.8)), Kind.PAVED, material.albedo))

    def lines(self, ends: np.ndarray, width_m: float, material: Material, layer: int = 1) -> None:
        """Paint a straight line between each pair of ends."""
        side = width_m / 2 * unit(ends[:, 1:] - ends[:, :1])[..., ::-1] * (-1, 1)
        quads = np.concatenate([ends + side, ends[:, ::-1] - side], axis=1)
        plan = split_quads(quads)
        self._pave(plan, plan, material, layer)

    def fence(self, path: ArrayLike) -> None:
        """Put up a fence of boards, rails, palings or wire mesh, or a wall."""
        rng, surfaces, works = self._rng, self._surfaces, self._works
        kind, height_m = rng.choice(5, p=(0.2, 0.1, 0.2, 0.15, 0.35)), rng.uniform(1.1, 2.6)
        feet = _raised(resampled(path, rng.uniform(2.2, 3.2)), 0.0)
        spans, top = np.stack([feet[:-1], feet[1:]], axis=1), height_m * UP
        if kind < 2:
            quads = np.concatenate([spans - 0.2 * UP, spans[:, ::-1] + 0.8 * top], axis=1)
            works.add(Mesh.flat(split_quads(quads)), surfaces.wall() if kind else surfaces.boards())
            works.add_rods(spans + 0.8 * top, 0.12 if kind else 0.04, surfaces.paint(METALS[:3]))
            return
        paint = surfaces.paint((*WOODS, METALS[0]) if kind == 2 else METALS, evenness=0.8)
        works.add_rods(np.stack([feet, feet + 1.05 * top], axis=1), rng.uniform(0.03, 0.07), paint)
        rails = np.concatenate(
            [spans + share * top for share in (1, 0.55, 0.15)[: rng.integers(2, 4)]]
        )
        works.add_rods(rails, 0.045 if kind == 2 else 0.022, paint)
        if kind > 2:
            bars = _raised(resampled(path, 0.3 if kind == 3 else 0.7), 0.0)
            pairs = [(bars, bars)] if kind == 3 else [(bars[2:], bars[:-2]), (bars[:-2], bars[2:])]
            ends = np.stack([np.stack([low, high + top], axis=1) for low, high in pairs], axis=1)
            works.add_rods(ends.reshape(-1, 2, 3), 0.018 if kind == 3 else 0.007, paint)

    def pole_line(self, feet: np.ndarray) -> None:
        """String wires along x on poles with cross-arms. The whole line is one part."""
        rng, works, feet = self._rng, self._works, _raised(feet, 0.0)
        height_m, wire = rng.uniform(7.5, 11.5), self._surfaces.wire()
        pole = self._surfaces.paint((*WOODS, METALS[1]), size_m=0.3, storage_w_per_m2k=10)
        seats = [(0, y, height_m) for y in np.linspace(-1, 1, rng.integers(2, 5))]
        seats += [(0, 0.2, height_m - drop_m) for drop_m in rng.uniform(1, 3, rng.integers(3))]
        share = np.linspace(0, 1, 9)[:, None]
        with works.one_part():
            ends = np.stack([feet - UP, feet + height_m * UP], axis=1)
            works.add(tubes(ends, np.full(len(feet), 0.14), 5), pole)
            works.add(boxes(feet + (height_m - 0.07) * UP, (0.1, 2.3, 0.12)), pole)
            for near, far in pairwise(feet):
                path = near + share * (far - near) - 2.4 * share * (1 - share) * UP
                spans = np.stack([path[:-1], path[1:]], axis=1) + np.array(seats)[:, None, None]
                works.add_rods(spans.reshape(-1, 2, 3), rng.uniform(0.006, 0.016), wire)
