"""An outdoor site: its scene, its weather, and what is to be inspected there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.config.seeds import Seed
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.render.environment import Focus, outdoor_environment
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import PayloadSettings
from gridpatrol.sim.sensors.stills import Stage
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.land.land import Corridor, add_land, bare_farmland, land_relief
from gridpatrol.sim.worlds.land.placing import keep_clear
from gridpatrol.sim.worlds.land.relief import levelled
from gridpatrol.sim.worlds.land.settings import LandSettings, OwnLand

FOCUS_RADIUS_M = 30.0  # round the subjects, on a site that gives no `focus`


@dataclass(frozen=True)
class Site:
    """A world that a drone can fly in. It is the truth, which no controller sees."""

    scene: Scene
    weather: Weather
    subjects_m: np.ndarray  # n x 3: what an inspector looks at
    focus: Focus | None = None  # a sphere that gets sharp shadows
    current_a: float = 0.0  # in each wire

    @property
    def shadow_focus(self) -> Focus:
        """The sphere that has sharp shadows at first."""
        return self.focus or (self.subjects_m.mean(axis=0), FOCUS_RADIUS_M)

    def ground_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give the height of the land under each point."""
        return self.scene.ground_height_m(points_m)

    def stage(self, cameras: PayloadSettings, seed: Seed, is_lit: bool = True) -> Stage:
        lighting = self.scene, self.weather, self.current_a, self.shadow_focus, seed.stream("sky")
        environment = outdoor_environment(*lighting) if is_lit else None
        return Stage(self.scene, environment, cameras.payload, seed.stream("cameras"))


def _add_land_round(
    builder: SceneBuilder, world: LandSettings, seed: Seed, clear_m: float
) -> Ground:
    relief, origin = land_relief(world.land, seed), np.zeros((1, 2))
    if relief and not isinstance(world.land, OwnLand):
        relief = levelled(relief, clear_m)
    corridor = Corridor(origin, origin, origin, keep_clear(np.zeros(3), clear_m))
    return add_land(builder, world.land, relief, corridor, seed)


def outdoor_site(
    builder: SceneBuilder,
    weather: WeatherSettings,
    seed: Seed,
    subjects_m: ArrayLike,
    clear_m: float = 30.0,
) -> Site:
    """Stand what was built on open farmland, in the scenario's weather.

    If the settings are also `LandSettings`, it stands on their land. Within `clear_m` of the
    origin that is empty, and level unless it is the user's own.
    """
    if isinstance(weather, LandSettings):
        own, builder = builder, SceneBuilder()  # the caller's is left as it is
        builder.pose(own, np.eye(4))
        ground = _add_land_round(builder, weather, seed, clear_m)
    else:
        ground = bare_farmland(seed.stream("ground"))
    return Site(
        builder.build(ground),
        make_weather(weather, 0.0, seed.stream("weather")),
        np.array(subjects_m, float, ndmin=2),
    )
