"""What a task is built from. docs/add-a-task.md describes each name."""

# ruff: noqa: F401
import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.agents.idle import Idle
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import File, Settings
from gridpatrol.envs.base import bounded
from gridpatrol.envs.drone.env import DroneEnv, Flight, Start
from gridpatrol.envs.drone.judge import FLIGHT_METRICS, FlightJudge, Photo
from gridpatrol.envs.drone.settings import FlightRules, FlightSettings
from gridpatrol.envs.drone.site import Site
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_matrix
from gridpatrol.interfaces.classes import OUTDOOR, ClassSet
from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.scenarios.tasks import Task
from gridpatrol.sim.scene import Material, SceneBuilder
from gridpatrol.sim.shapes import box, lathe
from gridpatrol.sim.weather import WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.landscape import draw_ground
from gridpatrol.toolkit.contract import CHECKS, check_task


def outdoor_site(
    builder: SceneBuilder, weather: WeatherSettings, seed: Seed, subjects_m: ArrayLike
) -> Site:
    """Stand what was built on open farmland, in the scenario's weather."""
    return Site(
        builder.build(draw_ground(seed.stream("ground"))),
        make_weather(weather, 0.0, seed.stream("weather")),
        np.array(subjects_m, float, ndmin=2),
    )
