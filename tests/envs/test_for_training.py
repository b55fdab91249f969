"""`degrade` in the loop, the fast mode, the compact envs and the shaped rewards."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common import env_checker

import gridpatrol
from gridpatrol.scenarios.tasks import TASKS

APPROACH = "gridpatrol/PylonInspection-v0", {"goal": "approach"}
KNOB = "gridpatrol/KnobTurn-v0", {}
both = pytest.mark.parametrize(("name", "settings"), [APPROACH, KNOB])


def drift(env, steps):
    """Slowly sideways. Gives each step's observation and info."""
    action = np.zeros(env.action_space.shape, np.float32)
    action[1] = 0.15
    return [env.reset(seed=3), *(env.step(action)[::4] for _ in range(steps))]


@both
def test_the_fast_mode_has_the_same_motion_and_nearly_the_same_labels(name, settings):
    with gymnasium.make(name, settings=settings, perception="oracle") as env:
        whole = drift(env, 3)[-1][0]
    with gymnasium.make(name, settings=settings, fast=True) as env:
        fast = drift(env, 3)[-1][0]
    assert set(fast) == set(whole) - {"rgb", "thermal", "thermal_raw"}
    assert all(np.array_equal(fast[key], whole[key]) for key in fast if fast[key].ndim == 1)
    is_marked = (whole["mask"] | fast["mask"]) > 0
    assert np.mean(fast["mask"][is_marked] == whole["mask"][is_marked]) > 0.98


@pytest.mark.slow
@both
@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped")
def test_a_compact_env_passes_both_checkers(name, settings):
    spoiled = settings | {"degrade": {"miss_rate": 0.2, "false_rate": 0.01, "drop_rate": 0.2}}
    with gymnasium.make(name, settings=spoiled, fast=True, compact=True) as env:
        check_env(env, skip_render_check=True)
        env_checker.check_env(env)


def test_the_fast_mode_flies_a_world_again_from_elsewhere_and_a_seed_starts_over():
    with gymnasium.make(APPROACH[0], settings=APPROACH[1], fast=True) as env:
        first, second, again = (env.reset(seed=seed)[0] for seed in (3, None, 3))
    assert not np.array_equal(first["mask"], second["mask"])
    assert np.array_equal(first["mask"], again["mask"])
    assert (second["mask"] == 2).any()


def test_a_late_mask_is_an_earlier_frames_and_says_how_old_it_is():
    with gymnasium.make(APPROACH[0], settings={"degrade.latency_s": 0.5}, fast=True) as env:
        steps = drift(env, 6)
    assert [seen["mask_age_s"].item() for seen, _ in steps] == [0, 0.25, *[0.5] * 5]
    assert np.array_equal(steps[6][0]["mask"], steps[4][1]["labels"])
    assert not np.array_equal(steps[6][0]["mask"], steps[6][1]["labels"])


@pytest.mark.slow
def test_degrade_spoils_a_networks_masks_too(tmp_path):
    vary = {"degrade.miss_rate": [0, 1]}
    settings = {"rules.time_limit_s": 1}
    clean, spoiled = gridpatrol.run(
        "approach", out=tmp_path, episodes=1, vary=vary, settings=settings
    ).cells
    assert spoiled.metrics["iou.pylon"].value == 0 < 0.5 < clean.metrics["iou.pylon"].value


@pytest.mark.parametrize(
    ("name", "settings", "task"), [(*APPROACH, "pylon-inspection"), (*KNOB, "knob-turn")]
)
@pytest.mark.parametrize("latency_s", [0, 0.5])
def test_the_reward_rises_on_the_way_to_a_success(name, settings, task, latency_s):
    controller, rewards = TASKS[task].controllers["default"](), []
    late = settings | {"degrade.latency_s": latency_s}
    with gymnasium.make(name, settings=late, fast=True) as env:
        observation, info = env.reset(seed=1)
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, reward, _, _, info = env.step(controller.act(observation))
            rewards.append(reward)
    assert info["is_success"]
    assert sum(rewards[:-1]) > 0.15
    assert rewards[-1] > 0.9


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        (APPROACH[0], {"fast": True, "perception": "fusion"}, "draws no pictures"),
        (APPROACH[0], {"compact": True}, "goal: approach"),
        (APPROACH[0], {"settings": {"controller": "learned"}}, "goal: approach"),
        ("gridpatrol/Switchover-v0", {"compact": True}, "no compact observation"),
    ],
)
def test_what_cannot_work_together_is_refused(name, arguments, cause):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gymnasium.make(name, **arguments)


def test_the_fast_mode_keeps_a_scenarios_blank_perception(write):
    scenario = write("task: pylon-inspection\ngoal: approach\nperception: blank")
    with gymnasium.make(APPROACH[0], scenario=scenario, fast=True) as env:
        observation, info = env.reset(seed=0)
    assert info["labels"].any()
    assert not observation["mask"].any()


def test_driving_is_paid_for_the_way_that_it_gains():
    settings = {"cameras.size_px": [48, 32], "localizer": "odometry", "world.cabinets_in_row": 6}
    with gymnasium.make(
        "gridpatrol/RoomNavigation-v0", perception="blank", settings=settings
    ) as env:
        briefing, poses, rewards = (info := env.reset(seed=0)[1])["briefing"], [info["pose"]], []
        for _ in range(4):
            _, reward, _, _, info = env.step(np.float32([0.3, 0, 0, 0, 0]))
            poses, rewards = [*poses, info["pose"]], [*rewards, reward]
        world = env.unwrapped._world
    front, aside_m = briefing.plan.fronts[world.target], world.room.cabinets[world.target].work_m[0]
    cos, sin = np.cos(front[2]), np.sin(front[2])
    place_m = front[:2] - 0.75 * np.array([cos, sin]) + aside_m * np.array([sin, -cos])
    first_m, last_m = (np.linalg.norm(pose[:2] - place_m) for pose in (poses[0], poses[-1]))
    assert sum(rewards) == pytest.approx(0.1 * (first_m - last_m))
    assert sum(rewards) != 0
