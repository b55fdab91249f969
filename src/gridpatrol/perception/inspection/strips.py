"""Finding each column of discs in a mask, and cutting it upright out of its photograph."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.interfaces.inspection import Box

COLUMN_PX, STRIP_PX = 32, 48  # the width of the discs in a strip, and of the strip
MARGIN_PX = 24  # of a strip, beyond each end of its discs
MAX_COLUMNS, MAX_POINTS = 6, 4000
MIN_SLENDERNESS = 1.8
MIN_WIDTH_PX = 6  # in the photograph
EDGE_SHARE = 0.12  # of a column's length, that its discs must fill for a line to be within it
VALLEY_SHARE = 0.7  # of their density, that a mask must thin to between two columns
MAX_GAP = 1.5  # in a column, in its widths: a missing disc may leave nothing in the mask
_ANGLES = np.radians(np.arange(0, 180, 3))
_NORMALS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


class Column(NamedTuple):
    """A straight run of discs in a picture. Two that overlap there make one."""

    centre_px: np.ndarray
    axis: np.ndarray
    length_px: float
    width_px: float

    @property
    def across(self) -> np.ndarray:
        return np.array([self.axis[1], -self.axis[0]])

    def gap_px(self, point_px: np.ndarray) -> float:
        """Give the distance from a point to the column's axis."""
        along_px = np.clip((point_px - self.centre_px) @ self.axis, *self.ends_px)
        return float(np.linalg.norm(point_px - self.centre_px - along_px * self.axis))

    @property
    def ends_px(self) -> np.ndarray:
        return np.array([-0.5, 0.5]) * self.length_px

    def halves(self) -> list["Column"]:
        """Give the two columns of a twin that were taken for one."""
        aside_px, width_px = 0.26 * self.width_px * self.across, 0.48 * self.width_px
        return [
            self._replace(centre_px=self.centre_px + way * aside_px, width_px=width_px)
            for way in (-1, 1)
        ]

    def box(self, along_px: float, length_px: float) -> Box:
        """Give the box round a stretch of the column, from its centre."""
        half_px = (np.abs(self.axis) * length_px + np.abs(self.across) * self.width_px) / 2
        middle_px = self.centre_px + along_px * self.axis + 0.5
        (left, top), (right, bottom) = (
            (middle_px - half_px).tolist(),
            (middle_px + half_px).tolist(),
        )
        return left, top, right, bottom


def _longest_run(values: np.ndarray, max_gap: float) -> tuple[float, float]:
    ordered = np.sort(values)
    run = max(np.split(ordered, np.flatnonzero(np.diff(ordered) > max_gap) + 1), key=len)
    return run[0], run[-1]


def _band(offsets_px: np.ndarray) -> tuple[float, float]:
    """Give the edges of the dense band of points that is nearest to the offset 0."""
    first = int(np.floor(offsets_px.min())) - 2
    counts = np.convolve(np.bincount((offsets_px - first).astype(int)), np.ones(2))
    peak = (counts / (np.abs(np.arange(len(counts)) + first).clip(3) ** 2)).argmax()
    smooth = np.convolve(counts, np.ones(3) / 3)[1:-1]
    rims = np.minimum(np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1])
    dips = np.flatnonzero((smooth < VALLEY_SHARE * rims) & (2 * rims > smooth.max()))
    runs = np.split(dips, np.flatnonzero(np.diff(dips) > 1) + 1)
    valleys = np.array([run[smooth[run].argmin()] for run in runs if len(run)], int)
    sparse = np.concatenate(
        [np.flatnonzero(counts < EDGE_SHARE * counts[peak]), valleys, [len(counts)]]
    )
    return sparse[sparse < peak].max() + first + 1, sparse[sparse > peak].min() + first - 1


def _densest_column(points: np.ndarray, max_gap_px: float) -> tuple[Column, np.ndarray]:
    """Fit the column that holds the most points on one line, and say which points are in it."""
    offsets = points @ _NORMALS
    bins = ((offsets - offsets.min(axis=0)) / 3).astype(int)
    best = np.bincount((bins * len(_ANGLES) + np.arange(len(_ANGLES))).ravel()).argmax()
    row, angle = divmod(int(best), len(_ANGLES))
    inside = bins[:, angle] == row
    axis, centre = np.array([-_NORMALS[1, angle], _NORMALS[0, angle]]), points[inside].mean(axis=0)
    for _ in range(4):  # the densest line of a stout column is its diagonal
        across = np.array([axis[1], -axis[0]])
        along, aside = (points - centre) @ axis, (points - centre) @ across
        first, last = _longest_run(along[inside], max_gap_px)
        is_level = (along >= first) & (along <= last)
        low, high = _band(aside[is_level])
        middle = centre + (first + last) / 2 * axis + (low + high) / 2 * across
        column = Column(middle, axis, last - first, max(high - low, 1))
        max_gap_px = max(max_gap_px, MAX_GAP * column.width_px)
        is_seed, inside = inside & is_level, (aside >= low - 1.5) & (aside <= high + 1.5)
        own, inside = (inside & is_level) | is_seed, inside | is_seed
        if own.sum() > 2 and column.length_px > 1.3 * column.width_px:
            centre, axis = points[own].mean(axis=0), np.linalg.eigh(np.cov(points[own].T))[1][:, 1]
    return column, own


def find_columns(is_disc: np.ndarray, scale: float, min_length_px: float) -> Iterator[Column]:
    """Yield the columns in a mask, in the pixels of a photograph that is `scale` times as large."""
    points = np.argwhere(is_disc)[:, ::-1].astype(np.float32)
    points = (rng := np.random.default_rng(0)).permutation(points)[:MAX_POINTS]
    points += rng.uniform(-0.5, 0.5, points.shape)  # or a histogram of them would alias
    min_length_px /= scale
    for _ in range(MAX_COLUMNS):
        if len(points) < min_length_px:
            return
        (centre, axis, length, width), own = _densest_column(points, min_length_px / 2)
        points = points[~own]
        if length >= max(min_length_px, MIN_SLENDERNESS * width) and width * scale >= MIN_WIDTH_PX:
            yield Column((centre + 0.5) * scale - 0.5, axis, length * scale, width * scale)


def cut_strip(rgb: np.ndarray, column: Column, min_rows: int, multiple: int) -> np.ndarray:
    """Resample a column so that it runs down the middle of a strip, `COLUMN_PX` wide."""
    step_px = column.width_px / COLUMN_PX
    rows = max(round(column.length_px / step_px) + 2 * MARGIN_PX, min_rows)
    size = np.array([STRIP_PX, rows + -rows % multiple])
    samples = max(round(step_px), 1)  # each way in a pixel, which are then averaged
    linear = np.column_stack([column.across, column.axis]) * step_px / samples
    to_photo = np.column_stack([linear, column.centre_px - linear @ (size * samples - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(
        rgb, to_photo, (size * samples).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.resize(fine, size.tolist(), interpolation=cv2.INTER_AREA)
