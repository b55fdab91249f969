import math

import pytest

from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.interfaces.rotor_power import induced_mps
from gridpatrol.sim.robots.cards import read_drone


@pytest.mark.parametrize("speed", [0, 0.5, 1, 3, 10])
def test_the_induced_speed_matches_momentum_theorys_closed_forms(speed):
    in_a_climb = math.sqrt(speed**2 / 4 + 1) - speed / 2
    in_level_flight = math.sqrt(math.sqrt(speed**4 / 4 + 1) - speed**2 / 2)
    assert induced_mps(1, speed, 0) == pytest.approx(in_a_climb, rel=1e-4)
    assert induced_mps(1, 0, speed) == pytest.approx(in_level_flight, rel=1e-4)


def minutes(launch, fly, robot, wind_mps=0.0, **command):
    """Fly steadily, and work out how long a battery would last at that rate."""
    drone = launch(robot, wind_mps)
    fly(drone, 4, **command)
    before = drone.charge
    fly(drone, 3, **command)
    return 3 / 60 / (before - drone.charge)


@pytest.mark.parametrize(
    ("robot", "speed_mps", "published_min"), [("x500", 0, 18), ("m30", 0, 36), ("m30", 8, 41)]
)
def test_a_battery_lasts_as_long_as_its_maker_says(launch, fly, robot, speed_mps, published_min):
    found = minutes(launch, fly, robot, velocity_mps=(speed_mps, 0, 0))
    assert found == pytest.approx(published_min, rel=0.05)


def test_speed_climbing_and_a_headwind_each_cost_energy(launch, fly):
    hover = minutes(launch, fly, "m30")
    assert minutes(launch, fly, "m30", velocity_mps=(20, 0, 0)) < 0.8 * hover
    assert minutes(launch, fly, "m30", velocity_mps=(0, 0, 5)) < 0.8 * hover
    upwind, downwind = (minutes(launch, fly, "m30", 6, velocity_mps=(v, 0, 0)) for v in (-12, 12))
    assert upwind < 0.85 * downwind


def test_a_cards_hover_time_is_what_is_flown_and_a_heavier_aircraft_has_less(launch, fly):
    def card(mass_kg, **battery):
        airframe = {"mass_kg": mass_kg, "diagonal_m": 0.38}
        return DroneSpec(airframe=airframe, battery={"capacity_wh": 77, **battery})

    assert minutes(launch, fly, card(0.9, hover_time_min=33)) == pytest.approx(33, rel=0.01)
    light, heavy = (minutes(launch, fly, card(kg, avionics_w=0)) for kg in (1, 2))
    assert light / heavy == pytest.approx(2**1.5, rel=0.01)


def test_the_power_that_a_controller_can_plan_with_is_what_is_flown(launch, fly):
    robot = read_drone("m30")
    planned_min = 60 * robot.battery.capacity_wh / robot.cruise_power_w(12)
    flown_min = minutes(launch, fly, robot, velocity_mps=(12, 0, 0))
    assert flown_min == pytest.approx(planned_min, rel=0.03)
