"""What ten times the trees, towers, controls, envs, frames or episodes costs, on one core of Linux.

python benchmarks/crowding.py [WORD]

It takes about two minutes. A word keeps the rows that have it. Each row has a process of its own,
which does the small size once to warm up. Time is CPU time, with that of any worker. Memory is the
peak of the largest process. Envs, frames and episodes each bring worlds of their own, whose cost
varies, so their ratios scatter about ten.
"""

import json
import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import gridpatrol
from gridpatrol.bench.workers import memory_mb
from gridpatrol.compute.pool import WorkerProcess
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import still_frames
from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.progress import silent
from gridpatrol.runs.episode import Case, play
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.runner import run_missing
from gridpatrol.sim.scene import Entity
from gridpatrol.sim.sensors.stills import StillBatch, Stills
from gridpatrol.sim.worlds.pylon.world import build_world

VIEWS, STEPS = 20, 10
BRIEF = {"rules.time_limit_s": 1, "cameras.size_px": [64, 48]}
Work = Callable[[int, Path], None]  # takes a size and an empty folder


def _render_with(more: list[Entity]) -> None:
    """Render the same close views of the default world, with more entities in it."""
    stills = still_frames(PylonSettings(), Seed(0), "close")
    scene = replace(stills.stage.scene, entities=(*stills.stage.scene.entities, *more))
    crowded = Stills(stills.stage._replace(scene=scene), islice(stills.views, VIEWS))
    list(StillBatch([crowded]).frames())


def trees(times: int, _: Path) -> None:
    """Copy the plants, turned about the tower. Their models are small, and are scaled up."""
    world = build_world(PylonSettings().world, Seed(0))
    land = world.scene.entities[: -len(world.line.entities)]
    plants = [e for e in land if len(e.model.levels) > 1 and e.model.sphere[3] < 3]
    assert len(plants) > 100
    turns = [pose_of(yaw_matrix(2 * np.pi * step / times)) for step in range(1, times)]
    _render_with([replace(plant, pose=turn @ plant.pose) for plant in plants for turn in turns])


def towers(count: int, _: Path) -> None:
    """Add copies of the inspected tower to the line's three, in three rows."""
    line = build_world(PylonSettings().world, Seed(0)).line
    tower = max(line.entities, key=lambda entity: len(entity.model.levels[0].corners))
    span_m = line.towers[2].foot_m - line.towers[1].foot_m
    aside_m = np.cross(span_m, (0, 0, 60 / np.linalg.norm(span_m)))
    spots = [(i, j) for i in range(-4, 6) for j in (-1, 0, 1) if j or abs(i) > 1]
    shifts = (pose_of(position_m=i * span_m + j * aside_m) for i, j in spots[: count - 3])
    _render_with([replace(tower, pose=shift @ tower.pose) for shift in shifts])


def _reset_and_step(env: Any) -> None:
    with closing(env):
        env.reset(seed=0)
        for _ in range(STEPS):
            env.step(np.zeros(env.action_space.shape, np.float32))


def patrolled_towers(count: int, _: Path) -> None:
    _reset_and_step(gymnasium.make("gridpatrol/LinePatrol-v0", settings={"world.towers": count}))


def controls(count: int, folder: Path) -> None:
    kinds = "selector", "button", "lamp"
    entries: dict[str, Any] = {
        f"c{n}": {"kind": kinds[n % 3], "place_m": [0.1 * (n % 7 - 3), 1 + 0.08 * (n // 7)]}
        | ({} if n % 3 else {"positions_deg": {"left": -45, "right": 45}})
        for n in range(count)
    }
    (door := folder / "door.yaml").write_text(json.dumps({"controls": entries}))
    settings = {"world.door": door, "ticket": [{"turn": "c3", "to": "right"}]}
    _reset_and_step(gymnasium.make("gridpatrol/KnobTurn-v0", settings=settings))


def envs(count: int, _: Path) -> None:
    options = {"vectorization_mode": "vector_entry_point", "settings": {"goal": "approach"}}
    _reset_and_step(gymnasium.make_vec("gridpatrol/PylonInspection-v0", count, **options))


def frames(count: int, folder: Path) -> None:
    gridpatrol.dataset("pylon-inspection", folder / "frames", count, "train")
    gridpatrol.segment("fusion", folder / "frames", folder / "scored")


def episodes(count: int, folder: Path) -> None:
    gridpatrol.run("knob-turn", out=folder, episodes=count, settings=BRIEF, workers=1)


class Copier:
    """An executor that plays one real episode, and gives a copy of it for every case."""

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        record = play(cases[0].brief(), lambda _: None)
        return (record.model_copy(update={"episode": c.key, "seed": c.seed}) for c in cases)

    def close(self) -> None:
        pass


def stored_episodes(count: int, folder: Path) -> None:
    manifest, run = gridpatrol.plan("knob-turn", episodes=count), RunFolder(folder)
    with run.writing(manifest):
        run_missing(manifest, run, Copier(), silent)
    gridpatrol.rebuild(folder)


ROWS: dict[str, tuple[Work, int, int]] = {
    f"Times the trees, in {VIEWS} frames": (trees, 1, 10),
    f"Towers, in {VIEWS} frames": (towers, 3, 30),
    f"Towers of a patrol, in a reset and {STEPS} steps": (patrolled_towers, 2, 10),
    f"Controls on a door, in a reset and {STEPS} steps": (controls, 10, 100),
    f"Batched envs, in a reset and {STEPS} steps": (envs, 2, 20),
    "Frames, through `dataset` and `segment`": (frames, 8, 80),
    "Brief episodes, through `run`": (episodes, 5, 50),
    "Episodes, stored and reported": (stored_episodes, 1000, 10_000),
}


def _cost(work: Work, size: int) -> tuple[float, float]:
    """Give the seconds that the work takes, and the peak of memory so far in MB."""
    with tempfile.TemporaryDirectory() as folder:
        before_s = sum(os.times()[:4])
        work(size, Path(folder))
        seconds = sum(os.times()[:4]) - before_s
    own_mb = memory_mb(os.getpid(), "HWM") or 0  # its ru_maxrss would start at its parent's
    workers_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    return round(seconds, 2), round(max(own_mb, workers_mb))


def _row(what: str) -> dict[str, Any]:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    work, size, larger_size = ROWS[what]
    _, (seconds, mb), (larger_seconds, larger_mb) = [
        _cost(work, each) for each in (size, size, larger_size)
    ]
    sizes = {"what": what, "size": size, "larger_size": larger_size}
    return sizes | {
        "seconds": seconds,
        "larger_seconds": larger_seconds,
        "mb": mb,
        "larger_mb": larger_mb,
    }


def _measure_row(what: str) -> dict[str, Any]:
    with closing(WorkerProcess()) as worker:
        return worker.call(_row, what)


def measure() -> list[dict[str, Any]]:
    return list(map(_measure_row, ROWS))


if __name__ == "__main__":
    for what in (what for what in ROWS if " ".join(sys.argv[1:]).lower() in what.lower()):
        small = "{size:,} take {seconds} s and {mb} MB"
        large = "{larger_size:,} take {larger_seconds} s and {larger_mb} MB"
        print(f"{what}: {small}; {large}".format(**_measure_row(what)), flush=True)
