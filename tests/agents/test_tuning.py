import numpy as np
import pytest
import trimesh

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.env import brief
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.sim.worlds.pylon.world import build_world


def small_tower(folder, lengths_m):
    scene = trimesh.Scene()
    pieces = {"pole": ((0.3, 0.3, 20), (0, 0, 10)), "beam": ((0.3, 8, 0.3), (0, 0, 16))}
    for side, length_m in zip((-1, 1), lengths_m, strict=True):
        pieces[f"string{side}"] = (0.15, 0.15, length_m), (0, 3.8 * side, 15.7 - length_m / 2)
    for name, (size, place) in pieces.items():
        scene.add_geometry(trimesh.creation.box(size).apply_translation(place), name, name)
    scene.export(folder / "tower.obj")
    return {"world.tower": {"mesh": folder / "tower.obj", "parts": {"string*": "insulator"}}}


@pytest.mark.parametrize(("goal", "stand_off_m"), [("inspect", 3.2), ("approach", 4.6)])
def test_a_refusal_states_the_stand_off_for_its_goal(tmp_path, goal, stand_off_m):
    settings = small_tower(tmp_path, (0.6, 0.7)) | {"goal": goal, "cameras.fov_deg": 90}
    with pytest.raises(gridpatrol.InputError, match=f"it stays {stand_off_m} m off"):
        gridpatrol.plan("pylon-inspection", settings=settings)


def test_the_usual_lens_is_refused_for_short_strings_only_in_an_approach(tmp_path):
    tower = small_tower(tmp_path, (0.6, 0.7))
    gridpatrol.plan("pylon-inspection", settings=tower)
    with pytest.raises(gridpatrol.InputError, match=r'"cameras.fov_deg" of at most 29'):
        gridpatrol.plan("pylon-inspection", settings=tower | {"goal": "approach"})


def test_a_sheet_is_as_inexact_as_the_rest_of_the_briefing(tmp_path):
    overrides = as_overrides(small_tower(tmp_path, (2, 2)))
    settings = read_one_scenario("pylon-inspection", overrides).cells[0].template.usual
    world, rng = build_world(settings.world, Seed(5000)), np.random.default_rng(0)
    sheets = [brief(world, world.start_m, settings, rng).sheet for _ in range(60)]
    sizes_m = [(sheet.string_m[0], sheet.arm_m[1], sheet.string_gap_m) for sheet in sheets]
    errors = np.divide(sizes_m, (2, 3.8, 7.6)) - 1
    assert np.abs(errors).max() < 0.21
    assert (errors.std(axis=0) > 0.08).all()
