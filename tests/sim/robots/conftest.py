from dataclasses import replace

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.cards import read_drone
from gridpatrol.sim.robots.drone import Drone, DroneSettings
from gridpatrol.sim.weather import WeatherSettings, make_weather


@pytest.fixture
def launch():
    """Put a drone in the air, facing east. The wind blows east. Keywords are its settings."""
    physics, flying = Physics(quadrotor.RATE_HZ), []
    still_air = make_weather(WeatherSettings(), 0.0, np.random.default_rng(0))

    def make(
        robot="x500", wind_mps=0.0, seed=0, obstacle=None, at_m=(0, 0, 500), around=None, **settings
    ):
        while flying:
            flying.pop().remove()
        if obstacle is not None:
            physics.add_static_mesh(obstacle.corners)
        weather = replace(still_air, wind_mps=wind_mps, wind_yaw_rad=0.0)
        start = np.array(at_m, float), 0.0, Seed(5000 + seed)
        spec, settings = read_drone(robot), DroneSettings(**settings)
        flying.append(Drone(physics, spec, settings, weather, *start, around=around))
        return flying[0]

    yield make
    physics.close()


@pytest.fixture
def fly():
    """Hold one command for some seconds. Return the position after each physics step."""
    return lambda drone, seconds, **command: np.concatenate(
        [drone.fly(DroneCommand(**command)) for _ in range(round(seconds / TICK_S))]
    )
