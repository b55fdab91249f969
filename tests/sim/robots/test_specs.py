"""An arm is data: a changed spec changes the motion, the judge and the briefing."""

import json

import gymnasium
import numpy as np
import pytest

import gridpatrol  # noqa: F401  (registers the envs)
from gridpatrol.api.list import built_in_text
from gridpatrol.bridges.protocol import encode
from gridpatrol.interfaces.kinematics import Kinematics
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.robots.cards import read_arm

TINY = {"cameras.size_px": [32, 32]}


@pytest.fixture
def edited(write):
    """Save the Panda's card, as `gridpatrol list` prints it, with some of its text replaced."""

    def save(changes):
        text = built_in_text("panda")
        for old, new in changes.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
        return {"robot": str(write(text))}

    return save


def test_an_arms_spec_sets_its_speed_its_opening_and_the_briefings_mount(edited):
    changes = {
        "format: 1": "hand: {max_mps: 0.05}",
        "max_opening_m: 0.08": "max_opening_m: 0.06",
        "[0, -0.055, -0.075], rpy_deg: [-15": "[0.01, -0.05, -0.07], rpy_deg: [-30",
    }
    with gymnasium.make(
        "gridpatrol/KnobTurn-v0", perception="blank", fast=True, settings=TINY | edited(changes)
    ) as env:
        first, info = env.reset(seed=0)
        for _ in range(10):
            last = env.step(np.array([0, 0, -1, 0, 0, 0, -1, 0, 0, 0], np.float32))[0]
    drop_m = first["hand_position_m"][2] - last["hand_position_m"][2]
    assert drop_m == pytest.approx(0.05, abs=0.005)
    assert last["opening_m"].item() == pytest.approx(0.06, abs=0.001)
    mount = info["briefing"].camera_mount
    np.testing.assert_allclose(mount[:3, 2:].T, [[0, 0.5, 0.866], [0.01, -0.05, -0.07]], atol=1e-3)
    sent = json.loads(encode({"briefing": info["briefing"]}))["briefing"]
    assert sent["robot"]["camera"]["rpy_deg"] == [-30, 0, 0]
    assert sent["camera_mount"]["shape"] == [4, 4]


@pytest.mark.slow
def test_the_default_controller_turns_the_knob_with_another_mount_and_speed(edited):
    changes = {"format: 1": "hand: {max_mps: 0.18}", "[0, -0.055, -0.075]": "[0.03, -0.06, -0.075]"}
    controller = TASKS["knob-turn"].controllers["default"]()
    with gymnasium.make("gridpatrol/KnobTurn-v0", fast=True, settings=edited(changes)) as env:
        observation, info = env.reset(seed=0)
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    assert info["outcome"].success


@pytest.mark.slow
def test_a_bases_spec_sets_its_speed_and_the_briefing(edited):
    settings = TINY | {"localizer": "oracle", "controller": "idle"}
    settings |= edited({"format: 1": "base: {max_mps: 0.2}"})
    with gymnasium.make(
        "gridpatrol/RoomNavigation-v0", perception="blank", settings=settings
    ) as env:
        assert env.reset(seed=0)[1]["briefing"].robot.base.max_mps == 0.2
        for _ in range(3):
            seen = env.step(np.array([1, 0, 0, 0, 0], np.float32))[0]
    assert seen["odometry"][0] == pytest.approx(0.2 * 0.25, rel=0.1)


def test_the_pandas_flange_is_where_its_maker_says_with_all_joints_at_zero(edited):
    card = edited({"format: 1": "hand: {link: panda_link8, fingertips: {}}"})
    hand = Kinematics(read_arm(card["robot"])).forward(np.zeros(7))[0]
    np.testing.assert_allclose(hand[:3, 3], (0.088, 0, 0.926), atol=1e-9)
