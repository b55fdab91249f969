"""The default arm keeps to its limits, and works through any lens that is not refused."""

import gymnasium
import pytest

import gridpatrol
from gridpatrol.envs.base import Fidelity
from gridpatrol.errors import InputError
from gridpatrol.scenarios.assembly import assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.tasks import TASKS


def played(seed=0, **groups):
    settings = {"cameras": {"size_px": [160, 128]}} | groups
    (cell,) = read_one_scenario("knob-turn", as_overrides(settings, perception="oracle")).cells
    # gymnasium.make would refuse the impossible jobs.
    with assemble_env(cell, "train", fidelity=Fidelity(labels_only=True)) as env:
        controller = TASKS["knob-turn"].controllers["default"]()
        observation, info = env.reset(seed=seed)
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    return info["outcome"]


def check(task, **groups):
    (cell,) = read_one_scenario(task, as_overrides(groups)).cells
    cell.task.check(cell.template.usual)


@pytest.mark.slow
def test_a_tight_force_limit_makes_it_gentler():
    usual_n = played().metrics["peak_force_n"]
    gentle = played(rules={"force_limit_n": 12})
    assert gentle.success and gentle.metrics["peak_force_n"] < 0.8 * usual_n


def test_it_declines_a_force_limit_that_no_turn_could_meet():
    outcome = played(rules={"force_limit_n": 3})
    assert (outcome.cause, outcome.metrics["peak_force_n"]) == ("declined", 0)


def test_it_declines_a_knob_that_is_too_stiff_before_it_reaches_the_limit():
    outcome = played(world={"torque_nm": 1.5}, rules={"torque_limit_nm": 0.5})
    assert outcome.cause == "declined" and 0.4 < outcome.metrics["peak_torque_nm"] < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "groups",
    [
        {"world": {"torque_nm": 1.5}},
        {"world": {"torque_nm": 0.6}, "rules": {"torque_limit_nm": 0.79}},
    ],
    ids=["the stiffest knob", "the tightest limit"],
)
def test_a_job_that_is_not_refused_is_done(groups):
    check("knob-turn", **groups)
    assert played(**groups).success


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fov_deg", "size_px"), [(10, [160, 128]), (100, [32, 32]), (58, [32, 128])]
)
def test_it_works_at_the_ends_of_the_lenses(fov_deg, size_px):
    cameras = {"fov_deg": fov_deg, "size_px": size_px}
    check("knob-turn", cameras=cameras)
    assert played(cameras=cameras).success


@pytest.mark.parametrize(
    ("task", "groups", "reason"),
    [
        ("knob-turn", {"rules": {"torque_limit_nm": 0.5}}, "0.6 N m, the stiffest that is drawn"),
        ("switchover", {"world": {"torque_nm": 1.2}, "rules": {"torque_limit_nm": 1}}, "1.2 N m"),
        ("knob-turn", {"cameras": {"fov_deg": 10, "size_px": [64, 256]}}, "mm of the door"),
        ("switchover", {"cameras": {"fov_deg": 10, "size_px": [64, 256]}}, "impossible"),
        ("room-navigation", {"cameras": {"navigation_fov_deg": 10}}, "navigation_fov_deg"),
    ],
)
def test_an_impossible_job_is_refused_with_its_reason(task, groups, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        gridpatrol.run(task, out=tmp_path, episodes=1, settings=groups)


@pytest.mark.parametrize("name", ["KnobTurn", "Switchover"])
def test_the_briefing_carries_the_limits(name):
    settings = {"cameras.size_px": [32, 32], "rules": {"force_limit_n": 33, "torque_limit_nm": 0.9}}
    if name == "Switchover":
        settings |= {"localizer": "oracle", "world.cabinets_in_row": 6}
    with gymnasium.make(f"gridpatrol/{name}-v0", perception="blank", settings=settings) as env:
        briefing = env.reset(seed=0)[1]["briefing"]
    if name == "Switchover":
        briefing = briefing.at_door((1, 0, 0), 0)
    assert (briefing.force_limit_n, briefing.torque_limit_nm) == (33, 0.9)
