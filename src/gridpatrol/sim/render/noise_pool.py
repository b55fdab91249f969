"""Sensor noise, drawn once and dealt out from random offsets: drawing it anew costs a frame."""

import math

import numpy as np

from gridpatrol.geometry.camera import Intrinsics

SPARE = 1 << 16
REFERENCE_SIDE_PX = 320  # the longer side of the picture that the sensors' noise is stated for


def noise_scale(lens: Intrinsics) -> float:
    """How much noisier each pixel is than a reference one, on a sensor of the same size.

    Binning a larger picture down to the reference size then gives the reference noise.
    """
    return max(lens.width_px, lens.height_px) / REFERENCE_SIDE_PX


class NoisePool:
    def __init__(
        self, shape: tuple[int, ...], rng: np.random.Generator, sigma: float = 1.0
    ) -> None:
        self.shape, self._rng = shape, rng
        self._pool = sigma * rng.standard_normal(math.prod(shape) + SPARE, dtype=np.float32)

    def deal(self) -> np.ndarray:
        """Gaussian noise of the pool's shape."""
        start = self._rng.integers(SPARE)
        return self._pool[start : start + len(self._pool) - SPARE].reshape(self.shape)
