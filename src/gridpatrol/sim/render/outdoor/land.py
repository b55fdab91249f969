"""The ground in both bands, from mipmapped textures."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from gridpatrol.compute.kernels import add, inlined, mix, mul, scale
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.heat import land_temperature_k
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.outdoor.light import Light
from gridpatrol.sim.render.outdoor.shadows import Shadows, ground_sunlit
from gridpatrol.sim.render.outdoor.sky import place_on_map, sky_at
from gridpatrol.sim.render.samples import Shade
from gridpatrol.sim.scene import Ground
from gridpatrol.sim.weather import Weather

_LANES = 0x00FF00FF00FF00FF  # a texel is four bytes, spaced out so that they blend in one multiply
_POSITIVE = 1024.0  # whole tiles added to texture coordinates


class Land(NamedTuple):
    texels: np.ndarray  # the map's pyramid: red, green, blue and warmth
    covers: np.ndarray  # the same pyramid, of cover indices
    patterns: np.ndarray  # a pyramid for each cover
    is_water: np.ndarray
    shade_cooling: np.ndarray  # the heat that each cover loses in shadow
    map_side: int
    pattern_side: int
    maps_per_m: float
    patterns_per_m: float
    cos: float
    sin: float
    least_heat: float
    heat_per_warmth: float
    mean_heat: float


def _pyramid(image: np.ndarray, interpolation: int) -> np.ndarray:
    """The image and its halvings down to one texel, end to end."""
    levels = [image]
    while len(levels[-1]) > 1:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=interpolation))
    return np.concatenate([level.reshape(len(level) ** 2, -1) for level in levels])


def _packed(colours: np.ndarray, fourth: np.ndarray) -> np.ndarray:
    texels = _pyramid(cv2.merge([*cv2.split(colours), fourth]), cv2.INTER_AREA)
    return texels.astype("<u2").view("<u8")[:, 0]


def prepare_land(ground: Ground, weather: Weather) -> Land:
    """Solve each cover's heat balance and pack the textures."""

    def emitted(light_lux: float) -> np.ndarray:
        kelvin = [land_temperature_k(cover, weather, light_lux) for cover in ground.covers]
        return infrared.radiance(kelvin)

    in_sun, in_shade = emitted(weather.illuminance_lux), emitted(weather.sky_lux)
    # Darker patches are warmer by day, and the heat varies with the soil at any hour.
    swing = 0.5 * np.abs(in_sun - infrared.radiance(weather.air_k)).mean()
    least, span = in_sun.min() - swing, np.ptp(in_sun) + 2 * swing + 1e-6
    greyness = cv2.cvtColor(ground.colours, cv2.COLOR_RGB2GRAY).astype(np.float32) / 128
    heat = in_sun.astype(np.float32).take(ground.cover_map) + swing * (1 - greyness)
    warmth = cv2.convertScaleAbs(heat, alpha=255 / span, beta=-255 * least / span)
    return Land(
        texels=_packed(ground.colours, warmth),
        covers=_pyramid(ground.cover_map, cv2.INTER_NEAREST)[:, 0],
        patterns=np.stack([_packed(c.pattern, c.pattern[..., 0].copy()) for c in ground.covers]),
        is_water=np.array([cover.is_water for cover in ground.covers]),
        shade_cooling=0.5 * (in_sun - in_shade),  # shadows move, so the land only half follows
        map_side=len(ground.colours),
        pattern_side=len(ground.covers[0].pattern),
        maps_per_m=1 / ground.side_m,
        patterns_per_m=1 / ground.pattern_side_m,
        cos=math.cos(ground.yaw_rad),
        sin=math.sin(ground.yaw_rad),
        least_heat=float(least),
        heat_per_warmth=float(span / 255),
        mean_heat=float(heat[::8, ::8].mean()),
    )


@inlined
def _level(full_side: int, footprint: float) -> tuple[int, int]:
    """The side and start of the finest level whose texel covers a footprint, given in tiles."""
    side = full_side >> min(
        64 - leading_zeros(int(full_side * footprint)), trailing_zeros(full_side)
    )
    return side, (full_side * full_side - side * side) * 4 // 3


@inlined
def _blend(a: np.uint64, b: np.uint64, share_of_b: int) -> np.uint64:
    total = a * np.uint64(256 - share_of_b) + b * np.uint64(share_of_b)
    return ((total + np.uint64(0x0080008000800080)) >> np.uint64(8)) & np.uint64(_LANES)


@inlined
def _sample(texels: np.ndarray, side: int, start: int, u: float, v: float) -> tuple[Vec, float]:
    """Bilinear colour and fourth channel, each 0-255, at coordinates in tiles."""
    x, y = int(u * side * 256) - 128, int(v * side * 256) - 128
    left, right = (x >> 8) & (side - 1), ((x >> 8) + 1) & (side - 1)
    upper = start + ((y >> 8) & (side - 1)) * side
    lower = start + (((y >> 8) + 1) & (side - 1)) * side
    above = _blend(texels[np.uint64(upper + left)], texels[np.uint64(upper + right)], x & 255)
    below = _blend(texels[np.uint64(lower + left)], texels[np.uint64(lower + right)], x & 255)
    lanes = np.int64(_blend(above, below, y & 255))
    return (float(lanes & 255), float(lanes >> 16 & 255), float(lanes >> 32 & 255)), float(
        lanes >> 48
    )


@inlined
def shade_land(
    land: Land,
    sky: np.ndarray,
    light: Light,
    shadows: Shadows,
    point: Vec,
    ray: Vec,
    footprint_m: float,
) -> Shade:
    """The ground at a point that is seen along a unit ray."""
    east = point[0] * land.cos + point[1] * land.sin
    north = point[1] * land.cos - point[0] * land.sin
    u, v = east * land.maps_per_m + _POSITIVE + 0.5, north * land.maps_per_m + _POSITIVE + 0.5
    side, start = _level(land.map_side, footprint_m * land.maps_per_m)
    root, warmth = _sample(land.texels, side, start, u, v)
    texel = start + (int(v * side) & (side - 1)) * side + (int(u * side) & (side - 1))
    cover = land.covers[np.uint64(texel)]
    if footprint_m * land.patterns_per_m < 1 / 16:
        side, start = _level(land.pattern_side, footprint_m * land.patterns_per_m)
        u, v = east * land.patterns_per_m + _POSITIVE, north * land.patterns_per_m + _POSITIVE
        pattern, relief = _sample(land.patterns[cover], side, start, u, v)
        root = mul(root, scale(pattern, 1 / 128))
        warmth += 0.5 * (relief - 128)
    lit = ground_sunlit(shadows, point)
    falling = add(light.sky, scale(light.sun, lit * light.to_sun[2]))
    colour = mul(mul(root, root), scale(falling, 1 / 255**2))
    heat = land.least_heat + warmth * land.heat_per_warmth - (1 - lit) * land.shade_cooling[cover]
    if not land.is_water[cover]:
        return colour, heat + 0.04 * (light.sky_heat - heat)
    mirror = 0.03 + 0.8 * (1 + ray[2]) ** 5  # Schlick's form of Fresnel's law, less for ripples
    sky_colour, sky_heat = sky_at(sky, *place_on_map(ray, 1.0))
    return mix(colour, sky_colour, mirror), heat + mirror * (sky_heat - heat)
