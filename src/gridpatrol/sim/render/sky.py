"""The sky in both bands: its sun, its haze and one layer of cloud."""

import math
from typing import Any

import numpy as np

from gridpatrol.compute.kernels import add, clamp, dot, mix, scale
from gridpatrol.compute.lanes import lerp, vec, where
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.haze import Ambient, Radiance, transmission
from gridpatrol.sim.render.textures import Textures, bilinear, repeated
from gridpatrol.sim.weather import Weather

SKY_DEPTH_M = 250.0  # the layer of haze or fog that the sky is seen through
CLOUD_SIDE = 256
CLOUD_STEPS = 32.0  # grey levels to a standard deviation of the clouds' depth, about 128


def sky_for(weather: Weather, rng: np.random.Generator) -> tuple[dict[str, Any], np.ndarray]:
    """Give the sky's fields of `AMBIENT`, and a tile of clouds.

    A low sun is red, and a clear or twilit sky is blue.
    """
    sun_tint = np.exp(-np.array([0.02, 0.055, 0.125]) / max(weather.to_sun[2], 0.06))
    blueness = max(1 - weather.cloud_cover, 0.1) * min(weather.visibility_m / 8000, 1.0)
    sun = sun_tint / sun_tint.mean() * weather.sun_lux / math.pi
    sky = (1 + blueness * np.array([-0.27, -0.01, 0.33])) * weather.sky_lux / math.pi
    grey = sky.mean()
    clear_ir = infrared.clear_sky_radiance(weather, np.sqrt(np.linspace(0.05, 0.95, 10)))
    cloudy_ir = np.maximum(clear_ir, infrared.cloud_radiance(weather))
    layer = fractal(rng, CLOUD_SIDE, slope=rng.uniform(1.5, 2.0), lowest=3)
    values = {
        "to_sun": weather.to_sun,
        "sun": sun,
        "sky": sky,
        "haze": (sky + grey) / 2 * (1.7 - 0.8 * weather.cloud_cover) + 0.08 * sun,
        "zenith": 0.85 * sky * (sky / grey) ** 2,
        "cloud": 1.5 * grey + 0.42 * sun,
        "twilight": (weather.sun_elevation_deg < 3) * grey * np.array([4, 1.7, 0.4]),
        "haze_per_m": weather.extinction_per_m,
        "ir_haze_per_m": infrared.extinction_per_m(weather),
        "sky_ir": np.mean(clear_ir + weather.cloud_cover * (cloudy_ir - clear_ir)),
        "air_ir": infrared.radiance(weather.air_k),
        "cloud_ir": infrared.cloud_radiance(weather),
        "zenith_ir_depth": -math.log(1 - infrared.zenith_emissivity(weather)),
        "cloud_tiles": rng.uniform(25, 60) / CLOUD_SIDE,
        "cloud_edge": np.quantile(layer[::2, ::2], 1 - weather.cloud_cover),
        "cloud_opacity": min(20 * weather.cloud_cover, 1.0),
    }
    return values, (128 + CLOUD_STEPS * layer).round().clip(0, 255).astype(np.uint8)


def _clouds(ambient: Ambient, textures: Textures, ray: Vec, height: float) -> tuple[float, float]:
    """Give the opacity and the thickness of the cloud along a ray."""
    reach = ambient["cloud_tiles"] / (height + 0.15)
    u, v = repeated(ray[0] * reach), repeated(ray[1] * reach)
    depth = (bilinear(textures, ambient["clouds"], 0, u, v)[0] - 128.0) / CLOUD_STEPS
    depth -= ambient["cloud_edge"]
    opacity = clamp(1.8 * depth + 0.5, 0.0, 1.0) * ambient["cloud_opacity"]
    return opacity, clamp(0.25 * depth, 0.0, 1.5)


def shade_sky(ambient: Ambient, textures: Textures, ray: Vec) -> Radiance:
    """Give the sky along a unit ray. A downward ray gets what a level mirror would show."""
    height = max(abs(ray[2]), 1e-3)
    air_mass, (opacity, thickness) = 1.0 / height, _clouds(ambient, textures, ray, height)
    from_sun = max(1.0 - dot(vec(ambient["to_sun"]), (ray[0], ray[1], height)), 0.0)
    aureole = 0.004 / (0.04 + from_sun) + 0.003 / (0.002 + from_sun)
    aureole += where(from_sun < 6e-5, 300.0, 0.0)
    clear = transmission(ambient["haze_per_m"] * SKY_DEPTH_M * air_mass)
    clear *= 1.0 - transmission(9.0 * height)
    above = mix(
        vec(ambient["zenith"]), scale(vec(ambient["cloud"]), 1.0 - 0.4 * thickness), opacity
    )
    colour = mix(vec(ambient["haze"]), above, clear)
    colour = add(colour, scale(vec(ambient["sun"]), aureole * (1.0 - 0.7 * opacity)))
    if ambient["twilight"][0] > 0.0:
        glow = transmission(3.0 * from_sun + 7.0 * height)
        colour = add(colour, scale(vec(ambient["twilight"]), glow))
    ir = ambient["air_ir"] * (1.0 - transmission(ambient["zenith_ir_depth"] * air_mass))
    ir += opacity * max(ambient["cloud_ir"] - ir, 0.0)
    ir_clear = transmission(ambient["ir_haze_per_m"] * SKY_DEPTH_M * air_mass)
    return colour, lerp(ambient["air_ir"], ir, ir_clear)
