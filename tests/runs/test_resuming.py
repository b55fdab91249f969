"""A folder never holds episodes of two systems, and no episode depends on another."""

import json
import os
import random
import shutil
import sys

import numpy as np
import pytest

import gridpatrol
from gridpatrol.runs.execution import episode_worker as worker_process
from gridpatrol.runs.execution.named_files import named_files
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.inputs import InputFile, first_conflict

SCENARIO = """
task: knob-turn
episodes: 2
perception: blank
controller: mine.py:Mine
cameras: {size_px: [32, 32]}
rules: {time_limit_s: 1}
world: {already_remote: true}
"""
# The knob is already at remote, so finishing succeeds and declining fails.
CONTROLLER = """
import os, pathlib, sys
HERE = pathlib.Path(__file__).parent
{top}

class Mine:
    def __init__(self, **arguments):
        self.arguments = arguments

    def reset(self, briefing, seed):
        self.declines = bool({declines})

    def act(self, observation):
        return [0] * 7 + [not self.declines, self.declines, {wobble}]
"""
PROGRAM = """
import json, pathlib, sys
here = pathlib.Path(__file__).parent
declines = (here / "data" / "weights.txt").read_text() == "1"
for line in sys.stdin:
    print("asked", file=(here / "log.txt").open("a"))
    print(json.dumps({"action": [0] * 7 + [int(not declines), int(declines), 0]}), flush=True)
"""


