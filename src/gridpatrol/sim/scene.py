"""The one description of a world that feeds both the physics and the renderer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridpatrol.geometry.transforms import Vec, pose_of, unit, yaw_matrix

CHUNK = 32  # triangles that share a bounding sphere


@dataclass(frozen=True)
class Wire:
    """What a conductor's heat balance needs to know of it."""

    diameter_m: float
    resistance_ohm_per_m: float  # at 20 C


@dataclass(frozen=True, eq=False)
class Texture:
    """What is printed or painted on a face."""

    pixels: np.ndarray  # uint8 RGB: 255 times the square root of the albedo


@dataclass(frozen=True)
class Material:
    """How a surface looks in both bands, how it warms, and what class it is."""

    label: int
    albedo: Vec  # linear RGB
    gloss: float = 0.03  # mirror reflectance head-on
    shininess: float = 10.0  # the highlight's Blinn-Phong exponent
    translucency: float = 0.0
    stain: Vec = (0.0, 0.0, 0.0)  # the albedo of rust, dirt or shaded leaves
    stain_share: float = 0.0
    stain_size_m: float = 0.05
    emissivity: float = 0.92  # 8-14 um
    size_m: float = 0.1  # across the wind: small things are cooled harder
    evenness: float = 0.3  # 1 if conduction spreads the sun's heat to the shaded side
    fault_rise_k: float = 0.0  # of a bad joint, at the reference load and wind
    wire: Wire | None = None  # set if the part is at the temperature of a loaded conductor
    picture: Texture | None = None  # multiplies the albedo; indoors only, as is the glow
    glow_cd_m2: float = 0.0  # of a white part of a lamp or a display


@dataclass(frozen=True)
class Cover:
    """One kind of land: its fine pattern and how it warms."""

    pattern: np.ndarray  # square, uint8 RGB; 128 leaves the map's colour as it is
    emissivity: float
    evaporation: float  # the share of absorbed sunlight that does not become heat
    storage_w_per_m2k: float  # how tightly it is tied to the temperature below it
    is_water: bool = False


@dataclass(frozen=True)
class Ground:
    """The plane z = 0. Its map is centred on the origin and repeats to the horizon."""

    colours: np.ndarray  # square, uint8 RGB: 255 times the square root of the albedo
    cover_map: np.ndarray  # the same size: indices into `covers`
    covers: tuple[Cover, ...]
    side_m: float
    pattern_side_m: float
    yaw_rad: float


def chunk_spheres(corners: np.ndarray) -> np.ndarray:
    """Centre and radius around each run of `CHUNK` triangles."""
    padding = ((0, -len(corners) % CHUNK), (0, 0), (0, 0))
    points = np.pad(corners, padding, mode="edge").reshape(-1, 3 * CHUNK, 3)
    centres = (points.min(axis=1) + points.max(axis=1)) / 2
    radii = np.linalg.norm(points - centres[:, None], axis=2).max(axis=1)
    return np.column_stack([centres, radii])


@dataclass(frozen=True)
class Scene:
    """Triangles, seen from both sides, and rods: cylinders too thin to draw as triangles."""

    corners: np.ndarray  # triangles x 3 x 3
    normals: np.ndarray  # the same shape
    places: np.ndarray  # triangles x 3 x 2: across and down the material's picture, from 0 to 1
    triangle_materials: np.ndarray
    rod_ends: np.ndarray  # rods x 2 x 3
    rod_radii_m: np.ndarray
    rod_materials: np.ndarray
    materials: tuple[Material, ...]
    ground: Ground | None  # None indoors

    @cached_property
    def chunk_spheres(self) -> np.ndarray:
        return chunk_spheres(self.corners)

    @cached_property
    def material_labels(self) -> np.ndarray:
        return np.array([material.label for material in self.materials], np.uint8)

    @cached_property
    def triangle_labels(self) -> np.ndarray:
        return self.material_labels[self.triangle_materials]


@dataclass(frozen=True)
class Mesh:
    """Triangles with a normal at each corner."""

    corners: np.ndarray
    normals: np.ndarray
    places: np.ndarray | None = None

    @staticmethod
    def flat(corners: np.ndarray) -> "Mesh":
        normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        return Mesh(corners, np.repeat(normals[:, None], 3, axis=1))

    def pictured(self) -> "Mesh":
        """With its material's picture stretched over it, as seen from +z with y up."""
        flat = self.corners[..., :2] * (1, -1)
        return Mesh(
            self.corners, self.normals, (flat - flat.min(axis=(0, 1))) / np.ptp(flat, axis=(0, 1))
        )

    def repeated(self, offsets: np.ndarray) -> "Mesh":
        """A copy at each offset."""
        corners = (self.corners + offsets[:, None, None]).reshape(-1, 3, 3)
        return Mesh(corners, np.tile(self.normals, (len(offsets), 1, 1)))


class SceneBuilder:
    """Collects parts, and assemblies of parts, into a Scene."""

    def __init__(self) -> None:
        self._meshes: list[tuple[Mesh, Material]] = []
        self._rods: list[tuple[np.ndarray, np.ndarray, Material]] = []

    def add(self, mesh: Mesh, material: Material) -> None:
        self._meshes.append((mesh, material))

    def add_rods(self, ends: np.ndarray, radius_m: float | np.ndarray, material: Material) -> None:
        self._rods.append((ends, np.broadcast_to(radius_m, len(ends)), material))

    def add_path(self, points: np.ndarray, radius_m: float, material: Material) -> None:
        self.add_rods(np.stack([points[:-1], points[1:]], axis=1), radius_m, material)

    def place(self, assembly: "SceneBuilder", yaw_rad: float, origin_m: np.ndarray) -> None:
        """Add a copy of an assembly, turned about its own vertical and then moved."""
        self.pose(assembly, pose_of(yaw_matrix(yaw_rad), origin_m))

    def pose(self, assembly: "SceneBuilder", pose: np.ndarray) -> None:
        """Add a copy of an assembly at any pose."""
        turn, origin_m = pose[:3, :3].T, pose[:3, 3]
        for mesh, material in assembly._meshes:
            self.add(
                Mesh(mesh.corners @ turn + origin_m, mesh.normals @ turn, mesh.places), material
            )
        for ends, radii_m, material in assembly._rods:
            self.add_rods(ends @ turn + origin_m, radii_m, material)

    def build(self, ground: Ground | None = None) -> Scene:
        index: dict[Material, int] = {}

        def indices(material: Material, count: int) -> np.ndarray:
            return np.full(count, index.setdefault(material, len(index)))

        def joined(arrays: list[np.ndarray], shape: tuple[int, ...], dtype: type) -> np.ndarray:
            return np.concatenate([np.empty((0, *shape)), *arrays]).astype(dtype)

        meshes, rods = self._meshes, self._rods
        places = [0 * m.corners[..., :2] if m.places is None else m.places for m, _ in meshes]
        return Scene(
            places=joined(places, (3, 2), np.float32),
            corners=joined([mesh.corners for mesh, _ in meshes], (3, 3), np.float32),
            normals=joined([mesh.normals for mesh, _ in meshes], (3, 3), np.float32),
            triangle_materials=joined(
                [indices(m, len(x.corners)) for x, m in meshes], (), np.int32
            ),
            rod_ends=joined([ends for ends, _, _ in rods], (2, 3), np.float32),
            rod_radii_m=joined([radii for _, radii, _ in rods], (), np.float32),
            rod_materials=joined([indices(m, len(ends)) for ends, _, m in rods], (), np.int32),
            materials=tuple(index),
            ground=ground,
        )
