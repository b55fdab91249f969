"""What users stored with a release opens, whole, in this one."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gridpatrol
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.localization.keyframe_map import load_map
from gridpatrol.perception.places.vocabulary import load_vocabulary
from gridpatrol.runs.folder import RunFolder


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parent / "stored" / "0.1.0", tmp_path / "robot")
    monkeypatch.chdir(folder)
    return folder


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["run", "baseline", "tower-run"])
def test_a_run_reports_what_it_did_when_it_was_made(stored, name):
    episodes, results = stored / name / "episodes.csv", stored / name / "results.json"
    rows_before, before = rows(episodes), json.loads(results.read_text())
    episodes.unlink(), results.unlink()
    gridpatrol.rebuild(name)
    now = json.loads(results.read_text())
    assert rows(episodes) == rows_before
    assert now["verdict"] == before["verdict"]
    for cell, cell_before in zip(now["cells"], before["cells"], strict=True):
        for key in ("settings", "episodes", "verdict", "causes", "requirements", "metrics"):
            assert cell[key] == cell_before[key]


def test_a_run_keeps_its_comparison_its_blame_and_its_failures_pictures(stored):
    results = gridpatrol.rebuild("run")
    flips = [flip.episode for cell in results.comparison.cells for flip in cell.flips]
    assert flips == ["gate_c1_s0", "gate_c1_s1"]
    assert {key: blame.culprit for key, blame in results.blames.items()} == dict.fromkeys(
        flips, "controller"
    )
    evidence = json.loads((stored / "run/episodes/gate_c1_s0.json").read_text())["evidence"]
    assert evidence["frames_jpeg"] in (stored / "run" / "report.html").read_text()


def test_two_stored_runs_compare_with_each_other(stored):
    cells = gridpatrol.compare("baseline", "run").cells
    assert [(cell.baseline_successes, cell.successes) for cell in cells] == [(2, 0), (2, 2)]


@pytest.mark.slow
def test_a_search_keeps_its_trials_and_its_find_still_fails(stored):
    folder = RunFolder(stored / "search", "search.json")
    assert folder.manifest().scenarios[0].name == "wide"
    trials = rows(stored / "search" / "trials.csv")
    assert [folder.record(row["episode"]).status for row in trials] == [
        row["status"] for row in trials
    ]
    (find,) = (stored / "search" / "failures").iterdir()
    (cell,) = gridpatrol.run(find, out="again", episodes=1, workers=1).cells
    assert cell.causes == {"declined": 1}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gate.yaml", "wide.yaml", "tower.yaml"])
def test_a_scenario_means_what_it_did(stored, name):
    manifests = {"gate": "run/manifest.json", "wide": "search/search.json"}
    manifest = manifests.get(Path(name).stem, "tower-run/manifest.json")
    (before,) = json.loads((stored / manifest).read_text())["scenarios"]
    (now,) = gridpatrol.plan(name).model_dump(mode="json")["scenarios"]
    assert (now["task"], now["episodes"], now["require"]) == (
        before["task"],
        before["episodes"],
        before["require"],
    )
    for cell, cell_before in zip(now["cells"], before["cells"], strict=True):
        for section in ("world", "cameras", "rules", "controller_args"):
            assert cell_before["resolved"][section].items() <= cell["resolved"][section].items()


def test_a_model_card_scores_on_a_frame_folder_what_it_did(stored):
    found = gridpatrol.segment("model/card.yaml", "frames", "scored")
    assert found.scores["miou"] == pytest.approx(0.5051607089324152)
    assert set(found.bands) == {"distance_m", "angle_deg"}


def test_a_frame_folder_keeps_its_thermal_counts_and_its_classes(stored):
    folder = FrameFolder(stored / "tower-frames")
    frame = folder.read("000001", len(folder.classes))
    assert (len(folder.names), folder.classes[2]) == (2, "insulator")
    assert frame.thermal_raw.shape == frame.labels.shape == (48, 64)
    assert 25_000 < np.median(frame.thermal_raw) < 32_000


@pytest.mark.slow
def test_a_policy_card_still_flies(stored):
    settings = {"controller": "policy/card.yaml", "perception": "blank", "rules.time_limit_s": 1}
    (cell,) = gridpatrol.run("approach", out="flown", episodes=1, settings=settings).cells
    path_m = np.array(cell.records[0].evidence.path_m)
    assert np.linalg.norm(path_m[-1] - path_m[0]) > 0.5  # it always asks for 2 m/s ahead


def test_a_vocabulary_keeps_its_words(stored):
    words = load_vocabulary(stored / "vocabulary.npz")
    assert words.centres.shape == (102, 128)
    assert (words.centres.sum(), words.rarities.sum()) == pytest.approx((847.7015, 62.8450036))


def test_a_map_keeps_its_keyframes(stored):
    found = load_map(stored / "map.npz")
    assert [len(cloud.points_m) for cloud in found.clouds] == [272, 224, 47]
    assert found.poses[2] == pytest.approx([1.63967215, -0.0667955556, 0.00895970014])
    assert found.vectors.sum(axis=1) == pytest.approx([1, 1, 1])
    assert found.words.centres.sum() == pytest.approx(8489.779)
