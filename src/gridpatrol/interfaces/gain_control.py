"""A thermal camera's gain control, from 16-bit counts to the 8-bit picture that it streams."""

import numpy as np

from gridpatrol.compute.kernels import inlined, kernel
from gridpatrol.interfaces.frames import Frame

GAIN_SAMPLE_EVERY, GAIN_BINS = 4, 64
MIN_SPAN_COUNTS = 600  # gain is capped at 6 K full scale, so that noise cannot fill the picture
OUTLIER_SHARE = 0.002  # of the pixels, at each end, which saturate


@inlined
def _ranked(counts: np.ndarray, rank: int, tally: np.ndarray) -> int:
    """Select the value of some rank, a byte at a time."""
    found = 0
    for shift in (8, 0):
        tally[:] = 0
        for value in counts:
            if value >> (shift + 8) == found:
                tally[(value >> shift) & 255] += 1
        byte = 0
        while rank >= tally[byte]:
            rank, byte = rank - tally[byte], byte + 1
        found = found << 8 | byte
    return found


@kernel
def _fit(samples: np.ndarray, ends: np.ndarray, curves: np.ndarray, tally: np.ndarray) -> None:
    for view in range(len(samples)):
        counts, curve, size = samples[view], curves[view], samples.shape[1]
        outliers = int(size * OUTLIER_SHARE)
        low, high = _ranked(counts, outliers, tally), _ranked(counts, size - 1 - outliers, tally)
        span = max(high - low, MIN_SPAN_COUNTS)
        start, per_count = (low + high - span) / 2, GAIN_BINS / span
        ends[view, 0], ends[view, 1], tally[:] = start, start + span, 0
        for value in counts:
            if start <= value < start + span:
                tally[int((value - start) * per_count)] += 1
        for step in range(GAIN_BINS):
            curve[step + 1] = curve[step] + 0.7 * min(tally[step] / size, 0.025)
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
    _fit(flat, ends, curves, np.empty(256, np.int32))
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
