from typing import get_args

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.worlds.pylon.design import TowerType
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

HEIGHTS_M = {"110kv": (25, 35), "220kv": (40, 50), "500kv": (60, 80)}
STRINGS_M = {"110kv": (1.0, 1.6), "220kv": (1.85, 2.6), "500kv": (3.6, 5)}


def world_of(number=0, split="train", **settings):
    return build_world(PylonWorldSettings(**settings), Seed(number, split))


def triangles_of(scene, label):
    solid = scene.solid(100)
    return solid.corners[solid.triangle_labels == label]


@pytest.mark.parametrize("tower", get_args(TowerType))
def test_each_tower_has_real_sizes_and_a_clear_start(tower):
    world = world_of(len(tower), tower=tower, crane=True, crossing_line=True)
    voltage, circuits, duty = tower.split("-")
    assert HEIGHTS_M[voltage][0] <= world.design.height_m <= HEIGHTS_M[voltage][1]
    assert len(world.strings) == 3 * (1 + (circuits == "double")) * (1 + (duty == "tension"))
    first, last = world.strings[0].ends_m[0]
    assert STRINGS_M[voltage][0] <= np.linalg.norm(last - first) <= STRINGS_M[voltage][1]
    assert 20 <= np.linalg.norm(world.start_m[:2]) <= 35
    assert clearance_m(world.scene, world.start_m[None]) > 3.5
    assert set(world.scene.solid().material_labels) == set(Outdoor)


def test_a_world_depends_on_its_seed_and_split_and_not_on_the_light(pylon_world):
    at_night = world_of(lighting="night")
    assert np.array_equal(at_night.scene.solid().corners, pylon_world.scene.solid().corners)
    assert np.array_equal(at_night.start_m, pylon_world.start_m)
    assert world_of(split="test").design.height_m != pylon_world.design.height_m
    assert world_of(1).design.height_m != pylon_world.design.height_m


def test_a_crane_is_labelled_pylon(pylon_world):
    plain, with_crane = (
        triangles_of(w.scene, Outdoor.PYLON) for w in (pylon_world, world_of(crane=True))
    )
    assert len(with_crane) > len(plain) + 500


def test_the_view_angle_is_measured_off_the_lines_normal():
    world = world_of(view_angle_deg=30)
    along = world.start_m[:2] @ (np.cos(world.line_yaw_rad), np.sin(world.line_yaw_rad))
    assert abs(along) / np.linalg.norm(world.start_m[:2]) == pytest.approx(0.5)
