import csv
import errno
from pathlib import Path

import pytest

import gridpatrol

SHORT = """
name: '=../短 [red]'
task: pylon-inspection
episodes: 2
rules: {time_limit_s: 2}
world: {wind_mps: {uniform: [0, 6]}}
vary: {perception: [fusion, oracle]}
"""


def rows(folder):
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.usefixtures("cold_workers")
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
    for folder in (serial, parallel, resumed):  # every episode failed, for want of time
        findings = sorted(path.parent.name for path in folder.glob("photos/*/findings.json"))
        assert findings == sorted(row["episode"] for row in rows(serial))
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_shards_merge_to_the_same_table_and_a_missing_one_does_not_pass(cli, write, tmp_path):
    scenario = write(SHORT + "require: {collisions: {max: 0}}")
    assert cli("run", scenario, "--out", "whole").exit_code == 0
    for number in (2, 1):
        assert cli("run", scenario, "--out", number, "--shard", f"{number}/2").exit_code == 3
    lacking = cli("report", 2, "--out", "merged")
    assert (lacking.exit_code, "Missing, of 2 shards: number 1" in lacking.stdout) == (3, True)
    assert cli("report", 2, 1, "--out", "merged").exit_code == 0
    assert (tmp_path / "merged/episodes.csv").read_bytes() == (
        tmp_path / "whole/episodes.csv"
    ).read_bytes()
    assert "number of shards" in cli("report", 1, "whole", "--out", "mixed").stderr


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_the_same_command_finishes_it(cli, write, monkeypatch):
    scenario, write_bytes = write(SHORT), Path.write_bytes

    def until_full(path, content):
        if path.parent.name == "episodes" and any(path.parent.iterdir()):
            write_bytes(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        stopped = cli("run", scenario, "--out", "out", "--workers", 1)
    assert (stopped.exit_code, "No space left" in stopped.stderr) == (2, True)
    assert len(list(Path("out/episodes").iterdir())) == 1
    assert cli("run", scenario, "--out", "out", "--workers", 1).exit_code == 0
    assert len(rows(Path("out"))) == 4


def test_a_record_under_another_episodes_name_does_not_count(stored_run):
    folder = stored_run("run", "sf")
    first, second = sorted((folder / "episodes").iterdir())
    second.write_bytes(first.read_bytes())
    assert gridpatrol.rebuild(folder).missing == 1


def test_results_say_when_a_run_used_the_truth(stored_run):
    results = gridpatrol.rebuild(stored_run("run", "s", perception="oracle"))
    assert results.cells[0].oracles == ["perception"]
    for name in ("summary.md", "report.html"):
        assert "Used the truth (oracle) for: perception" in (results.folder / name).read_text()
