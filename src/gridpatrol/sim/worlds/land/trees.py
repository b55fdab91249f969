"""Trees a metre high, for scaling: a trunk, limbs, twigs and leaves, at three levels of detail."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gridpatrol.geometry.transforms import UP, Vec, as_vec, unit
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Geometry, Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, tubes
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.land.seasons import BROWNS, GOLDS, Season

COARSER_BELOW_PX = 190, 60  # of a tree's height
LEAVES = (1100, 0.027), (160, 0.07), (21, 0.13)  # at each level: how many clumps, and how large
NEEDLES = (0.035, 0.07, 0.03), (0.07, 0.11, 0.035), (0.11, 0.14, 0.05)
BARKS = (
    (0.3, 0.28, 0.25),
    (0.45, 0.43, 0.4),
    (0.17, 0.13, 0.1),
    (0.07, 0.06, 0.05),
    (0.3, 0.22, 0.16),
)
_LIVING: dict[str, Any] = {"gloss": 0.0, "shininess": 2, "emissivity": 0.97}
_BALL = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], float)
_BALL_FACES = [(side, (side + 1) % 4, pole) for side in range(4) for pole in (4, 5)]


@dataclass(frozen=True)
class Habit:
    """The way that a kind of tree grows. Lengths are shares of its height."""

    crown_base: float
    reach: float  # of its longest limb, before branching
    rise: float  # of a limb, for each unit that it reaches out
    limbs: int
    is_conical: bool = False
    trunk_radius: float = 0.016


BROADLEAF, SLENDER = Habit(0.2, 0.33, 0.65, 13), Habit(0.3, 0.19, 1.3, 12, trunk_radius=0.011)
SPRUCE, PINE = Habit(0.1, 0.22, -0.25, 30, True), Habit(0.55, 0.18, 0.2, 12, trunk_radius=0.011)
BUSH = Habit(0.02, 0.55, 0.8, 12, trunk_radius=0.012)


def _segments(*points: np.ndarray) -> np.ndarray:
    """Join each array of points to the next."""
    return np.concatenate([np.stack(pair, axis=1) for pair in pairwise(points)])


def _points_on(ends: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Draw points on the outer parts of some segments. Also give those segments, as vectors."""
    starts, tips = ends[rng.permutation(count) % len(ends)].transpose(1, 0, 2)
    return starts + rng.uniform(0.25, 1, (count, 1)) * (tips - starts), tips - starts


def _sprouts(ends: np.ndarray, count: int, lift: float, rng: np.random.Generator) -> np.ndarray:
    bases, parents = _points_on(ends, count, rng)
    ways = unit(unit(parents) + rng.normal(0, 0.55, parents.shape) + lift * UP)
    lengths = np.linalg.norm(parents, axis=1, keepdims=True) * rng.uniform(0.4, 0.95, (count, 1))
    return _segments(bases, bases + ways * lengths)


def _skeleton(habit: Habit, rng: np.random.Generator) -> list[np.ndarray]:
    """Give the segments of the trunk, the limbs, the branches and the twigs."""
    spine = np.array([0, 0.3, 0.6, 0.93])[:, None] * UP
    spine[1:, :2] = rng.normal(0, 0.004 if habit.is_conical else 0.018, (3, 2)).cumsum(axis=0)
    up = np.linspace(0, 1, habit.limbs)[:, None]
    heights = habit.crown_base + up[:, 0] * (
        0.9 - habit.crown_base - 0.4 * habit.reach * habit.rise
    )
    bases = np.column_stack([np.interp(heights, spine[:, 2], axis) for axis in spine.T])
    reaches = 1.08 - up if habit.is_conical else np.sqrt(1 - (1.4 * up - 0.5) ** 2)
    reaches = habit.reach * reaches * rng.uniform(0.65, 1.2, up.shape)
    yaws = 2.4 * np.arange(habit.limbs) + rng.normal(0, 0.4, habit.limbs)
    ways = np.column_stack([np.cos(yaws), np.sin(yaws), np.full(habit.limbs, habit.rise)])
    elbows = bases + reaches * (0.5 * ways + rng.normal(0, 0.1, ways.shape))
    limbs, lift = _segments(bases, elbows, bases + reaches * ways), 0.3 * habit.rise
    branches = _sprouts(limbs, 64, lift, rng)
    spine[0, 2] = -0.03
    found = [_segments(spine[:-1], spine[1:]), limbs, branches, _sprouts(branches, 352, lift, rng)]
    top = max(ends[..., 2].max() for ends in found)
    return [ends / top for ends in found]


