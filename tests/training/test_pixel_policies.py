"""Learning from the mask's pixels, by DAgger and then PPO."""

import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.knob.pixels import BriefedSeat
from gridpatrol.progress import silent
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.policies.demonstrations import Demonstration, Round, collect_demonstrations
from gridpatrol.training.policies.imitation import _Steps
from gridpatrol.training.policies.recipe import read_policy_recipe
from gridpatrol.training.recipe_files import recipe_document

# The first second of an approach: turning toward a string that starts off the picture's middle.
WORLD = {
    "world": {"shape": "barrel", "tower": "220kv-double-suspension", "land": "plain"},
    "rules.time_limit_s": 1,
    "cameras.size_px": [160, 128],
    "perception": "oracle",
}
SHORT = {
    "policy.size_px": [48, 36],
    "imitation": {"rounds": 2, "episodes": 20, "updates": 120, "batch": 32, "rate": 0.006},
    "episodes_per_world": 10,
    "steps": 16,
    "ppo": {"envs": 1, "rollout_steps": 16, "batch": 16, "epochs": 1},
}


@pytest.mark.slow
def test_the_recipe_learns_to_turn_toward_a_string_that_only_the_mask_shows(tmp_path, monkeypatch):
    monkeypatch.setattr("gridpatrol.compute.pool.usable_cores", lambda: 1)
    history = gridpatrol.train("approach-pixels", tmp_path, WORLD | SHORT)
    assert [point.stage for point in history[-2:]] == ["imitation", "ppo"]
    names = tmp_path / "model.yaml", "default"
    student, teacher = (gridpatrol.controller("pylon-inspection", name) for name in names)
    turns = []
    settings = WORLD | {"goal": "approach"}
    with gymnasium.make("gridpatrol/PylonInspection-v0", settings=settings, fast=True) as env:
        for seed in (5000, *[None] * 16):
            seen, info = env.reset(seed=seed)
            turns.append([])
            blank = seen | {"mask": 0 * seen["mask"]}
            for controller, shown in ((teacher, seen), (student, seen), (student, blank)):
                controller.reset(info["briefing"], 0)
                turns[-1].append(controller.act(shown)[3])
    taught, seeing, blind = np.transpose(turns)
    assert np.corrcoef(taught, seeing)[0, 1] > 0.6
    assert np.abs(seeing - taught).mean() < 0.75 * np.abs(blind - taught).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("knob-pixels", {"world.already_remote": False}),
        ("approach-pixels", {"perception": "oracle"}),
    ],
)
def test_the_truth_teacher_does_the_job_when_pushed_about(name, settings):
    few = as_overrides(settings | {"imitation.episodes": 2, "rules.time_limit_s": 20})
    recipe = read_policy_recipe(recipe_document(name, few))
    episodes = collect_demonstrations(recipe, Round(0, None, None), silent)
    assert [episode.is_success for episode in episodes] == [True, True]
    assert episodes[0].observations["mask"].shape[1:] == recipe.images.shapes["mask"]


def test_a_mirrored_step_has_its_left_and_right_swapped_and_nothing_else():
    recipe = read_policy_recipe(recipe_document("approach-pixels", {}))
    kind, mask = recipe.compact, np.arange(6, dtype=np.uint8).reshape(1, 1, 2, 3)
    seen = {"mask": mask, "state": np.ones((1, len(kind.OBSERVATION)), np.float32)}
    step = Demonstration(seen, np.ones((1, len(kind.ACTION))), np.zeros(1), 0.0, True)
    batch, actions, _ = _Steps(recipe, [step]).draw(np.random.default_rng(0))
    assert batch["mask"][[0, -1], 0].tolist() == [[[2, 1, 0], [5, 4, 3]], [[0, 1, 2], [3, 4, 5]]]
    assert actions[[0, -1]].tolist() == [[1, -1, 1, -1, 1], [1] * 5]
    turned = np.array(kind.OBSERVATION)[batch["state"][0] < 0]
    assert turned.tolist() == ["left", "yaw_rate", "tower_left", "bearing_sin"]


def test_depth_puts_the_briefed_knob_on_the_door_but_does_not_find_it_there():
    settings, misses_m = {"cameras.size_px": [96, 72]}, []
    with gymnasium.make("gridpatrol/KnobTurn-v0", fast=True, settings=settings) as env:
        for seed in (0, *[None] * 5):
            seen, info = env.reset(seed=seed)
            hand, seat = Hand(info["briefing"]), BriefedSeat(info["briefing"])
            hand.read(seen)
            true, briefed = env.unwrapped.next_turn()[0], seat.pose
            seat.update(hand)
            misses_m.append([(np.linalg.inv(true) @ pose)[:3, 3] for pose in (briefed, seat.pose)])
    before_m, after_m = np.abs(misses_m).max(axis=0)
    assert after_m[2] < 0.008 < 0.02 < before_m[2]
    assert after_m[:2].min() > 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "network"), [("approach", "fusion"), ("knob-turn", "knob")])
def test_the_shipped_pixel_policy_needs_its_masks(suite, network, tmp_path):
    settings = {"controller": "learned-pixels", "rules.time_limit_s": 12, "keep_photos": "none"}
    vary = {"perception": [network, "blank"]}
    found = gridpatrol.run(suite, out=tmp_path, episodes=3, settings=settings, vary=vary)
    seeing, blank = (cell.metrics["success_rate"].value for cell in found.cells)
    assert (seeing > 0.5, blank) == (True, 0)


def test_the_shipped_approach_policy_is_refused_for_an_inspection():
    with pytest.raises(gridpatrol.InputError, match="goal: approach"):
        gridpatrol.plan("pylon-inspection", settings={"controller": "learned-pixels"})


@pytest.mark.parametrize(
    ("recipe", "settings", "cause"),
    [
        ("approach-pixels", {"policy.images": ["depth"]}, 'the image "depth"'),
        ("approach-pixels", {"policy.size_px": [20, 20]}, "policy.size_px"),
        ("approach-pixels", {"goal": "inspect"}, 'needs "goal: approach"'),
        ("approach-policy", {"imitation.teacher": "truth"}, 'is for a policy with "policy.images"'),
        ("approach-policy", {"imitation.mirror": True}, "has no mirror image"),
    ],
)
def test_a_mistake_in_a_pixel_recipe_is_named(recipe, settings, cause, tmp_path):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gridpatrol.train(recipe, tmp_path, settings)
