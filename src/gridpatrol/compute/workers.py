"""The inside of a worker process: it keeps to one thread, and does not outlive its parent."""

import faulthandler
import importlib
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import cloudpickle
import cv2
import loky
from threadpoolctl import threadpool_limits

from gridpatrol.compute.collector import collector_paused

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_crash_log = 2  # the file descriptor to which a crash or a time-out writes its stacks


def usable_cores() -> int:
    """Count the cores, within a container's CPU limit."""
    return loky.cpu_count()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Turn off libraries' thread pools, which would fight each other when jobs share the cores."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


def set_watchdog(limit_s: float) -> None:
    """End this worker, and log where it hung, unless this is called again within the limit."""
    faulthandler.dump_traceback_later(limit_s, exit=True, file=_crash_log)


def _exit_after(parent: int) -> None:
    """Exit once the parent is gone, even by `kill -9`. A pool's worker takes its children along."""
    while os.getppid() == parent:
        time.sleep(0.2)
    with suppress(ProcessLookupError):  # it leads no process group
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def inherit(folder: Path, environment: dict[str, str], search_path: list[str]) -> None:
    """Replace this process's working folder, environment variables and `sys.path`."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = search_path
    importlib.invalidate_caches()


def _reply(request: bytes) -> bytes:
    try:
        with collector_paused():  # the first request imports the package
            function, arguments = cloudpickle.loads(request)
        with single_threaded():
            return cloudpickle.dumps((function(*arguments), None))
    except Exception as error:
        return cloudpickle.dumps((error, traceback.format_exc()))


def main() -> None:
    """Answer the calls of the `WorkerProcess` that started this process, until it hangs up."""
    global _crash_log
    pipe, _crash_log, parent = map(int, sys.argv[1:4])
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()
    faulthandler.enable(_crash_log)
    os.set_inheritable(pipe, False)
    with Connection(pipe) as connection, suppress(EOFError, ConnectionError):
        while True:
            connection.send_bytes(_reply(connection.recv_bytes()))
    os.killpg(0, signal.SIGKILL)
