"""Rolling slopes and ridges."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.noise import fractal

CELL_M, TILE_CELLS = 8.0, 256
MARGIN_M = 1024.0  # of relief, beyond the farthest tower that is flown to
RIM_M = 300.0  # over which it sinks to the level land


def smoothstep(share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)


def sunk_at_rim(heights_m: np.ndarray, side_m: float, rim_m: float = RIM_M) -> np.ndarray:
    """Let a square of heights sink to its lowest at its edges."""
    inside_m = side_m / 2 * (1 - np.abs(np.linspace(-1, 1, len(heights_m), dtype=np.float32)))
    kept, floor_m = smoothstep(inside_m / rim_m), heights_m.min()
    return floor_m + (heights_m - floor_m) * kept * kept[:, None]


def draw_relief(slope: float, reach_m: float, rng: np.random.Generator) -> HeightField:
    """Draw land of this root-mean-square slope, to beyond `reach_m`. The origin is at z = 0."""
    rolling, folds = (fractal(rng, TILE_CELLS, 2.6, rng.uniform(2, 4.5)) for _ in range(2))
    tile = rolling - rng.uniform(0, 1.8) * np.sqrt(folds**2 + 0.04)  # a ridge along each fold
    cells = math.ceil((reach_m + MARGIN_M) / CELL_M)
    heights = np.pad(tile, (cells - TILE_CELLS // 2, cells - TILE_CELLS // 2 + 1), mode="wrap")
    heights = np.asarray(cv2.GaussianBlur(heights, (0, 0), 1.5), np.float32)
    heights *= slope / math.sqrt(np.square(np.gradient(tile, CELL_M)).sum(axis=0).mean())
    heights = sunk_at_rim(heights, side_m := 2 * cells * CELL_M)
    return HeightField(heights - heights[cells, cells], side_m)


def levelled(relief: HeightField, radius_m: float, centre_m: ArrayLike = (0, 0)) -> HeightField:
    """Level a round terrace, with a bank round it. The origin stays at z = 0."""
    along_m = np.linspace(-relief.side_m / 2, relief.side_m / 2, len(relief.heights_m))
    east_m, north_m = centre_m = np.asarray(centre_m)[:2]
    beyond_m = np.hypot(along_m - east_m, along_m[:, None] - north_m)
    kept = smoothstep((beyond_m - radius_m - 1.5 * relief.cell_m) / (15 + radius_m))
    cut = HeightField((relief.heights_m - relief.height_m(centre_m)) * kept, relief.side_m)
    return HeightField(cut.heights_m - cut.height_m(np.zeros(2)), relief.side_m)
