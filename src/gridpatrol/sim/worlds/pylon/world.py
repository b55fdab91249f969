"""The pylon world's settings, and putting it together."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import UP, direction, pose_of, yaw_matrix
from gridpatrol.sim.mesh_files import SUFFIXES
from gridpatrol.sim.scene import Model, Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.design import InsulatorType, TowerDesign, TowerType, draw_design
from gridpatrol.sim.worlds.pylon.finishes import Finishes, draw_finishes
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.landscape import draw_ground
from gridpatrol.sim.worlds.pylon.line import Clamps, LineBuilder, neighbour_m
from gridpatrol.sim.worlds.pylon.mesh_site import add_mesh_towers, design_around
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.obstacles import add_crane, add_crossing_line
from gridpatrol.sim.worlds.pylon.scenery import add_buildings, add_trees
from gridpatrol.sim.worlds.pylon.tower import gusset_plates, tower_lattice

RODS_FROM_M_PER_PX = 0.3  # a leg is then about half a pixel wide


class PylonWorldSettings(WeatherSettings):
    tower: Annotated[Annotated[TowerType, NAME] | Annotated[MeshTower, GROUP], NAME_OR_GROUP] = (
        "220kv-double-suspension"
    )
    insulator: InsulatorType | None = None
    view_angle_deg: float | None = Field(None, ge=-180, le=180)
    start_distance_m: float | None = Field(None, ge=15, le=45)
    current_a: float = Field(400.0, ge=0, le=1200)  # in each sub-conductor
    hot_clamps: int = Field(0, ge=0, le=3)
    hot_clamp_rise_k: float = Field(30.0, ge=0, le=150)
    crossing_line: bool = False
    crane: bool = False

    @field_validator("tower", mode="before")
    @classmethod
    def _is_no_bare_path(cls, tower: object) -> object:
        if isinstance(tower, str) and tower.lower().endswith(SUFFIXES):
            raise InputError("for a mesh, write {mesh: FILE}.")
        return tower


@dataclass(frozen=True)
class PylonWorld:
    """The truth. The tower stands at the origin."""

    scene: Scene
    weather: Weather
    current_a: float
    design: TowerDesign
    line_yaw_rad: float
    strings: tuple[InsulatorString, ...]
    clamps: tuple[Clamps, ...]
    start_m: np.ndarray
    start_yaw_rad: float

    @property
    def start_side(self) -> np.ndarray:
        """The line's normal, toward the start."""
        normal = direction(self.line_yaw_rad - math.pi / 2)
        return normal * math.copysign(1, normal @ self.start_m)

    @property
    def subjects_m(self) -> np.ndarray:
        """What an inspector looks at: the strings, or on bare steel, about where they would be."""
        arm_m = 0.7 * self.design.reach_m * direction(self.line_yaw_rad + math.pi / 2)
        bare = [
            side * arm_m + share * self.design.height_m * UP
            for side in (1, -1)
            for share in (0.5, 0.75)
        ]
        return np.array([string.centre_m for string in self.strings] or bare)

    @property
    def focus(self) -> tuple[np.ndarray, float]:
        """The centre and radius of a sphere around the tower."""
        return self.design.height_m / 2 * UP, 0.55 * self.design.height_m + 5


def _add_towers(site: SceneBuilder, design: TowerDesign, finishes: Finishes) -> None:
    """Add the tower and its two neighbours. From far off, steel is drawn as rods."""
    lattice, near, far = tower_lattice(design), SceneBuilder(), SceneBuilder()
    with near.one_part():
        lattice.build(near, finishes.steels)
        near.add(gusset_plates(design), finishes.steels[0])
    lattice.build_distant(far, finishes.steels[0])
    tower, strings = Model((near.geometry(), far.geometry()), (RODS_FROM_M_PER_PX,)), SceneBuilder()
    site.add_instance(tower, np.eye(4))
    drop = (design.link_m + 0.16 * design.discs) * UP
    for tip in () if design.is_tension else design.arm_tips_m:
        strings.add_path(np.array([tip, tip - drop]), 0.08, finishes.shed)
    for way in (1, -1):
        site.add_instance(tower, pose_of(position_m=neighbour_m(design, way)))
        site.place(strings, 0.0, neighbour_m(design, way))


def _draw_start(settings: PylonWorldSettings, rng: np.random.Generator) -> np.ndarray:
    """In the tower's axes: hovering low, as just after take-off."""
    angle_deg, distance_m, height_m = rng.uniform((-180, 20, 2.5), (180, 35, 4.5))
    if settings.view_angle_deg is not None:
        angle_deg = settings.view_angle_deg
    distance_m = settings.start_distance_m or distance_m
    return distance_m * direction(math.radians(angle_deg)) + height_m * UP


def _raise_towers(
    site: SceneBuilder, settings: PylonWorldSettings, seed: Seed
) -> tuple[TowerDesign, Finishes, tuple[InsulatorString, ...]]:
    """Also gives the strings that a mesh brings with it."""
    tower, rng = settings.tower, seed.stream("tower")
    if isinstance(tower, MeshTower):
        design = design_around(tower, settings.insulator, rng)
        finishes = draw_finishes(design, seed.stream("finishes"))
        add_mesh_towers(site, tower, design, finishes, rng)
        return design, finishes, tower.stood().strings
    design = draw_design(tower, settings.insulator, rng)
    finishes = draw_finishes(design, seed.stream("finishes"))
    _add_towers(site, design, finishes)
    return design, finishes, ()


def build_world(settings: PylonWorldSettings, seed: Seed) -> PylonWorld:
    site, start_m = SceneBuilder(), _draw_start(settings, seed.stream("start"))
    design, finishes, own_strings = _raise_towers(site, settings, seed)
    line = LineBuilder(site, design, finishes, seed.stream("fittings"))
    is_hot = seed.stream("faults").permutation(len(design.arm_tips_m)) < settings.hot_clamps
    rises_k = settings.hot_clamp_rise_k * is_hot
    clamps = list(map(line.add_phase, design.arm_tips_m, rises_k.tolist()))
    for tip in design.earth_tips_m:
        line.add_earth_wire(tip)
    if settings.crane:
        add_crane(site, design, start_m, seed.stream("crane"))
    if settings.crossing_line:
        add_crossing_line(site, design, finishes, seed.stream("crossing line"))

    site_yaw, start_yaw = seed.stream("bearings").uniform(-math.pi, math.pi, 2)
    turn, line_yaw = yaw_matrix(site_yaw).T, site_yaw + math.pi / 2
    ground, builder = draw_ground(seed.stream("ground")), SceneBuilder()
    builder.place(site, site_yaw, np.zeros(3))
    add_trees(builder, ground, line_yaw, seed.stream("trees"))
    add_buildings(builder, ground, line_yaw, seed.stream("buildings"))
    facing = site_yaw + math.pi * (start_m[0] > 0)  # square to the line, from the start's side
    return PylonWorld(
        scene=builder.build(ground),
        weather=make_weather(settings, facing, seed.stream("weather")),
        current_a=settings.current_a,
        design=design,
        line_yaw_rad=line_yaw,
        strings=tuple(
            InsulatorString(s.ends_m @ turn, s.radius_m) for s in (*own_strings, *line.strings)
        ),
        clamps=tuple(Clamps(found.places_m @ turn, found.material) for found in clamps),
        start_m=start_m @ turn,
        start_yaw_rad=start_yaw,
    )
