"""What every task promises. Each check takes a function that makes the task's env."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import Any
from unittest import TestCase, mock

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env, data_equivalence

from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.errors import InputError, suggestion
from gridpatrol.scenarios.tasks import load_task, register_task

Make = Callable[..., Any]
_expect = TestCase()  # unlike `assert`, its checks outlive `python -O`


def _make(task: str, settings: Mapping[str, Any], perception: str = "oracle", **more: Any) -> Any:
    return gymnasium.make(register_task(task), settings=settings, perception=perception, **more)


def _first_steps(env: Any, seed: int) -> list[Any]:
    with env:
        return [env.reset(seed=seed), env.step(np.zeros(env.action_space.shape, np.float32))]


def passes_gymnasiums_checker(make: Make) -> None:
    with make() as env, warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*different from the unwrapped")
        check_env(env)


def a_seed_names_one_world_in_each_split(make: Make) -> None:
    first, again, train = (_first_steps(make(split=s), 3)[1][0] for s in ("test", "test", "train"))
    _expect.assertTrue(data_equivalence(first, again, exact=True), "a seed gave two worlds")
    _expect.assertFalse(np.array_equal(first["rgb"], train["rgb"]), "the splits share a world")


def works_in_another_process_as_in_this_one(make: Make) -> None:
    expected = _first_steps(make(), 5)[1][0]
    with closing(gymnasium.vector.AsyncVectorEnv([make], context="spawn")) as envs:
        envs.reset(seed=5)
        found = envs.step(np.zeros(envs.action_space.shape or (), np.float32))[0]
    for key, value in expected.items():
        np.testing.assert_array_equal(found[key][0], value, f'"{key}" differs')


def truth_stays_out_of_the_observation(make: Make) -> None:
    """Other labels on the same pictures must change nothing that a controller sees."""

    def mislabel(*given: Any, draw: Any = CameraFeed.draw, **named: Any) -> Any:
        drawn = draw(*given, **named)
        return drawn | {"labels": (drawn["labels"] == 0).astype(np.uint8)}

    steps = _first_steps(make(perception="blank"), 1)
    with mock.patch.object(CameraFeed, "draw", mislabel):
        others = _first_steps(make(perception="blank"), 1)
    for step, other in zip(steps, others, strict=True):
        _expect.assertTrue(
            np.all(step[-1]["labels"] != other[-1]["labels"]), "labels are not the cameras'"
        )
        _expect.assertTrue(data_equivalence(step[0], other[0], exact=True), "labels are observed")


def refuses_an_action_that_is_not_a_number(make: Make) -> None:
    with make(disable_env_checker=True) as env:
        env.reset(seed=0)
        with _expect.assertRaisesRegex(ValueError, "finite"):
            env.step(np.full(env.action_space.shape, np.nan))


def fails_an_idle_robot_and_gives_only_declared_metrics(make: Make) -> None:
    with make() as env:
        info = env.reset(seed=0)[1]
        while "outcome" not in info:
            info = env.step(np.zeros(env.action_space.shape, np.float32))[-1]
        declared = {metric.name for metric in env.unwrapped.settings.TASK.metrics}
    _expect.assertFalse(info["outcome"].success, "a robot that does nothing succeeds")
    _expect.assertFalse(set(info["outcome"].metrics) - declared, 'not in the task\'s "metrics"')


CHECKS = {
    check.__name__: check
    for check in (
        passes_gymnasiums_checker,
        a_seed_names_one_world_in_each_split,
        works_in_another_process_as_in_this_one,
        truth_stays_out_of_the_observation,
        refuses_an_action_that_is_not_a_number,
        fails_an_idle_robot_and_gives_only_declared_metrics,
    )
}


def check_task(task: str, settings: Mapping[str, Any] | None = None, only: str = "") -> None:
    """Raise `AssertionError` unless a task passes `CHECKS`, or `only` one of them.

    `task` is as a scenario names it. `settings` takes dotted keys, to make the checks quick.
    """
    if only and only not in CHECKS:
        raise InputError(f'there is no check "{only}". {suggestion(only, CHECKS)}')
    reference = load_task(task).reference if ":" in task else task
    for name in [only] if only else CHECKS:
        CHECKS[name](partial(_make, reference, settings or {}))
