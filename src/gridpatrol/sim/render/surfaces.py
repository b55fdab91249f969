"""The one material model: how a surface answers the sun, lamps and the sky, in both bands."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gridpatrol.compute.kernels import add, clamp, dot, mix, mul, scale, sub
from gridpatrol.compute.lanes import (
    any_lane,
    floor,
    lerp,
    load2,
    load4,
    load12,
    to_float,
    to_int,
    vec,
    where3,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.materials import Material, Texture
from gridpatrol.sim.render.haze import Ambient, Radiance, apply_haze
from gridpatrol.sim.render.hits import Hit
from gridpatrol.sim.render.shadows import Shadows, lit_share
from gridpatrol.sim.render.textures import Textures, bilinear, level_for

MATERIAL_ROW = 20
STAIN_SIDE = 128  # the first of a world's textures is a tile of stains
STAINED_EMISSIVITY = 0.9
LampRecord = Any  # one record of `world_tables.LAMP`


def material_table(
    materials: Sequence[Material], radiances: np.ndarray, textures: Mapping[Texture, int]
) -> np.ndarray:
    """`radiances` has each material's own in the infrared: in shade, and facing the sun."""
    rows = [
        (
            *(*m.albedo, m.gloss),
            *(m.shininess, m.translucency, m.glow_cd_m2, m.emissivity),
            *(*ir, m.stain_share, textures[m.texture] if m.texture else 0),
            *(*m.stain, 1 / m.stain_size_m),
            *((m.texture.pixels.shape[1], m.texture.repeats) if m.texture else (0, 0)),
            *(0, 0),
        )
        for m, ir in zip(materials, radiances, strict=True)
    ]
    return np.array(rows, np.float32).ravel()


def _stain_texel(texels: np.ndarray, x: float, y: float) -> float:
    column, row = to_int(x) & (STAIN_SIDE - 1), to_int(y) & (STAIN_SIDE - 1)
    return to_float(texels[(row + 1) * (STAIN_SIDE + 2) + column + 1] & 255)


def _stain(texels: np.ndarray, point: Vec) -> float:
    """Make solid noise of two skewed projections of one tile, so that no direction streaks."""
    x, y, z = point
    total = _stain_texel(texels, y - 0.5 * z, x + 0.4 * z) + _stain_texel(
        texels, 0.7 * (x + y), z + 0.3 * y
    )
    return clamp(total / 255.0 - 0.45, 0.0, 1.0)


def _highlight(aligned: float, power: float) -> float:
    """Give Blinn and Phong's lobe, from the cosine between the normal and the halfway vector."""
    lobe = aligned / (0.5 * power * (1.0 - aligned) + aligned)  # its cube is near aligned ** power
    return (0.125 * power + 1.0) * lobe * lobe * lobe


def _from_lamp(
    lamp: LampRecord, shadows: Shadows, point: Vec, normal: Vec, ray: Vec, finish: tuple[float, ...]
) -> tuple[float, float, float]:
    """Give the shares of a lamp's `white` that are scattered and mirrored, and its cosine."""
    offset, reach_m = sub(vec(lamp["position"]), point), lamp["half_length"]
    offset = offset[0] - clamp(offset[0], -reach_m, reach_m), offset[1], offset[2]
    squared = dot(offset, offset) + 1e-12
    inverse = 1.0 / math.sqrt(squared)
    toward = scale(offset, inverse)
    falloff = max(-dot(vec(lamp["facing"]), toward), 0.0) * min(inverse * inverse, 10.0)
    facing = dot(normal, toward)
    direct = max(facing, 0.0) * lit_share(
        shadows, lamp["first_map"], lamp["maps"], point, normal, squared * inverse, facing > 0.0
    )
    halfway = math.sqrt(max(2.0 - 2.0 * dot(toward, ray), 1e-6))
    aligned = clamp((facing - dot(normal, ray)) / halfway, 0.0, 1.0)
    scattered = direct + finish[1] * (0.5 - 0.5 * facing)
    return falloff * scattered, falloff * direct * _highlight(aligned, finish[0]), direct


def shade_surface(
    ambient: Ambient,
    lamps: np.ndarray,
    shadows: Shadows,
    materials: np.ndarray,
    textures: Textures,
    hit: Hit,
    eye: Vec,
    ray: Vec,
    pixel_rad: float,
) -> Radiance:
    """Give what reaches the camera from a hit, along a unit ray.

    In visible light that is a matt body under a highlight and a reflection of its surroundings.
    In the infrared it is what the surface emits, plus the sky and the land that it reflects.
    """
    first, normal, distance_m = hit.material * MATERIAL_ROW, hit.normal, dot(hit.offset, ray)
    paint, finish, (shade_ir, sun_ir, stained, texture) = load12(materials, first, 0)
    albedo, gloss, n_dot_v = vec(paint), paint[3], -dot(normal, ray)
    if any_lane(texture > 0.0):
        width, repeats = load2(materials, first, 16)
        texels = width * hit.uv_per_m * distance_m * pixel_rad / max(n_dot_v, 0.3)
        u, v = hit.u - repeats * floor(hit.u), hit.v - repeats * floor(hit.v)
        root = vec(bilinear(textures, to_int(texture), level_for(texels / 0.85), u, v))
        albedo = where3(texture > 0.0, mul(scale(albedo, 1.0 / 65025.0), mul(root, root)), albedo)
    if any_lane(stained > 0.0):
        stain = load4(materials, first, 12)
        stained *= _stain(textures.texels, scale(hit.local, stain[3]))
        albedo = mix(albedo, vec(stain), stained)

    light = mix(vec(ambient["bounce"]), vec(ambient["sky"]), 0.5 + 0.5 * normal[2])
    light, glint, sunned = add(light, (finish[2], finish[2], finish[2])), (0.0, 0.0, 0.0), 0.0
    for index in range(ambient["lamps"]):
        lamp = lamps[index]
        scattered, mirrored, sunned = _from_lamp(
            lamp, shadows, add(eye, hit.offset), normal, ray, finish
        )
        light = add(light, scale(vec(lamp["white"]), scattered))
        glint = add(glint, scale(vec(lamp["white"]), mirrored))

    one_minus_cos = clamp(1.0 - n_dot_v, 0.0, 1.0)
    grazing = (one_minus_cos * one_minus_cos) * (one_minus_cos * one_minus_cos) * one_minus_cos
    reflected_up = ray[2] + 2.0 * n_dot_v * normal[2]
    around = mix(
        vec(ambient["bounce"]), vec(ambient["haze"]), clamp(0.5 + 3.0 * reflected_up, 0.0, 1.0)
    )
    mirror = gloss + grazing * min(finish[0] / 200.0, 0.5)
    colour = add(mix(mul(albedo, light), around, mirror), scale(glint, gloss))

    emissivity = lerp(finish[3], STAINED_EMISSIVITY, stained) * (1.0 - 0.5 * grazing)
    sky_share = clamp(0.4 + 0.3 * normal[2] + 0.45 * reflected_up, 0.0, 1.0)
    reflected = lerp(ambient["land_ir"], ambient["sky_ir"], sky_share)
    ir = lerp(reflected, lerp(shade_ir, sun_ir, sunned), emissivity)
    return apply_haze(ambient, (colour, ir), distance_m)
