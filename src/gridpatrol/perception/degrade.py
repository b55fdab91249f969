"""Corrupting masks on purpose, with errors that last over frames as a real network's do."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field
from scipy.special import ndtr

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import Settings

PATCH_TAU_S = 1.5  # the correlation times of the errors
DROP_TAU_S = 0.7
SHIFT_TAU_S = 5.0
MISS_CELLS, FALSE_CELLS, CLASS_CELLS = 8, 20, 5  # down the picture; a patch is about a cell wide
FIELD_ROWS = 64


class DegradeSettings(Settings):
    latency_s: float = Field(0.0, ge=0, le=10)
    """Each mask arrives this late, rounded up to a tick. The first is there at once."""
    drop_rate: float = Field(0.0, ge=0, le=1)
    """The share of masks that never arrive. The last one stays."""
    miss_rate: float = Field(0.0, ge=0, le=1)
    """The share of the marked pixels that become background, in patches."""
    false_rate: float = Field(0.0, ge=0, le=1)
    """The share of the background that gets a class, in patches. 0.01 is already much."""
    shift_px: float = Field(0.0, ge=0, le=200)
    """The mask is displaced this far, in a direction that wanders."""
    erode_px: float = Field(0.0, ge=-20, le=20)
    """Each class shrinks this far from its edge. Below 0 it grows."""


class _NoiseField:
    """A smooth random field over the picture, which changes slowly."""

    def __init__(self, cells: int, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self._size, aspect = (shape[1], shape[0]), shape[1] / shape[0]
        self._coarse_size = math.ceil(FIELD_ROWS * aspect), FIELD_ROWS
        self._process = OrnsteinUhlenbeck(
            np.ones((cells, math.ceil(cells * aspect))), PATCH_TAU_S, rng
        )

    def patches(self, share: float, elapsed_s: float) -> np.ndarray:
        """Threshold the field so that this share of the picture is 255, and the rest 0."""
        cells = self._process.advance(elapsed_s).astype(np.float32)
        field = cv2.resize(cells, self._coarse_size, interpolation=cv2.INTER_CUBIC)
        ranked = np.sort(field, axis=None)
        level = np.inf if share == 1 else float(ranked[int(share * len(ranked))])
        coarse = (field < level).view(np.uint8) * np.uint8(255)
        return cv2.threshold(cv2.resize(coarse, self._size), 127, 255, cv2.THRESH_BINARY)[1]

    def classes(self, count: int, elapsed_s: float) -> np.ndarray:
        """Give each pixel a class other than the background, all about equally often."""
        field = self._process.advance(elapsed_s)
        cells = 1 + np.minimum(ndtr(field) * (count - 1), count - 2).astype(np.uint8)
        return cv2.resize(cells, self._size, interpolation=cv2.INTER_NEAREST)


def erode(mask: np.ndarray, by_px: float) -> np.ndarray:
    """Shrink each class from its own edge or, below 0, grow it into the background alone."""
    offsets = np.arange(-int(abs(by_px)), int(abs(by_px)) + 1)
    disc = (np.hypot(offsets, offsets[:, None]) <= abs(by_px)).view(np.uint8)
    dilated = cv2.dilate(mask, disc)
    if by_px < 0:
        return cv2.copyTo(mask, mask, dilated)
    return mask & cv2.compare(cv2.erode(mask, disc), dilated, cv2.CMP_EQ)


def translate(mask: np.ndarray, by_px: float, angle_rad: float) -> np.ndarray:
    right, down = round(by_px * math.cos(angle_rad)), round(by_px * math.sin(angle_rad))
    margins = max(down, 0), max(-down, 0), max(right, 0), max(-right, 0)
    padded = cv2.copyMakeBorder(mask, *margins, cv2.BORDER_CONSTANT, value=(0,))
    return padded[margins[1] :, margins[3] :][: mask.shape[0], : mask.shape[1]].copy()


class MaskCorruptor:
    """Corrupts one episode's masks. Each kind of error draws on a stream of its own."""

    def __init__(
        self, settings: DegradeSettings, classes: int, shape: tuple[int, ...], seed: Seed
    ) -> None:
        self._settings, self._classes, self._time_s = settings, classes, 0.0
        self._missed_patches = _NoiseField(MISS_CELLS, shape, seed.stream("missed patches"))
        self._false_patches = _NoiseField(FALSE_CELLS, shape, seed.stream("false patches"))
        self._false_classes = _NoiseField(CLASS_CELLS, shape, seed.stream("false classes"))
        self._direction = OrnsteinUhlenbeck(np.ones(2), SHIFT_TAU_S, seed.stream("mask shift"))
        self._drops = OrnsteinUhlenbeck(1.0, DROP_TAU_S, seed.stream("dropped masks"))

    def corrupt(self, mask: np.ndarray, time_s: float) -> np.ndarray | None:
        """Give a corrupted mask, or None if it is dropped. The given one is left as it is."""
        settings, elapsed_s, self._time_s = self._settings, time_s - self._time_s, time_s
        if settings.erode_px:
            mask = erode(mask, settings.erode_px)
        if settings.shift_px:
            mask = translate(
                mask, settings.shift_px, math.atan2(*self._direction.advance(elapsed_s))
            )
        marked = mask
        if settings.miss_rate:
            mask = mask & ~self._missed_patches.patches(settings.miss_rate, elapsed_s)
        if settings.false_rate:
            invented = self._false_patches.patches(settings.false_rate, elapsed_s)
            invented &= self._false_classes.classes(self._classes, elapsed_s)
            mask = cv2.copyTo(mask, marked, invented)
        if settings.drop_rate and ndtr(self._drops.advance(elapsed_s)) <= settings.drop_rate:
            return None
        return mask


def restore_classes(mask: np.ndarray, labels: np.ndarray, classes: Sequence[int]) -> np.ndarray:
    """Put the truth into a mask wherever either holds one of these classes."""
    if not classes:
        return mask
    return np.where(np.isin(mask, classes) | np.isin(labels, classes), labels, mask)
