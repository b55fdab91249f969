from itertools import pairwise
from typing import get_args

import numpy as np
import pytest

from gridpatrol.envs.pylon.framing import view_slacks
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.worlds.pylon.design import Shape

SHAPES = get_args(Shape)
PHASES_ON_LEVELS = {
    "barrel": [2, 2, 2],
    "danube": [4, 2],
    "horizontal": [3],
    "cat-head": [2, 1],
    "portal": [3],
    "monopole": [2, 2, 2],
}
GROUND_CLEARANCES_M = {"110kv": 7, "220kv": 9, "500kv": 14}


def ridges(points_m):
    east, north = points_m[..., 0], points_m[..., 1]
    return 22 * np.sin(north / 90) + 15 * np.sin(east / 70)


def steel_of(line, number):
    """Give one tower's steel as a scene."""
    foot_m = line.towers[number].foot_m
    is_own = lambda e: Outdoor.PYLON in e.model.levels[0].material_labels  # noqa: E731
    return Scene(tuple(e for e in line.entities if is_own(e) and (e.pose[:3, 3] == foot_m).all()))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_carries_its_phases_on_its_own_levels(shape, line_of):
    line = line_of(shape=shape)
    heights_m = line.towers[1].design.arm_tips_m[:, 2]
    assert np.unique(heights_m.round(2), return_counts=True)[1].tolist() == PHASES_ON_LEVELS[shape]
    assert len(line.clamps) == len(heights_m)


@pytest.mark.parametrize("shape", ["horizontal", "cat-head"])
def test_the_middle_phase_hangs_in_a_closed_window(shape, line_of):
    line, physics = line_of(shape=shape), Physics(240)
    physics.add_static_mesh(steel_of(line, 1).solid().corners)
    clamp_m = min((c.places_m[0] for c in line.clamps), key=lambda place_m: abs(place_m[0]))
    for way in (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1):
        fan = clamp_m + 12 * (way + np.random.default_rng(0).normal(0, 0.12, (200, 3)))
        assert (physics.cast_rays(clamp_m, fan)[0] >= 0).any()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "tower", ["110kv-single-tension", "220kv-double-suspension", "500kv-double-suspension"]
)
def test_strings_hang_on_steel_and_clamps_keep_their_distance_from_it(shape, tower, line_of):
    line = line_of(5000 + len(shape + tower), shape=shape, tower=tower)
    steel, least_m = steel_of(line, 1), {"110": 0.8, "220": 1.5, "500": 2.8}[tower[:3]]
    for string in line.strings:
        first_m, last_m = string.ends_m.mean(axis=0)
        links_m = np.linspace(first_m, first_m + unit(first_m - last_m), 20)
        assert clearance_m(steel, links_m) < 0.5
    assert min(clearance_m(steel, clamps.places_m) for clamps in line.clamps) > least_m


def test_a_v_counts_as_two_strings_that_meet_over_one_clamp(line_of):
    lines = (line_of(number, shape="horizontal") for number in range(5000, 5030))
    line = next(line for line in lines if len(line.strings) == 4)
    left, right = (string.ends_m.mean(axis=0) for string in line.strings[:2])
    assert np.linalg.norm(left[1] - right[1]) < 0.5 < 3 < np.linalg.norm(left[0] - right[0])
    assert len(line.clamps) == 3


@pytest.mark.parametrize(
    ("shape", "voltage"), [*zip(SHAPES, [*GROUND_CLEARANCES_M] * 2, strict=True)]
)
def test_over_ridges_wires_keep_their_clearance_and_legs_reach_the_ground(shape, voltage, line_of):
    line = line_of(5001, ridges, shape=shape, tower=f"{voltage}-single-suspension", count=3)
    wires_m = np.linspace(line.wires_m[:, :-1], line.wires_m[:, 1:], 8)
    assert (wires_m[..., 2] - ridges(wires_m)).min() > GROUND_CLEARANCES_M[voltage] - 0.1
    solid = steel_of(line, 2).solid()
    corners_m = solid.corners[solid.triangle_labels == Outdoor.PYLON].reshape(-1, 3)
    over_m, sides = (
        corners_m[:, 2] - ridges(corners_m),
        corners_m[:, :2] > line.towers[2].foot_m[:2],
    )
    assert over_m.min() > -0.7  # the uphill side of a wide pole is buried
    assert all(over_m[sides[:, 0] == side].min() < 0.5 for side in (True, False))


def test_lines_are_strung_at_different_tensions(line_of):
    catenaries_m = []
    for number in range(5000, 5006):
        wire_m = line_of(number, tower="110kv-single-suspension").wires_m[0]
        along_m = np.linalg.norm(wire_m[:, :2] - wire_m[0, :2], axis=1)
        catenaries_m.append(0.5 / np.polyfit(along_m, wire_m[:, 2], 2)[0])
    assert 950 < min(catenaries_m) < 0.75 * max(catenaries_m) and max(catenaries_m) < 2400


def test_a_long_line_turns_only_at_tension_towers(line_of):
    line = line_of(count=10, tower="110kv-single-suspension")
    ways = unit(np.diff([tower.foot_m for tower in line.towers], axis=0))
    turns_deg = np.degrees([np.arccos(min(a @ b, 1)) for a, b in pairwise(ways)])
    is_tension = np.array([tower.design.is_tension for tower in line.towers[1:-1]])
    assert is_tension.any() and np.array_equal(turns_deg > 1, is_tension)
    assert turns_deg.max() <= 40
    assert np.bincount(line.string_towers)[1:].tolist() == (3 + 3 * is_tension).tolist()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_innermost_of_the_shortest_strings_can_be_framed_from_outside_the_clearance(
    shape, line_of
):
    line, job = line_of(5002, shape=shape, tower="110kv-double-suspension"), PylonSettings()
    scene, physics, lens = Scene(line.entities), Physics(240), job.cameras.lens
    physics.add_static_mesh(solid_triangles(scene.solid(60))[0])
    string = min(line.strings, key=lambda string: abs(string.centre_m[0]))
    ways, clear_m = unit(np.random.default_rng(0).normal(size=(600, 3))), 2.5 + job.robot.radius_m
    seen_m = np.linalg.norm(
        np.cross(ways, np.diff(string.ends_m[0], axis=0)), axis=1, keepdims=True
    )
    places_m = string.centre_m + ways * 3.9 * seen_m * lens.focal_px / lens.height_px
    assert any(
        min(
            view_slacks(string, Camera.looking_at(lens, place_m, string.centre_m), physics).values()
        )
        >= 0
        for place_m in places_m[ways[:, 2] > -0.5]
        if clearance_m(scene, place_m[None], clear_m) >= clear_m
    )
