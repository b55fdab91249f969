"""What the cameras deliver for one instant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

# One view to look at; the views that scores are published on; those, but from any angle and
# distance that the scenario starts at; or the wider mix for training.
ViewKind = Literal["typical", "close", "fixed", "varied"]

KELVIN_PER_COUNT = 0.01
ZERO_C_IN_K = 273.15
MIN_SPAN_COUNTS = 600  # gain is capped at 6 K full scale, so that noise cannot fill the picture


@dataclass(frozen=True)
class Frame:
    """Aligned pictures of one size."""

    rgb: np.ndarray  # height x width x 3, uint8
    thermal_raw: np.ndarray | None = None  # height x width, uint16 counts
    thermal: np.ndarray | None = None  # height x width, uint8, after gain control
    labels: np.ndarray | None = None  # height x width, uint8 class indices: the truth
    depth_m: np.ndarray | None = None  # height x width, float32; 0 where the sensor has no reading
    # What scores can be broken down by, such as the distance to the subject.
    conditions: Mapping[str, float] = field(default_factory=dict)


def gain_control(counts: np.ndarray) -> np.ndarray:
    """Convert 16-bit thermal counts to the 8-bit picture that a thermal camera streams.

    Plateau equalisation, mixed with a linear stretch: a cold sky or one hot joint cannot
    flatten everything else. It keeps no state, so a stored frame gives what the live one did.
    """
    sample = np.sort(counts[::4, ::4], axis=None)
    low, high = float(sample[len(sample) // 500]), float(sample[-1 - len(sample) // 500])
    margin = max(MIN_SPAN_COUNTS - (high - low), 0.0) / 2
    edges = np.linspace(low - margin, high + margin, 65)
    histogram = np.diff(np.searchsorted(sample, edges.astype(np.int32)))
    weights = 0.7 * np.minimum(histogram / len(sample), 0.025)
    curve = np.concatenate([[0.0], np.cumsum(weights + (1 - weights.sum()) / 64)]) * 255
    first, last = cv2.minMaxLoc(counts)[:2]
    table = np.zeros(int(last) + 1, np.uint8)
    table[int(first) :] = np.interp(np.arange(first, last + 1), edges, curve).round()
    return table.take(counts)


def noise_frame(size_px: tuple[int, int], has_thermal: bool) -> Frame:
    """Make a frame of noise, to try a model on without building a world."""
    rgb = np.random.default_rng(0).integers(0, 256, (*size_px[::-1], 3), np.uint8)
    counts = 28_000 + 10 * rgb[..., 0].astype(np.uint16)
    return Frame(rgb, counts, gain_control(counts)) if has_thermal else Frame(rgb)
