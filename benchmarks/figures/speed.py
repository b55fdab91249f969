"""Speed and memory: `bench`, whole commands beside release 0.1.0, the envs, and scaling."""

import json
import os
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import gridpatrol
from figures.commands import Usage, run_command
from figures.figure import FIRST_SEED, Data, Figure, Job, Table
from figures.markdown import percent, table
from gridpatrol.compute.workers import single_threaded
from gridpatrol.report.numbers import number_text
from gridpatrol.runs.verdicts import EXIT_STATUS

BENCH_TASKS = "pylon-inspection", "knob-turn", "room-navigation"
BENCH_FIGURES = (
    "render_vs_tinyrenderer",
    "loop_vs_plain_stack",
    "real_time_factor",
    "two_workers_vs_one",
    "frame_ms",
    "reset_s",
)
BRIDGES = {
    "program_step_ms": "A program that takes its pictures in JSON",
    "binary_program_step_ms": "A program that takes them as bytes",
    "ros2_step_ms": "A ROS 2 node",
}
TWO_LIGHTS = "--vary", "world.lighting=normal,dim"
SIDE_BY_SIDE = (
    ("knob-turn", 10, ()),
    ("room-navigation", 4, TWO_LIGHTS),
    ("switchover", 4, TWO_LIGHTS),
    ("pylon-inspection", 5, ()),
)
ENV_STEPS, COLD_CORES = 1000, 2


def _measure_bench(job: Job) -> Data:
    job.use_tasks(*BENCH_TASKS)
    words: list[object] = ["bench", "--out", job.folder / "bench", "--episodes", 0]
    words += [word for task in BENCH_TASKS for word in ("--task", task)]
    if ros_python := job.paths.get("ros_python"):
        words += ["--ros-python", ros_python]
    run_command(words, job.folder / "bench.log")
    found = json.loads((job.folder / "bench" / "bench.json").read_text())
    return {name: found[name] for name in ("tasks", "bridges")}


def _draw_bench(data: Data) -> str:
    tasks = data["bench"]["tasks"]
    rows = [
        [f"`{name}`", *(number_text(task["figures"][name]["median"]) for task in tasks.values())]
        for name in BENCH_FIGURES
    ]
    steps = (
        ", ".join(f"{module} {ms:.1f}" for module, ms in task["step_ms"].items())
        for task in tasks.values()
    )
    peaks = (f"{task['worker_peak_mb']:.0f}" for task in tasks.values())
    header = ["", *(f"`{name}`" for name in tasks)]
    return table(header, [*rows, ["`worker_peak_mb`", *peaks], ["A step, in ms", *steps]])


def _draw_bridges(data: Data) -> str:
    rows = (
        [BRIDGES[name], f"{spread['median']:g} ms", f"{spread['low']:g}-{spread['high']:g} ms"]
        for name, spread in data["bench"]["bridges"].items()
    )
    return table(["Controller", "A step", "Quartiles"], rows)


def _time_run(words: list[object], job: Job, is_cold: bool = False, **how: Any) -> Usage:
    """Time a run into a new folder. A cold one has no compiled kernels to start from."""
    with tempfile.TemporaryDirectory() as scratch:
        if is_cold:
            how["environment"] = os.environ | {"NUMBA_CACHE_DIR": f"{scratch}/kernels"}
        log = job.folder / f"{words[0]}.log"
        return run_command(["run", *words, "--out", Path(scratch, "run")], log, **how)


def _measure_release(job: Job) -> list[dict[str, Any]]:
    own_packages = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    sides = {
        "release": {"python": job.paths["release"], "environment": own_packages},
        "now": {"python": sys.executable},
    }
    rows = []
    for task, episodes, options in SIDE_BY_SIDE:
        job.use_tasks(task)
        words = [task, "--episodes", job.count(episodes), *options]
        row: dict[str, Any] = {"command": " ".join(map(str, ["run", *words]))}
        for side, how in sides.items():
            _time_run([task, "--episodes", 1, "--workers", 1], job, **how)  # compiles its kernels
            usage = _time_run([*words, "--seed", FIRST_SEED, "--workers", 1], job, cores=1, **how)
            row[side] = asdict(usage)
        rows.append(row)
    return rows


def _draw_release(data: Data) -> str:
    rows = []
    for row in data["release"]:
        before_s, now_s = row["release"]["cpu_s"], row["now"]["cpu_s"]
        times = f"{before_s:.0f} s", f"{now_s:.0f} s", f"{before_s / now_s:.1f}"
        rows.append([f"`{row['command']}`", *times])
    return table(["On one core", "0.1.0", "Now", "Times as fast"], rows)


def _measure_cold(suite: str, job: Job) -> Data:
    job.use_tasks(*{plan.task for plan in gridpatrol.plan(suite).scenarios})
    words = [suite, "--workers", COLD_CORES]
    return {"suite": suite, **asdict(_time_run(words, job, is_cold=True, cores=COLD_CORES))}


def _draw_cold(data: Data) -> str:
    verdicts = {status: verdict for verdict, status in EXIT_STATUS.items()}
    rows = (
        [f"`run {run['suite']}`", f"{run['wall_s']:.0f} s", verdicts[run["status"]]]
        for run in data.values()
    )
    return table([f"From a cold start, on {COLD_CORES} cores", "Time", "Verdict"], rows)


def _measure_envs(job: Job) -> Data:
    import torch
    from env_speeds import ENVS, measure

    job.use_tasks("pylon-inspection", "knob-turn")
    torch.set_num_threads(1)
    with single_threaded():
        return {label: measure(*arguments, ENV_STEPS) for label, arguments in ENVS.items()}


def _draw_envs(data: Data) -> str:
    rows = ([k, f"{bare:.0f}", percent(ppo / bare)] for k, (bare, ppo) in data["envs"].items())
    return table(["Env", "Steps a second", "Default PPO's share of that"], rows)


def _measure_scaling(job: Job) -> list[dict[str, Any]]:
    from crowding import measure

    job.use_tasks("pylon-inspection", "knob-turn")
    return measure()


def _draw_scaling(data: Data) -> str:
    def growth(small: float | None, large: float | None, unit: str) -> str:
        if small is None or large is None:
            return "-"
        return f"{number_text(small)} to {number_text(large)} {unit}: x {large / small:.1f}"

    rows = (
        [
            row["what"],
            f"{row['size']:,} to {row['larger_size']:,}",
            growth(row["seconds"], row["larger_seconds"], "s"),
            growth(row["mb"], row["larger_mb"], "MB"),
        ]
        for row in data["scaling"]
    )
    return table(["", "Size", "Time", "Memory"], rows)


def _timed(name: str, minutes: float, measure: Any, needs: str | None = None) -> Figure:
    return Figure(name, minutes, measure, needs, is_timed=True)


BENCH = _timed("bench", 4, _measure_bench)
COLD = (
    _timed("cold-smoke", 2, partial(_measure_cold, "smoke")),
    _timed("cold-ci", 16, partial(_measure_cold, "ci")),
)

TABLES = (
    Table("bench", (BENCH,), _draw_bench),
    Table("bridges", (BENCH,), _draw_bridges),
    Table("release", (_timed("release", 8, _measure_release, "release"),), _draw_release),
    Table("cold", COLD, _draw_cold),
    Table("envs", (_timed("envs", 2, _measure_envs),), _draw_envs),
    Table("scaling", (_timed("scaling", 3, _measure_scaling),), _draw_scaling),
)
