import csv
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

SHORT = "task: pylon-inspection\nperception: blank\nepisodes: 2\nrules: {time_limit_s: 1}\n"


@pytest.mark.slow
def test_smoke_passes_and_prints_nothing_of_its_libraries(tmp_path):
    command = [Path(sys.executable).with_name("gridpatrol"), "run", "smoke"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "bullet" not in (done.stdout + done.stderr).lower()
    (folder,) = (tmp_path / "runs").iterdir()
    results = json.loads((folder / "results.json").read_text())
    assert (results["format"], results["verdict"]) == (1, "pass")
    for cell in results["cells"]:
        miou = cell["metrics"]["miou"]
        assert miou["low"] < miou["value"] < miou["high"] and miou["value"] > 0.3


@pytest.mark.slow
def test_running_needs_no_torch_and_rendering_no_pybullet(tmp_path):
    script = (
        "import sys, gridpatrol; gridpatrol.render('pylon-inspection', 'view');"
        "assert 'pybullet' not in sys.modules;"
        "import gymnasium; gymnasium.make('gridpatrol/KnobTurn-v0').reset();"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("requirement", "status", "words"),
    [
        ("", 0, "NOT JUDGED Nothing was required"),
        ("collisions: {max: 0}", 0, "PASS"),
        ("failures: {max: 0}", 1, "failures is 2, and must be at most 0"),
        ("success_rate: {min: 0.5}", 3, "too few episodes"),
        ("success_rate: {min: 0.5}, failures: {max: 0}", 1, "FAIL"),
    ],
)
def test_the_exit_status_follows_the_verdict(cli, write, requirement, status, words):
    result = cli("run", write(f"{SHORT}require: {{{requirement}}}"), "--workers", 1)
    assert result.exit_code == status
    assert words in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "smok"], 'Did you mean "smoke"'),
        (["run", "smoke", "gone.yaml"], "gone.yaml: there is no such file"),
        (["run", "smoke", "smoke"], 'another "name"'),
        (["run", "smoke", "--episodes", "0"], "--episodes 0: "),
        (["run", "smoke", "--workers", "0"], "at least one worker"),
        (["run", "smoke", "--set", "world.wind_mps"], "expected KEY=VALUE"),
        (["run", "smoke", "--set", "world.wind_mph=3"], "--set world.wind_mph=3: unknown key"),
        (["run", "pylon-inspection", "--vary", "world.lighting=noon,nite"], 'cannot be "nite"'),
        (["dataset", "pylon-inspection", "--split", "val", "--out", "d"], '"train" or "test"'),
        (["segment", "fusion", ".", "--out", "s"], "no pictures"),
        (["train", "fusion", "--set", "stepz=1", "--out", "t"], 'Did you mean "steps"'),
        (["run", "ci", "--shard", "1/2"], "cannot be combined with --shard"),
        (["run", "smoke", "--shard", "0/2"], "I from 1 to N"),
        (["run", "smoke", "--baseline", "."], "not a run folder"),
        (["report", "."], "not a run folder"),
        (["replay", ".", "x"], "not a run folder"),
        (["list", "fuson"], 'Did you mean "fusion"'),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path, words, message):
    result = cli(*words)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_a_listed_suite_is_a_start_for_ones_own(cli, write, tmp_path):
    assert {"smoke", "fusion", "oracle"} <= set(cli("list").stdout.split())
    mine = write(cli("list", "pylon-inspection").stdout)
    for seed in (1, 2):  # a second render replaces the first
        assert cli("render", mine, "--out", "view", "--seed", seed).exit_code == 0
    thermal = cv2.imread(str(tmp_path / "view/thermal.png"), cv2.IMREAD_UNCHANGED)
    assert (thermal.dtype, thermal.shape) == (np.uint16, (256, 320))
    assert 270 < np.median(thermal) * 0.01 < 320
    assert set(np.unique(cv2.imread(str(tmp_path / "view/labels.png")))) == set(range(6))


