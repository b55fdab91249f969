import json

import cv2
import numpy as np
import pytest

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.findings import finding_scores, read_report
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

LAUNCH_M = np.array([20.0, -5, 0])


@pytest.fixture(scope="module")
def world():
    """Twice the reference load, so that 5 K becomes 20."""
    return build_world(
        PylonWorldSettings(hot_clamps=2, hot_clamp_rise_k=5, current_a=800), Seed(0, "train")
    )


def places_m(world, is_hot):
    return [
        c.places_m[0] - LAUNCH_M for c in world.clamps if (c.material.fault_rise_k > 0) == is_hot
    ]


def scores(world, report, **rules):
    return finding_scores(read_report(report, 0)[0], world, LAUNCH_M, PylonRules(**rules))


def test_a_finding_counts_for_the_phase_that_it_is_nearest_to(world):
    (hot_m, _), (sound_m, *_) = places_m(world, True), places_m(world, False)
    report = [
        (hot_m + 1, 18),
        {"place_m": list(hot_m), "rise_k": 9},
        (sound_m, 30),
        (hot_m + 30, 30),
    ]
    found = scores(world, report)
    assert found.pop("place_error_m") > 5
    assert found == pytest.approx(
        {
            "faults": 2,
            "faults_missed": 1,
            "fault_recall": 0.5,
            "fault_recall.15_to_30k": 0.5,
            "false_alarms": 2,
            "false_alarm_rate": 1,
        }
        | {"severity_accuracy": 1, "rise_error_k": 2}
    )


def test_the_bands_and_the_least_fault_are_the_scenarios(world):
    report = [(place_m, 18) for place_m in places_m(world, True)]
    assert scores(world, report, severity_k={"mild": 1, "grave": 19})["severity_accuracy"] == 0
    found = scores(world, report, least_fault_k=25)
    assert (found["faults"], found["false_alarms"], "fault_recall" in found) == (0, 0, False)


def test_a_controller_with_no_report_finds_nothing(world):
    assert scores(world, None)["fault_recall"] == 0


@pytest.mark.parametrize("report", ["hot", [((1, 2), 3)], [((1, 2, 3), float("nan"))]])
def test_a_malformed_report_says_what_one_looks_like(report):
    with pytest.raises(ValueError, match="place_m"):
        read_report(report, 0)


@pytest.mark.slow
def test_the_shipped_system_finds_hot_clamps_at_night(tmp_path):
    (cell,) = gridpatrol.run(
        "faults", out=tmp_path, episodes=1, settings={"world.hot_clamp_rise_k": 40}
    ).cells
    assert (cell.metrics["fault_recall"].value, cell.metrics["false_alarms"].value) == (1, 0)
    (path,) = tmp_path.glob("photos/*/findings.json")
    for clamp in json.loads(path.read_text())["findings"]:
        raw = cv2.imread(str(path.with_name(clamp["file"].replace(".png", "-raw.png"))), -1)
        left, top, right, bottom = (max(round(edge), 0) for edge in clamp["box_px"])
        assert (clamp["ruling"], raw[top:bottom, left:right].max()) == ("found", raw.max())
