import numpy as np
import pytest
import trimesh

import gridpatrol
from gridpatrol.agents.pylon.tuning import tuning_for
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


@pytest.mark.parametrize(
    ("lengths_m", "stand_off_m"),
    [((0.6, 0.6), 3.2), ((1, 1), 3.2), ((0.6, 0.7), 4.6), ((1.1, 1.1), 4.6)],
)
def test_a_refusal_states_the_stand_off_that_the_controller_keeps(tmp_path, lengths_m, stand_off_m):
    tower = small_tower(tmp_path, lengths_m)
    with pytest.raises(gridpatrol.InputError, match=f"it stays {stand_off_m} m off"):
        gridpatrol.plan("pylon-inspection", settings=tower | {"cameras.fov_deg": 90})
    overrides = as_overrides(tower | {"cameras.fov_deg": 20})
    settings = read_one_scenario("pylon-inspection", overrides).cells[0].template.usual
    world = build_world(settings.world, Seed(5000))
    briefing = brief(world, world.start_m, settings, np.random.default_rng(0))
    assert tuning_for(briefing).min_range_m == pytest.approx(stand_off_m)


def test_the_usual_lens_is_refused_for_short_strings_only_if_their_lengths_differ(tmp_path):
    gridpatrol.plan("pylon-inspection", settings=small_tower(tmp_path, (0.6, 0.6)))
    (tmp_path / "mixed").mkdir()
    with pytest.raises(gridpatrol.InputError, match=r'"cameras.fov_deg" of at most 29'):
        gridpatrol.plan("pylon-inspection", settings=small_tower(tmp_path / "mixed", (0.6, 0.7)))
