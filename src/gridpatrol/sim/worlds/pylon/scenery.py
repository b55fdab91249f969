"""Trees and buildings, kept off the tower's working area and out from under the line."""

import math

import numpy as np
from scipy.spatial import ConvexHull

from gridpatrol.geometry.transforms import direction, pose_of, unit, yaw_matrix
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model, Role
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, box, split_quads
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.pylon.landscape import is_dry

CLEARED_RADIUS_M = 48.0
CORRIDOR_HALF_WIDTH_M = 22.0
TREE_KINDS = 12
CROWN_SIZES = 0.36, 0.36, 0.5  # half of each, as shares of the tree's height
RAGGED_FROM_PX = 16  # in height; a smaller tree is drawn as one lump
_LEAVES = [
    (0.05, 0.1, 0.03),
    (0.09, 0.15, 0.04),
    (0.04, 0.07, 0.035),
    (0.2, 0.2, 0.04),
    (0.14, 0.11, 0.07),
]
_WALLS = [(0.65, 0.64, 0.6), (0.3, 0.14, 0.1), (0.4, 0.4, 0.4), (0.5, 0.43, 0.33)]
_ROOFS = [
    (0.3, 0.1, 0.07),
    (0.1, 0.22, 0.5),
    (0.15, 0.15, 0.16),
    (0.65, 0.66, 0.68),
    (0.35, 0.35, 0.35),
]
_WINDOW = Material(Outdoor.BACKGROUND, (0.03, 0.04, 0.05), gloss=0.1, shininess=100, size_m=2.0)


def _free(points_m: np.ndarray, ground: Ground, line_yaw_rad: float, margin_m: float) -> np.ndarray:
    off_line = (
        np.abs(points_m @ direction(line_yaw_rad + math.pi / 2)) > CORRIDOR_HALF_WIDTH_M + margin_m
    )
    off_site = np.linalg.norm(points_m, axis=1) > CLEARED_RADIUS_M + margin_m
    return off_line & off_site & is_dry(ground, points_m)


def _scattered(count: int, reach_m: float, rng: np.random.Generator) -> np.ndarray:
    """Points on the ground, denser near the tower where they can be seen."""
    radius, angle = reach_m * rng.uniform(0.2, 1, count) ** 1.6, rng.uniform(0, math.tau, count)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), np.zeros(count)])


def _crowns(centres: np.ndarray, sizes: np.ndarray, rng: np.random.Generator) -> Mesh:
    """A lumpy ball of foliage at each centre, with these half-sizes."""
    turns = np.arange(14)
    heights = 1 - (2 * turns + 1) / 14
    rings = np.sqrt(1 - heights**2)
    ball = np.column_stack([rings * np.cos(2.4 * turns), rings * np.sin(2.4 * turns), heights])
    faces = ConvexHull(ball).simplices
    lumps = ball + rng.normal(0, 0.16, (len(centres), *ball.shape))
    points = centres[:, None] + lumps * sizes[:, None]
    return Mesh(points[:, faces].reshape(-1, 3, 3), unit(lumps)[:, faces].reshape(-1, 3, 3))


def _tree(material: Material, rng: np.random.Generator) -> Model:
    """Make a tree a metre high. Near to, several lumps give it a ragged outline."""
    levels = []
    for lumps in (4, 1):
        sizes = np.tile(CROWN_SIZES, (lumps, 1))
        centres = sizes * (0, 0, 0.85) + rng.uniform(-0.13, 0.13, sizes.shape) * lumps * sizes
        crown = SceneBuilder()
        crown.add(_crowns(centres, sizes * (1.1 - 0.09 * lumps), rng), material)
        levels.append(crown.geometry())
    return Model(tuple(levels), (1 / RAGGED_FROM_PX,))


