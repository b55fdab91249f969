"""A worker process. It reads a case from each line of its input, and answers with a record.

Its arguments are a file descriptor, to which a crash or a hang writes its traceback; the id of the
process that started it; and that one's `sys.path`.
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
from typing import TextIO

from gridpatrol.core.errors import InputError
from gridpatrol.core.workers import on_one_thread
from gridpatrol.runs.episode import Case, Moment, play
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


def _serve() -> None:
    # The pipes are moved aside, so that what a controller prints or reads cannot corrupt them.
    cases, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with os.fdopen(int(sys.argv[1]), "w") as crash_log:
        faulthandler.enable(crash_log)
        gc.freeze()  # the libraries need not be gone through each time
        for line in cases:
            record = on_one_thread(
                lambda case: _run(case, crash_log), Case.model_validate_json(line)
            )
            answers.write(record.model_dump_json().encode() + b"\n")
            answers.flush()
            gc.collect()  # a world is a few large arrays, too few to set the collector off


def main() -> None:
    threading.Thread(target=_end_with, args=(int(sys.argv[2]),), daemon=True).start()
    with suppress(BrokenPipeError):
        _serve()
    os.killpg(0, signal.SIGKILL)
