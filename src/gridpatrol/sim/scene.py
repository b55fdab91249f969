"""A world as a list of entities, which physics, clearance, pictures and annotations all read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntFlag
from functools import cached_property
from typing import Any

import numpy as np

from gridpatrol.geometry.transforms import transform_points
from gridpatrol.interfaces.instances import part_of
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.materials import Material

CLUSTER = 32  # primitives that share a bounding sphere
MAX_LEVELS = 3  # of detail


def cluster_spheres(points: np.ndarray) -> np.ndarray:
    """Give the centre and radius of a sphere round each run of `CLUSTER` triangles or rods."""
    padded = np.pad(points, ((0, -len(points) % CLUSTER), (0, 0), (0, 0)), mode="edge")
    runs = padded.reshape(-1, points.shape[1] * CLUSTER, 3).transpose(2, 0, 1).copy()
    centres = (runs.min(axis=2) + runs.max(axis=2)) / 2
    radii = np.sqrt(((runs - centres[..., None]) ** 2).sum(axis=0).max(axis=1))
    return np.column_stack([*centres, radii])


@dataclass(frozen=True, eq=False)
class Geometry:
    """Triangles, seen from both sides, and rods: cylinders too thin to draw as triangles.

    Each belongs to a numbered part, such as one insulator string, which annotations tell apart.
    """

    corners: np.ndarray  # triangles x 3 x 3
    normals: np.ndarray  # the same shape
    uvs: np.ndarray  # triangles x 3 x 2: across and down the material's texture, from 0 to 1
    triangle_materials: np.ndarray
    triangle_parts: np.ndarray
    rod_ends: np.ndarray  # rods x 2 x 3
    rod_radii_m: np.ndarray
    rod_materials: np.ndarray
    rod_parts: np.ndarray
    materials: tuple[Material, ...]

    def only(self, triangles: np.ndarray, rods: np.ndarray) -> "Geometry":
        """Keep some triangles and rods, given by their indices or by masks."""
        return Geometry(
            corners=self.corners[triangles],
            normals=self.normals[triangles],
            uvs=self.uvs[triangles],
            triangle_materials=self.triangle_materials[triangles],
            triangle_parts=self.triangle_parts[triangles],
            rod_ends=self.rod_ends[rods],
            rod_radii_m=self.rod_radii_m[rods],
            rod_materials=self.rod_materials[rods],
            rod_parts=self.rod_parts[rods],
            materials=self.materials,
        )

    @cached_property
    def triangle_spheres(self) -> np.ndarray:
        return cluster_spheres(self.corners)

    @cached_property
    def rod_spheres(self) -> np.ndarray:
        spheres = cluster_spheres(self.rod_ends)
        spheres[:, 3] += self.rod_radii_m.max(initial=0)
        return spheres

    @cached_property
    def material_labels(self) -> np.ndarray:
        return np.array([material.label for material in self.materials], np.uint8)

    @cached_property
    def triangle_labels(self) -> np.ndarray:
        return self.material_labels[self.triangle_materials]

    @cached_property
    def part_count(self) -> int:
        return (
            int(part_of(np.concatenate([self.triangle_parts, self.rod_parts])).max(initial=-1)) + 1
        )


@dataclass(frozen=True, eq=False)
class Model:
    """A shape in its own axes, which any number of entities may share."""

    levels: tuple[Geometry, ...]  # of detail: the finest first, which is the one that collides
    from_m_per_px: tuple[float, ...] = ()  # the pixel size that calls for each coarser level

    def __post_init__(self) -> None:
        if not len(self.from_m_per_px) + 1 == len(self.levels) <= MAX_LEVELS:
            raise ValueError(
                f"a model has 1 to {MAX_LEVELS} levels, and a size for each coarser one"
            )

    @cached_property
    def sphere(self) -> np.ndarray:
        """The centre and radius of a sphere round every level."""
        spheres = np.vstack([s for g in self.levels for s in (g.triangle_spheres, g.rod_spheres)])
        if not len(spheres):
            return np.zeros(4)
        centre = (spheres[:, :3].min(axis=0) + spheres[:, :3].max(axis=0)) / 2
        return np.append(
            centre, (np.linalg.norm(spheres[:, :3] - centre, axis=1) + spheres[:, 3]).max()
        )


class Role(IntFlag):
    """How an entity takes part. Every one is drawn, and all but paving cast shadows."""

    FIXED = 1  # it is solid, and counts for clearance
    MOVING = 2  # it has a new pose in each frame; whoever moves it gives it a body in the physics
    GROUND_COVER = 4  # it is solid, but like the ground it does not count for clearance
    TERRAIN = 8  # a tile of the ground's relief, which is painted with the land's map
    SWAYING = 16  # beside FIXED: it has a new pose in each frame, so near that its shadow stays
    SCENERY = 32  # beside FIXED or GROUND_COVER: it is one of the land's trees, buildings and so on
    PAVING = 64  # it lies on the ground, which is solid for it


@dataclass(frozen=True, eq=False)
class Entity:
    model: Model
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))  # it may also scale, evenly
    role: Role = Role.FIXED


def merge(entities: Iterable[Entity]) -> Geometry:
    """Put the finest level of each entity into the world's axes, as one geometry."""
    pieces, materials, parts = [], dict[Material, int](), 0
    for entity in entities:
        own, pose = entity.model.levels[0], entity.pose.astype(np.float32)
        index = np.array([materials.setdefault(m, len(materials)) for m in own.materials], np.int32)
        scale = np.linalg.norm(pose[0, :3])
        pieces.append(
            (
                transform_points(own.corners, pose),
                own.normals @ (pose[:3, :3].T / scale),
                own.uvs,
                index[own.triangle_materials],
                own.triangle_parts + parts,
                transform_points(own.rod_ends, pose),
                own.rod_radii_m * scale,
                index[own.rod_materials],
                own.rod_parts + parts,
            )
        )
        parts += own.part_count
    arrays: list[Any] = [*map(np.concatenate, zip(*pieces, strict=True)), tuple(materials)]
    return Geometry(*arrays)


