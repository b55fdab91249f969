"""The kinds of land, and putting one together round a route."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import yaw_matrix
from gridpatrol.sim.ground import Ground, HeightField
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.land import lots, maps
from gridpatrol.sim.worlds.land.block_grid import BlockGrid
from gridpatrol.sim.worlds.land.blocks import Use
from gridpatrol.sim.worlds.land.catalogue import Catalogue
from gridpatrol.sim.worlds.land.covers import Kind, Noise
from gridpatrol.sim.worlds.land.layout import resampled
from gridpatrol.sim.worlds.land.orthophoto import with_orthophoto
from gridpatrol.sim.worlds.land.placing import Placer, keep_clear
from gridpatrol.sim.worlds.land.relief import draw_relief
from gridpatrol.sim.worlds.land.seasons import SEASONS, SUMMER
from gridpatrol.sim.worlds.land.settings import Land, LandName, OwnLand
from gridpatrol.sim.worlds.land.surfaces import Surfaces
from gridpatrol.sim.worlds.land.woods import plant_undergrowth, plant_woods

PLAIN_CLEARING_M, PLAIN_CORRIDOR_M = 48.0, 22.0  # round each tower; to each side of the line
_FARMLAND = dict(zip(Kind, (0.8, 1.2, 1.2, 0.8, 0.5, 0.8), strict=False))
_PASTURE = {Kind.GRASS: 3.0, Kind.SCRUB: 1.5, Kind.STUBBLE: 0.4, Kind.CROP: 0.4, Kind.GRAVEL: 0.2}


@dataclass(frozen=True)
class Recipe:
    """What sets one kind of land apart. Each pair is a range."""

    slope: tuple[float, float] = (0, 0)
    fields: Mapping[Kind, float] = field(default_factory=dict)
    woods: tuple[float, float] = (0, 0)  # as a share of the map
    lots: Mapping[Use, float] = field(default_factory=dict)  # a town's, by weight


RECIPES: dict[LandName, Recipe] = {
    "plain": Recipe(fields=_FARMLAND | {Kind.PAVED: 0.15, Kind.WATER: 0.4}),
    "hills": Recipe((0.14, 0.3), _FARMLAND | _PASTURE, woods=(0.05, 0.4)),
    "forest": Recipe((0.03, 0.16), _PASTURE, woods=(0.65, 0.95)),
    "suburb": Recipe(
        (0.01, 0.05),
        lots={lots.homes: 5, lots.car_park: 1.5, lots.park: 1.5, lots.copse: 2, lots.works: 0.7},
    ),
    "industrial": Recipe(
        (0.005, 0.025),
        lots={lots.works: 3.5, lots.yard: 3, lots.car_park: 2, lots.copse: 1, lots.park: 0.4},
    ),
}


@dataclass(frozen=True)
class Corridor:
    """What a land is told of the line or the site that it surrounds."""

    route_m: np.ndarray  # n x 2: the feet of the towers, in order
    flown_m: np.ndarray  # n x 2: the path near which the drone flies, which may be one point
    launches_m: np.ndarray  # n x 2: where a crew stands, which is dry
    clear: np.ndarray  # rows from `keep_clear`


def land_relief(land: Land, seed: Seed, reach_m: float = 0.0) -> HeightField | None:
    """Draw the relief, for a flight that stays within `reach_m` of the origin."""
    if isinstance(land, OwnLand):
        return land.relief()
    rng = seed.stream("relief")
    slope = rng.uniform(*RECIPES[land].slope)
    return draw_relief(slope, reach_m, rng) if slope else None


def _draw_ground(
    name: LandName,
    blocks: BlockGrid,
    dry_m: np.ndarray,
    is_level: bool,
    kit: Catalogue,
    noise: Noise,
    rng: np.random.Generator,
) -> Ground:
    recipe, land, yaw_rad = RECIPES[name], maps.LandMap(kit.season, rng), rng.uniform(0, math.tau)
    if recipe.fields:
        maps.paint_fields(land, recipe.fields, rng)
    if recipe.woods[1]:
        maps.paint_woods(land, rng.uniform(*recipe.woods), rng)
    if name == "plain" and is_level:
        maps.paint_water(land, rng)
        maps.paint_roads(land, rng)
    for place_m in () if recipe.lots else dry_m @ yaw_matrix(yaw_rad)[:2, :2]:
        maps.paint_clearing(land, maps.texels_at(place_m), 26, rng)
    blocks.paint(land)
    if kit.season.snow_share:
        maps.paint_snow(land, rng.uniform(0.2, kit.season.snow_share), rng)
    return maps.finished_ground(land, yaw_rad, noise)


def bare_farmland(rng: np.random.Generator, is_dry: bool = False) -> Ground:
    """Draw level fields on which nothing stands. The origin is on dry ground."""
    land = maps.LandMap(SUMMER, rng)
    maps.paint_fields(land, _FARMLAND if is_dry else RECIPES["plain"].fields, rng)
    if not is_dry:
        maps.paint_water(land, rng)
        maps.paint_roads(land, rng)
    maps.paint_clearing(land, maps.texels_at(np.zeros(2)), 22, rng)
    return maps.finished_ground(land, rng.uniform(0, math.tau), Noise(rng))


def add_land(
    builder: SceneBuilder, name: Land, relief: HeightField | None, corridor: Corridor, seed: Seed
) -> Ground:
    """Add a land's trees, buildings and roads to a builder, and give its ground.

    Nothing is invented on a user's own land.
    """
    rng, flown_m = seed.stream("land"), resampled(corridor.flown_m, 50)
    relief = relief and replace(relief, flown_m=flown_m)
    if isinstance(name, OwnLand):
        ground = replace(bare_farmland(seed.stream("ground"), is_dry=True), relief=relief)
        return with_orthophoto(ground, name.orthophoto, name.side_m) if name.orthophoto else ground
    season = SEASONS[rng.integers(len(SEASONS) - (name == "plain"))]
    kit = Catalogue(Surfaces(noise := Noise(rng)), season)
    blocks = BlockGrid(name, RECIPES[name].lots, kit)
    dry_m = np.vstack([corridor.route_m, corridor.launches_m])
    ground = _draw_ground(name, blocks, dry_m, not relief, kit, noise, seed.stream("ground"))
    ground = replace(ground, relief=relief)
    placer = built = Placer(builder, ground, corridor.clear, flown_m)
    if name == "plain":
        line_m = np.pad(resampled(corridor.route_m, 8), ((0, 0), (0, 1)))
        feet_m = np.pad(corridor.route_m, ((0, 0), (0, 1)))
        cleared = keep_clear(line_m, PLAIN_CORRIDOR_M), keep_clear(feet_m, PLAIN_CLEARING_M)
        built = Placer(builder, ground, np.vstack([corridor.clear, *cleared]), flown_m)
    blocks.build(built, kit, flown_m)
    plant_woods(placer, kit, flown_m)
    plant_undergrowth(placer, kit, flown_m, 1.15 if name == "plain" else 3.5)
    return ground
