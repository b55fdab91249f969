"""Sites that cannot be flown, and settings that would do nothing, are refused."""

import re

import numpy as np
import pytest
import trimesh

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.starts import launch_start
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world


@pytest.fixture
def plan(tmp_path):
    """Plans a run on a 30 m mast with one arm, and a string at some place."""

    def plan_with(string_m=(4, 0, 23), tower=None, **world):
        parts = {"mast": ((2, 2, 30), (0, 0, 15)), "arm": ((10, 0.4, 0.4), (0, 0, 25))}
        scene = trimesh.Scene()
        for name, (size_m, place_m) in {**parts, "string": ((0.2, 0.2, 2), string_m)}.items():
            scene.add_geometry(trimesh.creation.box(size_m).apply_translation(place_m), name, name)
        scene.export(tmp_path / "mast.glb")
        mesh = {"mesh": tmp_path / "mast.glb", "up": "z", "parts": {"string": "insulator"}}
        settings = {"perception": "oracle", "world": {"tower": mesh | (tower or {}), **world}}
        return gridpatrol.plan("pylon-inspection", settings=settings)

    return plan_with


@pytest.mark.parametrize("string_m", [(140, 0, 23), (4, 0, 130), (4, 0, -5)])
def test_a_string_out_of_bounds_is_refused(plan, string_m):
    with pytest.raises(gridpatrol.InputError, match=r"mast\.glb: a string lies"):
        plan(string_m)


@pytest.mark.parametrize("setting", [{"hot_clamps": 1}, {"current_a": 900}])
def test_heat_on_a_mesh_with_no_clamps_or_wires_is_refused(plan, setting):
    with pytest.raises(gridpatrol.InputError, match=f'"world.{next(iter(setting))}"'):
        plan(**setting)
    plan(tower={"attachments": [[-5, 0, 25]]}, **setting)


def test_more_hot_clamps_than_a_mesh_has_phases_are_refused(plan):
    with pytest.raises(gridpatrol.InputError, match="has clamps for only 1"):
        plan(tower={"attachments": [[-5, 0, 25]]}, hot_clamps=2)


def test_a_launch_point_inside_the_clearance_is_moved_out_of_it():
    world = build_world(PylonWorldSettings(start_distance_m=15), Seed(0, "train"))
    assert np.array_equal(launch_start(world, PylonSettings().robot, 2.5).position_m, world.start_m)
    assert clearance_m(world.scene, world.start_m[None]) < 14
    assert (
        clearance_m(world.scene, launch_start(world, PylonSettings().robot, 14).position_m[None])
        > 14.39
    )


@pytest.mark.parametrize(
    ("settings", "notes"),
    [
        ({}, ['"fault_recall" is required.*"world.hot_clamps" is 0']),
        ({"goal": "approach", "world.hot_clamps": 1}, ['"fault_recall" is req.*"goal: inspect"']),
        ({"world.hot_clamp_rise_k": 80}, ["fault_recall", '"world.hot_clamp_rise_k" does nothing']),
        ({"world.hot_clamp_rise_k": 80, "world.hot_clamps": {"choice": [0, 1]}}, []),
        ({"world.hot_clamps": 1, "drone.drift_mps2": 0.1}, ["drift_mps2.*nothing.*gnss_outage_s"]),
        ({"world.hot_clamps": 1, "drone.gnss_jump_every_s": 3, "drone.gnss_jump_m": 2}, []),
    ],
)
def test_a_plan_notes_what_can_have_no_value_or_no_effect(settings, notes):
    given = {"perception": "oracle", "require.fault_recall": {"min": 0.5}} | settings
    cell = gridpatrol.plan("pylon-inspection", settings=given).scenarios[0].cells[0]
    assert all(re.search(*pair) for pair in zip(notes, cell.notes, strict=True))


def test_another_tasks_controller_is_refused_as_that_tasks():
    with pytest.raises(gridpatrol.InputError, match="built in for knob-turn, but not for pylon-"):
        gridpatrol.plan("pylon-inspection", settings={"controller": "Depth-Only"})
