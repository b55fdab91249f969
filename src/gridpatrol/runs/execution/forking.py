"""A fork of a warm worker for each episode, so that nothing of a user's code outlives one.

The worker itself never imports the user's code. It therefore has no CUDA context and no thread
pool for a fork to break.
"""

import faulthandler
import gc
import io
import json
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

# Slow to import, and safe to fork once imported. The worker imports those that a fork has used.
SLOW_LIBRARIES = ("torch", "pandas", "sklearn")
_to_import: list[str] = []


def flush_files() -> None:
    """Flush every open file: the process will end without closing a user's logs."""
    for found in (sys.stdout, sys.stderr, *gc.get_objects()):
        if type(found) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                found.flush()


def _end_as(status: int) -> NoReturn:
    """End this process as the fork ended, so that whoever started it sees what went wrong."""
    if os.WIFSIGNALED(status):
        faulthandler.disable()
        with suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def call_in_fork(work: Callable[[], str]) -> str:
    """Do the work in a fork, and stop what it left running. If the fork dies, this process does."""
    for name in _to_import:
        with suppress(ImportError):  # it was a module of the user's own
            import_module(name)
    with tempfile.TemporaryFile("w+") as reply:
        gc.freeze()  # so that the fork neither copies nor searches what the worker holds
        with warnings.catch_warnings(action="ignore"):  # of our one thread, which only sleeps
            pid = os.fork()
        if not pid:
            try:
                result = work()
                json.dump([result, [name for name in SLOW_LIBRARIES if name in sys.modules]], reply)
                reply.flush()
            finally:
                os._exit(1)
        status = os.waitpid(pid, 0)[1]
        reply.seek(0)
        try:
            result, _to_import[:] = json.load(reply)
        except ValueError:
            _end_as(status)
    handler = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    signal.signal(signal.SIGTERM, handler)
    return result
