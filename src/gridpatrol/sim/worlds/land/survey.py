"""Relief from what a user has measured: a height map, or the ground in a tower's mesh."""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from gridpatrol.errors import InputError
from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.worlds.land.relief import smoothstep, sunk_at_rim
from gridpatrol.storage.geotiff import with_square_pixels
from gridpatrol.storage.images import read_heights

MIN_CELL_M, MAX_CELLS = 2.0, 1536
MARGIN_M = 600.0  # beyond the survey, where its edge is carried on and then sinks
SOFTENING_M = 40.0  # of that carried edge
UNDER_SKIN_M = 0.1
MAX_RELIEF_M = 3000.0
CLIFF_M = 100.0  # a relief above this may be no more than the side of its map
RASTER_TRIANGLES = 2000  # at a time


class Survey(NamedTuple):
    relief: HeightField
    summary: str  # what was made of the file, so that a wrong unit or a stray value shows


def _grid_m(side_m: float) -> np.ndarray:
    """Give the places of the rows, or the columns, of a field that holds a survey of this size."""
    half_m = side_m / 2 + MARGIN_M
    cell_m = max(MIN_CELL_M, 2 * half_m / MAX_CELLS)
    cells = math.ceil(half_m / cell_m)
    return cell_m * np.arange(-cells, cells + 1)


def _completed(heights_m: np.ndarray, along_m: np.ndarray) -> np.ndarray:
    """Fill the gaps and the margin from the nearest heights, more smoothly far from them."""
    cell_m = along_m[1] - along_m[0]
    gaps, nearest = ndimage.distance_transform_edt(np.isnan(heights_m), return_indices=True)
    carried_m = heights_m[tuple(nearest)]
    soft_m = cv2.GaussianBlur(carried_m, (0, 0), SOFTENING_M / 2 / cell_m)
    filled_m = carried_m + smoothstep(gaps * cell_m / SOFTENING_M) * (soft_m - carried_m)
    return sunk_at_rim(filled_m, 2 * along_m[-1], 0.7 * MARGIN_M).astype(np.float32)


def _resampled(heights: np.ndarray, side_m: float, along_m: np.ndarray) -> np.ndarray:
    """Interpolate a picture with north up onto the grid, leaving NaN where it has no data."""
    is_known = np.isfinite(heights[::-1])
    planes = cv2.merge([np.where(is_known, heights[::-1], 0), is_known.astype(np.float32)])
    if (zoom := side_m / max(heights.shape) / (along_m[1] - along_m[0])) < 0.5:
        size = [math.ceil(2 * zoom * count) for count in heights.shape[::-1]]
        planes = cv2.resize(planes, size, interpolation=cv2.INTER_AREA)
    sides_m = side_m * np.array(heights.shape) / max(heights.shape)
    rows, columns = (
        ((0.5 + along_m / own_m) * count - 0.5).astype(np.float32)
        for own_m, count in zip(sides_m, planes.shape, strict=False)
    )
    places = np.meshgrid(rows, columns, indexing="ij")
    sums, weights = (
        ndimage.map_coordinates(p, places, order=1, mode="nearest") for p in cv2.split(planes)
    )
    is_inside = np.outer(*(np.abs(along_m) <= own_m / 2 for own_m in sides_m))
    return np.where(is_inside & (weights > 0.01), sums / weights.clip(0.01), np.nan)


def read_survey(path: Path, side_m: float, relief_m: float | None) -> Survey:
    """Read a height map whose longer side is `side_m`. Its centre is the origin, at z = 0."""
    return _read_survey(path, path.stat().st_mtime_ns, side_m, relief_m)


