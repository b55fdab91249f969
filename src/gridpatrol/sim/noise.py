"""Seamless fractal noise, for land, clouds and stains."""

from functools import cache

import numpy as np
from scipy import fft


@cache
def _frequencies(side: int) -> np.ndarray:
    return np.hypot(fft.fftfreq(side, 1 / side)[:, None], np.arange(side // 2 + 1)).astype("f4")


def fractal(rng: np.random.Generator, side: int, slope: float, lowest: float = 2.0) -> np.ndarray:
    """A square tile with mean 0 and deviation 1.

    Amplitude falls as frequency to the power `slope`, from `lowest` cycles a tile upward.
    """
    spectrum = fft.rfft2(rng.standard_normal((side, side), dtype=np.float32))
    spectrum *= np.maximum(_frequencies(side), lowest) ** np.float32(-slope)
    spectrum[0, 0] = 0
    tile = fft.irfft2(spectrum)
    return tile / tile.std()
