"""A scene's geometry as the flat float32 tables that device functions read.

A cluster is up to `CLUSTER` primitives of one level of one entity. A primitive's id is its
cluster's number times `CLUSTER`, plus its place there. Entities share their model's primitives.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import CLUSTER, MAX_LEVELS, Geometry, Model, Role, Scene

# Where each field starts in a primitive's row. A rod has two corners, and then its radius.
CORNERS, MATERIAL, LABEL, PART, NORMALS, UV_PER_M, UVS, PRIMITIVE_ROW = 0, 9, 10, 11, 12, 21, 22, 28
# A cluster's row starts with its sphere. Its first primitive is given in whole clusters.
ENTITY, FIRST_PRIMITIVE, FIRST_INSTANCE, LEVEL, IS_ROD, CLUSTER_ROW = 4, 5, 6, 7, 8, 9
# So does an entity's row. It ends with each level's first cluster, and the last one's end.
ROLE, LEVEL_SIZES, LEVEL_CLUSTERS, ENTITY_ROW = 4, 5, 4 + MAX_LEVELS, 5 + 2 * MAX_LEVELS


class GeometryTables(NamedTuple):
    primitives: np.ndarray
    clusters: np.ndarray
    entities: np.ndarray


def _rows(count: int) -> np.ndarray:
    """Make rows for whole clusters. Those past `count` have no size, and so are never drawn."""
    return np.zeros((count + -count % CLUSTER, PRIMITIVE_ROW), np.float32)


def _uv_per_m(geometry: Geometry) -> np.ndarray:
    """Say how fast each triangle's texture runs, across it."""
    found = np.zeros(len(geometry.corners), np.float32)
    is_textured = np.array([material.texture is not None for material in geometry.materials], bool)
    if not len(chosen := np.flatnonzero(is_textured[geometry.triangle_materials])):
        return found
    edges = geometry.corners[chosen, 1:] - geometry.corners[chosen, :1]
    across = geometry.uvs[chosen, 1:, :1] - geometry.uvs[chosen, :1, :1]
    area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    gradient = edges[:, 1] * across[:, 0] - edges[:, 0] * across[:, 1]
    found[chosen] = np.linalg.norm(gradient, axis=1) / np.maximum(area, 1e-12)
    return found


def _primitives(geometry: Geometry, material_index: Callable[[Material], int]) -> np.ndarray:
    """Give the rows of the triangles, and then those of the rods."""
    numbers = np.array([(material_index(m), m.label) for m in geometry.materials]).reshape(-1, 2)
    count, rod_count = len(geometry.corners), len(geometry.rod_ends)
    triangles, rods = _rows(count), _rows(rod_count)
    triangles[:count, :MATERIAL] = geometry.corners.reshape(count, 9)
    triangles[:count, MATERIAL:PART] = numbers[geometry.triangle_materials]
    triangles[:count, PART] = geometry.triangle_parts
    triangles[:count, NORMALS:UV_PER_M] = geometry.normals.reshape(count, 9)
    triangles[:count, UV_PER_M] = _uv_per_m(geometry)
    triangles[:count, UVS:] = geometry.uvs.reshape(count, 6)
    rods[:rod_count, :6] = geometry.rod_ends.reshape(rod_count, 6)
    rods[:rod_count, 6] = geometry.rod_radii_m
    rods[:rod_count, MATERIAL:PART] = numbers[geometry.rod_materials]
    rods[:rod_count, PART] = geometry.rod_parts
    return np.concatenate([triangles, rods])


def _clusters(model: Model, starts: Mapping[Geometry, int]) -> np.ndarray:
    """Give the rows of a model's clusters, still without their entity."""
    runs = []
    for level, geometry in enumerate(model.levels):
        spheres = np.concatenate([geometry.triangle_spheres, geometry.rod_spheres])
        runs.append(rows := np.zeros((len(spheres), CLUSTER_ROW), np.float32))
        rows[:, :ENTITY], rows[:, LEVEL] = spheres, level
        rows[:, FIRST_PRIMITIVE] = starts[geometry] + np.arange(len(rows))
        rows[len(geometry.triangle_spheres) :, IS_ROD] = 1
    return np.concatenate(runs)


def _entity_row(model: Model, clusters: np.ndarray) -> np.ndarray:
    """Give the row of an entity of this model, whose clusters are numbered from 0."""
    row = np.full(ENTITY_ROW, 1e30, np.float32)
    row[:ROLE], row[LEVEL_SIZES:][: len(model.from_m_per_px)] = model.sphere, model.from_m_per_px
    row[LEVEL_CLUSTERS:] = np.searchsorted(clusters[:, LEVEL], np.arange(MAX_LEVELS + 1))
    return row


def geometry_tables(scene: Scene, material_index: Callable[[Material], int]) -> GeometryTables:
    """Instance ids count up from 1, through each part of each entity but the land's background."""
    models, starts, primitives = dict[Model, int](), dict[Geometry, int](), list[np.ndarray]()
    kinds = [models.setdefault(entity.model, len(models)) for entity in scene.entities]
    stored = 0
    for geometry in dict.fromkeys(level for model in models for level in model.levels):
        primitives.append(_primitives(geometry, material_index))
        starts[geometry], stored = stored, stored + len(primitives[-1]) // CLUSTER
    own = [_clusters(model, starts) for model in models]
    counts = np.array([len(rows) for rows in own])[kinds]
    parts = np.array([max(level.part_count for level in model.levels) for model in models])[kinds]
    has_class = np.array([any(g.material_labels.any() for g in model.levels) for model in models])
    parts *= has_class[kinds] | (scene.roles & (Role.TERRAIN | Role.SCENERY | Role.PAVING) == 0)
    clusters = np.concatenate([own[kind] for kind in kinds])
    clusters[:, ENTITY] = np.repeat(np.arange(len(kinds)), counts)
    clusters[:, FIRST_INSTANCE] = np.repeat(1 + parts.cumsum() - parts, counts)
    entities = np.array(list(map(_entity_row, models, own)))[kinds]
    entities[:, ROLE] = scene.roles
    entities[:, LEVEL_CLUSTERS:] += (counts.cumsum() - counts)[:, None]
    return GeometryTables(np.concatenate(primitives).ravel(), clusters.ravel(), entities.ravel())


def terrain_ids(scene: Scene, tables: GeometryTables) -> int:
    """Count the ids that are the terrain's. Its tiles are a scene's first entities."""
    tiles = (scene.roles == Role.TERRAIN).sum()
    return CLUSTER * int((tables.clusters[ENTITY::CLUSTER_ROW] < tiles).sum())
