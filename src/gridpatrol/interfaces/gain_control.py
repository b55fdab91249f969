"""A thermal camera's gain control, from 16-bit counts to the 8-bit picture that it streams."""

import math
from typing import Any

import numpy as np

from gridpatrol.compute.kernels import kernel
from gridpatrol.interfaces.frames import Frame

GAIN_SAMPLE_EVERY, GAIN_BINS = 4, 64
MIN_SPAN_COUNTS = 600  # gain is capped at 6 K full scale, so that noise cannot fill the picture
OUTLIER_SHARE = 0.002  # of the pixels, at each end, which saturate


@kernel
def _fit(samples: np.ndarray, ends: np.ndarray, curves: np.ndarray, tally: np.ndarray) -> None:
    for view in range(len(samples)):
        counts, curve, size = samples[view], curves[view], samples.shape[1]
        least: Any = 65535
        most: Any = 0
        for index in range(size):
            least, most = min(least, np.int64(counts[index])), max(most, np.int64(counts[index]))
        below = tally[: most - least + 2]  # how many lie below each count from the least on
        below[:] = 0
        for index in range(size):
            below[np.uint64(counts[index] - least + 1)] += 1
        total = 0
        for index in range(len(below)):
            total += below[index]
            below[index] = total
        outliers = int(size * OUTLIER_SHARE)
        low = np.searchsorted(below, outliers, "right") - 1
        high = np.searchsorted(below, size - 1 - outliers, "right") - 1
        span = max(high - low, MIN_SPAN_COUNTS)
        start, before = (low + high - span) / 2, 0
        ends[view, 0], ends[view, 1] = least + start, least + start + span
        for step in range(GAIN_BINS + 1):
            edge = min(max(math.ceil(start + span * step / GAIN_BINS), 0), len(below) - 1)
            if step:
                curve[step] = curve[step - 1] + 0.7 * min((below[edge] - before) / size, 0.025)
            before = below[edge]
        linear = (1 - curve[GAIN_BINS]) / GAIN_BINS
        for step in range(GAIN_BINS + 1):
            curve[step] = 255 * (curve[step] + linear * step)


def gain_curves(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a sample of each thermal picture's counts, give two counts and a curve between them.

    The curve is plateau equalisation, mixed with a linear stretch: a cold sky or one hot joint
    cannot flatten everything else.
    """
    flat = np.ascontiguousarray(samples, np.uint16).reshape(len(samples), -1)
    ends, curves = (np.zeros((len(samples), size), np.float32) for size in (2, GAIN_BINS + 1))
    _fit(flat, ends, curves, np.empty(65537, np.int32))
    return ends, curves


def gain_control(counts: np.ndarray) -> np.ndarray:
    """Turn 16-bit thermal counts into the 8-bit picture that a thermal camera streams.

    It keeps no state, so a stored frame gives what the live one did.
    """
    (ends,), (curve,) = gain_curves(counts[None, ::GAIN_SAMPLE_EVERY, ::GAIN_SAMPLE_EVERY])
    table = np.interp(
        np.arange(int(counts.max()) + 1), np.linspace(ends[0], ends[1], len(curve)), curve
    )
    return table.round().astype(np.uint8).take(counts)


def noise_frame(size_px: tuple[int, int], has_thermal: bool) -> Frame:
    """Make a frame of noise, to try a model on without building a world."""
    rgb = np.random.default_rng(0).integers(0, 256, (*size_px[::-1], 3), np.uint8)
    counts = 28_000 + 10 * rgb[..., 0].astype(np.uint16)
    return Frame(rgb, counts, gain_control(counts)) if has_thermal else Frame(rgb)
