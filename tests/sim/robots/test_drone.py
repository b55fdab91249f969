import math

import numpy as np
import pytest

from gridpatrol.interfaces.drone import ACTION_SIZE, DroneCommand
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.cards import read_drone
from gridpatrol.sim.shapes import tubes

X500 = read_drone("x500")


def plausible_aircraft(number):
    """The lightest and heaviest, weak and strong; then others between, of any build."""
    rng = np.random.default_rng(number)
    mass_kg = (0.25, 25)[number % 2] if number < 4 else 0.25 * 100 ** rng.random()
    thrust_to_weight = (1.25, 6)[number // 2] if number < 4 else rng.uniform(1.3, 3)
    diagonal_m = 0.4 * mass_kg**0.42 * rng.uniform(0.75, 1.3)
    airframe = {
        "mass_kg": mass_kg,
        "diagonal_m": diagonal_m,
        "propeller_diameter_m": diagonal_m * rng.uniform(0.45, 0.7),
        "max_thrust_n": 9.81 * mass_kg * thrust_to_weight,
    }
    limits = {"max_level_mps": rng.uniform(6, 25), "max_climb_mps": rng.uniform(3, 8)}
    limits["max_yaw_deg_s"] = rng.uniform(90, 360)
    return DroneSpec(airframe=airframe, battery={"capacity_wh": 60 * mass_kg}, **limits)


AIRCRAFT = {"x500": X500, "m30": read_drone("m30")} | {
    f"{robot.airframe.mass_kg:.2f}kg-{n}": robot
    for n, robot in enumerate(map(plausible_aircraft, range(8)))
}


@pytest.mark.parametrize("name", AIRCRAFT)
def test_no_commands_turn_an_aircraft_over_and_it_then_comes_to_rest(launch, fly, name):
    robot, rng = AIRCRAFT[name], np.random.default_rng(len(name))
    drone = launch(robot, wind_mps=2)
    for _ in range(40):  # flat out, a new way every tick or two
        command = DroneCommand.from_action(rng.choice([-1.0, 1.0], ACTION_SIZE), robot)
        for _ in range(rng.integers(1, 3)):
            drone.fly(command)
            assert math.degrees(drone.tilt_rad) < robot.airframe.max_tilt_deg + 15
    fly(drone, 8)
    assert np.linalg.norm(drone.velocity_mps) < 0.4


@pytest.mark.parametrize("name", AIRCRAFT)
def test_an_aircraft_reaches_its_cards_top_speed_at_its_height_and_stops_again(launch, fly, name):
    robot = AIRCRAFT[name]
    drone = launch(robot, heading_error_deg=0)
    heights_m = fly(drone, 12, velocity_mps=(robot.max_level_mps, 0, 0))[:, 2]
    assert drone.velocity_mps[0] == pytest.approx(robot.max_level_mps, rel=0.03)
    assert np.ptp(heights_m) < 1
    path_m = fly(drone, 8)
    assert path_m[:, 0].max() - path_m[-1, 0] < 1
    assert np.linalg.norm(drone.velocity_mps) < 0.2


def test_thrust_to_weight_is_the_x500s():
    assert (
        pytest.approx(1.69, abs=0.005)
        == (X500.airframe.max_rotor_rad_s / quadrotor.hover_rad_s(X500.airframe)) ** 2
    )


def test_it_reaches_a_commanded_velocity_but_not_at_once(launch, fly):
    path = fly(launch(heading_error_deg=0), 8, velocity_mps=(4, -2, 1))
    speeds = np.diff(path, axis=0) * quadrotor.RATE_HZ
    assert speeds[30, 0] < 1.5
    np.testing.assert_allclose(speeds[-1], (4, -2, 1), atol=0.1)


def test_it_turns_at_the_commanded_rate_without_losing_height(launch, fly):
    drone = launch()
    fly(drone, 2, yaw_rate_rad_s=1.0)
    assert drone.heading_rad == pytest.approx(2, abs=0.2)
    assert drone.position_m[2] == pytest.approx(500, abs=0.1)


def test_wind_pushes_it_and_gusts_keep_it_moving(launch, fly):
    calm, windy = fly(launch(), 10), fly(launch(wind_mps=10), 10)
    assert np.ptp(calm, axis=0).max() < 0.01
    assert 0.5 < windy[:, 0].max() < 5
    assert np.ptp(windy[600:, 1]) > 0.05


def test_its_position_error_drifts_instead_of_jumping(launch, fly):
    errors = np.array([launch(seed=s).navigation().position_m[:2] for s in range(100)])
    assert errors.std() == pytest.approx(0.75, rel=0.15)
    drone = launch()
    before = drone.navigation().position_m
    fly(drone, 1)
    assert 0 < np.linalg.norm(drone.navigation().position_m - before) < 0.4


def test_it_cannot_pass_through_an_earth_wire_at_full_speed(launch):
    drone = launch(
        at_m=(0, 0, 20),
        obstacle=tubes(np.array([[[15, -50, 20], [15, 50, 20.0]]]), np.array([0.007]), 6),
    )
    for _ in range(16):
        drone.fly(DroneCommand((6, 0, 0)))
        if drone.has_collided:
            break
    assert drone.has_collided
    assert drone.position_m[0] == pytest.approx(15 - X500.radius_m, abs=0.1)
