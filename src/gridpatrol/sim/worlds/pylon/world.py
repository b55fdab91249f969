"""The pylon world's settings, and putting it together."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import UP, direction, yaw_matrix
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.defects import Defect
from gridpatrol.sim.worlds.pylon.design import TowerDesign
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.landscape import draw_ground
from gridpatrol.sim.worlds.pylon.line import Clamps, Line, raise_line
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.obstacles import add_crane, add_crossing_line
from gridpatrol.sim.worlds.pylon.route import plan_route
from gridpatrol.sim.worlds.pylon.scenery import add_buildings, add_trees


class PylonWorldSettings(LineSettings, WeatherSettings):
    view_angle_deg: float | None = Field(None, ge=-180, le=180)
    start_distance_m: float | None = Field(None, ge=15, le=45)
    crossing_line: bool = False
    crane: bool = False


@dataclass(frozen=True)
class PylonWorld:
    """The truth. The tower stands at the origin."""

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


def build_world(settings: PylonWorldSettings, seed: Seed) -> PylonWorld:
    site, start_m = SceneBuilder(), _draw_start(settings, seed.stream("start"))
    site_yaw, start_yaw = seed.stream("bearings").uniform(-math.pi, math.pi, 2)
    line_yaw, ground = site_yaw + math.pi / 2, draw_ground(seed.stream("ground"))
    facing = site_yaw + math.pi * (start_m[0] > 0)  # square to the line, from the start's side
    weather = make_weather(settings, facing, seed.stream("weather"))
    route = plan_route(settings, seed, line_yaw, ground.height_m)
    line = raise_line(settings, seed, route, ground.height_m, weather)
    design, builder = line.towers[1].design, SceneBuilder()
    if settings.crane:
        add_crane(site, design, start_m, seed.stream("crane"))
    if settings.crossing_line:
        add_crossing_line(site, design, line.finishes, seed.stream("crossing line"))
    builder.place(site, site_yaw, np.zeros(3))
    add_trees(builder, ground, line_yaw, seed.stream("trees"))
    add_buildings(builder, ground, line_yaw, seed.stream("buildings"))
    return PylonWorld(
        scene=line.added_to(builder.build(ground)),
        weather=weather,
        current_a=settings.current_a,
        line=line,
        line_yaw_rad=line_yaw,
        start_m=yaw_matrix(site_yaw) @ start_m,
        start_yaw_rad=start_yaw,
    )
