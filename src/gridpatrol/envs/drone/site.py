"""An outdoor site, and still views of what is to be inspected there."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import PayloadSettings
from gridpatrol.sim.sensors.stills import Stage
from gridpatrol.sim.weather import Weather, WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.landscape import draw_ground

MIN_CLEARANCE_M = 1.5
CLOSE_M, CLOSE_ELEVATION_DEG = (4, 12), (-15, 35)


@dataclass(frozen=True)
class Site:
    """A world that a drone can fly in. It is the truth, which no controller sees."""

    scene: Scene
    weather: Weather
    subjects_m: np.ndarray  # n x 3: what an inspector looks at
    focus: tuple[np.ndarray, float] | None = None  # a sphere that gets sharp shadows
    current_a: float = 0.0  # in each wire

    def stage(self, cameras: PayloadSettings, seed: Seed, is_lit: bool = True) -> Stage:
        focus = self.focus or (self.subjects_m.mean(axis=0), 30.0)
        lighting = self.scene, self.weather, self.current_a, focus, seed.stream("sky")
        environment = outdoor_environment(*lighting) if is_lit else None
        return Stage(self.scene, environment, cameras.payload, seed.stream("cameras"))


def view_of_subject(
    site: Site,
    lens: Intrinsics,
    distance_m: tuple[float, float],
    elevation_deg: tuple[float, float],
    roll_rad: float,
    rng: np.random.Generator,
    yaw_rad: tuple[float, float] = (0, math.tau),
) -> Camera:
    """Draw a view from a clear place, with any subject in the middle half of the picture."""
    while True:
        target = rng.choice(site.subjects_m)
        away = direction(rng.uniform(*yaw_rad), math.radians(rng.uniform(*elevation_deg)))
        position = target + rng.uniform(*distance_m) * away
        if (
            position[2] > 2
            and clearance_m(site.scene, position[None], 2 * MIN_CLEARANCE_M) > MIN_CLEARANCE_M
        ):
            aim = (
                yaw_and_pitch(-away)
                + rng.uniform(-1, 1, 2) * math.radians(lens.vertical_fov_deg) / 4
            )
            return Camera.aimed(lens, position, aim[0], aim[1], roll_rad)


def close_view(site: Site, lens: Intrinsics, rng: np.random.Generator) -> Camera:
    """Draw one of the views that MIoU is published on."""
    return view_of_subject(site, lens, CLOSE_M, CLOSE_ELEVATION_DEG, 0.0, rng)


def varied_view(site: Site, lens: Intrinsics, rng: np.random.Generator) -> Camera:
    """Draw a view for training: a close one, one from above, or one from on the way."""
    kind, roll = rng.random(), rng.normal(0, 0.25) * (rng.random() < 0.3)
    if kind < 0.5:
        return view_of_subject(site, lens, (3.5, 12), (-20, 40), roll, rng)
    if kind < 0.65:
        return view_of_subject(site, lens, (5, 18), (10, 80), roll, rng)
    view = view_of_subject(site, lens, (10, 34), (-30, 25), 0.0, rng)
    if kind < 0.92:
        return view
    low = view.position_m * (1, 1, 0) + (0, 0, rng.uniform(2, view.position_m[2]))
    yaw = yaw_and_pitch(-low)[0] + rng.normal(0, 0.7)
    return Camera.aimed(lens, low, yaw, rng.uniform(-0.6, 0.4))


def outdoor_site(
    builder: SceneBuilder, weather: WeatherSettings, seed: Seed, subjects_m: ArrayLike
) -> Site:
    """Stand what was built on open farmland, in the scenario's weather."""
    return Site(
        builder.build(draw_ground(seed.stream("ground"))),
        make_weather(weather, 0.0, seed.stream("weather")),
        np.array(subjects_m, float, ndmin=2),
    )
