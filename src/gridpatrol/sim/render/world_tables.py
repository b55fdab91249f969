"""All that device functions read of one world, and stacking several worlds into a batch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.environment import Environment
from gridpatrol.sim.render.geometry_tables import geometry_tables, terrain_ids
from gridpatrol.sim.render.kernel_camera import kernel_cameras
from gridpatrol.sim.render.surfaces import STAIN_SIDE, material_table
from gridpatrol.sim.render.textures import TextureAtlas
from gridpatrol.sim.scene import Scene

AMBIENT = np.dtype(
    [
        ("to_sun", "f4", 3),
        ("sun", "f4", 3),  # of a white surface that faces the beam
        ("sky", "f4", 3),  # the mean over the sky, or the ceiling
        ("bounce", "f4", 3),  # the mean over the land, or the floor
        ("haze", "f4", 3),  # of thick air, and so of the horizon
        *((name, "f4", 3) for name in ("zenith", "cloud", "twilight")),
        *((name, "f4") for name in ("sky_ir", "land_ir", "air_ir", "haze_per_m", "ir_haze_per_m")),
        *((name, "f4") for name in ("cloud_ir", "zenith_ir_depth")),
        *((name, "f4") for name in ("cloud_tiles", "cloud_edge", "cloud_opacity")),
        *((name, "f4") for name in ("min_land_ir", "ir_per_warmth", "land_cos", "land_sin")),
        *((name, "f4") for name in ("maps_per_m", "patterns_per_m", "reliefs_per_m", "floor_m")),
        *((name, "f4") for name in ("map_texels_per_m", "pattern_texels_per_m")),
        *((name, "f4") for name in ("photos_per_m", "photo_texels_per_m")),
        ("clouds", "i4"),  # the number of a texture
        ("land", "i4"),  # likewise; 0 indoors
        ("lamps", "i4"),  # how many there are
        ("canopies", "i4"),  # likewise
        ("terrain_ids", "i4"),  # ids below this are the terrain's
    ]
)
LAMP = np.dtype(
    [
        ("position", "f4", 3),
        ("facing", "f4", 3),
        ("white", "f4", 3),  # the luminance of white at a metre
        ("half_length", "f4"),
        ("first_map", "i4"),
        ("maps", "i4"),
    ]
)


class WorldTables(NamedTuple):
    """Each is one-dimensional. In a batch, each has a row for each world."""

    primitives: np.ndarray
    clusters: np.ndarray
    entities: np.ndarray
    ambient: np.ndarray  # one record
    materials: np.ndarray
    texels: np.ndarray
    texture_levels: np.ndarray
    covers: np.ndarray
    lamps: np.ndarray
    shadow_cameras: np.ndarray


def _lamp_table(environment: Environment) -> np.ndarray:
    counts = [len(cameras) for cameras in environment.shadow_cameras]
    rows = [
        (
            lamp.position_m,
            lamp.facing,
            lamp.intensity_cd / math.pi,
            lamp.half_length_m,
            first,
            count,
        )
        for lamp, first, count in zip(
            environment.lamps, np.cumsum([0, *counts]), counts, strict=False
        )
    ]
    return np.array(rows, LAMP)


def world_tables(scene: Scene, environment: Environment | None) -> WorldTables:
    """Without an environment, the tables serve for labels and depth alone."""
    materials, ambient = dict[Material, int](), np.zeros(1, AMBIENT)
    geometry = geometry_tables(
        scene, lambda material: materials.setdefault(material, len(materials))
    )
    ambient["terrain_ids"], ambient["land"] = terrain_ids(scene, geometry), scene.ground is not None
    ambient["floor_m"] = scene.ground.floor_m if scene.ground else 0
    if environment is None:
        floats, ints = np.zeros(0, np.float32), np.zeros(0, np.int32)
        unlit = floats, ints, ints, floats, np.zeros(0, LAMP), kernel_cameras([])
        return WorldTables(*geometry, ambient, *unlit)
    atlas, land = TextureAtlas(), environment.land
    cameras = [camera for own in environment.shadow_cameras for camera in own]
    stains = 0.45 + 0.35 * fractal(environment.stain_rng, STAIN_SIDE, 0.9, lowest=6)
    atlas.add((255 * stains.clip(0, 1)).round().astype(np.uint8), repeats=True, levels=1)
    used = dict.fromkeys(material.texture for material in materials if material.texture)
    textures = {
        texture: atlas.add(texture.pixels, texture.repeats, levels=8 if texture.repeats else 6)
        for texture in used
    }
    for name, value in environment.values.items():
        ambient[name] = value
    ambient["lamps"] = len(environment.lamps)
    if land and environment.clouds is not None:
        ambient["clouds"] = atlas.add(environment.clouds, repeats=True, levels=1)
        ambient["land"], ambient["canopies"] = land.add_textures(atlas), len(cameras)
    radiances = infrared.radiance([environment.temperatures_k(material) for material in materials])
    return WorldTables(
        *geometry,
        ambient,
        material_table(list(materials), radiances, textures),
        *atlas.packed(),
        np.asarray(land.covers if land else [], np.float32).ravel(),
        _lamp_table(environment),
        kernel_cameras(cameras),
    )


def stacked(rows: Sequence[np.ndarray]) -> np.ndarray:
    """Stack rows of any lengths, with zeros after the shorter ones. No result is empty."""
    if len(rows) == 1 and len(rows[0]):
        return rows[0][None]
    batch = np.zeros((len(rows), max(1, *map(len, rows))), rows[0].dtype)
    for padded, row in zip(batch, rows, strict=True):
        padded[: len(row)] = row
    return batch
