"""Robots that cheat, and the built-in suites that must not let them through."""

import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.agents.pylon.cheats import CONSTANT_RISE_K
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.findings import severity
from gridpatrol.scenarios.inheritance import SUITES
from gridpatrol.scenarios.suites import read_suite
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.heat import fault_rise_k
from gridpatrol.sim.materials import Material
from gridpatrol.sim.weather import make_weather

GATES = [name for name in SUITES.paths() if "\nrequire:" in SUITES.paths()[name].read_text()]


@pytest.mark.slow
@pytest.mark.parametrize("suite", GATES)
def test_every_suite_with_requirements_fails_the_idle_robot(suite, tmp_path):
    """On its first scenario. An idle robot does in a second all that it ever does."""
    idle = {"controller": "idle", "perception": "blank", "rules.time_limit_s": 1}
    first = read_suite(suite, {})[0].name
    results = gridpatrol.run(
        suite,
        out=tmp_path,
        episodes=8,
        only=first,
        workers=1,
        settings=idle | {"cameras.size_px": [32, 32]},
    )
    assert results.verdict == "fail"


def test_ci_covers_every_task_and_bounds_success_and_safety_violations_in_each_cell():
    scenarios = read_suite("ci", {})
    assert {scenario.task.name for scenario in scenarios} == set(TASKS)
    for scenario in scenarios:
        allowed = 1 if scenario.name == "ci-field" else 0
        assert scenario.require["safety_violations"].max == allowed
        assert scenario.require["success_rate"].min >= 0.6


@pytest.mark.slow
def test_a_drone_that_flies_straight_at_the_tower_fails_ci_on_safety_in_the_field(tmp_path):
    reckless = {"controller": "creep", "perception": "blank", "cameras.size_px": [32, 32]}
    (cell,) = gridpatrol.run(
        "ci", out=tmp_path, episodes=4, only="ci-field", workers=1, settings=reckless
    ).cells
    assert {found.metric: found.verdict for found in cell.requirements}[
        "safety_violations"
    ] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize("fov_deg", [20, 40])
def test_creeping_straight_ahead_passes_at_most_one_approach_in_ten(fov_deg):
    """In the fast mode, whose rule asks least of a photograph."""
    settings, successes = {"goal": "approach", "cameras.fov_deg": fov_deg}, 0
    with gymnasium.make("gridpatrol/PylonInspection-v0", fast=True, settings=settings) as env:
        for number in range(40):
            observation, info = env.reset(seed=None if number % 20 else number)
            controller = TASKS["pylon-inspection"].controllers["creep"]()
            controller.reset(info["briefing"], 0)
            while "outcome" not in info:
                observation, *_, info = env.step(controller.act(observation))
            successes += info["is_success"]
    assert successes <= 4


@pytest.mark.slow
def test_a_constant_report_finds_every_fault_and_fails_on_its_false_alarms(tmp_path):
    cheat = {"controller": "constant-report", "perception": "blank", "cameras.size_px": [32, 32]}
    (cell,) = gridpatrol.run(
        "faults",
        out=tmp_path,
        episodes=4,
        workers=1,
        settings=cheat | {"world.hot_clamp_rise_k": 40},
    ).cells
    verdicts = {found.metric: found.verdict for found in cell.requirements}
    assert (cell.metrics["fault_recall"].value, verdicts["false_alarm_rate"]) == (1, "fail")


def test_the_faults_suite_gives_each_severity_band_a_third_so_a_constant_grade_is_at_chance():
    ((cell,),) = (scenario.cells for scenario in read_suite("faults", {}))
    grades, bands = [], cell.template.usual.rules.severity_k
    for number in range(300):
        world = cell.template.draw(Seed(number, "train")).world
        clamp = Material(0, (0, 0, 0), size_m=0.08, fault_rise_k=world.hot_clamp_rise_k)
        weather = make_weather(world, 0, np.random.default_rng(0))
        grades.append(severity(fault_rise_k(clamp, weather, world.current_a), bands))
    assert severity(CONSTANT_RISE_K, bands) in bands
    assert [grades.count(band) / 300 for band in bands] == pytest.approx([1 / 3] * 3, abs=0.08)