@pytest.mark.slow
def test_a_dataset_is_scored_by_the_shipped_model_and_by_a_copy_of_its_card(cli, write, tmp_path):
    size = "cameras.size_px=[640,480]"
    cli(
        "dataset",
        "pylon-inspection",
        "--frames",
        14,
        "--split",
        "test",
        "--set",
        size,
        "--out",
        "d",
    )
    card = write(cli("list", "model:fusion").stdout)

    def miou(model, out):
        assert cli("segment", model, "d", "--out", out).exit_code == 0
        assert len(list((tmp_path / out / "masks").iterdir())) == 14
        return json.loads((tmp_path / out / "scores.json").read_text())["miou"]

    assert (miou("oracle", "a"), miou("blank", "b")) == (1, 0)
    assert miou("fusion", "c") == miou(card, "e") > 0.6


@pytest.mark.slow
def test_the_shipped_model_finds_insulators_in_real_photos(cli, real_data, tmp_path):
    photos = real_data / "pylon-photos"
    assert (
        "Thermal was absent for 30 of 30" in cli("segment", "fusion", photos, "--out", "s").stdout
    )
    found = []
    with (photos / "insulator-boxes.csv").open() as file:
        for name, *box in list(csv.reader(file))[1:]:
            mask = cv2.imread(str(tmp_path / "s/masks" / f"{Path(name).stem}.png"), 0)
            left, top, right, bottom = (int(float(edge)) for edge in box)
            found.append(np.mean(mask[top:bottom, left:right] == 2) >= 0.05)
    assert np.mean(found) >= 0.6


@pytest.mark.slow
def test_knob_scores_are_broken_down_by_distance_and_angle(cli, tmp_path):
    cli("dataset", "knob-turn", "--frames", 24, "--split", "test", "--out", "d")
    assert "distance_m" in cli("segment", "knob", "d", "--out", "s").stdout
    scores = json.loads((tmp_path / "s/scores.json").read_text())
    assert scores["miou"] == (scores["iou.background"] + scores["iou.knob"]) / 2 > 0.9
    for column in ("distance_m", "angle_deg"):
        assert sum(band["frames"] for band in scores["by"][column]) == 24
        assert len({band["scores"]["f1.knob"] for band in scores["by"][column]}) >= 3


def test_labels_with_the_papers_five_classes_in_any_order_are_scored_on_its_four(cli, tmp_path):
    cli("dataset", "pylon-inspection", "--frames", 1, "--split", "test", "--out", "d")
    path = str(tmp_path / "d/labels/000000.png")
    cv2.imwrite(path, np.array([0, 4, 3, 2, 1, 0], np.uint8)[cv2.imread(path, 0)])
    (tmp_path / "d/classes.txt").write_text("background\nhardware\ndamper\ninsulator\npylon")
    assert "taken as background: conductor" in cli("segment", "fusion", "d", "--out", "s").stdout
    scores = json.loads((tmp_path / "s/scores.json").read_text())
    assert scores["mean_over"] == ["hardware", "damper", "insulator", "pylon"]
    assert scores["iou.pylon"] > 0.5


def test_render_keeps_a_folder_that_only_looks_like_its_own(cli, write):
    mine = write("mine", "view/sheet.png")
    assert cli("render", "knob-turn", "--out", "view").exit_code == 2
    assert mine.read_text() == "mine"


def test_black_and_white_masks_are_refused_and_one_photo_is_not(cli, tmp_path):
    cli("dataset", "knob-turn", "--frames", 1, "--split", "test", "--out", "d")
    path = str(tmp_path / "d/labels/000000.png")
    cv2.imwrite(path, 255 * cv2.imread(path, 0))
    assert "only 0 and 255" in cli("segment", "knob", "d", "--out", "s").stderr
    assert cli("segment", "knob", "d/rgb/000000.png", "--out", "s").exit_code == 0


def test_a_dry_run_lists_the_cells_and_writes_nothing(cli, tmp_path):
    result = cli(
        "run",
        "knob-turn",
        "--vary",
        "world.lighting=dim,glare",
        "--set",
        "episodes={min: 3, max: 9}",
        "--dry-run",
    )
    assert "knob-turn, world.lighting=glare: 3 to 9 episodes" in result.stdout
    assert "2 cells, 6 to 18 episodes" in result.stdout
    assert (result.exit_code, list(tmp_path.iterdir())) == (0, [])
