"""Faults are planted in one part at a time."""

import csv

import pytest

import gridpatrol
from gridpatrol.runs.blames import Blame
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.stress.blame import Failure, FaultIsolator

MODULES = "perception", "localizer"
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


def record_of(case, status="failure", trace=""):
    return EpisodeRecord(episode=case.key, seed=case.seed, cause=None, status=status, trace=trace)


@pytest.fixture(scope="module")
def failure():
    case = Case.of(gridpatrol.plan("switchover").scenarios[0], 0, "e", 0)
    return Failure(case, ("knob",), record_of(case))


@pytest.mark.parametrize(
    ("trace", "runs_user_code", "played_again"),
    [("", False, "a"), ("another", False, "abc"), ("", True, "abc")],
)
def test_one_exact_repeat_answers_for_a_cell_without_a_users_code(
    failure, trace, runs_user_code, played_again
):
    cell, keys = failure.case.cell.model_copy(update={"runs_user_code": runs_user_code}), []
    cases = [failure.case.model_copy(update={"key": key, "cell": cell}) for key in "abc"]

    def play(cases):
        keys.extend(case.key for case in cases)
        return [record_of(c, "success" if c.key == "c_again" else "failure", trace) for c in cases]

    blames = FaultIsolator(play).blames([Failure(c, ("knob",), record_of(c)) for c in cases])
    assert "".join(key[0] for key in keys if key.endswith("again")) == played_again
    assert "".join(blames) == ("ab" if "c" in played_again else "abc")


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
        oracles = ([c.cell.resolved[k] == "oracle" for k in MODULES] for c in cases)
        return [record_of(c, status_of(*own)) for c, own in zip(cases, oracles, strict=True)]

    isolator = FaultIsolator(play)
    assert isolator.blames([failure]) == blames
    assert bool(isolator.errors) == (not blames)
