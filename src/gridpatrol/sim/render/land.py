"""The ground in both bands: a map of fields, each cover's fine pattern, and the relief's shade."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gridpatrol.compute.kernels import add, clamp, mix, mul, scale
from gridpatrol.compute.lanes import any_lane, lerp, load2, vec, where, where3
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.ground import Ground, HeightField, Orthophoto
from gridpatrol.sim.heat import land_temperature_k
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.haze import Ambient, Radiance
from gridpatrol.sim.render.textures import (
    TextureAtlas,
    Textures,
    bilinear,
    level_for,
    nearest,
    repeated,
)
from gridpatrol.sim.weather import Weather

# The land's textures follow the map's in this order. Each cover then has a pattern.
COVERS, SUNLIGHT, PHOTO, PATTERNS = 1, 2, 3, 4
PHOTO_PATTERN_SHARE = 0.3  # of a cover's pattern, which a photograph mostly has already
MAX_PATTERN_TEXELS = 16.0  # to a pixel; beyond that a pattern has averaged out
GRAINS_PER_PATTERN = 6.3  # near to, a pattern is laid over itself again, this much smaller
SUNLIGHT_SIDES, SUNLIGHT_STEPS = (256, 512), 32
SKY_REFLECTANCE_IR = 0.04


@dataclass(frozen=True)
class LandMaps:
    ground: Ground
    warmth: np.ndarray  # uint8, like the map: from `min_land_ir` up, in steps of `ir_per_warmth`
    photo: np.ndarray  # uint8: the orthophoto's colours and warmth, or one texel
    sunlight: np.ndarray  # uint8, over the relief: the sun's cosine on it, or 0 behind a hill
    covers: np.ndarray  # for each: the radiance that it loses in shadow, and 1 if it is water
    values: dict[str, Any]  # its fields of `AMBIENT`

    def add_textures(self, atlas: TextureAtlas) -> int:
        """Add the land's textures to an atlas, and give the first one's number."""
        first = atlas.add(cv2.merge([*cv2.split(self.ground.colours), self.warmth]), repeats=True)
        atlas.add(self.ground.cover_map, repeats=True, shrink=cv2.INTER_NEAREST)
        atlas.add(self.sunlight, repeats=False, levels=1)
        atlas.add(self.photo, repeats=False)
        for cover in self.ground.covers:
            atlas.add(cover.pattern, repeats=True)
        return first


def _sunlight(relief: HeightField, to_sun: np.ndarray) -> np.ndarray:
    """March toward the sun from each texel, to see whether higher land is in the way."""
    side = int(np.clip(len(relief.heights_m) - 1, *SUNLIGHT_SIDES))
    texel_m = relief.side_m / side
    cells = texel_m / relief.cell_m
    heights_m = cv2.warpAffine(
        (relief.heights_m - relief.floor_m).astype(np.float32),
        cells * np.array([[1, 0, 0.5], [0, 1, 0.5]]),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    north, east = np.gradient(cv2.GaussianBlur(heights_m, (0, 0), 0.5 / cells), texel_m)
    cosines = (to_sun[2] - east * to_sun[0] - north * to_sun[1]) / np.sqrt(1 + east**2 + north**2)
    reach_m = min(
        float(np.ptp(heights_m)) / max(to_sun[2], 0.01) + 2 * texel_m, 1.5 * relief.side_m
    )
    above = np.full_like(heights_m, -1)  # by how steep an angle the horizon stands over the sun
    for way_m in np.geomspace(texel_m, reach_m, SUNLIGHT_STEPS):
        shift = np.column_stack([np.eye(2), -way_m * to_sun[:2] / texel_m])
        ahead_m = cv2.warpAffine(heights_m, shift, heights_m.shape)
        above = np.maximum(above, (ahead_m - heights_m) / float(way_m) - float(to_sun[2]))
    return (255 * cosines.clip(0, 1) * (0.5 - above / 0.02).clip(0, 1)).round().astype(np.uint8)


def land_maps(ground: Ground, weather: Weather) -> LandMaps:
    """Map the land's warmth and sunlight in some weather, from each cover's heat balance."""

    def emitted(light_lux: float) -> np.ndarray:
        kelvin = [land_temperature_k(cover, weather, light_lux) for cover in ground.covers]
        return infrared.radiance(kelvin)

    in_sun, in_shade = emitted(weather.illuminance_lux), emitted(weather.sky_lux)
    # Darker patches are warmer by day, and the heat varies with the soil at any hour.
    swing = 0.5 * np.abs(in_sun - infrared.radiance(weather.air_k)).mean()
    least, span = in_sun.min() - swing, np.ptp(in_sun) + 2 * swing + 1e-6
    steps = 255 / span
    by_cover = np.resize(((in_sun + swing - least) * steps).astype(np.float32), 256)

    def warmth_of(own: Ground | Orthophoto) -> np.ndarray:
        greys, usual = (
            cv2.cvtColor(own.colours, cv2.COLOR_RGB2GRAY),
            cv2.LUT(own.cover_map, by_cover),
        )
        return cv2.addWeighted(usual, 1, greys, -swing * steps / 128, 0, dtype=cv2.CV_8U)

    warmth, photo = warmth_of(ground), ground.photo
    texels = np.dstack([photo.colours, warmth_of(photo)]) if photo else np.zeros((1, 1), np.uint8)
    albedo, relief = np.mean((ground.colours[::8, ::8] / 255) ** 2, axis=(0, 1)), ground.relief
    # Shadows move, so the land's heat only half follows them.
    covers = np.column_stack([0.5 * (in_sun - in_shade), [c.is_water for c in ground.covers]])
    values = {
        "bounce": albedo * weather.illuminance_lux / math.pi,
        "land_ir": least + warmth[::8, ::8].mean() / steps,
        "min_land_ir": least,
        "ir_per_warmth": 1 / steps,
        "land_cos": math.cos(ground.yaw_rad),
        "land_sin": math.sin(ground.yaw_rad),
        "maps_per_m": 1 / ground.side_m,
        "map_texels_per_m": len(ground.colours) / ground.side_m,
        "patterns_per_m": 1 / ground.pattern_side_m,
        "pattern_texels_per_m": len(ground.covers[0].pattern) / ground.pattern_side_m,
        "photos_per_m": 1 / photo.side_m if photo else 0,
        "photo_texels_per_m": len(texels) / photo.side_m if photo else 0,
        "reliefs_per_m": 1 / relief.side_m if relief else 0,
    }
    sunlight = _sunlight(relief, weather.to_sun) if relief else np.zeros((1, 1), np.uint8)
    return LandMaps(ground, warmth, texels, sunlight, covers, values)


def _sun_cosine(ambient: Ambient, textures: Textures, point: Vec, is_relief: bool) -> float:
    level = max(ambient["to_sun"][2], 0.0)
    if not any_lane(is_relief):
        return level
    u, v = point[0] * ambient["reliefs_per_m"] + 0.5, point[1] * ambient["reliefs_per_m"] + 0.5
    return where(
        is_relief, bilinear(textures, ambient["land"] + SUNLIGHT, 0, u, v)[0] / 255.0, level
    )


def _pattern(
    ambient: Ambient, textures: Textures, cover: int, east: float, north: float, texels: float
) -> Vec:
    """Give a cover's pattern, as factors about 1, where a pixel spans so many of its texels."""
    u, v = repeated(east * ambient["patterns_per_m"]), repeated(north * ambient["patterns_per_m"])
    found = bilinear(textures, ambient["land"] + PATTERNS + cover, level_for(2.0 * texels), u, v)
    return scale(vec(found), 1.0 / 128.0)


