"""What every built-in task promises: the checks that the package ships, and a few more."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common import env_checker

import gridpatrol
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.toolkit import CHECKS, check_task

pytestmark = pytest.mark.parametrize("task", TASKS)
SHORT_LINE = {
    "world.towers": 2,
    "world.tower": "110kv-single-suspension",
    "world.shape": "monopole",
    "cameras.still.size_px": [48, 32],
}


def small(task):
    """Small frames, because a room renders a whole lap at each reset."""
    room = (
        {"world.cabinets_in_row": 6, "localizer": "odometry"}
        if TASKS[task].localizer_wrapper
        else {}
    )
    line = SHORT_LINE if task == "line-patrol" else {}
    return {"cameras.size_px": [48, 32], "rules.time_limit_s": 3} | room | line


def make(task, **arguments):
    return gymnasium.make(TASKS[task].gym_id, settings=small(task), **arguments)


@pytest.mark.slow
@pytest.mark.parametrize("check", CHECKS)
def test_it_keeps_the_contract(task, check):
    check_task(task, small(task), only=check)


@pytest.mark.slow
def test_it_passes_stable_baselines3s_checker_with_its_own_network(task):
    with make(task) as env:
        env_checker.check_env(env, warn=False)
        assert "mask" in env.observation_space.spaces


def test_the_confusion_matrix_counts_each_true_class(task):
    with make(task, perception="blank") as env:
        observation, info = env.reset(seed=1)
    counts = np.bincount(info["labels"].ravel(), minlength=len(info["confusion"]))
    assert info["confusion"][:, 0].tolist() == counts.tolist()
    assert not observation["mask"].any()


def test_a_misspelt_setting_is_refused(task):
    with pytest.raises(gridpatrol.InputError, match=r"world\.lighting"):
        gymnasium.make(TASKS[task].gym_id, settings={"world.lightning": "night"})
