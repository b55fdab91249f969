"""What a step costs a controller in another process, which reads each frame and does no more."""

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from gridpatrol.bench.figures import Spread
from gridpatrol.interfaces.episode import Observation
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env, check_parts_fit
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

STEPS, WARMING_STEPS = 200, 5
ECHO = str(Path(__file__).with_name("echo.py"))


def _cell(task: str, **settings: Any) -> Cell:
    return read_one_scenario(task, as_overrides(settings, perception="oracle")).cells[0]


def _step_ms(cell: Cell, briefing: Any, observation: Observation) -> Spread:
    controller: Any = assemble_controller(cell.task, cell.template.usual)
    times_ms = []
    with closing(controller):
        controller.reset(briefing, 0)
        for step in range(WARMING_STEPS + STEPS):
            later = observation | {"time_s": observation["time_s"] + step}
            started = time.perf_counter()
            controller.act(later)
            times_ms.append(1000 * (time.perf_counter() - started))
    return Spread.of(times_ms[WARMING_STEPS:])


def measure_bridges(task: str, ros_python: str | Path | None) -> dict[str, Spread]:
    """Time each kind of bridge, from the observation to the action, on a task's first frame."""
    kinds: dict[str, Any] = {
        "program_step_ms": {"command": [sys.executable, ECHO, "base64"]},
        "binary_program_step_ms": {"command": [sys.executable, ECHO, "binary"]},
    }
    if ros_python:
        words = [str(ros_python), ECHO, "ros2"]
        kinds["ros2_step_ms"] = {"ros2": {"launch": words, "python": words[0]}}
    cells = {name: _cell(task, controller=controller) for name, controller in kinds.items()}
    for cell in cells.values():
        check_parts_fit(cell)
    with assemble_env(_cell(task), "test") as env:
        observation, info = env.reset(seed=0)
    return {name: _step_ms(cell, info["briefing"], observation) for name, cell in cells.items()}
