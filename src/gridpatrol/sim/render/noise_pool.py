"""Sensor noise, drawn once and dealt out from random offsets: drawing it anew costs a frame."""

import math

import numpy as np

SPARE = 1 << 16


class NoisePool:
    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self.shape, self._rng = shape, rng
        self._pool = rng.standard_normal(math.prod(shape) + SPARE, dtype=np.float32)

    def deal(self) -> np.ndarray:
        """Unit Gaussian noise of the pool's shape."""
        start = self._rng.integers(SPARE)
        return self._pool[start : start + len(self._pool) - SPARE].reshape(self.shape)
