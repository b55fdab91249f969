"""Running many independent jobs on every core."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import TypeVar

import cv2
import loky
from threadpoolctl import threadpool_limits

from gridpatrol.errors import WorkerLostError

Job = TypeVar("Job")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def usable_cores() -> int:
    """Respects a container's CPU limit."""
    return loky.cpu_count()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def become_a_worker() -> None:
    """For a process that another library started: it keeps to one thread, and to our rules."""
    _start_worker(os.getppid())
    cv2.setNumThreads(1)
    threadpool_limits(1)


def on_one_thread(work: Callable[[Job], Result], job: Job) -> Result:
    """Jobs share out the cores, so a job's own thread pools would only fight each other."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            return work(job)
    finally:
        cv2.setNumThreads(threads)


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> Iterator[Result]:
    """Each job's result, as it finishes. One worker means this process."""
    workers = min(workers or usable_cores(), len(jobs))
    if workers <= 1:
        yield from (on_one_thread(work, job) for job in jobs)
        return
    # Unlike multiprocessing's pools, loky's needs no __main__ guard in the user's script.
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        for future in as_completed([pool.submit(on_one_thread, work, job) for job in jobs]):
            yield future.result()
    except loky.BrokenProcessPool as error:
        raise WorkerLostError(
            "A worker process died. If memory ran out, use fewer cores, as with run's --workers."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