def _posed_spheres(spheres: np.ndarray, poses: np.ndarray) -> np.ndarray:
    centres_m = np.einsum("nij,nj->ni", poses[:, :3, :3], spheres[:, :3]) + poses[:, :3, 3]
    return np.column_stack([centres_m, spheres[:, 3] * np.linalg.norm(poses[:, 0, :3], axis=1)])


@dataclass(frozen=True, eq=False)
class Scene:
    entities: tuple[Entity, ...]
    ground: Ground | None = None  # None indoors

    def with_moving(self, models: Sequence[Model]) -> "Scene":
        """Add entities that are given their poses frame by frame, in this order."""
        moving = (Entity(model, role=Role.MOVING) for model in models)
        return replace(self, entities=(*self.entities, *moving))

    @cached_property
    def moving(self) -> list[int]:
        return np.flatnonzero(self.roles & (Role.MOVING | Role.SWAYING)).tolist()

    @cached_property
    def poses(self) -> np.ndarray:
        return np.array([entity.pose for entity in self.entities])

    def poses_with(self, moving_poses: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Give every entity's pose. Without `moving_poses`, each stays where it was put."""
        if not len(moving_poses):
            return self.poses
        poses = self.poses.copy()
        poses[self.moving] = moving_poses
        return poses

    @cached_property
    def spheres(self) -> np.ndarray:
        """Each entity's bounding sphere, in its own axes."""
        return np.array([entity.model.sphere for entity in self.entities])

    @cached_property
    def roles(self) -> np.ndarray:
        return np.array([entity.role for entity in self.entities], int)

    @cached_property
    def placed_spheres(self) -> np.ndarray:
        """Each entity's bounding sphere, in the world's axes, where the entity was put."""
        return np.asfortranarray(_posed_spheres(self.spheres, self.poses))

    def gaps_m(self, point_m: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Give the distance from a point to each entity's bounding sphere."""
        spheres, moving = self.placed_spheres, self.moving
        if moving:
            spheres = spheres.copy(order="F")
            spheres[moving] = _posed_spheres(self.spheres[moving], poses[moving])
        return np.sqrt(((spheres[:, :3] - point_m) ** 2).sum(axis=1)) - spheres[:, 3]

    def solid(self, within_m: float = np.inf) -> Geometry:
        """Merge all that is solid and comes near the origin, but for what moves."""
        is_near = self.gaps_m(np.zeros(3), self.poses) < within_m
        is_solid = self.roles & (Role.MOVING | Role.PAVING) == 0
        return merge(self.entities[index] for index in np.flatnonzero(is_near & is_solid))

    def rod_ends_m(self, is_wanted: Callable[[Material], bool]) -> np.ndarray:
        """List the ends of every rod of some materials in the world's axes, as n x 2 x 3."""
        found = [np.zeros((0, 2, 3))]
        for entity in self.entities:
            own = entity.model.levels[0]
            if any(wanted := list(map(is_wanted, own.materials))):
                ends = own.rod_ends[np.array(wanted)[own.rod_materials]]
                found.append(transform_points(ends, entity.pose))
        return np.concatenate(found)

    def ground_height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give the height of the land under each point, of which only x and y are read."""
        return self.ground.height_m(points_m) if self.ground else np.zeros(points_m.shape[:-1])
