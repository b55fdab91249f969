"""Jittering a paint's albedo."""

from collections.abc import Sequence

import numpy as np

from gridpatrol.geometry.transforms import Vec, as_vec


def varied(colours: Sequence[Vec], rng: np.random.Generator, spread: float = 0.2) -> Vec:
    """One of the colours, a little lighter or darker and a little off in hue."""
    colour = np.array(colours[int(rng.integers(len(colours)))])
    tint = np.exp(rng.normal(0, spread) + rng.normal(0, spread / 3, 3))
    return as_vec(np.minimum(colour * tint, 0.85))
