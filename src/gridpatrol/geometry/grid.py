"""Square cells over a floor: rasters, distance fields and cheapest paths."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

_SUBPIXEL_BITS = 4
_NEIGHBOURS = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


@dataclass(frozen=True, eq=False)
class Grid:
    """Its rasters are indexed by y and then x. Cells are centred on multiples of `cell_m`."""

    corner_m: np.ndarray  # the centre of cell (0, 0)
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, points_m: np.ndarray, margin_m: float, cell_m: float) -> Self:
        first = np.floor((points_m.min(axis=0) - margin_m) / cell_m)
        columns, rows = np.ceil((points_m.max(axis=0) + margin_m) / cell_m) - first + 1
        return cls(first * cell_m, cell_m, (int(rows), int(columns)))

    def cells(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the row and column nearest to each point, to index a raster with."""
        rows, columns = (
            ((points_m[..., axis] - self.corner_m[axis]) / self.cell_m + 0.5).astype(np.intp)
            for axis in (1, 0)
        )
        rows, columns = np.minimum(rows, self.shape[0] - 1), np.minimum(columns, self.shape[1] - 1)
        return np.maximum(rows, 0), np.maximum(columns, 0)

    def centres_m(self) -> np.ndarray:
        return self.corner_m + self.cell_m * np.indices(self.shape[::-1]).T

    def _pixels(self, shapes_m: Iterable[np.ndarray]) -> list[np.ndarray]:
        scale = (1 << _SUBPIXEL_BITS) / self.cell_m
        return [np.rint((shape_m - self.corner_m) * scale).astype(np.int32) for shape_m in shapes_m]

    def inside(self, rings_m: Iterable[np.ndarray]) -> np.ndarray:
        """Mark the cells on a polygon or in it. Further rings are its holes."""
        raster = np.zeros(self.shape, np.uint8)
        return cv2.fillPoly(raster, self._pixels(rings_m), (1,), shift=_SUBPIXEL_BITS) > 0

    def inside_any(self, polygons_m: Iterable[np.ndarray]) -> np.ndarray:
        """Mark the cells of some convex polygons."""
        raster = np.zeros(self.shape, np.uint8)
        for polygon in self._pixels(polygons_m):
            cv2.fillConvexPoly(raster, polygon, (1,), shift=_SUBPIXEL_BITS)
        return raster > 0

    def along(self, chains_m: Iterable[np.ndarray], is_closed: bool) -> np.ndarray:
        """Mark the cells on some chains of straight lines."""
        raster, chains = np.zeros(self.shape, np.uint8), self._pixels(chains_m)
        return cv2.polylines(raster, chains, is_closed, (1,), shift=_SUBPIXEL_BITS) > 0

    def distances_m(self, is_marked: np.ndarray) -> np.ndarray:
        """Give each cell's distance from the nearest marked one."""
        unmarked = (~is_marked).astype(np.uint8)
        return cv2.distanceTransform(unmarked, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * self.cell_m


@dataclass(frozen=True, eq=False)
class Paths:
    """The cheapest path from every node of a roadmap to the nearest of some goals."""

    places_m: np.ndarray
    costs: np.ndarray  # infinite where there is no path
    following: np.ndarray  # each node's next, or a negative number at the end

    def from_node(self, node: int, max_nodes: float = np.inf) -> np.ndarray:
        """List the places on a node's path, beginning with its own."""
        nodes = [node]
        while len(nodes) < max_nodes and (node := self.following[node]) >= 0:
            nodes.append(node)
        return self.places_m[nodes]


class Roadmap:
    """The open cells of a grid as the nodes of a graph, each joined to its eight neighbours."""

    def __init__(self, grid: Grid, is_open: np.ndarray) -> None:
        self.grid, self.cells = grid, np.nonzero(is_open)
        self.places_m = grid.centres_m()[self.cells]
        nodes, (rows, columns) = np.arange(len(self.places_m), dtype=np.int32), self.cells
        numbers = np.full(np.add(grid.shape, 2), -1, np.int32)
        numbers[rows + 1, columns + 1] = nodes
        beside = numbers[
            rows[:, None] + 1 + _NEIGHBOURS[:, 1], columns[:, None] + 1 + _NEIGHBOURS[:, 0]
        ]
        self._neighbours = np.where(beside < 0, nodes[:, None], beside)

    def nearest(self, place_m: np.ndarray) -> int:
        x, y = self.places_m.T
        return int(((x - place_m[0]) ** 2 + (y - place_m[1]) ** 2).argmin())

    def paths_to(self, goals: Iterable[int], costs_per_m: np.ndarray | None = None) -> Paths:
        """Run Dijkstra's algorithm. Without each node's cost a metre, a path costs its length."""
        count = len(self.places_m)
        costs = np.ones(count) if costs_per_m is None else costs_per_m
        weights = costs[self._neighbours] * (self.grid.cell_m * np.hypot(*_NEIGHBOURS.T))
        starts = np.arange(0, weights.size + 1, len(_NEIGHBOURS), dtype=np.int32)
        graph = csr_array((weights.ravel(), self._neighbours.ravel(), starts), (count, count))
        found = dijkstra(graph, indices=list(goals), return_predecessors=True, min_only=True)
        return Paths(self.places_m, *found[:2])
