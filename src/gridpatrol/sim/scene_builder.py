"""Putting a scene together from meshes, rods, assemblies of them, and instances of models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.transforms import pose_of, transform_points, yaw_matrix
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity, Geometry, Model, Role, Scene
from gridpatrol.sim.shapes import Mesh
from gridpatrol.sim.terrain import terrain_tiles


class _Piece(NamedTuple):
    mesh: Mesh
    material: Material
    part: int


class _Rods(NamedTuple):
    ends: np.ndarray
    radii_m: np.ndarray
    material: Material
    part: int


class SceneBuilder:
    """Each mesh or set of rods is a part of its own, unless it is added inside `one_part`."""

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._rods: list[_Rods] = []
        self._entities: list[Entity] = []
        self._parts, self._is_in_a_part, self._mark = 0, False, 0

    def _number(self, parts: int = 1) -> int:
        """Reserve numbers for some parts, and give the first."""
        if self._is_in_a_part:
            return self._parts - 1
        self._parts += parts
        return self._parts - parts

    @contextmanager
    def one_part(self) -> Iterator[None]:
        """Make all that is added meanwhile one physical part: one object of each class."""
        self._number()
        was_in_a_part, self._is_in_a_part = self._is_in_a_part, True
        yield
        self._is_in_a_part = was_in_a_part

    @contextmanager
    def marked(self, mark: int) -> Iterator[None]:
        """Mark the meshes and rods that are added meanwhile as a defect, by its `defect_mark`."""
        self._mark = mark
        yield
        self._mark = 0

    def add(self, mesh: Mesh, material: Material) -> None:
        self._pieces.append(_Piece(mesh, material, self._number() + self._mark))

    def add_rods(self, ends: np.ndarray, radius_m: float | np.ndarray, material: Material) -> None:
        radii_m = np.broadcast_to(radius_m, len(ends))
        self._rods.append(_Rods(ends, radii_m, material, self._number() + self._mark))

    def add_path(self, points: np.ndarray, radius_m: float, material: Material) -> None:
        self.add_rods(np.stack([points[:-1], points[1:]], axis=1), radius_m, material)

    def add_instance(self, model: Model, pose: np.ndarray, role: Role = Role.FIXED) -> None:
        """Add an entity that shares its model's geometry, and has its levels of detail."""
        self._entities.append(Entity(model, pose, role))

    def place(self, assembly: "SceneBuilder", yaw_rad: float, origin_m: np.ndarray) -> None:
        """Add a copy of an assembly, turned about its own vertical and then moved."""
        self.pose(assembly, pose_of(yaw_matrix(yaw_rad), origin_m))

    def pose(self, assembly: "SceneBuilder", pose: np.ndarray) -> None:
        """Add a copy of an assembly at any pose."""
        first, keeps_parts = self._number(assembly._parts), not self._is_in_a_part
        for mesh, material, part in assembly._pieces:
            moved = Mesh(
                transform_points(mesh.corners, pose), mesh.normals @ pose[:3, :3].T, mesh.uvs
            )
            self._pieces.append(_Piece(moved, material, first + part * keeps_parts))
        for ends, radii_m, material, part in assembly._rods:
            ends = transform_points(ends, pose)
            self._rods.append(_Rods(ends, radii_m, material, first + part * keeps_parts))
        self._entities += [replace(e, pose=pose @ e.pose) for e in assembly._entities]

    def geometry(self) -> Geometry:
        """Join the meshes and the rods. Instances are not among them."""
        pieces, rods, index = self._pieces, self._rods, dict[Material, int]()

        def floats(arrays: list[np.ndarray], *shape: int) -> np.ndarray:
            return np.concatenate([np.empty((0, *shape)), *arrays], dtype=np.float32)

        def tags(items: list[_Piece] | list[_Rods], counts: list[int]) -> np.ndarray:
            rows = [(index.setdefault(item.material, len(index)), item.part) for item in items]
            return np.repeat(np.array(rows, np.int32).reshape(-1, 2).T, counts, axis=1)

        meshes = [piece.mesh for piece in pieces]
        triangle_materials, triangle_parts = tags(pieces, [len(mesh.corners) for mesh in meshes])
        rod_materials, rod_parts = tags(rods, [len(found.ends) for found in rods])
        return Geometry(
            corners=floats([mesh.corners for mesh in meshes], 3, 3),
            normals=floats([mesh.normals for mesh in meshes], 3, 3),
            uvs=floats([0 * m.corners[..., :2] if m.uvs is None else m.uvs for m in meshes], 3, 2),
            triangle_materials=triangle_materials,
            triangle_parts=triangle_parts,
            rod_ends=floats([found.ends for found in rods], 2, 3),
            rod_radii_m=floats([found.radii_m for found in rods]),
            rod_materials=rod_materials,
            rod_parts=rod_parts,
            materials=tuple(index),
        )

    def model(self) -> Model:
        """Make a model with one level of detail."""
        return Model((self.geometry(),))

    def build(self, ground: Ground | None = None) -> Scene:
        tiles = terrain_tiles(ground.relief) if ground and ground.relief else []
        return Scene((*tiles, Entity(self.model()), *self._entities), ground)
