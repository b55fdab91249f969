"""How a surface answers light, in both bands."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import (
    add,
    clamp,
    dot,
    inlined,
    load,
    mix,
    mul,
    normalised,
    scale,
    sub,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.heat import part_temperatures_k
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.outdoor.light import Light, through_air
from gridpatrol.sim.render.outdoor.shadows import Shadows, sunlit
from gridpatrol.sim.render.samples import Shade, highlight
from gridpatrol.sim.scene import Material
from gridpatrol.sim.weather import Weather

STAIN_SIDE = 128
_ROW = np.dtype(
    [
        ("albedo", "f8", 3),
        ("stain", "f8", 3),
        ("stain_share", "f8"),
        ("stain_size_m", "f8"),
        ("gloss", "f8"),
        ("shininess", "f8"),
        ("translucency", "f8"),
        ("emissivity", "f8"),
        ("shade_heat", "f8"),
        ("sun_heat", "f8"),
        ("label", "i8"),
    ]
)


class Palette(NamedTuple):
    rows: np.ndarray  # one record a material
    stains: np.ndarray  # a tile of noise between 0 and 1


def prepare_palette(
    materials: Sequence[Material], weather: Weather, current_a: float, rng: np.random.Generator
) -> Palette:
    """Solve each material's heat balance and pack the table."""
    rows = np.zeros(len(materials), _ROW)
    for row, material in zip(rows, materials, strict=True):
        for name in vars(material).keys() & set(_ROW.names or ()):
            row[name] = getattr(material, name)
        kelvin = part_temperatures_k(material, weather, current_a)
        row["shade_heat"], row["sun_heat"] = infrared.radiance(kelvin)
    return Palette(rows, np.clip(0.45 + 0.35 * fractal(rng, STAIN_SIDE, 0.9, lowest=6), 0, 1))


@inlined
def _stain(stains: np.ndarray, point: Vec, size_m: float) -> float:
    """Solid noise: two skewed projections of one tile, so that no direction streaks."""
    x, y, z = scale(point, 1.0 / size_m)
    wrap = STAIN_SIDE - 1
    first = stains[int(x + 0.4 * z) & wrap, int(y - 0.5 * z) & wrap]
    return 0.5 * (first + stains[int(z + 0.3 * y) & wrap, int(0.7 * (x + y)) & wrap])


@inlined
def _visible(
    row: np.void, light: Light, normal: Vec, ray: Vec, lit: float, stained: float, mirror: float
) -> Vec:
    """Sun, sky and bounce on a matt body, with a highlight and a reflection on top."""
    facing = dot(normal, light.to_sun)
    beam = lit * max(facing, 0.0) + row["translucency"] * (0.5 - 0.5 * facing)
    ambient = mix(light.bounce, light.sky, 0.5 + 0.5 * normal[2])
    albedo = mix(load(row["albedo"]), load(row["stain"]), stained)
    matt = mul(albedo, add(ambient, scale(light.sun, beam)))
    reflected_up = ray[2] - 2 * dot(ray, normal) * normal[2]
    surroundings = mix(light.bounce, light.haze, clamp(0.5 + 3 * reflected_up, 0.0, 1.0))
    aligned = max(dot(normal, normalised(sub(light.to_sun, ray))), 0.0)
    glint = lit * max(facing, 0.0) * row["gloss"] * highlight(aligned, row["shininess"])
    return add(mix(matt, surroundings, mirror), scale(light.sun, glint))


@inlined
def _thermal(
    row: np.void, light: Light, normal: Vec, ray: Vec, lit: float, stained: float, grazing: float
) -> float:
    """What the surface emits, plus the sky and land that it reflects."""
    sunned = lit * max(dot(normal, light.to_sun), 0.0)
    emitted = row["shade_heat"] + sunned * (row["sun_heat"] - row["shade_heat"])
    emissivity = (row["emissivity"] + stained * (0.9 - row["emissivity"])) * (1 - 0.5 * grazing)
    reflected_up = ray[2] - 2 * dot(ray, normal) * normal[2]
    sky_share = clamp(0.4 + 0.3 * normal[2] + 0.45 * reflected_up, 0.0, 1.0)
    reflected = light.land_heat + sky_share * (light.sky_heat - light.land_heat)
    return reflected + emissivity * (emitted - reflected)


@inlined
def shade_surface(
    palette: Palette,
    material: int,
    light: Light,
    shadows: Shadows,
    point: Vec,
    normal: Vec,
    ray: Vec,
    distance_m: float,
) -> Shade:
    """What reaches the camera from a point, along a unit ray. The normal faces the camera."""
    row = palette.rows[np.uint64(material)]
    lit = sunlit(shadows, point, normal) if dot(normal, light.to_sun) > 0 else 0.0
    stained = clamp(2 * _stain(palette.stains, point, row["stain_size_m"]) - 0.45, 0.0, 1.0)
    stained *= row["stain_share"]
    grazing = clamp(1 + dot(ray, normal), 0.0, 1.0) ** 5
    mirror = row["gloss"] + grazing * min(row["shininess"] / 200, 0.5)
    colour = _visible(row, light, normal, ray, lit, stained, mirror)
    heat = _thermal(row, light, normal, ray, lit, stained, grazing)
    return through_air(light, (colour, heat), distance_m)
