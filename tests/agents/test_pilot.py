import math

import numpy as np
import pytest

from gridpatrol.agents.pylon.inspector import Inspector
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.drone import ACTION_SIZE, DroneCommand
from gridpatrol.interfaces.pylon import PylonBriefing
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.drone import Drone, DroneSettings
from gridpatrol.sim.weather import WeatherSettings, make_weather

ROBOT, LENS = PylonSettings.robot, PylonSettings().cameras.lens
BRIEFING = PylonBriefing((30, 0), 45, 0.0, 220, 6, 300, LENS, ROBOT)


def observed(velocity_mps, heading_rad=0.0, position_m=(0, 0, 4)):
    return {
        "position_m": np.array(position_m),
        "velocity_mps": np.array(velocity_mps),
        "heading_rad": np.array([heading_rad]),
        "gimbal_pitch_rad": np.zeros(1),
        "time_s": np.zeros(1),
        "mask": np.zeros((LENS.height_px, LENS.width_px), np.uint8),
        "mask_age_s": np.zeros(1),
    }


def limited(command, velocity_mps, heading_rad=0.0):
    pilot = Pilot(BRIEFING)
    pilot.read(observed(velocity_mps, heading_rad))
    return pilot.limit_thrust(command)


def greatest_tilt_deg(limit, number):
    """Fly flat out for 15 s, a new way on each tick, as if the tower's estimated place jumped."""
    physics, seed = Physics(quadrotor.RATE_HZ), Seed(5000 + number)
    weather = make_weather(WeatherSettings(wind_mps=4), 0.0, seed.stream("weather"))
    drone = Drone(physics, ROBOT, DroneSettings(), weather, np.array([0, 0, 500.0]), 0.0, seed)
    tilts_deg = []
    for action in seed.stream("commands").choice([-1.0, 1.0], (60, ACTION_SIZE)):
        command, state = DroneCommand.from_action(action, ROBOT), drone.navigation()
        drone.fly(limit(command, state.velocity_mps, state.heading_rad))
        x, y, *_ = drone._motion.quaternion
        tilts_deg.append(math.degrees(math.acos(1 - 2 * (x * x + y * y))))
    return max(tilts_deg)


def test_erratic_commands_turn_the_drone_over_unless_they_are_limited():
    assert any(greatest_tilt_deg(lambda command, *_: command, n) > 90 for n in range(5))
    assert all(greatest_tilt_deg(limited, n) < 60 for n in range(5))


@pytest.mark.parametrize("velocity_mps", [(6, 0, 0), (0, 0, 4), (0, -6, -4), (1, 1, 4)])
def test_a_command_that_the_rotors_can_follow_is_left_alone(velocity_mps):
    assert limited(DroneCommand(velocity_mps), (0, 0, 0)) == DroneCommand(velocity_mps)


def test_the_default_controller_stops_a_fall_before_it_brakes_hard():
    controller = Inspector()
    controller.reset(BRIEFING, 0)
    action = controller.act(observed((6, 0, -3), position_m=(0, 0, 2)))
    forward, left, up = DroneCommand.from_action(action, ROBOT).velocity_mps
    assert up > 0
    assert forward < 6
    # At full climb, an error of 3.5 m/s would ask for all of the x500's remaining thrust.
    assert math.hypot(forward - 6, left) < 3
