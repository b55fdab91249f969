from dataclasses import replace

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.cards import shipped_robot
from gridpatrol.sim.robots.drone import Drone, DroneSettings
from gridpatrol.sim.shapes import tubes

X500 = shipped_robot("x500", DroneSpec)


@pytest.fixture
def launch(pylon_world):
    physics = Physics(quadrotor.RATE_HZ)

    def make(wind_mps=0.0, seed=0, obstacle=None, north_m=0.0):
        if obstacle is not None:
            physics.add_static_mesh(obstacle.corners)
        weather = replace(pylon_world.weather, wind_mps=wind_mps, wind_yaw_rad=0.0)
        return Drone(
            physics, X500, DroneSettings(), weather, np.array([0, north_m, 20.0]), 0.0, Seed(seed)
        )

    yield make
    physics.close()


def fly(drone, seconds, **command):
    return np.concatenate([drone.fly(DroneCommand(**command)) for _ in range(4 * seconds)])


def test_thrust_to_weight_is_the_x500s():
    assert (
        pytest.approx(1.69, abs=0.005)
        == (X500.airframe.max_rotor_rad_s / quadrotor.hover_rad_s(X500.airframe)) ** 2
    )


def test_it_reaches_a_commanded_velocity_but_not_at_once(launch):
    path = fly(launch(), 8, velocity_mps=(4, -2, 1))
    speeds = np.diff(path, axis=0) * quadrotor.RATE_HZ
    assert speeds[30, 0] < 1.5
    np.testing.assert_allclose(speeds[-1], (4, -2, 1), atol=0.1)


def test_it_turns_at_the_commanded_rate_without_losing_height(launch):
    drone = launch()
    fly(drone, 2, yaw_rate_rad_s=1.0)
    assert drone.heading_rad == pytest.approx(2, abs=0.2)
    assert drone.position_m[2] == pytest.approx(20, abs=0.1)


def test_wind_pushes_it_and_gusts_keep_it_moving(launch):
    calm, windy = fly(launch(north_m=50), 10), fly(launch(wind_mps=10), 10)
    assert np.ptp(calm, axis=0).max() < 0.01
    assert 0.5 < windy[:, 0].max() < 5
    assert np.ptp(windy[600:, 1]) > 0.05


def test_its_position_error_drifts_instead_of_jumping(launch):
    errors = np.array([launch(seed=s, north_m=s).navigation().position_m[:2] for s in range(100)])
    assert errors.std() == pytest.approx(0.75, rel=0.15)
    drone = launch(north_m=-50)
    before = drone.navigation().position_m
    fly(drone, 1)
    assert 0 < np.linalg.norm(drone.navigation().position_m - before) < 0.4


def test_it_cannot_pass_through_an_earth_wire_at_full_speed(launch):
    drone = launch(
        obstacle=tubes(np.array([[[15, -50, 20], [15, 50, 20.0]]]), np.array([0.007]), 6)
    )
    for _ in range(16):
        drone.fly(DroneCommand((6, 0, 0)))
        if drone.has_collided:
            break
    assert drone.has_collided
    assert drone.position_m[0] == pytest.approx(15 - X500.radius_m, abs=0.1)