def _clumps(centres: np.ndarray, size: float, rng: np.random.Generator) -> Mesh:
    """Make a triangle of foliage at each centre, shaded as part of a round crown."""
    corners = centres[:, None] + size * rng.normal(0, (0.62, 0.62, 0.45), (len(centres), 3, 3))
    outward = unit(centres - centres.mean(axis=0)) + 0.7 * UP
    return Mesh(corners, unit(outward[:, None] + rng.normal(0, 0.35, corners.shape)))


def _core(twigs: np.ndarray, habit: Habit, fullness: float, rng: np.random.Generator) -> Mesh:
    """Make the dark heart of a crown, which saves drawing the leaves inside it."""
    low, high = np.quantile(twigs[:, 1], (0.04, 0.96), axis=0)
    lumps = _BALL + rng.normal(0, 0.12, _BALL.shape)
    if habit.is_conical:
        lumps[:4, 2], lumps[4, 2] = -0.9, 1.4
    points = (low + high) / 2 + fullness * lumps * (high - low) / 2
    return Mesh(points[_BALL_FACES], unit(_BALL + 0.4 * UP)[_BALL_FACES])


def _foliage(colour: Vec, grain: float) -> Material:
    shade = as_vec(0.18 * np.array(colour))
    stains: dict[str, Any] = {"stain": shade, "stain_share": 1.0, "stain_size_m": grain}
    lit = as_vec(1.5 * np.array(colour))
    return Material(0, lit, translucency=0.2, evaporation=0.5, **stains, **_LIVING)


def _bark(rng: np.random.Generator) -> Material:
    colour = varied(BARKS, rng)
    stains: dict[str, Any] = {
        "stain": as_vec(0.35 * np.array(colour)),
        "stain_share": 0.8,
        "stain_size_m": 0.005,
    }
    return Material(
        Outdoor.BACKGROUND, colour, size_m=0.4, storage_w_per_m2k=12, **stains, **_LIVING
    )


def _wood(skeleton: list[np.ndarray], habit: Habit, bark: Material, level: int) -> SceneBuilder:
    """Start a tree with its trunk and limbs. Near to they are tubes, which cast shadows."""
    tree, (trunk, limbs, *_) = SceneBuilder(), skeleton
    trunk_radii = habit.trunk_radius * np.array([1, 0.72, 0.35])
    limb_radii = habit.trunk_radius * np.repeat([0.4, 0.25], habit.limbs)
    if level == 0:
        tree.add(tubes(trunk, trunk_radii, 6), bark)
        tree.add(tubes(limbs, limb_radii, 3), bark)
    else:
        tree.add(tubes(trunk, trunk_radii, 3) if level == 1 else _slivers(trunk, 0.02), bark)
    return tree


def _slivers(ends: np.ndarray, width: float) -> Mesh:
    """Make a thin triangle along each segment, each turned its own way."""
    yaws = 2.4 * np.arange(len(ends))
    across = width / 2 * np.column_stack([np.cos(yaws), np.sin(yaws), 0 * yaws])
    corners = np.stack([ends[:, 0] - across, ends[:, 0] + across, ends[:, 1]], axis=1)
    return Mesh(corners, np.repeat(unit(unit(across) + 0.8 * UP)[:, None], 3, axis=1))


def _model(levels: list[Geometry], below_px: tuple[int, ...] = COARSER_BELOW_PX) -> Model:
    return Model(tuple(levels), tuple(1 / px for px in below_px))


