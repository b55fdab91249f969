"""Users' controllers and localizers, in this process and in another."""

import base64
import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from PIL import Image

import gridpatrol
from gridpatrol.bridges.program import Program, ProgramController
from gridpatrol.bridges.protocol import ProgramError

QUICK = {"perception": "blank", "cameras.size_px": [32, 32], "rules.time_limit_s": 2}
# It declines after as many ticks as its helper, its argument and its data file add up to.
WAITER = """
from pathlib import Path
from lib.patience import TICKS

class Waiter:
    def __init__(self, more=0, table=None):
        self.left = TICKS + more + (int(Path(table).read_text()) if table else 0)

    def reset(self, briefing, seed): ...

    def act(self, observation):
        self.left -= 1
        return [0] * 8 + [self.left <= 0, 0]
"""


@pytest.fixture
def team(write, tmp_path):
    def write_team(folder, ticks):
        (tmp_path / folder).mkdir(exist_ok=True)
        write(f"TICKS = {ticks}", f"{folder}/lib/patience.py")
        return f"{write(WAITER, f'{folder}/waiter.py')}:Waiter"

    return write_team


def ticks(results):
    return [round(10 * cell.records[0].metrics["time_s"]) for cell in results.cells]


@pytest.mark.slow
def test_each_controller_gets_its_own_helper_its_arguments_and_its_files(team, write, tmp_path):
    team("a", 1), team("b", 4), write("10", "a/table.txt")
    scenario = write(
        "task: knob-turn\ncontroller_args: {table: {file: table.txt}}\n"
        "vary:\n  controller: [waiter.py:Waiter, ../b/waiter.py:Waiter]\n"
        "  controller_args.more: [0, 1]",
        "a/s.yaml",
    )
    results = gridpatrol.run(scenario, out=tmp_path / "out", episodes=1, settings=QUICK, workers=1)
    assert ticks(results) == [11, 12, 14, 15]


@pytest.mark.slow
def test_a_folder_is_refused_once_anything_that_its_controller_imports_has_changed(team, tmp_path):
    arguments = {
        "out": tmp_path / "out",
        "episodes": 1,
        "settings": QUICK | {"controller": team("a", 1)},
    }
    gridpatrol.run("knob-turn", **arguments)
    team("a", 22)
    named = r'"controller", or its files have changed\. Changed since then: [^,]*patience\.py\. '
    with pytest.raises(gridpatrol.InputError, match=named):
        gridpatrol.run("knob-turn", **arguments)


@pytest.mark.parametrize(
    ("code", "lines", "message"),
    [
        ("import not_installed", "", r"cannot be imported: ModuleNotFoundError.*c\.py:1"),
        ("class Mine:\n def reset(self, briefing): ...", "", r"must take \(briefing, seed\)"),
        ("class Mine: ...", "controller_args: {gain: 2}", '"controller_args" does not fit'),
    ],
)
@pytest.mark.slow
def test_code_that_cannot_be_made_stops_the_run_before_it_begins(write, code, lines, message):
    write(code, "c.py")
    with pytest.raises(gridpatrol.InputError, match=message):
        gridpatrol.plan(write(f"task: knob-turn\ncontroller: c.py:Mine\n{lines}"))


@pytest.mark.slow
def test_ones_own_controller_can_be_varied_against_a_built_in(team):
    vary = {"controller": [team("a", 1), "idle"]}
    (plan,) = gridpatrol.plan(
        "knob-turn", settings={"controller_args.more": 2}, vary=vary
    ).scenarios
    assert [cell.resolved["controller_args"] for cell in plan.cells] == [{"more": 2}, {}]


def test_a_programs_own_files_are_hashed_and_its_other_words_left_alone(write):
    write("#!/bin/sh", "agent").chmod(0o700), write("{}", "cfg.json"), write("", "out.log")
    scenario = write("task: knob-turn\ncontroller: {command: [./agent, {file: cfg.json}, out.log]}")
    (cell,) = gridpatrol.plan(scenario).scenarios[0].cells
    assert [Path(name).name for name in cell.assets["controller"].files] == ["agent", "cfg.json"]
    assert cell.resolved["controller"]["command"][-1] == "out.log"


def test_arguments_that_nothing_takes_are_refused(write):
    with pytest.raises(gridpatrol.InputError, match="names none"):
        gridpatrol.plan(write("task: knob-turn\ncontroller_args: {gain: 2}"))


