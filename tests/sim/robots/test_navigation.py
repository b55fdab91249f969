"""How navigation fails near a line, and what that does to the true flight."""

import math

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.sim.materials import Material, Wire
from gridpatrol.sim.robots.drone import DroneSettings
from gridpatrol.sim.robots.line_field import LineField, conductor_ends_m
from gridpatrol.sim.robots.navigation import NavigationErrors, Surroundings
from gridpatrol.sim.scene_builder import SceneBuilder

EXACT = {"position_error_m": 0, "height_error_m": 0, "heading_error_deg": 0}
NORTHWARD = np.array([[[0, -200, 505], [0, 200, 505.0]]])  # 5 m above the drone


@pytest.fixture(scope="module")
def line():
    """A conductor with 500 A, an earth wire that is nearer, and strings at two towers."""
    builder = SceneBuilder()
    builder.add_rods(NORTHWARD, 0.014, Material(1, (1, 1, 1), wire=Wire(0.028, 7e-5)))
    builder.add_rods(NORTHWARD - (0, 0, 3), 0.007, Material(1, (1, 1, 1)))
    subjects_m = np.array([(0, 0, 505), (0, 8, 505), (0, 300, 505)], float)
    return Surroundings(builder.build(), subjects_m, 500.0, 300.0)


def errors_along(line, norths_m, seed=0, **settings):
    """Yield the navigation's errors after a tick at each place."""
    seed, places_m = Seed(5000 + seed), [np.array([0, north_m, 500.0]) for north_m in norths_m]
    given = DroneSettings(**EXACT | settings), line, places_m[0], seed, seed.stream("navigation")
    errors = NavigationErrors(*given)
    for place_m in places_m:
        errors.advance(place_m)
        yield errors


def test_satellites_are_lost_once_at_each_tower_for_as_long_as_is_set(line):
    norths_m = np.repeat([-100, 0, 8, 150, 300, 0], 40)
    found = errors_along(line, norths_m, gnss_outage_s=5, gnss_outage_delay_s=2)
    lost = np.flatnonzero([not errors.has_fix for errors in found])
    assert lost.tolist() == [*range(48, 68), *range(168, 188)]


def test_dead_reckoning_drifts_by_half_the_bias_times_the_time_squared(line):
    outage = {"gnss_outage_s": 20, "gnss_outage_delay_s": 0, "drift_mps2": 0.1}
    ends_m = np.array(
        [[*errors_along(line, [0] * 20, n, **outage)][-1].position_m for n in range(150)]
    )
    assert ends_m[:, :2].std() == pytest.approx(0.1 * 5**2 / 2, rel=0.2)
    assert not ends_m[:, 2].any()


def test_in_an_outage_the_drone_drifts_while_it_reports_holding_still(launch, fly, line):
    drone = launch(around=line, gnss_outage_s=10, gnss_outage_delay_s=0, drift_mps2=0.3, **EXACT)
    drift_m = np.linalg.norm(fly(drone, 9.75)[-1, :2])
    assert not drone.instruments().gnss_fix
    assert drift_m > 1.5
    assert np.linalg.norm(drone.navigation().position_m[:2]) < 0.15 * drift_m
    fly(drone, 0.25)
    assert drone.instruments().gnss_fix
    np.testing.assert_allclose(drone.navigation().position_m, drone.position_m)


def test_jumps_come_and_go_near_a_tower_and_the_receiver_does_not_notice(line):
    def sizes_m(north_m):
        for errors in errors_along(line, [north_m] * 400, gnss_jump_m=3):
            assert errors.has_fix
            assert not errors.velocity_mps.any()
            yield round(np.linalg.norm(errors.position_m), 6)

    assert set(sizes_m(0)) == {0, 3}
    assert set(sizes_m(100)) == {0}


def test_the_field_is_amperes_and_pulls_a_compass_under_a_wire_but_not_beside_it(line):
    field = LineField(conductor_ends_m(line.scene), 1000, np.array([0, 1, 0]))
    # 1,000 A gives 200 microtesla at a metre. Under a current going north it points west.
    np.testing.assert_allclose(field.field_ut(np.array([0, 0, 504])), (-200, 0, 0), atol=1e-3)
    assert field.heading_error_rad(np.array([0, 0, 495])) == pytest.approx(-math.pi / 4)
    assert field.heading_error_rad(np.array([5, 0, 505])) == pytest.approx(0)


def test_a_pulled_compass_turns_the_airframe_while_the_reported_heading_holds(launch, fly, line):
    drone = launch(around=line, at_m=(0, 0, 480), compass_coupling=0.5, **EXACT)
    reported_rad = drone.navigation().heading_rad
    fly(drone, 5, velocity_mps=(0, 0, 4))
    fly(drone, 10)
    pull_rad = math.atan(0.5 * 0.2 * 500 / (505 - drone.position_m[2]) / 20)
    assert abs(drone.navigation().heading_rad - drone.heading_rad) == pytest.approx(
        pull_rad, rel=0.05
    )
    assert drone.navigation().heading_rad == pytest.approx(reported_rad, abs=0.02)


def test_with_a_wrong_heading_it_flies_where_it_reckons_forward_is_and_so_crabs(launch, fly):
    drone = launch(heading_error_deg=20, seed=1)
    fly(drone, 6, velocity_mps=(4, 0, 0))
    track_rad = math.atan2(drone.velocity_mps[1], drone.velocity_mps[0])
    assert abs(track_rad - drone.heading_rad) > 0.1
    assert track_rad == pytest.approx(drone.navigation().heading_rad, abs=0.04)


@pytest.mark.parametrize("steps", [12, 30, 84])
def test_a_late_command_gives_the_same_flight_that_much_later(launch, fly, steps):
    prompt = fly(launch(**EXACT), 2, velocity_mps=(3, 0, 1))
    drone = launch(command_delay_s=steps / 120, **EXACT)
    late = fly(drone, 1, velocity_mps=(3, 0, 1), gimbal_pitch_rad=-1.5)
    np.testing.assert_allclose(late[steps:], prompt[: 120 - steps], atol=1e-4)
    turned_rad = min(math.radians(120) * (1 - steps / 120), 1.5)
    assert drone.gimbal.pitch_rad == pytest.approx(-turned_rad)
