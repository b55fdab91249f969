"""`inspector`, from a scenario to the report, in a user's task that has a defect."""

import csv
import json
import re

import pytest

import gridpatrol
from gridpatrol.errors import InputError

TASK = """
import numpy as np
from gridpatrol import toolkit as tk

SPOTS_M = np.array([(6.0, 0, 3), (-6.0, 0, 3)])  # ahead of the drone, and behind it
CORNERS_M = np.array([(0, y, z) for y in (-0.25, 0.25) for z in (-0.25, 0.25)])

class Judge(tk.FlightJudge):
    def note_photo(self, photo):
        self.album.add(photo)

    def outcome(self, time_s, limit_s, timed_out):
        return self.flight_outcome({}, [], time_s, limit_s)

class Settings(tk.FlightSettings):
    spots: int = 1

class Env(tk.DroneEnv):
    def build_site(self, settings, seed):
        builder = tk.SceneBuilder()
        builder.add(tk.box(SPOTS_M[0], (0.01, 0.5, 0.5)), tk.Material(1, albedo=(0.9, 0, 0)))
        return tk.outdoor_site(builder, settings.world, seed, SPOTS_M[0])

    def plan_flight(self, settings, seed):
        start = tk.Start(np.array([0, 0, 3.0]), 0.0)
        defects = [tk.Defect("rust", 0, spot + CORNERS_M) for spot in SPOTS_M[: settings.spots]]
        judge = Judge(self.site.scene, 1, start.position_m)
        self.album = judge.album = tk.Album(defects, self.physics, np.zeros(3))
        return tk.Flight(start, settings.robot, judge)

class Snap:
    def reset(self, robot, seed):
        self.robot = robot

    def act(self, observation):
        return tk.DroneCommand(shutter=True, finish=True).to_action(self.robot)

def red_finder():
    def run(x):
        rows, columns = np.nonzero(x[0, 0] > 1.8 * x[0, 1:].max(axis=0) + 0.05)
        return [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.9, 0]]
    return run

RUST = tk.Task(
    name="rust", settings=Settings, env=Env, controllers={"default": Snap}, defects=("rust",),
    metrics=(*tk.FLIGHT_METRICS, *tk.defect_metrics(["rust"])),
    classes=tk.ClassSet(("background", "plate"), ("plate",)),
)
"""
CARD = "model: rust.py:red_finder\ninputs: {x: {source: rgb}}\noutput: boxes\nclasses: [red]\n"
SCENARIO = """
task: rust.py:RUST
episodes: 1
cameras: {size_px: [160, 128]}
vary: {inspector: [card.yaml, Blank, oracle], spots: [1, 2]}
"""


@pytest.mark.slow
def test_each_inspector_is_scored_blamed_and_shown(write, tmp_path):
    write(TASK, "rust.py"), write(CARD + "map: {red: rust}", "card.yaml")
    run = gridpatrol.run(write(SCENARIO), out=tmp_path / "run", workers=1)
    names = "defects_photographed", "defect_recall.rust", "false_defects"
    assert [[cell.metrics[name].value for name in names] for cell in run.cells] == [
        *([1, 1, 0], [0.5, 0.5, 0]),
        *([1, 0, 0], [0.5, 0, 0]),
        *([1, 1, 0], [0.5, 0.5, 0]),
    ]
    (found,) = json.loads((run.folder / "photos/my_c1_s0/findings.json").read_text())["findings"]
    assert (found["kind"], found["photo"], found["file"]) == ("rust", 1, "01-visible.png")
    assert found["place_m"] == pytest.approx([6, 0, 3], abs=2)  # as navigation had it

    gridpatrol.blame(run.folder, workers=1)
    with (run.folder / "blame.csv").open() as file:
        assert {row["episode"][3:5]: row["blame"] for row in csv.DictReader(file)} == {
            "c2": "controller",
            "c3": "inspector",
            "c4": "combined",
            "c6": "controller",
        }
    page = (run.folder / "report.html").read_text()
    assert len(re.findall('<img src="data:image/jpeg;base64,[^"]+" alt="rust"', page)) == 6
    assert page.count("in no accepted photograph") == 3


@pytest.mark.parametrize(
    ("inspector", "card", "message"),
    [
        ("defualt", "", 'Did you mean "default"'),
        ("card.yaml", "", '"map" must say what the class "red" is: one of missing_disc'),
        ("card.yaml", "map: {red: insulator}", "has no kind of defect"),
    ],
)
def test_an_inspector_that_could_find_nothing_is_refused(write, inspector, card, message):
    write(TASK, "rust.py"), write(CARD + card, "card.yaml")
    with pytest.raises(InputError, match=message):
        gridpatrol.plan(write(f"task: pylon-inspection\ninspector: {inspector}"))


def test_a_task_with_no_defects_has_no_inspector():
    with pytest.raises(InputError, match='"inspector" belongs to'):
        gridpatrol.plan("knob-turn", settings={"inspector": "default"})