@pytest.mark.slow
def test_a_users_localizer_gives_the_pose_and_is_checked(write):
    code = """
class Fixed:
    def __init__(self, x): self.x = x
    def reset(self, briefing, seed): ...
    def update(self, observation):
        assert "pose" not in observation
        return (self.x, 2, float("nan") if observation["time_s"] else 0), [0.1] * 3
"""
    settings = QUICK | {"localizer": f"{write(code, 'l.py')}:Fixed", "localizer_args": {"x": 1}}
    with gymnasium.make("gridpatrol/RoomNavigation-v0", settings=settings) as env:
        observation, _ = env.reset(seed=0)
        assert [*observation["pose"], *observation["pose_sigmas"]] == pytest.approx(
            [1, 2, 0, 0.1, 0.1, 0.1]
        )
        with pytest.raises(ValueError, match="a localizer gives a finite pose"):
            env.step(np.zeros(5))


def program(write, code, timeout_s=30):
    command = [sys.executable, str(write("import json, os, sys, time\n" + code, "p.py"))]
    return ProgramController(Program(command=command, timeout_s=timeout_s), "knob-turn", {"a": 1})


def test_a_program_gets_the_briefing_and_every_array_whole(write, tmp_path):
    code = f"""
for line in sys.stdin:
    open({str(tmp_path)!r} + "/" + json.loads(line)["type"], "w").write(line)
    print('{{"action": [1, 0.5]}}', flush=True)
"""
    with gymnasium.make("gridpatrol/KnobTurn-v0", settings=QUICK) as env:
        observation, info = env.reset(seed=0)
    controller = program(write, code)
    controller.reset(info["briefing"], 7)
    assert controller.act(observation).tolist() == [1, 0.5]
    controller.close()
    reset, act = (json.loads((tmp_path / name).read_text()) for name in ("reset", "act"))
    assert (reset["seed"], reset["args"], reset["briefing"]["lens"]["focal_px"]) == (
        7,
        {"a": 1},
        info["briefing"].lens.focal_px,
    )
    for name, sent in act["observation"].items():
        if isinstance(sent, dict):
            sent = np.frombuffer(base64.b64decode(sent["base64"]), sent["dtype"]).reshape(
                sent["shape"]
            )
        assert np.array_equal(sent, observation[name])


def test_a_program_that_asks_for_binary_gets_each_arrays_bytes_after_the_line(write):
    code = """
read = sys.stdin.buffer
read.readline(); print('{"binary": true}', flush=True)
arrays = [a for a in json.loads(read.readline())["observation"].values() if "bytes" in a]
print(json.dumps({"action": [sum(read.read(a["bytes"])) for a in arrays]}), flush=True)
"""
    controller, ramp = program(write, code), np.arange(200, dtype=">u2").reshape(10, 20)
    controller.reset(None, 0)
    observation = {"rgb": np.full((700, 700, 3), 2, np.uint8), "t": np.ones(1), "ramp": ramp.T}
    assert controller.act(observation).tolist() == [2 * 700 * 700 * 3, 199 * 100]
    controller.close()


@pytest.mark.slow
def test_a_programs_own_mask_is_scored_unless_it_does_not_fit(write, tmp_path):
    code = """
import base64, json, sys
value = json.loads(input())["args"]["value"]; print("{}", flush=True)
data = base64.b64encode(bytes([value]) * 32 * 32).decode()
for line in sys.stdin:
    mask = {"dtype": "uint8", "shape": [32, 32], "base64": data}
    print(json.dumps({"action": [0] * 8 + [1, 0], "mask": mask}), flush=True)
"""
    settings = QUICK | {"controller": {"command": [sys.executable, str(write(code, "p.py"))]}}
    vary, settings["fixed_views"] = {"controller_args.value": [1, 2]}, 1
    results = gridpatrol.run(
        "knob-turn", out=tmp_path / "o", episodes=1, settings=settings, vary=vary, workers=1
    )
    knobs, unknown = (cell.records[0] for cell in results.cells)
    assert np.sum(knobs.confusion, axis=0).tolist() == [0, 32 * 32]
    assert "classes from 0 to 1" in unknown.traceback
    assert results.cells[0].metrics["fixed_miou"].value is None
    (sheet,) = tmp_path.glob(f"o/**/{knobs.evidence.frames.name}*.png")
    assert (np.array(Image.open(sheet))[:, :32] == 1).all()


@pytest.mark.parametrize(
    ("code", "timeout_s", "message"),
    [
        ("time.sleep(300)", 0.3, 'no answer to "act" in 0.3 s'),
        ("1 / 0", 30, "(?s)ZeroDivisionError.*ended with status 1"),
        ("input(); print('hello')", 30, "no JSON object"),
        ("input(); print('{}')", 30, 'no list under "action"'),
    ],
)
def test_a_program_that_goes_wrong_is_an_error_and_is_ended(write, code, timeout_s, message):
    before = psutil.Process().children()
    controller = program(write, f"input(); print('{{}}', flush=True)\n{code}", timeout_s)
    controller.reset(None, 0)
    with pytest.raises(ProgramError, match=message):
        controller.act({"rgb": np.zeros((400, 400, 3), np.uint8)})  # more than a pipe holds
    assert psutil.Process().children() == before