def shade_land(
    ambient: Ambient,
    textures: Textures,
    covers: np.ndarray,
    point: Vec,
    is_relief: bool,
    footprint_m: float,
    lit: float,
) -> tuple[Radiance, bool]:
    """Give the ground's own radiance at a point, and whether it is water there.

    `lit` is the share of the sun that the things on the land let through.
    """
    east = point[0] * ambient["land_cos"] + point[1] * ambient["land_sin"]
    north = point[1] * ambient["land_cos"] - point[0] * ambient["land_sin"]
    u, v = (
        repeated(east * ambient["maps_per_m"] + 0.5),
        repeated(north * ambient["maps_per_m"] + 0.5),
    )
    level = level_for(2.0 * footprint_m * ambient["map_texels_per_m"])
    texel = bilinear(textures, ambient["land"], level, u, v)
    root, warmth, cover = (
        vec(texel),
        texel[3],
        nearest(textures, ambient["land"] + COVERS, level, u, v),
    )
    strength = 1.0
    if ambient["photos_per_m"] > 0.0:
        u, v = east * ambient["photos_per_m"], north * ambient["photos_per_m"]
        level = level_for(2.0 * footprint_m * ambient["photo_texels_per_m"])
        texel = bilinear(textures, ambient["land"] + PHOTO, level, u + 0.5, v + 0.5)
        is_inside = max(abs(u), abs(v)) < 0.5
        root, warmth = where3(is_inside, vec(texel), root), where(is_inside, texel[3], warmth)
        strength = where(is_inside, PHOTO_PATTERN_SHARE, 1.0)
    texels = footprint_m * ambient["pattern_texels_per_m"]
    if any_lane(texels < MAX_PATTERN_TEXELS):
        pattern = _pattern(ambient, textures, cover, east, north, texels)
        if any_lane(texels < 1.0):
            zoom = GRAINS_PER_PATTERN
            grain = _pattern(ambient, textures, cover, zoom * east, zoom * north, zoom * texels)
            pattern = mix(pattern, mul(pattern, grain), clamp(2.0 - 2.0 * texels, 0.0, 0.8))
        pattern = mix((1.0, 1.0, 1.0), pattern, strength)
        root, warmth = mul(root, pattern), warmth + 64.0 * (pattern[0] - 1.0)
    beam = lit * _sun_cosine(ambient, textures, point, is_relief)
    falling = add(vec(ambient["sky"]), scale(vec(ambient["sun"]), beam))
    cooling, wetness = load2(covers, cover * 2, 0)
    shaded = 1.0 - min(beam / max(ambient["to_sun"][2], 1e-3), 2.0)
    ir = ambient["min_land_ir"] + warmth * ambient["ir_per_warmth"] - shaded * cooling
    ir = lerp(ir, ambient["sky_ir"], SKY_REFLECTANCE_IR * (1.0 - wetness))
    return (mul(mul(root, root), scale(falling, 1.0 / 65025.0)), ir), wetness > 0.0
