"""A user's task, copied out of the checkout, gets all that a built-in one does."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
import yaml
from distributed import LocalCluster

import gridpatrol
from gridpatrol.scenarios.tasks import load_task
from gridpatrol.toolkit import check_task

EXAMPLE = Path(__file__).parents[2] / "examples" / "own-task"
SMALL = {"cameras.size_px": [64, 48]}
BRIEF = SMALL | {"rules.time_limit_s": 1}
ONE = {"episodes": 1, "workers": 1}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Path(shutil.copytree(EXAMPLE, tmp_path / "a" / "project"))
    gymnasium.registry.pop("gridpatrol/ReadMeter-v0", None)
    sys.modules.pop("meter", None)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def install(folder, package, *entries):
    """Write what pip would: a package's metadata, in a folder of the module search path."""
    (about := folder / f"{package}-1.0.dist-info").mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("\n".join(["[gridpatrol.tasks]", *entries]))


def python(code, folder):
    paths = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().splitlines()


def test_the_example_is_under_150_lines():
    assert sum(len(p.read_text().splitlines()) for p in EXAMPLE.glob("*.*")) < 150


def test_importing_gridpatrol_registers_every_id_and_imports_no_task(project):
    install(project, "meters", "read-meter = meter:METER", "bad name! = meter:METER")
    code = """
import sys, gymnasium, gridpatrol
print(*(name[11:-3] for name in gymnasium.registry if name.startswith("gridpatrol/")))
print(*{"meter", "numba", "pydantic", "gridpatrol.scenarios"} & set(sys.modules))
"""
    ids, imported = python(code, project)
    assert {"PylonInspection", "KnobTurn", "ReadMeter"} <= set(ids.split())
    assert not imported


@pytest.mark.slow
def test_an_installed_task_runs_by_its_name_and_is_a_gymnasium_env(project):
    install(project, "meters", "read-meter = meter:METER", "broken = gone:TASK")
    edit(project / "scenario.yaml", "meter.py:METER", "read-meter")
    code = f"""
import gymnasium, gridpatrol
print(gridpatrol.run("read-meter", out="out", settings={SMALL}, **{ONE}).verdict)
print(gymnasium.make("gridpatrol/ReadMeter-v0").reset(seed=0)[0]["mask"].shape)
"""
    assert python(code, project) == ["pass", "(128, 160)"]
    (cell,) = json.loads(Path("out/manifest.json").read_text())["scenarios"][0]["cells"]
    assert [Path(f).name for f in cell["assets"]["task"]["files"]] == [
        "meter.py",
        "meter_reader.py",
    ]


@pytest.mark.slow
def test_it_keeps_the_contract(project):
    check_task(f"{project}/meter.py:METER", BRIEF)
    assert gridpatrol.register_task(f"{project}/meter.py:METER") == "gridpatrol/ReadMeter-v0"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "check", "message"),
    [
        (
            'seed.stream("meter")',
            "np.random.default_rng()",
            "a_seed_names_one_world_in_each_split",
            "two worlds",
        ),
        (
            "flight_outcome(faults,",
            "flight_outcome({},",
            "fails_an_idle_robot_and_gives_only_declared_metrics",
            "does nothing",
        ),
        (
            "dial_share=self",
            "size=self",
            "fails_an_idle_robot_and_gives_only_declared_metrics",
            "size",
        ),
    ],
)
def test_the_contract_catches_a_planted_fault(project, old, new, check, message):
    edit(project / "meter.py", old, new)
    with pytest.raises(AssertionError, match=message):
        check_task(f"{project}/meter.py:METER", BRIEF, only=check)


