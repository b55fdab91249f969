import csv
import shutil

import pytest
import yaml

CONTROLLER = """
from gridpatrol.agents.pylon.controller import PylonController

class Fussy(PylonController):
    def __init__(self, load, colour=0):
        super().__init__()
        self._gives_up = load > 0.5

    def act(self, observation):
        return [0] * 6 + [1, 0] if self._gives_up else super().act(observation)
"""
SCENARIO = """
task: pylon-inspection
goal: approach
perception: oracle
cameras: {size_px: [96, 80]}
controller: 控制 器.py:Fussy
controller_args: {load: {uniform: [0.7, 1]}}
world: {wind_mps: {uniform: [0, 4]}}
"""


@pytest.mark.slow
def test_a_find_is_a_scenario_that_fails_wherever_it_is_moved(cli, write, tmp_path):
    write(CONTROLLER, "team/控制 器.py"), write(SCENARIO, "team/my.yaml")
    command = "search", "team/my.yaml", "--budget", 2, "--out", "team/found", "--workers", 1
    result = cli(*command)
    assert result.exit_code == 0, result.output
    (path,) = (tmp_path / "team/found/failures").iterdir()
    found = yaml.safe_load(path.read_text())
    assert found["controller_args"]["load"] > 0.5
    assert "world" not in found
    with (tmp_path / "team/found/trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(r["margin"]) < 0 for r in rows] == [
        float(r["controller_args.load"]) > 0.5 for r in rows
    ]
    assert not {int(row["seed"]) for row in rows} & set(range(found["seed"], found["seed"] + 12))

    stored = {p: p.stat().st_mtime_ns for p in tmp_path.glob("team/found/episodes/*")}
    reused = f"Reused {len(stored)} episodes that the folder held.\n"
    assert cli(*command).stdout == reused + result.stdout
    assert {p: p.stat().st_mtime_ns for p in tmp_path.glob("team/found/episodes/*")} == stored
    assert "another" in cli(*command, "--seed", 3).stderr

    shutil.move(tmp_path / "team", tmp_path / "moved")
    assert cli("run", "moved/found/failures", "--episodes", 1).exit_code == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["knob-turn"], "no range to search"),
        (["wide-knob", "--budget", 0], "--budget runs from 1"),
        (["lighting"], "6 scenarios"),
    ],
)
def test_a_search_that_cannot_start_says_why_and_writes_nothing(cli, tmp_path, words, message):
    result = cli("search", *words, "--out", "found")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "found").exists()
