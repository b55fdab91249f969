"""Lines without their land, which are quick to build."""

import math
from dataclasses import replace

import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sway import Sway
from gridpatrol.sim.weather import WeatherSettings, make_weather
from gridpatrol.sim.worlds.pylon.line import raise_line
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.route import level_ground, plan_route


class Several(LineSettings):
    count: int = 1

    @property
    def inspected_towers(self):
        return self.count


def _wind(speed_mps):
    """It blows to the east, square to a line that runs north."""
    rng = Seed(0).stream("weather")
    return replace(make_weather(WeatherSettings(wind_mps=speed_mps), 0, rng), wind_yaw_rad=0.0)


def _line_of(number=5000, ground_m=level_ground, wind_mps=0, **given):
    settings, seed = Several(**given), Seed(number, "train")
    route = plan_route(settings, seed, math.pi / 2, ground_m)
    return raise_line(settings, seed, route, ground_m, _wind(wind_mps))


@pytest.fixture
def line_of():
    return _line_of


@pytest.fixture
def sway_of():
    return lambda line, speed_mps: Sway(
        Scene(line.entities), _wind(speed_mps), Seed(0).stream("sway")
    )
