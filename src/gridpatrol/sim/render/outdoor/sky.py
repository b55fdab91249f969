"""The sky in both bands, drawn once an episode as a stereographic map."""

import cv2
import numpy as np

from gridpatrol.compute.kernels import inlined
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.outdoor.light import Light
from gridpatrol.sim.render.samples import Shade
from gridpatrol.sim.render.simd import bilinear
from gridpatrol.sim.weather import Weather

SIDE = 512
RADIUS = SIDE / 2 - 2  # of the horizon on the map
SKY_DEPTH_M = 250.0  # the layer of haze or fog that the sky is seen through


def _directions() -> np.ndarray:
    u, v = (np.indices((SIDE, SIDE), np.float32)[::-1] - SIDE / 2) / RADIUS
    spread = 1 + u * u + v * v
    return np.stack([2 * u / spread, 2 * v / spread, np.maximum(2 / spread - 1, 1e-3)])


def _clouds(
    rays: np.ndarray, cover: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The opacity and the thickness of a layer of cloud along each ray."""
    layer = fractal(rng, 256, slope=rng.uniform(1.5, 2.0), lowest=3)
    u, v = rays[:2] / (rays[2] + 0.15) * np.float32(rng.uniform(25, 60))
    depth = cv2.remap(layer, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    depth -= np.quantile(layer[::2, ::2], 1 - cover)
    opacity = np.clip(1.8 * depth + 0.5, 0, 1) * min(20 * cover, 1.0)
    return opacity, np.clip(depth / 4, 0, 1.5)


def draw_sky(weather: Weather, light: Light, rng: np.random.Generator) -> np.ndarray:
    """SIDE x SIDE x (red, green, blue, heat)."""
    rays = _directions()
    height = rays[2]
    from_sun = np.maximum(1 - np.tensordot(np.array(light.to_sun, np.float32), rays, 1), 0)
    aureole = 0.1 / (1 + from_sun / 0.04) + 1.5 / (1 + from_sun / 0.002)
    aureole += 300 * (from_sun < 6e-5)
    twilight = (weather.sun_elevation_deg < 3) * np.exp(-3 * from_sun - 7 * height)
    opacity, thickness = _clouds(rays, weather.cloud_cover, rng)
    clear = np.exp(-light.haze_per_m * SKY_DEPTH_M / height) * (1 - np.exp(-9 * height))
    grey = sum(light.sky) / 3
    bands = []
    for sun, sky, haze, glow in zip(light.sun, light.sky, light.haze, (4, 1.7, 0.4), strict=True):
        blue = 0.85 * sky * (sky / grey) ** 2
        cloud = (1.5 * grey + 0.42 * sun) * (1 - 0.4 * thickness)
        colour = haze + clear * (blue + opacity * (cloud - blue) - haze)
        bands.append(colour + sun * aureole * (1 - 0.7 * opacity) + glow * grey * twilight)
    heat = infrared.clear_sky_radiance(weather, height)
    heat += opacity * np.maximum(infrared.cloud_radiance(weather) - heat, 0)
    heat_clear = np.exp(-light.heat_haze_per_m * SKY_DEPTH_M / height)
    bands.append(light.air_heat + (heat - light.air_heat) * heat_clear)
    return np.stack(bands, axis=-1, dtype=np.float32)


@inlined
def place_on_map(ray: Vec, length: float) -> tuple[float, float]:
    """A downward ray gets what a level mirror would show."""
    zoom = RADIUS / (length + abs(ray[2]))
    return ray[0] * zoom + SIDE / 2, ray[1] * zoom + SIDE / 2


@inlined
def sky_at(sky: np.ndarray, u: float, v: float) -> Shade:
    x, y = np.int32(u), np.int32(v)
    red, green, blue, heat = bilinear(sky, y * SIDE + x, SIDE, u - np.float32(x), v - np.float32(y))
    return (np.float64(red), np.float64(green), np.float64(blue)), np.float64(heat)
