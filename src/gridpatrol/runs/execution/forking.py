"""A fork of a warm worker for each episode, so that nothing of a user's code outlives one.

The worker itself never imports the user's code. It therefore has no CUDA context and no thread
pool for a fork to break.
"""

import faulthandler
import gc
import io
import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

# Slow to import, and safe to fork once imported. The worker imports those that a fork has used.
SLOW_LIBRARIES = ("torch", "pandas", "sklearn")


def flush_files() -> None:
    """The process will end without closing them, and a user's log should lose no line."""
    for found in (sys.stdout, sys.stderr, *gc.get_objects()):
        if type(found) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                found.flush()


def _end_as(status: int) -> None:
    """End this process as the fork ended, so that whoever started it sees what went wrong."""
    if os.WIFSIGNALED(status):
        faulthandler.disable()
        with suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


class Forker:
    def __init__(self) -> None:
        # Memory that the forks share: a flag for each library, and a last one for having finished.
        self._flags = mmap.mmap(-1, len(SLOW_LIBRARIES) + 1)

    def call(self, work: Callable[[], None]) -> None:
        """Do the work in a fork, and stop what it left running. If it dies, this process does."""
        for name, is_used in zip(SLOW_LIBRARIES, self._flags[:], strict=False):
            if is_used:
                with suppress(ImportError):  # it was a module of the user's own
                    import_module(name)
        self._flags[-1] = False
        gc.freeze()
        with warnings.catch_warnings(action="ignore"):  # of our one thread, which only sleeps
            pid = os.fork()
        if not pid:
            try:
                work()
                self._flags[:] = bytes([*(name in sys.modules for name in SLOW_LIBRARIES), True])
            finally:
                os._exit(1)
        status = os.waitpid(pid, 0)[1]
        if not self._flags[-1]:
            _end_as(status)
        handler = signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        signal.signal(signal.SIGTERM, handler)
