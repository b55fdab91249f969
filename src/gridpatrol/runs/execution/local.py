"""The executor interface, and the pool of processes on this machine."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import LifoQueue
from typing import Protocol

from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.worker_process import WorkerProcess
from gridpatrol.runs.records import EpisodeRecord


class Executor(Protocol):
    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        """A record for every case, in any order."""

    def close(self) -> None:
        """Abandon whatever is still running."""


class LocalExecutor:
    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._sandboxes = [WorkerProcess() for _ in range(workers)]
        self._idle: LifoQueue[WorkerProcess] = LifoQueue()
        for sandbox in self._sandboxes:
            self._idle.put(sandbox)

    def _run_one(self, case: Case) -> EpisodeRecord:
        sandbox = self._idle.get()
        try:
            return sandbox.run(case)
        finally:
            self._idle.put(sandbox)

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        for future in as_completed(self._threads.submit(self._run_one, case) for case in cases):
            yield future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()
        self._threads.shutdown()
