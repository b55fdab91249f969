"""A worker process. It reads a case from each line of its input, and answers with a record.

Its arguments are a file descriptor, to which a crash or a hang writes its traceback; the id of the
process that started it; "fork" if each case gets a fork of it; and the starter's `sys.path`.
"""

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from typing import BinaryIO, TextIO

import numpy as np

from gridpatrol.compute.workers import on_one_thread
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.errors import InputError
from gridpatrol.runs.episode import Case, Moment, play
from gridpatrol.runs.execution.file_watch import FileWatch, watching
from gridpatrol.runs.execution.forking import Forker, flush_files
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.scenarios.assembly import rehearse

SETTING_UP_S = 120.0  # beyond the limit, for the reset, which builds a world and may compile


def _end_with(parent: int) -> None:
    """Even after `kill -9` of the run, and along with anything that a controller started."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def _run(case: Case, crash_log: TextIO) -> EpisodeRecord:
    def wind_watchdog(spare_s: float) -> None:
        faulthandler.dump_traceback_later(case.hang_limit_s + spare_s, exit=True, file=crash_log)

    def watch(moment: Moment) -> None:
        views = case.fixed_views * ("outcome" in moment.info)  # which come after the last step
        wind_watchdog(views and SETTING_UP_S + views * case.hang_limit_s)

    try:
        wind_watchdog(SETTING_UP_S)
        if case.is_rehearsal:
            with seeded_globals():
                rehearse(case.assembled())
            return EpisodeRecord(episode=case.key, seed=case.seed, status="success", cause=None)
        if change := case.change():
            return case.error("Changed", change)
        return play(case, watch)
    except (Exception, SystemExit) as error:
        is_plain = case.is_rehearsal and isinstance(error, InputError)
        return case.error(type(error).__name__, str(error) if is_plain else traceback.format_exc())
    finally:
        faulthandler.cancel_dump_traceback_later()


def _run_watched(case: Case, crash_log: TextIO) -> EpisodeRecord:
    """With the files that the user's code used."""
    if not (case.cell.runs_user_code or case.cell.runs_program):
        return _run(case, crash_log)
    watch = FileWatch(case.cell)
    with watching(watch):
        record = _run(case, crash_log)
    flush_files()
    return record.model_copy(update={"inputs": watch.files()})


def _answer(case: Case, crash_log: TextIO, answers: BinaryIO) -> None:
    record = on_one_thread(lambda found: _run_watched(found, crash_log), case)
    answers.write(record.to_json().encode() + b"\n")
    answers.flush()


def _warm_up(case: Case) -> None:
    """Load the simulator's kernels and the world's files, which every fork then finds loaded."""
    with suppress(Exception):  # the episode will meet the same fault, and record it
        cell = case.assembled()
        with cell.task.env(cell.template.draw, "test", None) as env:
            env.reset(seed=case.seed)
            env.step(np.zeros(env.action_space.shape or ()))


def _serve() -> None:
    # The pipes are moved aside, so that what a controller prints or reads cannot corrupt them.
    cases, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with os.fdopen(int(sys.argv[1]), "w") as crash_log:
        faulthandler.enable(crash_log)
        gc.freeze()  # the libraries need not be gone through each time
        forker, warmed = Forker(), set()
        for case in map(Case.from_json, cases):
            if sys.argv[3] != "fork":
                _answer(case, crash_log, answers)
            else:
                world = case.task, *(a.sha256 for k, a in case.cell.assets.items() if "." in k)
                if not case.is_rehearsal and world not in warmed:
                    on_one_thread(_warm_up, case)
                    warmed.add(world)
                forker.call(partial(_answer, case, crash_log, answers))
            gc.collect()  # a world is a few large arrays, too few to set the collector off


def main() -> None:
    threading.Thread(target=_end_with, args=(int(sys.argv[2]),), daemon=True).start()
    with suppress(BrokenPipeError):
        _serve()
    os.killpg(0, signal.SIGKILL)
