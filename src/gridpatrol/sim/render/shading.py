"""From visibility to pixels: the renderer's second stage. Each function writes one pixel."""

import math
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import add, dot, mix, scale
from gridpatrol.compute.lanes import (
    any_lane,
    bits_float,
    lerp,
    load2,
    max_lane,
    to_float,
    to_int,
    vec,
    where,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.instances import MAX_PARTS
from gridpatrol.sim.render.geometry_tables import LABEL
from gridpatrol.sim.render.haze import Ambient, Radiance, apply_haze
from gridpatrol.sim.render.hits import find_hit, locate
from gridpatrol.sim.render.kernel_camera import KernelCamera, ray_through
from gridpatrol.sim.render.land import shade_land
from gridpatrol.sim.render.rods import CENTRE_RANK_M, coverage_of
from gridpatrol.sim.render.shadows import Shadows, land_lit_share
from gridpatrol.sim.render.sky import shade_sky
from gridpatrol.sim.render.surfaces import shade_surface
from gridpatrol.sim.render.textures import Textures
from gridpatrol.sim.render.visibility import EMPTY, NO_DEPTH_M
from gridpatrol.sim.render.world_tables import WorldTables

HORIZON_M = 20_000.0
MAX_SHADES = 2  # triangles that a pixel shades; the last stands for any more that touch it
FIRST_DEFECT = float(MAX_PARTS)  # a part's number is this high only if it has a defect's mark
_TAKEN = -2  # a sample whose triangle has been shaded
Truth = tuple[np.ndarray, np.ndarray, np.ndarray]  # labels, instance ids and depths
Row = tuple[int, int, int]
Block = tuple[Row, Row, Row]  # a word of each of the nine samples that touch a pixel


class Visibility(NamedTuple):
    """What the first stage wrote. A visibility buffer is read as pairs of int32: id, then depth."""

    placements: np.ndarray
    words: np.ndarray
    rod_words: np.ndarray
    opacities: np.ndarray


def _row(words: np.ndarray, first: int) -> Row:
    return words[first], words[first + 2], words[first + 4]


def _block(words: np.ndarray, y: int, first: int) -> Block:
    return _row(words[2 * y], first), _row(words[2 * y + 1], first), _row(words[2 * y + 2], first)


def _greatest(ids: Block) -> int:
    found = ids[0][0]
    for row in ids:
        found = max(max(found, row[0]), max(row[1], row[2]))
    return found


def _tent(block: tuple[Vec, Vec, Vec]) -> float:
    """Average a block with a tent filter."""
    columns = add(add(block[0], block[2]), scale(block[1], 2.0))
    return (columns[0] + columns[2] + 2.0 * columns[1]) / 16.0


def _at_least(row: Row, least: int) -> Vec:
    return to_float(row[0] >= least), to_float(row[1] >= least), to_float(row[2] >= least)


def _share_from(ids: Block, least: int) -> float:
    """Give the share of a pixel whose ids are at least so high."""
    return _tent((_at_least(ids[0], least), _at_least(ids[1], least), _at_least(ids[2], least)))


def _without(row: Row, primitive: int) -> Row:
    return (
        where(row[0] == primitive, _TAKEN, row[0]),
        where(row[1] == primitive, _TAKEN, row[1]),
        where(row[2] == primitive, _TAKEN, row[2]),
    )


def _terrain_depths(ids: Row, depths: Row, terrain_ids: int) -> Vec:
    """Give each sample's inverse depth if it is the terrain's, and otherwise zero."""
    return (
        where((ids[0] > EMPTY) & (ids[0] < terrain_ids), bits_float(depths[0]), 0.0),
        where((ids[1] > EMPTY) & (ids[1] < terrain_ids), bits_float(depths[1]), 0.0),
        where((ids[2] > EMPTY) & (ids[2] < terrain_ids), bits_float(depths[2]), 0.0),
    )


def _plane_depth_m(ambient: Ambient, camera: KernelCamera, ray: Vec) -> float:
    """Give the depth at which a ray, one metre of depth long, meets the level land."""
    depth_m = max(camera["position"][2] - ambient["floor_m"], 1e-3) / max(-ray[2], 1e-9)
    return where(depth_m < HORIZON_M, depth_m, NO_DEPTH_M)


def _backdrop(
    ambient: Ambient,
    textures: Textures,
    covers: np.ndarray,
    shadows: Shadows,
    camera: KernelCamera,
    ray: Vec,
    land: tuple[float, float, bool],
    sky_share: float,
    dither: float,
) -> Radiance:
    """Give the sum of the land's and the sky's shares of a pixel, along a unit ray.

    `land` is the land's share, its distance, and whether it is relief there.
    """
    (land_share, distance_m, is_relief), eye = land, vec(camera["position"])
    total, is_water = ((0.0, 0.0, 0.0), 0.0), False
    if any_lane(land_share > 0.0):
        point = add(eye, scale(ray, distance_m))
        # A pixel's footprint is long and thin. Take the mean of its sides.
        slant = max(abs(ray[2]), where(is_relief, 0.15, 1e-6))
        footprint_m = dither * distance_m / camera["focal"] / math.sqrt(slant)
        lit = land_lit_share(shadows, ambient["canopies"], point, land_share > 0.0)
        total, is_water = shade_land(ambient, textures, covers, point, is_relief, footprint_m, lit)
        is_water &= land_share > 0.0
    sky = ((0.0, 0.0, 0.0), 0.0)
    if any_lane((sky_share > 0.0) | is_water):
        sky = shade_sky(ambient, textures, ray)
        one_minus_cos = 1.0 - abs(ray[2])
        fresnel = (
            0.03
            + 0.8
            * (one_minus_cos * one_minus_cos)
            * (one_minus_cos * one_minus_cos)
            * one_minus_cos
        )  # less for ripples
        mirror = where(is_water, fresnel, 0.0)
        total = mix(total[0], sky[0], mirror), lerp(total[1], sky[1], mirror)
    if any_lane(land_share > 0.0):
        total = apply_haze(ambient, total, distance_m)
    colour = add(scale(total[0], land_share), scale(sky[0], sky_share))
    return colour, total[1] * land_share + sky[1] * sky_share


def shade_pixel(
    view: int,
    y: int,
    x: int,
    cameras: np.ndarray,
    world: WorldTables,
    seen: Visibility,
    maps: Shadows,
    truth: Truth,
    colours: np.ndarray,
    ir_radiance: np.ndarray,
) -> None:
    """Mix the triangles, the rods, the land and the sky in a pixel, as radiance in both bands."""
    label_pixel(view, y, x, cameras, world, seen, 2, truth)
    camera, ambient, words = cameras[view], world.ambient[view, 0], seen.words[view]
    textures = Textures(world.texels[view], world.texture_levels[view])
    shadows = Shadows(view, maps.cameras, maps.maps, maps.pitch, maps.canopies, maps.canopy_pitch)
    ray = ray_through(camera, to_float(x), to_float(y))
    stretch, plane_m = math.sqrt(dot(ray, ray)), _plane_depth_m(ambient, camera, ray)
    ray, pixel_rad = scale(ray, 1.0 / stretch), 1.0 / camera["focal"]
    ids, terrain_ids = _block(words, y, x * 4), ambient["terrain_ids"]
    left, rod_share = _share_from(ids, terrain_ids), coverage_of(seen.opacities[view, y][x])
    colour, ir = (0.0, 0.0, 0.0), 0.0

    if ambient["land"] > 0 and any_lane(left < 1.0):
        relief_share, depth_m = 0.0, plane_m
        if terrain_ids > 0:
            relief_share, depths = _share_from(ids, 0) - left, _block(words, y, x * 4 + 1)
            top, middle = (
                _terrain_depths(ids[0], depths[0], terrain_ids),
                _terrain_depths(ids[1], depths[1], terrain_ids),
            )
            inverse = _tent((top, middle, _terrain_depths(ids[2], depths[2], terrain_ids)))
            depth_m = where(relief_share > 0.0, relief_share / max(inverse, 1e-9), plane_m)
        sky_share = where(plane_m < HORIZON_M, 0.0, 1.0 - left - relief_share)
        land = 1.0 - left - sky_share, min(depth_m, HORIZON_M) * stretch, relief_share > 0.0
        dither = 0.6 + 0.11 * to_float((x & 1) * 2 + ((x ^ y) & 1))  # hides the mipmaps' seams
        colour, ir = _backdrop(
            ambient, textures, world.covers[view], shadows, camera, ray, land, sky_share, dither
        )
        colour, ir = scale(colour, 1.0 - rod_share), ir * (1.0 - rod_share)

    tables = world.primitives[view], world.clusters[view], seen.placements[view]
    rod = where(rod_share > 0.0, seen.rod_words[view, y][x * 2], EMPTY)
    for shades in range(MAX_SHADES + 1):
        is_triangle = left > 0.0
        if not any_lane(is_triangle | (rod > EMPTY)):
            break
        triangle = where(ids[1][1] >= terrain_ids, ids[1][1], _greatest(ids))
        ids = _without(ids[0], triangle), _without(ids[1], triangle), _without(ids[2], triangle)
        later = where(is_triangle & (shades < MAX_SHADES - 1), _share_from(ids, terrain_ids), 0.0)
        is_rod = (left <= 0.0) & (rod > EMPTY)
        share = where(is_rod, rod_share, (left - later) * (1.0 - rod_share))
        primitive = where(is_triangle, triangle, rod)
        left, rod = later, where(is_rod, EMPTY, rod)
        primitive = where(primitive > EMPTY, primitive, max_lane(primitive))  # idle lanes tag along
        hit = find_hit(tables, primitive, is_rod, ray, pixel_rad)
        shade = shade_surface(
            ambient,
            world.lamps[view],
            shadows,
            world.materials[view],
            textures,
            hit,
            vec(camera["position"]),
            ray,
            pixel_rad,
        )
        colour, ir = add(colour, scale(shade[0], share)), ir + shade[1] * share

    colours[view, 0, y][x], colours[view, 1, y][x], colours[view, 2, y][x] = colour
    ir_radiance[view, 0, y][x] = ir


def label_pixel(
    view: int,
    y: int,
    x: int,
    cameras: np.ndarray,
    world: WorldTables,
    seen: Visibility,
    per_px: int,
    truth: Truth,
) -> None:
    """Write the class, the instance id and the depth of what lies at a pixel's centre."""
    camera, words = cameras[view], seen.words[view, per_px * (y + 1) - 1]
    if per_px == 1:
        primitive, inverse_depth = words[x * 2], bits_float(words[x * 2 + 1])
    else:
        primitive, inverse_depth = words[x * 4 + 2], bits_float(words[x * 4 + 3])
    rod_words = seen.rod_words[view, y]
    rank = bits_float(rod_words[x * 2 + 1])
    primitive = where(rank >= 1.0, rod_words[x * 2], primitive)
    inverse_depth = where(rank >= 1.0, rank / CENTRE_RANK_M, inverse_depth)
    depth_m, label, instance = 1.0 / inverse_depth, 0, 0
    if world.ambient[view, 0]["land"] > 0:
        ray = ray_through(camera, to_float(x), to_float(y))
        plane_m = _plane_depth_m(world.ambient[view, 0], camera, ray)
        depth_m = where(primitive > EMPTY, depth_m, plane_m)
    if any_lane(primitive > EMPTY):
        _, first, first_instance = locate(world.clusters[view], max(primitive, 0))
        own_label, part = load2(world.primitives[view], first, LABEL)
        label = where(primitive > EMPTY, to_int(own_label), 0)
        instance = where((label > 0) | (part >= FIRST_DEFECT), to_int(first_instance + part), 0)
    truth[0][view, y][x], truth[1][view, y][x], truth[2][view, y][x] = label, instance, depth_m
