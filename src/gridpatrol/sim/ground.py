"""The land: its map, and its relief, which pictures, physics and clearance all share."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.sim.materials import Cover


@dataclass(frozen=True, eq=False)
class HeightField:
    """Relief over a square that is centred on the origin. Outside it the land is at z = 0.

    Rows run north and columns east. Each cell is two triangles, split from south-west to
    north-east. No height is below zero.
    """

    heights_m: np.ndarray  # at the cells' corners
    side_m: float

    def __post_init__(self) -> None:
        rows, columns = self.heights_m.shape
        if rows != columns or rows < 2 or not (self.heights_m >= 0).all():
            raise ValueError("a height field is a square of at least 2 x 2 heights, none below 0")

    @property
    def cell_m(self) -> float:
        return self.side_m / (len(self.heights_m) - 1)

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
        return np.where(((places >= 0) & (places <= last)).all(axis=-1), found, 0.0)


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
