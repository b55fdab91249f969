"""The pylon world's settings, and putting it together."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import UP, direction, yaw_matrix
from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.land.land import add_land, land_relief
from gridpatrol.sim.worlds.land.relief import levelled
from gridpatrol.sim.worlds.land.settings import LandSettings, OwnLand
from gridpatrol.sim.worlds.land.survey import relief_under
from gridpatrol.sim.worlds.pylon.corridor import line_corridor
from gridpatrol.sim.worlds.pylon.defects import Defect
from gridpatrol.sim.worlds.pylon.design import VOLTAGES, TowerDesign
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.line import Clamps, Line, raise_line
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.obstacles import add_crane, add_crossing_line
from gridpatrol.sim.worlds.pylon.route import level_ground, plan_route
from gridpatrol.sim.worlds.pylon.tower import Heights

# Points about a launch point, each of which the land keeps clear as it does that point.
LANDING_FIELD_M = np.array([5 * direction(math.tau * n / 8) for n in range(8)])


class PylonWorldSettings(LineSettings, LandSettings, WeatherSettings):
    line_bearing_deg: float | None = Field(None, ge=0, le=360)
    """The way that the line runs, clockwise from north. By default it is drawn."""
    view_angle_deg: float | None = Field(None, ge=-180, le=180)
    """The start's bearing off the line's normal. By default it is drawn."""
    start_distance_m: float | None = Field(None, ge=15, le=45)
    """The start's distance from the tower, or in an approach from the string. By default it is
    drawn."""
    crossing_line: bool = False
    """Adds a lower line that crosses 28-45 m from the tower. The briefing omits it."""
    crane: bool = False
    """Adds a tower crane 14-26 m beyond the arms. The briefing omits it."""

    @model_validator(mode="after")
    def _has_one_relief(self) -> Self:
        has_heightmap = isinstance(self.land, OwnLand) and self.land.heightmap
        if has_heightmap and isinstance(self.tower, MeshTower) and len(self.tower.stood().ground_m):
            raise InputError(
                'the mesh brings its ground, and so does "land.heightmap". Remove one.'
            )
        return self


@dataclass(frozen=True)
class PylonWorld:
    """The truth. The tower's foot is the origin, whatever the land does."""

    scene: Scene
    weather: Weather
    current_a: float
    line: Line
    line_yaw_rad: float
    start_m: np.ndarray
    start_yaw_rad: float

    @property
    def design(self) -> TowerDesign:
        return self.line.towers[1].design

    @property
    def strings(self) -> tuple[InsulatorString, ...]:
        return self.line.strings

    @property
    def clamps(self) -> tuple[Clamps, ...]:
        return self.line.clamps

    @property
    def defects(self) -> tuple[Defect, ...]:
        return self.line.defects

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


def _draw_start(settings: PylonWorldSettings, rng: np.random.Generator) -> np.ndarray:
    """In the tower's axes: hovering low, as just after take-off."""
    angle_deg, distance_m, height_m = rng.uniform((-180, 20, 2.5), (180, 35, 4.5))
    if settings.view_angle_deg is not None:
        angle_deg = settings.view_angle_deg
    distance_m = settings.start_distance_m or distance_m
    return distance_m * direction(math.radians(angle_deg)) + height_m * UP


def _relief(
    settings: PylonWorldSettings, seed: Seed, site_yaw_rad: float, terrace_m: np.ndarray | None
) -> tuple[HeightField | None, Heights]:
    """Give the relief, and the heights that towers stand at. A mesh stays put on its ground."""
    tower = settings.tower
    if not isinstance(tower, MeshTower) or not len(tower.stood().ground_m):
        reach_m = (settings.inspected_towers - 1) * VOLTAGES[settings.voltage_kv].span_m[1]
        relief = land_relief(settings.land, seed, reach_m)
        if relief and terrace_m is not None and not isinstance(settings.land, OwnLand):
            relief = levelled(relief, 0.0, terrace_m)
        return relief, relief.height_m if relief else level_ground
    own = relief_under(tower.stood().ground_m @ yaw_matrix(site_yaw_rad).T)
    radius_m = tower.stood().base_side_m + 1
    return own, lambda at: own.height_m(at) * (np.linalg.norm(at[..., :2], axis=-1) > radius_m)


def build_world(settings: PylonWorldSettings, seed: Seed, lands: bool = False) -> PylonWorld:
    """For a flight that `lands`, the launch point is a wider clearing, and is level."""
    builder, start_m = SceneBuilder(), _draw_start(settings, seed.stream("start"))
    site_yaw, start_yaw = seed.stream("bearings").uniform(-math.pi, math.pi, 2)
    if settings.line_bearing_deg is not None:  # a site's yaw is that of the cross-arms
        site_yaw = -math.radians(settings.line_bearing_deg)
    facing = site_yaw + math.pi * (start_m[0] > 0)  # square to the line, from the start's side
    line_yaw, start_m = site_yaw + math.pi / 2, yaw_matrix(site_yaw) @ start_m
    relief, ground_m = _relief(settings, seed, site_yaw, start_m if lands else None)
    weather = make_weather(settings, facing, seed.stream("weather"))
    line = raise_line(
        settings, seed, plan_route(settings, seed, line_yaw, ground_m), ground_m, weather
    )
    start_m[2] += ground_m(start_m)
    if settings.crane:
        add_crane(builder, line.towers[1], start_m, ground_m, seed.stream("crane"))
    if settings.crossing_line:
        add_crossing_line(builder, line, ground_m, seed.stream("crossing line"))
    corridor = line_corridor(
        line, start_m + LANDING_FIELD_M if lands else start_m, builder.geometry()
    )
    ground = add_land(builder, settings.land, relief, corridor, seed)
    return PylonWorld(
        scene=line.added_to(builder.build(ground)),
        weather=weather,
        current_a=settings.current_a,
        line=line,
        line_yaw_rad=line_yaw,
        start_m=start_m,
        start_yaw_rad=start_yaw,
    )