def leafy_tree(habit: Habit, colour: Vec, rng: np.random.Generator) -> Model:
    skeleton, bark, levels = _skeleton(habit, rng), _bark(rng), []
    zoom = rng.uniform(0.75, 1.15) * (1.7 if habit is BUSH else 1.0)
    leaves = _foliage(colour, 0.005 * zoom)
    heart = _foliage(as_vec(0.45 * np.array(colour)), 0.008 * zoom)
    for level, (count, size) in enumerate(LEAVES):
        tree = _wood(skeleton, habit, bark, level)
        centres = _points_on(skeleton[3], count, rng)[0]
        tree.add(_clumps(centres, size * zoom, rng), leaves)
        fullness = (0.45, 0.8, 1.15)[level]
        tree.add(_core(skeleton[3], habit, fullness, rng), heart if level < 2 else leaves)
        levels.append(tree.geometry())
    return _model(levels)


def bare_tree(habit: Habit, rng: np.random.Generator) -> Model:
    """Grow a tree with pale limbs and a haze of twigs, and perhaps a few dead leaves."""
    skeleton, bark = _skeleton(habit, rng), _bark(rng)
    _, limbs, branches, twigs = skeleton
    thin = replace(bark, albedo=varied([bark.albedo, *BROWNS], rng), storage_w_per_m2k=0)
    near, middle, far = (_wood(skeleton, habit, bark, level) for level in range(3))
    near.add_rods(branches, 0.15 * habit.trunk_radius, bark)
    near.add(_slivers(_sprouts(twigs, 288, 0.3, rng), 0.003), thin)
    near.add(_slivers(twigs, 0.004), thin)
    if rng.random() < 0.4:
        near.add(_clumps(twigs[:, 1], 0.01, rng), _foliage(varied(BROWNS, rng), 0.005))
    middle.add_rods(limbs, 0.3 * habit.trunk_radius, bark)
    middle.add(_slivers(np.concatenate([branches, twigs[:78]]), 0.011), thin)
    far.add(
        _slivers(np.stack([limbs[np.arange(21) % len(limbs), 0], twigs[:21, 1]], 1), 0.05), thin
    )
    return _model([near.geometry(), middle.geometry(), far.geometry()])


def thicket(season: Season, rng: np.random.Generator) -> Model:
    """Grow a patch of tall grass, reeds or dead stems."""
    colour = varied([*season.grass, *BROWNS, GOLDS[1], BARKS[0]], rng)
    material, levels = Material(0, colour, translucency=0.25, evaporation=0.3, **_LIVING), []
    tufts = rng.normal(0, 0.8, (14, 3)) * (1, 1, 0) - 0.15 * UP
    for count, width in ((320, 0.035), (64, 0.14)):
        feet = tufts[rng.integers(len(tufts), size=count)] + rng.normal(0, 0.08, (count, 3))
        tips = feet + rng.uniform((-0.35, -0.35, 0.5), (0.35, 0.35, 1.05), (count, 3))
        stems = SceneBuilder()
        stems.add(_slivers(_segments(feet, tips), width), material)
        levels.append(stems.geometry())
    return _model(levels, (10,))


def draw_tree(season: Season, conifer_share: float, rng: np.random.Generator) -> Model:
    kind, habit = rng.random(), rng.integers(2)
    if kind < conifer_share:
        return leafy_tree((SPRUCE, PINE)[habit], varied(NEEDLES, rng), rng)
    if rng.random() < season.bare_share:
        return bare_tree((BROADLEAF, SLENDER)[habit], rng)
    return leafy_tree((BROADLEAF, SLENDER)[habit], varied(season.leaves, rng), rng)


def draw_bush(season: Season, rng: np.random.Generator) -> Model:
    if rng.random() < 0.6 * season.bare_share:
        return bare_tree(BUSH, rng)
    return leafy_tree(BUSH, varied([*season.leaves, *NEEDLES], rng), rng)
