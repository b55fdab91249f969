"""Each example runs, and shows the effect of the thing that it is an example of."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.scenarios.suites import read_one_scenario
from gridpatrol.sim.worlds.pylon.world import build_world

EXAMPLES = Path(__file__).parents[1] / "examples"
CLIMB_MPS = 0.6 * 4  # what both climbers ask for, of the drone's greatest rate
TICK_S = 0.25


def scenario(name):
    return EXAMPLES / name / "scenario.yaml"


@pytest.fixture
def run(tmp_path_factory):
    def run_example(name, **arguments):
        out = tmp_path_factory.mktemp(name)
        results = gridpatrol.run(scenario(name), out=out, workers=1, **arguments)
        assert results.exit_status == 0, (out / "summary.md").read_text()
        return results.cells

    return run_example


def briefing_of(name):
    with gymnasium.make("gridpatrol/PylonInspection-v0", scenario=scenario(name)) as env:
        return env.reset(seed=0)[1]["briefing"]


def test_every_example_has_a_test_here():
    names = {path.parent.name.removesuffix("-task") for path in EXAMPLES.glob("*/scenario.yaml")}
    assert names == {test.split("_")[2] for test in globals() if test.startswith("test_the_")}


@pytest.mark.slow
def test_the_arm_example_turns_a_knob_with_the_default_controller(run):
    (cell,) = run("arm", settings={"perception": "oracle", "cameras.size_px": [160, 128]})
    assert (cell.causes, cell.metrics["grasps"].value) == ({}, 1)


@pytest.mark.slow
def test_the_camera_example_inspects_a_tower_through_its_calibrated_lens(run):
    assert briefing_of("camera").lens.focal_px == pytest.approx(1336 / 4, rel=0.01)
    (cell,) = run("camera", episodes=3)  # since rounding decides a few flights
    assert cell.metrics["success_rate"].value > 0.5, cell.causes


@pytest.mark.slow
def test_the_tower_example_inspects_the_strings_that_it_hangs_on_its_mesh(run):
    briefing = briefing_of("tower")
    assert (briefing.strings, briefing.voltage_kv) == (3, 220)
    (cell,) = run("tower")
    assert (cell.causes, cell.metrics["coverage"].value) == ({}, 1)


@pytest.mark.slow
def test_the_weather_example_flies_in_the_wind_of_the_day_that_it_draws(run):
    template = read_one_scenario(scenario("weather"), {}).cells[0].template
    seeds = {template.drawn(seed)["world.weather.time"][:5]: seed for seed in map(Seed, range(20))}
    worlds = {day: build_world(template.draw(seed).world, seed) for day, seed in seeds.items()}
    winds = {day: world.weather.wind_mps for day, world in worlds.items()}
    assert winds == {"07-15": 2, "07-16": 7}  # as in two-days.epw
    (cell,) = run("weather", settings={"rules.time_limit_s": 3})
    assert cell.metrics["iou.pylon"].value > 0.5


@pytest.mark.slow
def test_the_extends_example_is_the_camera_example_but_for_two_settings(run):
    base, top = (gridpatrol.plan(scenario(name)).scenarios[0] for name in ("camera", "extends"))
    changes = top.cells[0].identity().items()
    assert {key: value for key, value in changes if value != base.cells[0].identity()[key]} == {
        "world.lighting": "dusk",
        "cameras.drop_rate": 0,
    }
    (cell,) = run("extends", settings={"rules.time_limit_s": 1})
    assert [(found.metric, found.verdict) for found in cell.requirements] == [
        ("collisions", "pass")
    ]


def assert_3_m_apart(low, high):
    assert low.causes == high.causes == {"missed_string": 1}
    longer_s = high.metrics["time_s"].value - low.metrics["time_s"].value
    assert longer_s == pytest.approx(3 / CLIMB_MPS, abs=TICK_S)


@pytest.mark.slow
def test_the_controller_example_climbs_to_each_height_that_it_is_given(run):
    assert_3_m_apart(*run("controller"))


@pytest.mark.slow
def test_the_program_example_climbs_to_each_height_that_it_is_given(run):
    assert_3_m_apart(*run("program", vary={"controller_args.height_m": [8, 11]}))


@pytest.mark.slow
def test_the_ros2_example_flies_most_approaches_and_alike_on_one_worker_and_on_two(ros2, tmp_path):
    def rows(workers, episodes):
        out = tmp_path / str(workers)
        found = gridpatrol.run(scenario("ros2"), out=out, workers=workers, episodes=episodes)
        assert [r.traceback for r in found.cells[0].records if r.traceback] == []
        return found.cells[0].records, (out / "episodes.csv").read_text().splitlines()

    assert "gridpatrol" not in (EXAMPLES / "ros2/approach_node.py").read_text()
    (records, of_two), (_, of_one) = rows(2, 10), rows(1, 3)
    assert sum(record.status == "success" for record in records) >= 8
    assert of_one == of_two[:4]


@pytest.mark.slow
def test_the_model_example_finds_red_sheds_and_no_steel(run):
    (cell,) = run("model", settings={"fixed_views": 4})
    assert cell.not_predicted == ["pylon", "damper", "hardware", "conductor"]
    assert (cell.causes, cell.metrics["iou.pylon"].value) == ({"missed_string": 1}, 0)
    insulator = np.array(cell.records[0].fixed_confusion)[2]
    assert insulator[2] > 0.5 * insulator.sum()


@pytest.mark.slow
def test_the_localizer_example_drives_as_odometry_does_unless_its_wheels_are_misjudged(run):
    # It first turns to look at the floor, which takes no measure of the wheels.
    settings = {"rules.time_limit_s": 10, "cameras.size_px": [64, 48], "perception": "oracle"}
    cells = (
        *run("localizer", settings=settings | {"localizer": "odometry"}),
        *run("localizer", settings=settings, vary={"localizer_args.wheel_scale": [1, 0.3]}),
    )
    odometry, true, misjudged = (np.array(c.records[0].evidence.path_m[-1]) for c in cells)
    assert np.linalg.norm(true - odometry) < 0.01 < 0.05 < np.linalg.norm(misjudged - odometry)


@pytest.mark.slow
def test_the_own_task_example_needs_its_perception(run, tmp_path):
    (cell,) = run("own-task")
    assert cell.causes == {}
    assert cell.metrics["dial_share"].value > 0.2
    settings = {"perception": "blank", "rules.time_limit_s": 15}
    results = gridpatrol.run(
        scenario("own-task"), out=tmp_path, workers=1, episodes=1, settings=settings
    )
    assert results.cells[0].causes == {"no_photo": 1}


@pytest.mark.slow
def test_the_ticket_example_closes_a_sound_breaker_and_stops_at_a_stuck_one(run):
    cells = run("ticket", settings={"perception": "oracle", "cameras.size_px": [128, 96]})
    assert [cell.causes for cell in cells] == [{}, {}]
    assert [cell.metrics["steps_done"].value for cell in cells] == [4, 2]


@pytest.mark.slow
def test_the_door_example_turns_a_stiff_low_knob_and_waits_for_its_valve(run):
    (cell,) = run("door", settings={"cameras.size_px": [160, 120]})
    assert (cell.causes, cell.metrics["steps_done"].value) == ({}, 3)
    assert cell.metrics["peak_torque_nm"].value > 2.5  # the detent in door.yaml


@pytest.mark.slow
def test_check_shows_the_tensor_that_the_model_receives(cli):
    result = cli("check", EXAMPLES / "model/card.yaml")
    assert result.exit_code == 0
    assert "[1, 3, 256, 256] float32" in result.stdout
    assert "Not predicted by this model: pylon, damper, hardware, conductor." in result.stdout
    tensor = np.load("runs/check-card/inputs.npz")["images"]
    assert tensor[..., :25, :] == pytest.approx(114 / 255)  # the letterbox's bar
    assert tensor[..., 26:-26, :].std() > 0.05
    assert Path("runs/check-card/check.png").read_bytes().startswith(b"\x89PNG")
    assert cli("check", EXAMPLES / "model/card.yaml").exit_code == 0


@pytest.mark.slow
def test_the_room_example_finds_its_cabinet_from_an_unknown_start_past_a_person(run):
    (cell,) = run("room")
    assert (cell.causes, cell.metrics["false_loops"].value) == ({}, 0)
    assert cell.metrics["cabinets_in_keyframes"].value == 1
