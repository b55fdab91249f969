"""The land: its map, and its relief, which pictures, physics and clearance all share."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridpatrol.sim.materials import Cover


@dataclass(frozen=True, eq=False)
class HeightField:
    """Relief over a square that is centred on the origin. Outside it the land is at `floor_m`.

    Rows run north and columns east. Each cell is two triangles, split from south-west to
    north-east.
    """

    heights_m: np.ndarray  # at the cells' corners
    side_m: float
    flown_m: np.ndarray | None = None  # n x 2: far from these points, it is drawn more coarsely
    skin_m: np.ndarray | None = None  # n x 3 x 3: a scan's own triangles, which lie just above it

    def __post_init__(self) -> None:
        rows, columns = self.heights_m.shape
        if rows != columns or rows < 2 or not np.isfinite(self.heights_m).all():
            raise ValueError("a height field is a square of at least 2 x 2 finite heights")

    @property
    def cell_m(self) -> float:
        return self.side_m / (len(self.heights_m) - 1)

    @cached_property
    def floor_m(self) -> float:
        return float(self.heights_m.min())

    def height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give the height of the land under each point."""
        last = len(self.heights_m) - 1
        places = (points_m[..., :2] + self.side_m / 2) / self.cell_m
        cells = places.clip(0, last - 1).astype(int)
        (column, row), (east, north) = np.moveaxis(cells, -1, 0), np.moveaxis(places - cells, -1, 0)
        first, far = self.heights_m[row, column], self.heights_m[row + 1, column + 1]
        beside = self.heights_m[row + (north > east), column + (north <= east)]
        found = first + np.maximum(east, north) * (beside - first)
        found += np.minimum(east, north) * (far - beside)
        is_inside = (np.minimum(east, north) >= 0) & (np.maximum(east, north) <= 1)
        return np.where(is_inside, found, self.floor_m)


@dataclass(frozen=True, eq=False)
class Orthophoto:
    """A finer map of a square about the origin, with the same axes and coding as `Ground`'s."""

    colours: np.ndarray
    cover_map: np.ndarray
    side_m: float


@dataclass(frozen=True)
class Ground:
    """The land's map is centred on the origin, and repeats to the horizon."""

    colours: np.ndarray  # square, uint8 RGB: 255 times the square root of the albedo
    cover_map: np.ndarray  # the same size: indices into `covers`
    covers: tuple[Cover, ...]
    side_m: float
    pattern_side_m: float
    yaw_rad: float
    relief: HeightField | None = None  # without it, the land is the plane z = 0
    photo: Orthophoto | None = None

    @property
    def floor_m(self) -> float:
        """The height of the level land beyond the relief. No land is lower."""
        return self.relief.floor_m if self.relief else 0.0

    def height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give the height of the land under each point, of which only x and y are read."""
        return self.relief.height_m(points_m) if self.relief else np.zeros(points_m.shape[:-1])

    def cover_at(self, points_m: np.ndarray) -> np.ndarray:
        """Give the index of the cover under each point."""
        cos, sin, side = math.cos(self.yaw_rad), math.sin(self.yaw_rad), len(self.cover_map)
        tiles = points_m[..., :2] @ np.array([[cos, -sin], [sin, cos]]) / self.side_m + 0.5
        columns, rows = np.moveaxis(np.floor(tiles * side).astype(int) % side, -1, 0)
        return self.cover_map[rows, columns]
