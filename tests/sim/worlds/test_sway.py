import math
from types import SimpleNamespace

import numpy as np
import pytest

from gridpatrol.envs.drone.airspace import is_landing
from gridpatrol.envs.drone.judge import FlightJudge
from gridpatrol.geometry.transforms import transform_points
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.site_physics import SitePhysics


def test_a_string_blows_out_downwind_as_far_as_drag_outweighs_the_conductor(line_of):
    drag_n_per_m, weight_n_per_m = 0.5 * 1.225 * 15**2 * 0.0268, 1.35 * 9.81  # ACSR 400/35
    for string in line_of(wind_mps=15).strings:
        east, _, up = string.ends_m[0, 1] - string.ends_m[0, 0]
        assert east / -up == pytest.approx(drag_n_per_m / weight_n_per_m, rel=0.03)


def test_gusts_swing_a_string_about_its_mean_and_still_air_does_not(line_of, sway_of):
    for speed_mps, least_m, most_m in (0, 0, 1e-9), (10, 0.02, 0.1):
        line = line_of(wind_mps=speed_mps)
        sway, string = sway_of(line, speed_mps), line.strings[0]
        swings_m = [string.swayed(sway.shifts(t)).centre_m - string.centre_m for t in range(200)]
        assert least_m <= np.std(swings_m, axis=0)[0] <= most_m
        assert np.abs(np.mean(swings_m, axis=0)).max() < 0.01


@pytest.mark.parametrize("tower", ["220kv-double-suspension", "110kv-single-tension"])
def test_in_a_gale_each_wire_stays_in_its_clamp(tower, line_of, sway_of):
    line = line_of(wind_mps=14, tower=tower, count=3)
    scene, sway = Scene(line.entities), sway_of(line, 14)
    for time_s in 0, 2, 9:
        ends_m, clamps_m = [], []
        for entity, pose in zip(scene.entities, scene.poses_with(sway.poses(time_s)), strict=True):
            own = entity.model.levels[0]
            is_live = np.array([material.wire is not None for material in own.materials])
            wires = own.rod_ends[
                (is_live & (own.material_labels == Outdoor.CONDUCTOR))[own.rod_materials]
            ]
            ends_m += [*transform_points(wires[[0, -1], [0, 1]], pose)] if len(wires) else []
            clamps_m += [transform_points(own.corners[is_live[own.triangle_materials]], pose)]
        clamps_m = np.concatenate(clamps_m).reshape(-1, 3)
        feet_m = [tower.foot_m[:2] for tower in line.towers[1:-1]]
        held_m = [end for end in ends_m if min(math.dist(end[:2], foot) for foot in feet_m) < 20]
        assert len(held_m) >= 30
        assert max(np.linalg.norm(clamps_m - end, axis=1).min() for end in held_m) < 0.1


def test_physics_and_the_judge_find_a_wire_where_a_gust_has_put_it(line_of, sway_of):
    line = line_of(wind_mps=14, tower="110kv-single-suspension")
    scene, sway = Scene(line.entities), sway_of(line, 14)
    middle_m, span = (
        line.wires_m[0, 12],
        next(n for n, e in enumerate(scene.entities) if e.model.sphere[3] > 50),
    )
    places_m = [
        transform_points(middle_m, scene.poses_with(sway.poses(t))[span]) for t in range(30)
    ]
    time_s = int(np.argmax([place_m[0] for place_m in places_m]))
    place_m, physics = places_m[time_s], SitePhysics(240, scene)
    drone = physics.add_sphere(0.05, 1, (1, 1, 1), place_m, 0)
    for poses, is_there in ((), False), (sway.poses(time_s), True):
        physics.sway(poses)
        physics.add_near(place_m, 1)
        physics.step()
        assert physics.is_touching(drone) == is_there
        judge = FlightJudge(scene, 2.5, np.array([50.0, 0, 5]))
        judge.moving_poses, judge.robot = poses, SimpleNamespace(radius_m=0)
        judge.note_flight(place_m[None], has_collided=False)
        assert (judge.least_clearance_m < 0.01) == is_there


def test_settling_on_a_wire_that_a_gust_has_moved_is_no_landing(line_of):
    line = line_of()
    scene, robot = Scene(line.entities), SimpleNamespace(radius_m=0.4)
    beside_m = line.wires_m[0, 12] + (1, 0, 0)
    for height_m, has_landed in (beside_m[2], False), (0.4, True):
        at_m = np.append(beside_m[:2], height_m)
        drone = SimpleNamespace(robot=robot, position_m=at_m, velocity_mps=(0, 0, -0.5), tilt_rad=0)
        assert is_landing(drone, scene) == has_landed
