"""How paint, plastic and print answer lamps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import (
    add,
    clamp,
    dot,
    inlined,
    kernel,
    load,
    mul,
    norm,
    normalised,
    scale,
    sub,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.eye import KernelCamera
from gridpatrol.sim.render.indoor.lamps import Lamps, lit_share
from gridpatrol.sim.render.indoor.textures import Textures, albedo_at, pack
from gridpatrol.sim.render.samples import (
    Canvas,
    Shade,
    facing_normal,
    field_at,
    highlight,
    linear_fields,
    shade_samples,
)
from gridpatrol.sim.scene import Material, Scene

_ROW = np.dtype(
    [("albedo", "f8", 3), ("gloss", "f8"), ("shininess", "f8"), ("glow", "f8"), ("picture", "i8")]
)


class Surfaces(NamedTuple):
    palette: np.ndarray  # one record a material
    textures: Textures
    materials: np.ndarray  # of each triangle
    normal_fields: np.ndarray
    picture_fields: np.ndarray  # across, down, and texels a metre


def _palette(materials: Sequence[Material]) -> tuple[np.ndarray, Textures]:
    pictures = {m.picture: 0 for m in materials if m.picture is not None}
    index = {picture: number for number, picture in enumerate(pictures)}
    rows = [
        (m.albedo, m.gloss, m.shininess, m.glow_cd_m2, index[m.picture] if m.picture else -1)
        for m in materials
    ]
    return np.array(rows, _ROW), pack(list(pictures))


def _picture_fields(scene: Scene) -> np.ndarray:
    fields = linear_fields(scene.corners, np.pad(scene.places, ((0, 0), (0, 0), (0, 1))))
    widths_px = np.array(
        [m.picture.pixels.shape[1] if m.picture else 0 for m in scene.materials], int
    )
    fields[:, 1, 2] = np.linalg.norm(fields[:, 2:, 0], axis=1) * widths_px[scene.triangle_materials]
    return fields


def prepare_surfaces(scenes: Sequence[Scene]) -> Surfaces:
    """The scenes' triangles are numbered on from one to the next."""
    firsts = np.cumsum([0, *(len(scene.materials) for scene in scenes[:-1])])
    return Surfaces(
        *_palette([material for scene in scenes for material in scene.materials]),
        np.concatenate(
            [s.triangle_materials + first for s, first in zip(scenes, firsts, strict=True)]
        ),
        np.concatenate([linear_fields(scene.corners, scene.normals) for scene in scenes]),
        np.concatenate([_picture_fields(scene) for scene in scenes]),
    )


@inlined
def _from_lamp(
    lamps: Lamps, index: int, point: Vec, normal: Vec, ray: Vec, power: float
) -> tuple[Vec, float]:
    """The luminance that it gives a white matt surface, and how nearly it is mirrored."""
    lamp = lamps.rows[index]
    offset = sub(load(lamp["position"]), point)
    reach_m = lamp["half_length"]
    offset = offset[0] - clamp(offset[0], -reach_m, reach_m), offset[1], offset[2]
    if dot(normal, offset) <= 0:
        return (0.0, 0.0, 0.0), 0.0
    distance_m = norm(offset)
    toward = scale(offset, 1.0 / distance_m)
    strength = dot(normal, toward) * max(-dot(load(lamp["facing"]), toward), 0.0)
    strength /= max(distance_m * distance_m, 0.1)
    if reach_m == 0:
        strength *= lit_share(lamps, index, point, normal, distance_m)
    aligned = max(dot(normal, normalised(sub(toward, ray))), 0.0)
    return scale(load(lamp["white"]), strength), highlight(aligned, power)


@inlined
def _shade(
    world: tuple[Surfaces, Lamps, float], name: int, point: Vec, ray: Vec, distance_m: float
) -> Shade:
    surfaces, lamps, pixel_rad = world
    row = surfaces.palette[surfaces.materials[name]]
    normal = facing_normal(surfaces.normal_fields[name], point, ray)
    squareness, albedo = -dot(normal, ray), load(row["albedo"])
    if row["picture"] >= 0:
        across, down, texels_per_m = field_at(surfaces.picture_fields[name], point)
        footprint = texels_per_m * distance_m * pixel_rad / max(squareness, 0.3)
        albedo = mul(albedo, albedo_at(surfaces.textures, row["picture"], across, down, footprint))
    glow, grazing = row["glow"], (1 - squareness) ** 5
    matt = add(scale(lamps.ambient, 1 + 0.35 * normal[2]), (glow, glow, glow))
    mirrored = scale(lamps.ambient, row["gloss"] + grazing * min(row["shininess"] / 200, 0.5))
    for index in range(len(lamps.rows)):
        light, sheen = _from_lamp(lamps, index, point, normal, ray, row["shininess"])
        matt, mirrored = add(matt, light), add(mirrored, scale(light, row["gloss"] * sheen))
    return add(mul(albedo, matt), mirrored), 0.0


@kernel
def draw_surfaces(
    eye: KernelCamera, canvas: Canvas, labels: np.ndarray, surfaces: Surfaces, lamps: Lamps
) -> None:
    shade_samples(eye, canvas, labels, _shade, (surfaces, lamps, 2 / eye.focal))
