"""The 8-14 um band: radiance from temperature, the sky, and the air between."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.sim.weather import KOSCHMIEDER, Weather

# Planck's law at one effective wavelength, 10.2 um. Radiance is 1 at 300 K.
PLANCK_K = 1410.0
PLANCK_SCALE = math.expm1(PLANCK_K / 300)


def radiance(temperature_k: ArrayLike) -> np.ndarray:
    return PLANCK_SCALE / np.expm1(PLANCK_K / np.asarray(temperature_k))


def temperature_k(band_radiance: ArrayLike) -> np.ndarray:
    return PLANCK_K / np.log1p(PLANCK_SCALE / np.asarray(band_radiance))


def zenith_emissivity(weather: Weather) -> float:
    """Give a clear sky's emissivity overhead, where the window is clearest, by Idso's formula."""
    return min(0.24 + 2.98e-8 * weather.vapour_hpa**2 * math.exp(3000 / weather.air_k), 0.99)


def clear_sky_radiance(weather: Weather, sine_of_elevation: np.ndarray) -> np.ndarray:
    """A clear sky is cold overhead, and at air temperature low down."""
    emissivity = 1 - (1 - zenith_emissivity(weather)) ** (1 / np.maximum(sine_of_elevation, 0.01))
    return emissivity * float(radiance(weather.air_k))


def cloud_radiance(weather: Weather) -> float:
    """A black body at the cloud base, which is lower, and so warmer, in damper air."""
    return float(radiance(weather.air_k - 1 - 25 * (1 - weather.humidity)))


def extinction_per_m(weather: Weather) -> float:
    """Water vapour, plus droplets: the band sees through haze but not through thick fog."""
    droplets = KOSCHMIEDER / weather.visibility_m / (1 + (weather.visibility_m / 500) ** 2)
    return 1e-5 * (5 + weather.vapour_hpa) + droplets + weather.rain_extinction_per_m
