"""The built-in baselines of the arm's tasks: what gets by without perception, and what does not."""

import gymnasium
import numpy as np
import pytest
from scipy.sparse import csr_array

from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.perception.localization.localizers import RandomWordsLocalizer
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.scenarios.tasks import TASKS

KNOB = {"cameras.size_px": [160, 128]}
ROOM = {"cameras.size_px": [32, 32], "world.cabinets_in_row": 6, "localizer": "odometry"}


def played(env, task, name, seed, seen=lambda observation: observation):
    controller = TASKS[task].controllers[name]()
    observation, info = env.reset(seed=seed)
    controller.reset(info["briefing"], 0)
    while "outcome" not in info:
        observation, *_, info = env.step(controller.act(seen(observation)))
    return info["outcome"]


def knob_env(**settings):
    return gymnasium.make("gridpatrol/KnobTurn-v0", fast=True, settings=KNOB | settings)


def test_the_idle_arm_runs_out_of_time():
    with knob_env(**{"rules.time_limit_s": 1}) as env:
        assert played(env, "knob-turn", "idle", 0).cause == "timeout"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blind", "creep"])
def test_an_arm_that_never_looks_fails_even_head_on(name):
    with knob_env(**{"world.view_angle_deg": 0}) as env:
        causes = {played(env, "knob-turn", name, seed).cause for seed in range(3)}
    assert not causes & {None, "timeout", "declined"}  # it did try


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_name", "task", "causes"),
    [
        ("RoomNavigation", "room-navigation", {"out_of_reach"}),
        ("Switchover", "switchover", {"wrong_cabinet", "not_found", "excess_force"}),
    ],
)
def test_a_base_that_creeps_ahead_and_claims_success_fails(env_name, task, causes):
    with gymnasium.make(f"gridpatrol/{env_name}-v0", perception="blank", settings=ROOM) as env:
        assert played(env, task, "creep", 0).cause in causes


@pytest.mark.slow
def test_depth_alone_can_turn_a_knob_and_needs_the_depth_to_do_it():
    def without_mask(observation):
        return {name: value for name, value in observation.items() if name != "mask"}

    def without_depth(observation):
        return observation | {"depth_m": 0 * observation["depth_m"]}

    with knob_env(**{"cameras.size_px": [320, 240]}) as env:
        outcomes = (played(env, "knob-turn", "depth-only", n, without_mask) for n in range(12))
        seed = next(n for n, outcome in enumerate(outcomes) if outcome.success)  # one in four is
        assert played(env, "knob-turn", "depth-only", seed, without_depth).cause == "declined"


@pytest.mark.parametrize("fast", [True, False])
def test_depth_is_mostly_holes_on_a_black_knob(fast):
    settings = {"world.view_angle_deg": 0, "world.start_distance_m": 0.2, "perception": "oracle"}
    with gymnasium.make("gridpatrol/KnobTurn-v0", fast=fast, settings=settings) as env:
        env.reset(seed=0)
        assert all(
            max(s.handle.material.albedo) < 0.03 for s in env.unwrapped._world.cabinet.switches
        )
        observation, *_ = env.step(ArmCommand().to_action(KnobSettings().robot))
    is_read, is_knob = observation["depth_m"] > 0, observation["mask"] > 0
    assert is_read[is_knob].mean() < min(0.5, 0.7 * is_read[~is_knob].mean())


def test_random_words_knows_nothing_of_which_frames_are_alike():
    vectors = csr_array(np.eye(40, dtype=np.float32))
    localizer = RandomWordsLocalizer()
    localizer._rng = np.random.default_rng(0)
    scores = localizer._similarities(InvertedIndex(vectors), vectors)
    assert np.mean(scores.argmax(axis=1) == np.arange(40)) < 0.3  # the words would give 1


@pytest.mark.slow
def test_random_words_builds_another_map_than_the_words_do():
    def keyframes_m(localizer):
        settings = ROOM | {"cameras.size_px": [96, 72], "localizer": localizer}
        with gymnasium.make(
            "gridpatrol/RoomNavigation-v0", perception="blank", settings=settings
        ) as env:
            env.reset(seed=0)
            return env.get_wrapper_attr("localizer").map.poses

    assert not np.array_equal(keyframes_m("random-words"), keyframes_m("words"))
