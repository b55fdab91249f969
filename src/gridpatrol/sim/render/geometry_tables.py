"""A scene's geometry as the flat float32 tables that device functions read.

A cluster is up to `CLUSTER` primitives of one level of one entity. A primitive's id is its
cluster's number times `CLUSTER`, plus its place there. Entities share their model's primitives.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import CLUSTER, MAX_LEVELS, Geometry, Model, Role, Scene

# Where each field starts in a primitive's row. A rod has two corners, and then its radius.
CORNERS, MATERIAL, LABEL, PART, NORMALS, UV_PER_M, UVS, PRIMITIVE_ROW = 0, 9, 10, 11, 12, 21, 22, 28
# A cluster's row starts with its sphere. Its first primitive is given in whole clusters.
ENTITY, FIRST_PRIMITIVE, FIRST_INSTANCE, LEVEL, IS_ROD, CLUSTER_ROW = 4, 5, 6, 7, 8, 9
# An entity's row starts with its sphere too.
ROLE, LEVEL_SIZES, ENTITY_ROW = 4, 5, 4 + MAX_LEVELS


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
    chosen = np.flatnonzero(geometry.uvs.reshape(-1, 6).any(axis=1))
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


def _clusters(model: Model, first_primitive: int) -> np.ndarray:
    """Give the rows of a model's clusters, still without their entity."""
    runs = [
        np.column_stack([spheres, np.full((len(spheres), 5), (0, 0, 0, level, is_rod))])
        for level, geometry in enumerate(model.levels)
        for is_rod, spheres in enumerate((geometry.triangle_spheres, geometry.rod_spheres))
    ]
    rows = np.concatenate(runs)
    rows[:, FIRST_PRIMITIVE] = first_primitive + np.arange(len(rows))
    return rows


def geometry_tables(scene: Scene, material_index: Callable[[Material], int]) -> GeometryTables:
    """Instance ids count up from 1, through each part of each entity."""
    primitives, clusters_of, stored = [], dict[Model, np.ndarray](), 0
    for model in dict.fromkeys(entity.model for entity in scene.entities):
        primitives += [_primitives(geometry, material_index) for geometry in model.levels]
        clusters_of[model] = _clusters(model, stored)
        stored += len(clusters_of[model])
    models = [entity.model for entity in scene.entities]
    clusters = np.concatenate([clusters_of[model] for model in models], dtype=np.float32)
    owners = np.repeat(np.arange(len(models)), [len(clusters_of[model]) for model in models])
    parts = [max(geometry.part_count for geometry in model.levels) for model in models]
    clusters[:, ENTITY], clusters[:, FIRST_INSTANCE] = owners, np.cumsum([1, *parts])[owners]
    entities = np.full((len(models), ENTITY_ROW), 1e30, np.float32)
    entities[:, :ROLE], entities[:, ROLE] = scene.spheres, [e.role for e in scene.entities]
    for row, model in zip(entities, models, strict=True):
        row[LEVEL_SIZES:][: len(model.from_m_per_px)] = model.from_m_per_px
    return GeometryTables(np.concatenate(primitives).ravel(), clusters.ravel(), entities.ravel())


def terrain_ids(scene: Scene, tables: GeometryTables) -> int:
    """Count the ids that are the terrain's. Its tiles are a scene's first entities."""
    tiles = sum(entity.role == Role.TERRAIN for entity in scene.entities)
    return CLUSTER * int((tables.clusters[ENTITY::CLUSTER_ROW] < tiles).sum())
