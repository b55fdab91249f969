"""Errors and gusts that wander instead of jumping."""

import math

import numpy as np
from numpy.typing import ArrayLike


class OrnsteinUhlenbeck:
    """An Ornstein-Uhlenbeck process, started in its steady state."""

    def __init__(self, sigma: ArrayLike, memory_s: float, rng: np.random.Generator) -> None:
        self._sigma, self._memory_s, self._rng = np.asarray(sigma), memory_s, rng
        self.value = rng.normal(0, self._sigma)

    def advance(self, time_s: float) -> np.ndarray:
        kept = math.exp(-time_s / self._memory_s)
        kick = self._rng.standard_normal(self._sigma.shape)
        self.value = kept * self.value + self._sigma * math.sqrt(1 - kept**2) * kick
        return self.value
