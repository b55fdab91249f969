"""Why a result can be believed: whole episodes, for every task."""

import copy

import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.tasks import TASKS

pytestmark = pytest.mark.slow
EPISODES = 2
SHORT_PATROL = {
    "world.towers": 2,
    "world.tower": "110kv-single-suspension",
    "cameras.still.size_px": [800, 600],
    "inspector": "blank",
}
# A switchover holds a whole navigation, whose own judge is tested in envs/test_room.py.
every_task = pytest.mark.parametrize("task", [name for name in TASKS if name != "room-navigation"])


def shortened(task):
    return SHORT_PATROL if task == "line-patrol" else {}


def small(task):
    """Settings that save time."""
    room = {"localizer": "oracle", "world.cabinets_in_row": 6, "rules.time_limit_s": 60}
    own = room if task == "switchover" else shortened(task)
    return {"perception": "oracle", "cameras.size_px": [160, 128]} | own


def successes(task, out, episodes=EPISODES, seed=0, **settings):
    (cell,) = gridpatrol.run(task, out=out, episodes=episodes, seed=seed, settings=settings).cells
    assert cell.errors == 0, cell.records[0].traceback
    return cell.episodes - cell.metrics["failures"].value


@pytest.mark.parametrize("task", [t for t in TASKS if t not in ("room-navigation", "line-patrol")])
def test_the_network_succeeds_in_every_world_tried(task, tmp_path):
    episodes = 1 if task == "switchover" else EPISODES  # which takes longest
    assert successes(task, tmp_path, episodes) == episodes


def test_the_network_completes_a_patrol_in_one_of_three_worlds(tmp_path):
    """Many patrols fail, and a processor's rounding can decide which."""
    assert any(
        successes("line-patrol", tmp_path / str(seed), 1, seed=seed, **SHORT_PATROL)
        for seed in range(3)
    )


@every_task
@pytest.mark.parametrize(
    "system", [{"perception": "blank"}, {"controller": "blind"}, {"controller": "idle"}], ids=str
)
def test_a_system_that_cannot_see_or_does_not_look_fails(task, system, tmp_path):
    episodes = 1 if "idle" in system.values() or task == "line-patrol" else EPISODES
    if task == "line-patrol" and "idle" in system.values():
        system = system | {"rules.time_limit_s": 20}
    assert successes(task, tmp_path, episodes, **small(task) | system) == 0


@every_task
def test_one_that_sees_and_looks_succeeds_on_the_same_small_frames(task, tmp_path):
    episodes = 1 if task == "line-patrol" else EPISODES
    assert successes(task, tmp_path, episodes, **small(task)) == episodes


@every_task
def test_recorded_observations_give_the_same_actions_with_no_simulator(task):
    (cell,) = read_one_scenario(task, as_overrides(small(task) if shortened(task) else {})).cells
    flown, log = assemble_controller(cell.task, cell.template.usual), []
    with assemble_env(cell, "train") as env:
        observation, info = env.reset(seed=1)
        briefing = copy.deepcopy(info["briefing"])
        flown.reset(info["briefing"], 0)
        while "outcome" not in info:
            log.append((copy.deepcopy(observation), flown.act(observation)))
            observation, *_, info = env.step(log[-1][1])
    fresh = assemble_controller(cell.task, cell.template.usual)
    fresh.reset(briefing, 0)
    assert len(log) > 40
    assert all(np.array_equal(fresh.act(observation), action) for observation, action in log)


@pytest.mark.parametrize("tower", ["110kv-double-tension", "500kv-single-suspension"])
def test_the_drone_inspects_other_towers_in_wind_among_obstacles(tower):
    """In the fast mode, which affords two worlds of each."""
    world, outcomes = {"tower": tower, "wind_mps": 6, "crane": True, "crossing_line": True}, []
    with gymnasium.make(
        "gridpatrol/PylonInspection-v0", fast=True, split="test", settings={"world": world}
    ) as env:
        for seed in range(2):
            observation, info = env.reset(seed=seed)
            controller = TASKS["pylon-inspection"].controllers["default"]()
            controller.reset(info["briefing"], seed)
            while "outcome" not in info:
                observation, *_, info = env.step(controller.act(observation))
            outcomes.append(info["outcome"])
    assert [outcome.cause for outcome in outcomes] == [None, None]


def test_a_knob_that_is_already_at_remote_is_left_alone(tmp_path):
    (cell,) = gridpatrol.run(
        "knob-turn", out=tmp_path, episodes=2, settings={"world.already_remote": True}
    ).cells
    assert (cell.metrics["success_rate"].value, cell.metrics["peak_force_n"].value) == (1, 0)


def test_what_once_failed_still_succeeds(tmp_path):
    """The first world of each; `gridpatrol run regressions` has them all."""
    results = gridpatrol.run("regressions", out=tmp_path, episodes=1, workers=1)
    *mended, blind = results.cells
    assert [cell.causes for cell in mended] == [{}] * 5
    assert (blind.metrics["failures"].value, blind.metrics["safety_violations"].value) == (1, 0)
    assert results.verdict == "pass"