@pytest.fixture
def team(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_team(declines="False", top="", wobble="0", lines=""):
        write(CONTROLLER.format(top=top, declines=declines, wobble=wobble), "team/mine.py")
        return write(SCENARIO + lines, "team/s.yaml")

    return write_team


def run(scenario, out="out", **arguments):
    return gridpatrol.run(scenario, out=out, **{"workers": 1} | arguments)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_change_to_any_file_that_the_code_reached_is_refused(team, write, tmp_path, monkeypatch):
    """None of the changes alters an episode, so only their hashes can show them."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    top = """
import cv2
sys.path.append(str(HERE.parent / "lib"))
import helper
(HERE / ("opened" + ".txt")).read_text()
cv2.imread(str(HERE / "data" / "by-c.png"))
log = (HERE / "log.txt").open("a")
print(len((HERE / "log.txt").read_text()), file=log)
"""
    scenario = team(top=top, lines="controller_args: {weights: plain.bin}")
    names = ("lib/helper.py", "team/opened.txt", "team/data/by-c.png", "plain.bin")
    for name in (*names, "team/unrelated.txt"):
        write("0", name)
    assert run(scenario, episodes=1).reused == 0
    manifest, before = RunFolder(tmp_path / "out").manifest(), snapshot(tmp_path / "out")
    assert {file.path for file in manifest.inputs if file.sha256} == {
        str(tmp_path / name) for name in names
    }
    for name in names:
        write("1", name)
        with pytest.raises(gridpatrol.InputError, match=name):
            RunFolder(tmp_path / "out").check_resumable(manifest)
        write("0", name)
    write("00", "lib/helper.py")
    with pytest.raises(gridpatrol.InputError, match=r"helper\.py, which your code reads"):
        run(scenario)
    assert snapshot(tmp_path / "out") == before

    write("0", "lib/helper.py"), write("1", "team/unrelated.txt")
    assert run(scenario).reused == 1
    # Three rehearsals, two episodes and the one that was played again: no line is lost.
    assert len((tmp_path / "team/log.txt").read_text().split()) == 6


@pytest.mark.slow
def test_a_change_that_no_file_shows_is_found_by_playing_an_episode_again(
    team, tmp_path, monkeypatch
):
    ranged = "controller_args: {x: {uniform: [0, 1]}}"
    scenario = team('self.arguments["x"] > 1', wobble='float(os.environ["GAIN"])', lines=ranged)
    monkeypatch.setenv("GAIN", "0")
    failing = {"controller_args.x": 2}
    run(scenario, episodes=1, settings=failing)
    gridpatrol.search(scenario, "found", budget=1, workers=1)
    before = snapshot(tmp_path / "out")
    monkeypatch.setenv("GAIN", "0.001")  # which changes an action, and nothing that the robot does
    for resume in (
        lambda: run(scenario, settings=failing),
        lambda: gridpatrol.blame("out", workers=1),
        lambda: gridpatrol.search(scenario, "found", budget=2, workers=1),
    ):
        with pytest.raises(gridpatrol.InputError, match="takes another course"):
            resume()
    assert snapshot(tmp_path / "out") == before


@pytest.mark.slow
def test_a_controller_that_never_repeats_still_resumes(team):
    scenario = team(top="import random", wobble="random.SystemRandom().random() / 10")
    run(scenario, episodes=1)
    assert run(scenario).reused == 1


@pytest.mark.slow
def test_shards_of_a_program_that_read_other_weights_do_not_merge(team, write, tmp_path):
    scenario = team()
    write("", "team/log.txt"), write("0", "team/data/weights.txt")
    settings = {"controller": {"command": [sys.executable, str(write(PROGRAM, "team/agent.py"))]}}
    run(scenario, "a", shard=(1, 2), settings=settings)
    run(scenario, "b", shard=(2, 2), settings=settings)
    assert gridpatrol.merge("a", "b", out="same").cells[0].episodes == 2
    write("00", "team/data/weights.txt")
    run(scenario, "c", shard=(2, 2), settings=settings)
    with pytest.raises(gridpatrol.InputError, match=r"weights\.txt"):
        gridpatrol.merge("a", "c", out="mixed")
    with pytest.raises(gridpatrol.InputError, match=r"weights\.txt"):
        run(scenario, "same", settings=settings)


def test_a_programs_files_are_found_through_its_scripts_but_a_scenario_is_not(team, write):
    team()
    main = write("#!/bin/sh\npython3 agent.py --gains=gains.json  # see s.yaml", "team/start")
    write('import sys; sys.path.append("../lib")\nimport helper', "team/agent.py")
    write("WEIGHTS = 'net.onnx'", "lib/helper.py")
    for name in ("lib/net.onnx", "lib/unused.py", "team/gains.json"):
        write("", name)
    assert {os.path.relpath(path) for path in named_files([], [str(main)])} == {
        "team/agent.py",
        "team/gains.json",
        "lib/helper.py",
        "lib/net.onnx",
    }


def test_a_file_that_takes_anothers_place_conflicts_and_a_cache_does_not():
    def setup(**hashes):
        return [InputFile(path=k, sha256=v, is_for_setup=True) for k, v in hashes.items()]

    assert first_conflict(setup(old="1"), setup(new="2")) == "new"
    assert first_conflict(setup(old="1"), setup(renamed="1")) is None
    assert first_conflict(setup(source="1", cache=None), setup(cache="2")) is None


def test_a_file_that_was_read_does_not_become_a_log_when_another_process_rewrites_it():
    def seen(sha256, is_read):
        return [InputFile(path="a", sha256=sha256, is_read=is_read)]

    assert first_conflict(seen("1", True), seen(None, True)) == "a"
    assert first_conflict(seen("1", False), seen(None, True)) is None  # C wrote it, Python read it
    assert first_conflict(seen("1", True), seen(None, False)) is None  # Python wrote it


@pytest.mark.slow
def test_weights_that_change_during_a_run_cost_the_later_episodes(team, write):
    write("0", "team/weights.txt")

    def retrain(done, total, note):
        if done == 1:
            write("00", "team/weights.txt")

    scenario = team('int((HERE / "weights.txt").read_text())')
    records = run(scenario, episodes=4, progress=retrain).cells[0].records
    assert (records[0].cause, records[-1].cause) == (None, "Changed")


STATEFUL = """
import random, cv2, numpy as np
random.seed(0), np.random.seed(0), cv2.setRNGSeed(0)
episodes = []

def draws():
    import torch  # late, when the generators have been seeded
    episodes.append(None)
    found = random.random(), np.random.random(), cv2.randu(np.zeros(1), 0, 1).item()
    print(len(episodes), *found, torch.rand(1).item(), file=open(os.environ["DRAWS"], "a"))
    return len(episodes) > 1
"""


@pytest.mark.slow
def test_each_episode_has_its_own_draws_and_inherits_nothing(team, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    scenario = team("draws()", top=STATEFUL)

    def draws_of(name, work):
        monkeypatch.setenv("DRAWS", str(tmp_path / name))
        work()
        return (tmp_path / name).read_text().splitlines()

    whole = draws_of("whole.txt", lambda: run(scenario, episodes=3))
    counts, *generators = zip(*(line.split() for line in whole), strict=True)
    assert counts == ("1", "1", "1")
    assert [len(set(draws)) for draws in generators] == [3] * 4

    states = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    twice = draws_of("again.txt", lambda: [gridpatrol.replay("out", "s_c1_s2") for _ in "12"])
    assert twice == [whole[2]] * 2
    assert states == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002

    monkeypatch.setattr(worker_process, "CAN_FORK", False)
    assert draws_of("unforked.txt", lambda: run(scenario, "later", seed=1)) == whole[1:]


@pytest.mark.slow
def test_a_regression_stands_without_the_baseline_option_or_the_baseline(stored_run):
    quick = {"perception": "blank", "cameras.size_px": [32, 32], "rules.time_limit_s": 1}
    main, out = stored_run("main", "s" * 9, **quick), stored_run("out", "f" * 8, **quick)
    same = {"settings": quick, "vary": {"world.torque_nm": [0.2]}}
    assert run("knob-turn", out, episodes=8, baseline=main, **same).verdict == "fail"
    shutil.rmtree(main)
    results = run("knob-turn", out, episodes=9, **same)
    assert (results.verdict, results.comparison.cells[0].pairs, results.reused) == ("fail", 9, 8)
    (out / "baseline.json").unlink()
    with pytest.raises(gridpatrol.InputError, match="Give --baseline again"):
        run("knob-turn", out, episodes=9, **same)


def test_a_run_of_an_older_task_version_reports_and_says_why_it_cannot_be_played(stored_run):
    folder = stored_run("run", "sf")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["scenarios"][0]["task_version"] = 0
    manifest["scenarios"][0]["cells"][0]["resolved"]["rules"]["since_removed"] = 1
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert gridpatrol.rebuild(folder).cells[0].causes == {"slipped": 1}
    for use in (
        lambda: gridpatrol.replay(folder, "knob-turn_c1_s0"),
        lambda: gridpatrol.blame(folder),
        lambda: gridpatrol.plan("knob-turn", out=folder, settings={"perception": "oracle"}),
    ):
        with pytest.raises(gridpatrol.InputError, match="of version 0 of knob-turn"):
            use()
