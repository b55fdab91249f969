"""What a worker process does with a case: play it under a watchdog, and answer with a record."""

import faulthandler
import gc
import importlib
import math
import time
import traceback
from contextlib import suppress

import numpy as np

from gridpatrol.compute.batching import connected
from gridpatrol.compute.workers import set_watchdog
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.errors import InputError
from gridpatrol.runs.episode import Case, Timestep, play
from gridpatrol.runs.execution.file_watch import FileWatch, watching
from gridpatrol.runs.execution.forking import call_in_fork, flush_files
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.scenarios.assembly import check_parts_fit
from gridpatrol.scenarios.tasks import TASKS

SETTING_UP_S = 120.0  # beyond the limit, for the reset, which builds a world and may compile
WATCH_EVERY_S = 0.25  # since setting the watchdog starts a thread
# A long episode leaves large arrays in cycles of old objects, which Python is slow to look at.
LONG_EPISODE_S = 2.0
_warm_worlds: set[tuple[str, ...]] = set()


def _run(case: Case, server: str | None) -> EpisodeRecord:
    set_s = -math.inf

    def watch(moment: Timestep) -> None:
        nonlocal set_s
        if "outcome" in moment.info and (views := case.fixed_views):  # taken after the last step
            set_watchdog((1 + views) * case.hang_limit_s + SETTING_UP_S)
        elif (now_s := time.monotonic()) > set_s + WATCH_EVERY_S:
            set_s = now_s
            set_watchdog(case.hang_limit_s + WATCH_EVERY_S)

    try:
        set_watchdog(case.hang_limit_s + SETTING_UP_S)
        if case.is_dry_run:
            with seeded_globals(), connected(server):
                check_parts_fit(case.load_cell())
            return EpisodeRecord(episode=case.key, seed=case.seed, status="success", cause=None)
        if change := case.change():
            return case.error("Changed", change)
        with connected(server):
            return play(case, watch, shows_labels=False)
    except (Exception, SystemExit) as error:
        is_plain = case.is_dry_run and isinstance(error, InputError)
        return case.error(type(error).__name__, str(error) if is_plain else traceback.format_exc())
    finally:
        faulthandler.cancel_dump_traceback_later()


def _run_watched(case: Case, server: str | None) -> EpisodeRecord:
    """Run a case, and record the files that the user's code used."""
    if not case.cell.runs_code_or_program:
        return _run(case, server)
    watch = FileWatch(case.cell)
    with watching(watch):
        record = _run(case, server)
    flush_files()
    return record.model_copy(update={"inputs": watch.files()})


def _warm_up(case: Case) -> None:
    """Load the simulator's kernels and the world's files, which every fork then finds loaded.

    A worker never imports a user's task, so the first built-in one stands in for it.
    """
    importlib.import_module("gridpatrol.toolkit")  # a user's code may import that, or any task
    tasks = dict(TASKS)
    with suppress(Exception):  # the episode will meet the same fault, and record it
        task = tasks.get(case.task) or next(iter(tasks.values()))
        draw = case.load_cell().template.draw if case.task in TASKS else lambda _: task.settings()
        with task.env(draw, "test", None) as env:
            env.reset(seed=case.seed)
            env.step(np.zeros(env.action_space.shape or ()))


def answer(case_json: str, in_fork: bool, server: str | None = None) -> str:
    """Play a case, in this process or in a fork of it, and return its record as JSON.

    `server` is the address of the process that renders and segments, if there is one.
    """
    case = Case.from_json(case_json)
    if not in_fork:
        record = _run_watched(case, server)
        if sum(record.wall_s.values()) > LONG_EPISODE_S:
            gc.collect()
        return record.to_json()
    world = case.task, *(a.sha256 for k, a in case.cell.assets.items() if "." in k)
    if not case.is_dry_run and world not in _warm_worlds:
        _warm_up(case)
        _warm_worlds.add(world)
    return call_in_fork(lambda: _run_watched(case, server).to_json())
