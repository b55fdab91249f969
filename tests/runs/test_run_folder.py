import csv
import json

import pytest

import gridpatrol
from gridpatrol.agents.script import Scripted

SHORT = """
name: '=../短 [red]'
task: pylon-inspection
episodes: 2
rules: {time_limit_s: 5}
world: {wind_mps: {uniform: [0, 6]}}
vary: {perception: [fusion, oracle]}
"""


def rows(folder):
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_serial_parallel_and_resumed_runs_give_the_same_table(write, tmp_path):
    scenario, serial, parallel, resumed = write(SHORT), *(tmp_path / name for name in "abc")
    gridpatrol.run(scenario, out=serial, workers=1)
    gridpatrol.run(scenario, out=parallel, workers=2)
    gridpatrol.run(scenario, out=resumed, workers=1, episodes=1)
    kept, damaged = sorted((resumed / "episodes").iterdir())
    before = kept.read_bytes()
    damaged.write_text("{")
    gridpatrol.run(scenario, out=resumed, workers=1)
    assert (
        len({(folder / "episodes.csv").read_bytes() for folder in (serial, parallel, resumed)}) == 1
    )
    assert kept.read_bytes() == before
    assert list(rows(serial)[0])[:6] == [
        "episode",
        "scenario",
        "seed",
        "perception",
        "status",
        "cause",
    ]
    assert [row["seed"] for row in rows(serial)] == ["0", "1", "0", "1"]
    assert rows(serial)[0]["scenario"] == "'=../短 [red]"


def test_a_folder_from_another_run_is_refused_and_left_untouched(write, tmp_path):
    scenario, out = write(SHORT), tmp_path / "out"
    gridpatrol.run(scenario, out=out, workers=1, episodes=1)
    before = snapshot(tmp_path)
    for changes, message in (
        ({"out": out, "settings": {"world.lighting": "night"}}, 'another "world.lighting"'),
        ({"out": out, "vary": {"perception": ["blank", "oracle"]}}, 'another "perception"'),
        ({"out": tmp_path}, "already holds files"),
    ):
        with pytest.raises(gridpatrol.InputError, match=message):
            gridpatrol.run(scenario, **changes)
    assert snapshot(tmp_path) == before


def test_an_error_is_neither_a_failure_nor_dropped_and_is_tried_again(write, tmp_path, monkeypatch):
    scenario, out = write(SHORT + "require: {collisions: {max: 0}}"), tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr(Scripted, "act", lambda self, observation: 1 / 0)
        results = gridpatrol.run(scenario, out=out, workers=1)
    cell = json.loads((out / "results.json").read_text())["cells"][0]
    assert results.exit_status == 4
    assert (cell["episodes"], cell["errors"], cell["metrics"]["failures"]) == (2, 2, {"value": 0})
    assert cell["requirements"][0]["verdict"] == "undecided"
    assert "ZeroDivisionError" in results.cells[0].records[0].traceback
    assert [row["status"] for row in rows(out)] == ["error"] * 4
    assert gridpatrol.run(scenario, out=out, workers=1).exit_status == 0