@pytest.mark.slow
def test_its_run_resumes_moves_replays_and_is_blamed_and_reports_without_its_code(project):
    settings = SMALL | {"perception": "blank", "rules.time_limit_s": 15}

    def run(folder):
        out = folder / "out"
        return gridpatrol.run(folder / "scenario.yaml", out=out, settings=settings, **ONE)

    assert run(project).cells[0].causes == {"no_photo": 1}
    moved = Path(shutil.move(project.parent, "b")).resolve() / "project"
    assert run(moved).reused == 1
    assert gridpatrol.replay(moved / "out", "scenario_c1_s0").diverged_at is None
    gridpatrol.blame(moved / "out", workers=1)
    edit(moved / "meter_reader.py", "LOOKOUT_M = 10.0", "LOOKOUT_M = 11.0")
    with pytest.raises(gridpatrol.InputError, match=r'"task", or its files have changed'):
        run(moved)
    for name in ("meter.py", "meter_reader.py", "out/report.html", "out/summary.md"):
        (moved / name).unlink()
    gridpatrol.rebuild(moved / "out")
    assert "no_photo" in (moved / "out/report.html").read_text()
    assert "perception" in (moved / "out/blame.json").read_text()
    with pytest.raises(gridpatrol.InputError, match=r'"task" needs .*meter\.py'):
        gridpatrol.replay(moved / "out", "scenario_c1_s0")


@pytest.mark.slow
def test_a_search_writes_a_failing_scenario_that_names_the_tasks_file(project):
    settings = BRIEF | {"cameras.size_px": [32, 32]}
    found = gridpatrol.search(
        project / "scenario.yaml", out="search", budget=2, workers=1, settings=settings
    )
    path = found.failures[0].path
    assert yaml.safe_load(path.read_text())["task"] == "./../../a/project/meter.py:METER"
    assert gridpatrol.plan(path).scenarios[0].task == "read-meter"


@pytest.mark.slow
def test_its_code_travels_to_a_dask_worker(project):
    is_a_copy = f"float(not __file__.startswith({str(project)!r}))"
    edit(project / "meter.py", "dial_share=self.share", f"dial_share={is_a_copy}")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **local) as cluster:
        there = {"scheduler": cluster.scheduler_address, "episodes": 1}
        (cell,) = gridpatrol.run(project / "scenario.yaml", settings=BRIEF, **there).cells
    assert (cell.causes, cell.metrics["dial_share"].value) == ({"no_photo": 1}, 1)


@pytest.mark.slow
def test_it_gives_a_dataset(project):
    gridpatrol.dataset(project / "scenario.yaml", "set", 2, "train", settings=SMALL)
    assert Path("set/classes.txt").read_text().split() == ["background", "meter"]
    assert len(list(Path("set/thermal").iterdir())) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("METER = ", "METRE = ", r'no Task "METER". Did you mean "METRE"'),
        ("import numpy as np", "import nompy", r"cannot be imported: Module.*meter\.py:5"),
        ('"read-meter"', '"knob-turn"', "is a built-in task"),
        ('"read-meter"', '"Read meter"', "lower-case words"),
        ('"default"', '"mine"', 'must have a "default"'),
        ("env=MeterEnv", "env=MeterJudge", "must be a TaskEnv"),
        (
            "    rules: MeterRules",
            "    seed: int = 1\n    rules: MeterRules",
            "key of every scenario",
        ),
    ],
)
def test_a_mistake_in_a_task_is_named(project, old, new, message):
    edit(project / "meter.py", old, new)
    with pytest.raises(gridpatrol.InputError, match=rf"scenario\.yaml:2: .*{message}"):
        gridpatrol.plan(project / "scenario.yaml")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["mine = gone:TASK"], 'no module "gone"'),
        (["mine = meter"], "MODULE:NAME"),
        (["mine = meter:METER"], 'named "read-meter"'),
        (["mine = meter:METER", "mine = other:TASK"], "meter:METER and other:TASK each claim"),
    ],
)
def test_a_bad_plug_in_is_named_and_the_others_work(project, monkeypatch, cli, entries, message):
    for number, entry in enumerate([*entries, "read-meter = meter:METER"]):
        install(project, f"package{number}", entry)
    monkeypatch.syspath_prepend(project)
    with pytest.raises(gridpatrol.InputError, match=f'plug-in task "mine".*{message}'):
        load_task("mine")
    assert load_task("read-meter").gym_id == "gridpatrol/ReadMeter-v0"
    assert "read-meter " in cli("list").stdout


def test_a_plug_in_cannot_take_a_built_in_tasks_name(project, monkeypatch):
    install(project, "rival", "knob-turn = meter:METER")
    monkeypatch.syspath_prepend(project)
    with pytest.warns(UserWarning, match="not the plug-in meter:METER"):
        assert gridpatrol.plan("knob-turn").scenarios[0].classes.names[1] == "knob"
