"""The process pool, which runs episodes, renders datasets and collects demonstrations.

Unlike the standard library's, it needs no `__main__` guard in a user's script, a worker's death
costs only its own job, and whatever a job started dies with its worker.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from functools import cache
from multiprocessing import Pipe
from pathlib import Path
from queue import LifoQueue
from typing import Any, Generic, TypeVar

import cloudpickle

from gridpatrol.compute.workers import ONE_THREAD, inherit, single_threaded, usable_cores
from gridpatrol.errors import WorkerLostError
from gridpatrol.storage.files import reporting_os_errors

POLL_S = 0.5
# The path goes by arguments, since a controller in another environment would inherit PYTHONPATH.
_LAUNCH = "import sys; sys.path[:] = sys.argv[4:]; import gridpatrol.compute.workers as w; w.main()"

Job = TypeVar("Job")
Result = TypeVar("Result")
Later = Callable[[], Result]  # waits for a result, and gives it again at each later call


def _environment() -> dict[str, str]:
    return {"PYTHONHASHSEED": "0"} | os.environ | ONE_THREAD  # sets iterate alike in all workers


def _search_path() -> list[str]:
    return list(map(os.path.abspath, sys.path))


class WorkerDiedError(WorkerLostError):
    def __init__(self, status: int, stacks: str) -> None:
        """`stacks` is what `faulthandler` wrote at a crash or a time-out."""
        ending = f"exit status {status}"
        if status < 0:
            ending = f"signal {-status} ({signal.strsignal(-status)})"
        self.ending, self.stacks = ending, stacks
        super().__init__(
            f"A worker process died, with {ending}. If memory ran out, use fewer cores."
        )


class WorkerProcess:
    """A Python process that starts at the first call, and again at the next call after it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def _start(self) -> subprocess.Popen[bytes]:
        self.kill()
        with reporting_os_errors(Path("the folder for temporary files")):
            self._crash_log = tempfile.TemporaryFile()  # noqa: SIM115
        self._connection, far_end = Pipe()
        descriptors = far_end.fileno(), self._crash_log.fileno()
        arguments = *map(str, (*descriptors, os.getpid())), *_search_path()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _LAUNCH, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a job prints stays out of the command's own output
                pass_fds=descriptors,
                env=_environment(),
                start_new_session=True,  # so that Ctrl-C is ours, and its children die with it
            )
        if self._is_closed:  # from another thread, while it was starting
            self.kill()
        return self._process

    def _post_mortem(self, process: subprocess.Popen[bytes]) -> WorkerDiedError:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_S)
        self.kill()
        self._process = None
        with self._crash_log as log:
            log.seek(0)
            return WorkerDiedError(process.returncode, log.read().decode(errors="replace"))

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function in the worker, on one thread. Raise what it raises, or that it died."""
        request, process = cloudpickle.dumps((function, arguments)), self._process
        if process is None or process.poll() is not None:
            process = self._start()
        try:
            self._connection.send_bytes(request)
            # Waiting for the pipe to close is not enough: a job's own child may hold it open.
            while not self._connection.poll(POLL_S):
                if process.poll() is not None:
                    raise EOFError
            result, stack = self._connection.recv()
        except (EOFError, OSError):
            raise self._post_mortem(process) from None
        if stack:
            raise result from RuntimeError(f"In a worker process:\n{stack}")
        return result

    def follow_parent(self) -> None:
        """Give a running worker the folder, variables and path that a new one would inherit."""
        if self._process and self._process.poll() is None:
            self.call(inherit, Path.cwd(), _environment(), _search_path())

    def kill(self) -> None:
        """Kill the process and its children."""
        if process := self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def close(self) -> None:
        """Kill it for good. This is safe while another thread waits in `call`."""
        self._is_closed = True
        self.kill()


Worker = TypeVar("Worker", bound=WorkerProcess)


class ProcessPool(Generic[Worker]):
    def __init__(self, workers: Sequence[Worker]) -> None:
        self._workers, self._idle = workers, LifoQueue[Worker]()
        self._threads = ThreadPoolExecutor(len(workers))
        for worker in reversed(workers):
            self._idle.put(worker)

    def submit(self, send: Callable[[Worker, Job], Result], job: Job) -> Future[Result]:
        """Call `send` with the job and a worker, as soon as one is idle."""

        def dispatch() -> Result:
            worker = self._idle.get()
            try:
                return send(worker, job)
            finally:
                self._idle.put(worker)

        return self._threads.submit(dispatch)

    def map_unordered(
        self, send: Callable[[Worker, Job], Result], jobs: Iterable[Job]
    ) -> Iterator[Result]:
        """Submit each job, and yield the results as they come."""
        for future in as_completed(self.submit(send, job) for job in jobs):
            yield future.result()

    def release(self) -> Sequence[Worker]:
        """Wait for every job, and hand over the workers alive, the last used last."""
        self._threads.shutdown()
        return self._idle.queue

    def close(self) -> None:
        """Abandon whatever is still running."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()


class Workers:
    """Processes that work ahead of this one. With none, a job is done when its result is needed."""

    def __init__(self, count: int = 0) -> None:
        self.count = count if os.name == "posix" else 0
        processes = [WorkerProcess() for _ in range(self.count)]
        self._pool = ProcessPool(processes) if processes else None

    def submit(self, job: Callable[[], Result]) -> Later[Result]:
        return self._pool.submit(WorkerProcess.call, job).result if self._pool else cache(job)

    def close(self) -> None:
        if self._pool:
            self._pool.close()


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> Iterator[Result]:
    """Yield each job's result as it finishes. One worker means this process."""
    count = min(workers or usable_cores(), len(jobs))
    if count <= 1 or os.name != "posix":  # workers need process groups
        yield from map(single_threaded()(work), jobs)
        return
    with closing(ProcessPool([WorkerProcess() for _ in range(count)])) as pool:
        yield from pool.map_unordered(lambda worker, job: worker.call(work, job), jobs)
