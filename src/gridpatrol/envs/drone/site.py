"""An outdoor site: its scene, its weather, and what is to be inspected there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.config.seeds import Seed
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import PayloadSettings
from gridpatrol.sim.sensors.stills import Stage
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.landscape import draw_ground


@dataclass(frozen=True)
class Site:
    """A world that a drone can fly in. It is the truth, which no controller sees."""

    scene: Scene
    weather: Weather
    subjects_m: np.ndarray  # n x 3: what an inspector looks at
    focus: tuple[np.ndarray, float] | None = None  # a sphere that gets sharp shadows
    current_a: float = 0.0  # in each wire

    def ground_m(self, points_m: np.ndarray) -> np.ndarray:
        """Give the height of the land under each point."""
        return self.scene.ground_height_m(points_m)

    def stage(self, cameras: PayloadSettings, seed: Seed, is_lit: bool = True) -> Stage:
        focus = self.focus or (self.subjects_m.mean(axis=0), 30.0)
        lighting = self.scene, self.weather, self.current_a, focus, seed.stream("sky")
        environment = outdoor_environment(*lighting) if is_lit else None
        return Stage(self.scene, environment, cameras.payload, seed.stream("cameras"))


def outdoor_site(
    builder: SceneBuilder, weather: WeatherSettings, seed: Seed, subjects_m: ArrayLike
) -> Site:
    """Stand what was built on open farmland, in the scenario's weather."""
    return Site(
        builder.build(draw_ground(seed.stream("ground"))),
        make_weather(weather, 0.0, seed.stream("weather")),
        np.array(subjects_m, float, ndmin=2),
    )