@lru_cache(4)
def _read_survey(path: Path, _: int, side_m: float, relief_m: float | None) -> Survey:
    heights, is_in_metres = read_heights(path)
    heights = with_square_pixels(heights, path)
    if np.isnan(heights).all():
        raise InputError(f"{path}: every value in this height map stands for no data.")
    lowest, span = np.nanmin(heights), float(np.nanmax(heights) - np.nanmin(heights))
    if relief_m is None and not (is_in_metres and span <= MAX_RELIEF_M):
        raise InputError(
            f"{path}: its values, which span {span:.6g}, are not taken for metres. "
            'Set "relief_m" to the height of its highest point above its lowest.'
        )
    scale_m = 1.0 if relief_m is None else relief_m / (span or 1)
    if span * scale_m > max(side_m, CLIFF_M):
        raise InputError(
            f"{path}: its land would rise {span * scale_m:.0f} m within {side_m:g} m. "
            '"side_m" is the length of the whole map, not of a pixel, and "relief_m" the height of '
            "its highest point above its lowest. Both are in metres."
        )
    along_m = _grid_m(side_m)
    heights_m = _resampled((heights - lowest) * np.float32(scale_m), side_m, along_m)
    if np.isnan(heights_m).all():
        raise InputError(f"{path}: this height map has too little data to make land of.")
    heights_m, middle = _completed(heights_m, along_m), len(along_m) // 2
    north_m, east_m = side_m * np.array(heights.shape) / max(heights.shape)
    return Survey(
        HeightField(heights_m - heights_m[middle, middle], 2 * along_m[-1]),
        f"{east_m:.0f} m west to east by {north_m:.0f} m; relief {span * scale_m:.1f} m, with the "
        f"tower {heights_m[middle, middle]:.1f} m above the lowest point; "
        f"gaps {np.isnan(heights).mean():.0%}",
    )


def _rasterise(corners: np.ndarray, tops: np.ndarray) -> None:
    """Raise each point of a grid to the triangles over it, whose x and y count its cells."""
    firsts = np.ceil(corners[..., :2].min(axis=1)).astype(int)
    sizes = np.floor(corners[..., :2].max(axis=1)).astype(int) - firsts + 1
    counts = sizes.prod(axis=1)
    owners = np.repeat(np.arange(len(corners)), counts)
    steps = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    points = firsts[owners] + np.column_stack(np.divmod(steps, sizes[owners, 1]))
    x, y = np.moveaxis(corners[owners, :, :2] - points[:, None], 2, 0)
    areas = np.roll(x, 1, 1) * np.roll(y, -1, 1) - np.roll(x, -1, 1) * np.roll(y, 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = areas / areas.sum(axis=1, keepdims=True)
    is_under = (weights > -1e-6).all(axis=1) & np.isfinite(weights).all(axis=1)
    heights = (weights[is_under] * corners[owners[is_under], :, 2]).sum(axis=1)
    np.fmax.at(tops, tuple(points[is_under].T[::-1]), heights)


def relief_under(skin_m: np.ndarray) -> HeightField:
    """Give the land that a scan's triangles lie on, and that goes on beyond them."""
    along_m = _grid_m(2 * np.abs(skin_m[..., :2]).max())
    cell_m, tops_m = along_m[1] - along_m[0], np.full((len(along_m),) * 2, np.nan, np.float32)
    in_cells = (skin_m - (along_m[0], along_m[0], 0)) / (cell_m, cell_m, 1)
    for first in range(0, len(skin_m), RASTER_TRIANGLES):
        _rasterise(in_cells[first : first + RASTER_TRIANGLES], tops_m)
    if np.isnan(tops_m).all():  # it is smaller than a cell
        tops_m[len(along_m) // 2, len(along_m) // 2] = skin_m[..., 2].min()
    heights_m = _completed(tops_m, along_m)
    # In a hollow, a straight line between two heights would rise through the skin.
    hollows_m = cv2.dilate(cv2.Laplacian(heights_m, -1).clip(0), np.ones((3, 3))) / 4
    return HeightField(heights_m - hollows_m - UNDER_SKIN_M, 2 * along_m[-1], skin_m=skin_m)
