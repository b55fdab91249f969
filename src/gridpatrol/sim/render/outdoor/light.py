"""An episode's light in the form that kernels take, and the air that it crosses.

Visible quantities are luminances in cd/m2 for each of red, green and blue. Those named `heat`
are band radiances, as `infrared` defines them.
"""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import inlined, mix
from gridpatrol.geometry.transforms import Vec, as_vec
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.samples import Shade
from gridpatrol.sim.weather import Weather

KOSCHMIEDER = 3.912  # extinction times visibility


class Light(NamedTuple):
    to_sun: Vec
    sun: Vec  # of a white surface that faces the beam
    sky: Vec  # the mean over the sky
    bounce: Vec  # the mean over the land
    haze: Vec  # of thick air, and so of the horizon
    haze_per_m: float
    sky_heat: float
    land_heat: float
    air_heat: float
    heat_haze_per_m: float


def make_light(weather: Weather, land_albedo: np.ndarray, land_heat: float) -> Light:
    """Sun and sky. A low sun is red, and a clear or twilit sky is blue."""
    air_mass = 1 / max(weather.to_sun[2], 0.06)
    sun_tint = np.exp(-np.array([0.02, 0.055, 0.125]) * air_mass)
    blueness = max(1 - weather.cloud_cover, 0.1) * min(weather.visibility_m / 8000, 1.0)
    sky_tint = 1 + blueness * np.array([-0.27, -0.01, 0.33])
    sun = sun_tint / sun_tint.mean() * weather.sun_lux / math.pi
    sky = sky_tint * weather.sky_lux / math.pi
    haze = (sky + sky.mean()) / 2 * (1.7 - 0.8 * weather.cloud_cover) + 0.08 * sun
    clear_heat = infrared.clear_sky_radiance(weather, np.sqrt(np.linspace(0.05, 0.95, 10)))
    cloudy_heat = np.maximum(clear_heat, infrared.cloud_radiance(weather))
    return Light(
        to_sun=as_vec(weather.to_sun),
        sun=as_vec(sun),
        sky=as_vec(sky),
        bounce=as_vec(land_albedo * weather.illuminance_lux / math.pi),
        haze=as_vec(haze),
        haze_per_m=KOSCHMIEDER / weather.visibility_m,
        sky_heat=float(np.mean(clear_heat + weather.cloud_cover * (cloudy_heat - clear_heat))),
        land_heat=land_heat,
        air_heat=float(infrared.radiance(weather.air_k)),
        heat_haze_per_m=infrared.extinction_per_m(weather),
    )


@inlined
def transmission(optical_depth: float) -> float:
    """exp(-optical_depth) to within 0.2% of full scale, without calling exp."""
    x = 0.25 * optical_depth
    quarter = 1.0 / (1.0 + x * (1.0 + x * (0.5 + x / 6)))
    return (quarter * quarter) * (quarter * quarter)


@inlined
def apply_haze(light: Light, shade: Shade, clear: float, heat_clear: float) -> Shade:
    """What air that lets these shares through leaves of a surface's light, plus the air's own."""
    colour, heat = shade
    return mix(light.haze, colour, clear), light.air_heat + (heat - light.air_heat) * heat_clear


@inlined
def through_air(light: Light, shade: Shade, distance_m: float) -> Shade:
    clear = transmission(light.haze_per_m * distance_m)
    return apply_haze(light, shade, clear, transmission(light.heat_haze_per_m * distance_m))
