"""A robot is data: a changed spec changes the motion, the judge and the briefing."""

import json
import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import gridpatrol  # noqa: F401  (registers the envs)
from gridpatrol.bridges.program import _to_json
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.robots import cards
from gridpatrol.sim.robots.kinematics import Kinematics

TINY = {"cameras.size_px": [32, 32]}


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Read a shipped card with some of its text replaced."""
    shipped = Path(cards.__file__).parent
    monkeypatch.setattr(cards, "__file__", str(tmp_path / "__init__.py"))

    def read(name, changes):
        text = (shipped / f"{name}.yaml").read_text()
        for old, new in changes.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
        (tmp_path / f"{name}.yaml").write_text(text)
        return cards.shipped_robot(name, DroneSpec if name == "x500" else ArmSpec)

    return read


@pytest.fixture
def fly(edited, monkeypatch):
    """Hold one action, then finish. Return the briefing, the last observation and the outcome."""

    def run(changes, climb, ticks):
        monkeypatch.setattr(FlightSettings, "robot", edited("x500", changes))
        settings = {"cameras.size_px": [64, 64], "world.wind_mps": 0, "goal": "approach"}
        with gymnasium.make(
            "gridpatrol/PylonInspection-v0", perception="oracle", fast=True, settings=settings
        ) as env:
            briefing = env.reset(seed=0)[1]["briefing"]
            for tick in range(1, ticks + 1):
                action = np.array([0, 0, climb, 0, 1, 0, tick == ticks, 0], np.float32)
                observation, *_, info = env.step(action)
        return briefing, observation, info["outcome"]

    return run


def test_a_drones_limits_set_the_flight_and_the_briefing(fly):
    changes = {"max_climb_mps: 4": "max_climb_mps: 1", "max_gimbal_deg: 35": "max_gimbal_deg: 20"}
    briefing, seen, _ = fly(changes, climb=1, ticks=12)
    assert briefing.robot.max_climb_mps == 1
    assert seen["velocity_mps"][2] == pytest.approx(1, abs=0.2)
    assert seen["gimbal_pitch_rad"].item() == pytest.approx(math.radians(20), abs=0.01)


def test_a_drone_heavier_than_its_thrust_falls(fly):
    _, seen, _ = fly({"mass_kg: 2.064": "mass_kg: 6"}, climb=0, ticks=2)
    most_thrust_n = 4 * 8.549e-6 * 1000**2
    assert seen["velocity_mps"][2] == pytest.approx((most_thrust_n / 6 - 9.81) / 2, abs=0.25)


def test_larger_propellers_leave_the_judge_less_clearance(fly):
    usual, wide = (
        fly({"diameter_m: 0.279": f"diameter_m: {diameter_m}"}, climb=0, ticks=1)[2].metrics
        for diameter_m in (0.279, 1.279)
    )
    assert usual["least_clearance_m"] - wide["least_clearance_m"] == pytest.approx(0.5, abs=1e-3)


def test_an_arms_spec_sets_its_speed_its_opening_and_the_briefings_mount(edited, monkeypatch):
    changes = {
        "max_mps: 0.25": "max_mps: 0.05",
        "max_opening_m: 0.08": "max_opening_m: 0.06",
        "[0, -0.055, -0.075], rpy_deg: [-15": "[0.01, -0.05, -0.07], rpy_deg: [-30",
    }
    monkeypatch.setattr(KnobSettings, "robot", edited("panda", changes))
    with gymnasium.make(
        "gridpatrol/KnobTurn-v0", perception="blank", fast=True, settings=TINY
    ) as env:
        first, info = env.reset(seed=0)
        for _ in range(10):
            last = env.step(np.array([0, 0, -1, 0, 0, 0, -1, 0, 0, 0], np.float32))[0]
    drop_m = first["hand_position_m"][2] - last["hand_position_m"][2]
    assert drop_m == pytest.approx(0.05, abs=0.005)
    assert last["opening_m"].item() == pytest.approx(0.06, abs=0.001)
    mount = info["briefing"].camera_mount
    np.testing.assert_allclose(mount[:3, 2:].T, [[0, 0.5, 0.866], [0.01, -0.05, -0.07]], atol=1e-3)
    sent = json.loads(json.dumps(info["briefing"], default=_to_json))
    assert sent["robot"]["camera"]["rpy_deg"] == [-30, 0, 0]
    assert sent["camera_mount"]["shape"] == [4, 4]


@pytest.mark.slow
def test_the_default_controller_turns_the_knob_with_another_mount_and_speed(edited, monkeypatch):
    changes = {"max_mps: 0.25": "max_mps: 0.18", "[0, -0.055, -0.075]": "[0.03, -0.06, -0.075]"}
    monkeypatch.setattr(KnobSettings, "robot", edited("panda", changes))
    controller = TASKS["knob-turn"].controllers["default"]()
    with gymnasium.make("gridpatrol/KnobTurn-v0", perception="oracle", fast=True) as env:
        observation, info = env.reset(seed=0)
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    assert info["outcome"].success


@pytest.mark.slow
def test_a_bases_spec_sets_its_speed_and_the_briefing(edited, monkeypatch):
    monkeypatch.setattr(RoomSettings, "robot", edited("panda", {"max_mps: 1\n": "max_mps: 0.2\n"}))
    settings = TINY | {"localizer": "oracle", "controller": "idle"}
    with gymnasium.make(
        "gridpatrol/RoomNavigation-v0", perception="blank", settings=settings
    ) as env:
        assert env.reset(seed=0)[1]["briefing"].robot.base.max_mps == 0.2
        for _ in range(3):
            seen = env.step(np.array([1, 0, 0, 0, 0], np.float32))[0]
    assert seen["odometry"][0] == pytest.approx(0.2 * 0.25, rel=0.1)


def test_the_pandas_flange_is_where_its_maker_says_with_all_joints_at_zero(edited):
    hand = Kinematics(edited("panda", {"[0, 0, 0.1122]": "[0, 0, 0]"})).forward(np.zeros(7))[0]
    np.testing.assert_allclose(hand[:3, 3], (0.088, 0, 0.926), atol=1e-9)