def add_trees(
    builder: SceneBuilder, ground: Ground, line_yaw_rad: float, rng: np.random.Generator
) -> None:
    """Add rows and copses, and low bushes, which may grow anywhere."""
    kinds = [_tree(_foliage(rng), rng) for _ in range(TREE_KINDS)]
    for origin in _scattered(int(rng.integers(8, 40)), 480, rng):
        count, height_m = int(rng.integers(3, 22)), rng.uniform(4, 13)
        along = direction(ground.yaw_rad + math.pi / 2 * rng.integers(2))
        is_row = rng.random() < 0.6
        feet = origin + is_row * np.arange(count)[:, None] * 0.55 * height_m * along
        feet += rng.normal(0, 0.8 if is_row else height_m, (count, 3)) * (1, 1, 0)
        tree = kinds[rng.integers(TREE_KINDS)]
        for foot in feet[_free(feet, ground, line_yaw_rad, margin_m=3)]:
            turn = height_m * rng.uniform(0.7, 1.2) * yaw_matrix(rng.uniform(0, math.tau))
            builder.add_instance(tree, pose_of(turn, foot))
    feet, bushes = _scattered(int(rng.integers(0, 120)), 130, rng), SceneBuilder()
    feet = feet[is_dry(ground, feet)]
    sizes = rng.uniform(0.5, 1.1, (len(feet), 1)) * (1.5, 1.5, 1)
    bushes.add(_crowns(feet, sizes, rng), _foliage(rng))
    builder.add_instance(bushes.model(), np.eye(4), Role.GROUND_COVER)


def _foliage(rng: np.random.Generator) -> Material:
    return Material(
        Outdoor.BACKGROUND,
        varied(_LEAVES, rng),
        gloss=0.0,
        shininess=2,
        translucency=0.15,
        stain=(0.01, 0.02, 0.008),
        stain_share=0.9,
        stain_size_m=0.22,
        emissivity=0.97,
    )


def _building(rng: np.random.Generator, storeys: int) -> SceneBuilder:
    """Walls with rows of windows under a pitched roof, its ridge along x."""
    length, width, height = rng.uniform(8, 36), rng.uniform(6, 14), 3.0 * storeys

    def surface(colours: list[tuple[float, float, float]]) -> Material:
        dirt = {"stain": (0.18, 0.16, 0.14), "stain_share": 0.4, "stain_size_m": 0.5}
        return Material(Outdoor.BACKGROUND, varied(colours, rng), size_m=8.0, evenness=0.0, **dirt)  # type: ignore[arg-type]

    building, wall = SceneBuilder(), surface(_WALLS)
    building.add(box((0, 0, height / 2), (length, width, height)), wall)
    x, y, ridge = length / 2, width / 2, height + width * rng.uniform(0.03, 0.3)
    slopes = [
        [(-x, s * y, height), (x, s * y, height), (x, 0, ridge), (-x, 0, ridge)] for s in (1, -1)
    ]
    gables = [[(s * x, -y, height), (s * x, y, height), (s * x, 0, ridge)] for s in (1, -1)]
    building.add(Mesh.flat(split_quads(np.array(slopes) * (1.03, 1.06, 1))), surface(_ROOFS))
    building.add(Mesh.flat(np.array(gables)), wall)
    pane = Mesh.flat(
        split_quads(np.array([(-0.8, 0, 1), (0.8, 0, 1), (0.8, 0, 2.3), (-0.8, 0, 2.3)]))
    )
    places = np.meshgrid(
        np.arange(2 - x, x - 1, 3.2), [-y - 0.03, y + 0.03], 3.0 * np.arange(storeys)
    )
    building.add(pane.repeated(np.stack(places, axis=-1).reshape(-1, 3)), _WINDOW)
    return building


def add_buildings(
    builder: SceneBuilder, ground: Ground, line_yaw_rad: float, rng: np.random.Generator
) -> None:
    """Farms and hamlets, square to the fields, with taller blocks farther off."""
    for origin in _scattered(int(rng.integers(1, 9)), 520, rng):
        plots = rng.integers(-2, 3, (int(rng.integers(1, 9)), 3)) * (30, 18, 0)
        feet = origin + np.unique(plots, axis=0) @ yaw_matrix(ground.yaw_rad).T
        most_storeys = 2 + int(np.linalg.norm(origin) / 120)
        for foot in feet[_free(feet, ground, line_yaw_rad, margin_m=16)]:
            builder.place(
                _building(rng, int(rng.integers(1, most_storeys + 1))), ground.yaw_rad, foot
            )
