"""Faults are planted in one part at a time."""

import csv

import pytest

import gridpatrol
from gridpatrol.runs.blames import Blame
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.stress.blame import Failure, FaultIsolator

BLIND_TO_STRINGS = """
import numpy as np

def make():
    return lambda rgb: np.zeros(rgb.shape[2:], np.int64)
"""
CARD = """
model: m.py:make
inputs: {rgb: {source: rgb}}
output: labels
classes: [background, insulator]
"""
APPROACH = "task: pylon-inspection\ngoal: approach\nepisodes: 1\ncameras: {size_px: [160, 128]}\n"
SUITE = f"""
name: model
{APPROACH}perception: card.yaml
rules: {{time_limit_s: 9}}
---
name: spoiled
{APPROACH}perception: oracle
degrade: {{drop_rate: 1}}
rules: {{time_limit_s: 9}}
---
name: idle
{APPROACH}perception: blank
controller: idle
rules: {{time_limit_s: 1}}
---
name: sound
{APPROACH}perception: oracle
---
name: lost
task: room-navigation
episodes: 1
cameras: {{size_px: [48, 32]}}
world: {{cabinets_in_row: 6}}
perception: oracle
localizer: lost.py:Lost
rules: {{time_limit_s: 60}}
"""
LOST = """
class Lost:
    def reset(self, briefing, seed):
        self._start = briefing.start

    def update(self, observation):
        return self._start
"""


@pytest.mark.slow
def test_each_planted_fault_is_blamed_on_its_part(cli, write, tmp_path):
    write(BLIND_TO_STRINGS, "m.py"), write(CARD, "card.yaml"), write(LOST, "lost.py"), write(SUITE)
    assert cli("run", "my.yaml", "--out", "run").exit_code == 0
    result = cli("blame", "run")
    assert result.exit_code == 0, result.output
    with (tmp_path / "run/blame.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["episode", "blame", "class"],
            ["model_c1_s0", "perception", "insulator"],
            ["spoiled_c1_s0", "perception", ""],
            ["idle_c1_s0", "controller", ""],
            ["lost_c1_s0", "localizer", ""],
        ]
    cli("report", "run")
    for name in ("report.html", "summary.md"):
        assert "perception (insulator)" in (tmp_path / "run" / name).read_text()

    write(LOST + "# mended", "lost.py")
    result = cli("blame", "run")
    assert (result.exit_code, '"localizer" are not those' in result.stderr) == (2, True)


@pytest.fixture(scope="module")
def failure():
    return Failure(Case.of(gridpatrol.plan("switchover").scenarios[0], 0, "e", 0), ("knob",))


@pytest.mark.parametrize(
    ("status_of", "blames"),
    [
        (lambda *oracles: "success" if all(oracles) else "failure", {"e": Blame("combined")}),
        (lambda *oracles: "success" if any(oracles) else "failure", {"e": Blame("combined")}),
        (lambda *oracles: "failure", {"e": Blame("controller")}),
        (lambda *oracles: "error" if all(oracles) else "failure", {}),
    ],
)
def test_two_modules_are_blamed_together_and_an_error_blames_nothing(failure, status_of, blames):
    def play(cases):
        return [
            EpisodeRecord(
                episode=case.key,
                seed=0,
                cause=None,
                status=status_of(
                    *(case.cell.resolved[k] == "oracle" for k in ("perception", "localizer"))
                ),
            )
            for case in cases
        ]

    isolator = FaultIsolator(play)
    assert isolator.blames([failure]) == blames
    assert bool(isolator.errors) == (not blames)
