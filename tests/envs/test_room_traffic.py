"""Obstacles that are not on the plan, the walking person, and what a worker keeps of a room."""

import gymnasium
import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.worlds.room.clutter import draw_clutter
from gridpatrol.sim.worlds.room.layout import draw_layout
from gridpatrol.sim.worlds.room.person import Person

SMALL = {"world.cabinets_in_row": 6, "localizer": "oracle", "cameras.size_px": [160, 120]}
SEED = 5003


def make(settings, **options):
    return gymnasium.make("gridpatrol/RoomNavigation-v0", settings=SMALL | settings, **options)


@pytest.mark.parametrize("number", range(3))
def test_clutter_stands_clear_of_the_plan_and_some_of_it_is_in_the_way(number):
    layout = draw_layout(10, 0.8, rng := np.random.default_rng(number))
    start, stand = layout.roadmap.nearest(np.array([-5, 3.5])), layout.stand(9)
    discs_m = draw_clutter(layout, 4, start, stand, rng).discs_m
    assert len(discs_m) == 4 and (layout.plan.room_m(discs_m) > discs_m[:, 2]).all()
    gaps_m = np.linalg.norm(layout.route_m(start, stand)[:, None] - discs_m[:, :2], axis=2)
    assert (gaps_m - discs_m[:, 2]).min() < 0.4  # half the base's width


def test_a_person_comes_close_and_walks_on_but_touches_neither_robot_nor_room():
    plan, robot_m = draw_layout(8, 0.8, rng := np.random.default_rng(0)).plan, np.array([-2.0, 0])
    person, path_m = Person(plan, np.zeros((0, 3)), robot_m, np.array([2.0, 0]), rng), []
    for _ in range(240):
        person.walk(0.25, np.array([robot_m, robot_m]))
        path_m.append(person.pose[:2])
    assert 0.9 < np.linalg.norm(path_m - robot_m, axis=1).min() < 1.3
    assert plan.room_m(np.array(path_m)).min() > 0.27
    assert 30 < np.linalg.norm(np.diff(path_m, axis=0), axis=1).sum() < 1.5 * 60


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "seed", "thing"),
    [
        ({"world.unlisted_obstacles": 2}, 5008, "not on the plan"),
        ({"world.person": True}, SEED, "the person"),
    ],
)
def test_the_base_avoids_by_depth_what_it_hits_without(settings, seed, thing):
    def outcome(env, depth_gain):
        observation, info = env.reset(seed=seed)
        (controller := TASKS["room-navigation"].controllers["default"]()).reset(info["briefing"], 0)
        while "outcome" not in info:
            seen = observation | {"depth_m": depth_gain * observation["depth_m"]}
            observation, *_, info = env.step(controller.act(seen))
        return info["outcome"]

    with make(settings, fast=True) as env:
        assert "rgb" not in env.observation_space.spaces
        blind = outcome(env, 0)
        assert blind.cause == "collision" and thing in blind.reason.text
        assert outcome(env, 1).success


def test_another_visit_has_the_same_room_and_another_job():
    with make({"world.start": "unknown"}, fast=True) as env:
        (_, first), room = env.reset(seed=SEED), env.unwrapped._world.room
        _, second = env.reset()
        assert env.unwrapped._world.room is room and env.unwrapped.world_seed == Seed(
            SEED, "train", 1
        )
    assert np.abs(first["pose"] - second["pose"]).max() > 0.1
    assert first["briefing"].start is None


@pytest.mark.slow
def test_an_episode_is_the_same_whatever_was_played_and_scribbled_on_before():
    def start(seed, **changes):
        with make({"localizer": "words", "cameras.size_px": [64, 48]} | changes) as env:
            observation, info = env.reset(seed=seed)
            lap, found = info["briefing"].lap, env.get_wrapper_attr("localizer").map
            seen = [a.tobytes() for a in (*observation.values(), lap.rgb, lap.steps, found.poses)]
            lap.rgb[:], lap.steps[:], found.poses[:] = 0, 0, 0
        return seen

    fresh = start(SEED + 1, **{"world.lighting": "dim"})
    assert start(SEED + 1, **{"world.person": True}) != fresh
    assert start(SEED + 1, **{"world.lighting": "dim"}) == fresh
    assert start(SEED + 1, **{"cameras.depth_noise": 3})[-1] != fresh[-1]
