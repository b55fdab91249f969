"""What every registered env promises."""

from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common import env_checker

import gridpatrol
from gridpatrol.interfaces.frames import Frame

IDS = [name for name in gymnasium.registry if name.startswith("gridpatrol/")]
pytestmark = pytest.mark.parametrize("name", IDS)


def small(name):
    """Small frames, because a room renders a whole lap at each reset."""
    room = {"world.cabinets_in_row": 6, "localizer": "odometry"}
    return {"cameras.size_px": [48, 32]} | (room if "Room" in name or "Switch" in name else {})


def make(name, **arguments):
    return gymnasium.make(name, settings=small(name), **arguments)


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped")
def test_it_passes_gymnasiums_checker(name):
    with make(name) as env:
        check_env(env)
        assert "mask" in env.observation_space.spaces


def test_it_passes_stable_baselines3s_checker(name):
    with make(name, perception="oracle") as env:
        env_checker.check_env(env, warn=False)


def test_it_works_in_subprocesses_as_it_does_alone(name):
    with make(name, perception="oracle") as env:
        env.reset(seed=5)
        action = np.zeros(env.action_space.shape, np.float32)
        expected = env.step(action)[0]
    maker = partial(gymnasium.make, f"gridpatrol:{name}", perception="oracle", settings=small(name))
    with closing(gymnasium.vector.AsyncVectorEnv([maker], context="spawn")) as envs:
        envs.reset(seed=5)
        found = envs.step(action[None])[0]
    assert all(np.array_equal(found[key][0], expected[key]) for key in expected)


def test_truth_stays_out_of_the_observation(name, monkeypatch):
    """Other labels on the same pictures must change nothing that a controller sees."""

    def first_steps():
        with make(name, perception="blank") as env:
            steps = [env.reset(seed=1), env.step(np.zeros(env.action_space.shape, np.float32))]
        return [step[0] for step in steps], [step[-1]["labels"] for step in steps]

    def mislabelled(frame, *arguments, init=Frame.__init__, **named):
        init(frame, *arguments, **named)
        if frame.labels is not None:
            object.__setattr__(frame, "labels", (frame.labels == 0).astype(np.uint8))

    observations, labels = first_steps()
    monkeypatch.setattr(Frame, "__init__", mislabelled)
    others, other_labels = first_steps()
    assert np.all(np.array(labels) != other_labels)
    assert data_equivalence(observations, others, exact=True)
    assert not observations[0]["mask"].any()


def test_the_confusion_matrix_counts_each_true_class(name):
    with make(name, perception="blank") as env:
        _, info = env.reset(seed=1)
    counts = np.bincount(info["labels"].ravel(), minlength=len(info["confusion"]))
    assert info["confusion"][:, 0].tolist() == counts.tolist()


def test_a_seed_names_one_world_in_each_split(name):
    def first(split, seed):
        with make(name, perception="oracle", split=split) as env:
            return env.reset(seed=seed)[0]

    assert data_equivalence(first("test", 3), first("test", 3), exact=True)
    assert not np.array_equal(first("test", 3)["rgb"], first("train", 3)["rgb"])


def test_an_action_that_is_not_a_number_is_refused(name):
    with make(name, perception="blank", disable_env_checker=True) as env:
        env.reset(seed=0)
        with pytest.raises(ValueError, match="finite"):
            env.step(np.full(env.action_space.shape, np.nan))


def test_a_misspelt_setting_is_refused(name):
    with pytest.raises(gridpatrol.InputError, match=r"world\.lighting"):
        gymnasium.make(name, settings={"world.lightning": "night"})
