"""The executor interface, and the executor for this machine."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Protocol

from gridpatrol.compute.pool import ProcessPool
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.case_queue import CaseQueue
from gridpatrol.runs.execution.episode_worker import EpisodeWorker, needs_fork
from gridpatrol.runs.execution.spare_workers import SPARES
from gridpatrol.runs.records import EpisodeRecord


class Executor(Protocol):
    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        """Yield a record for every case, in any order."""

    def close(self) -> None:
        """Abandon whatever is still running."""


class LocalExecutor:
    """It takes its workers at the first case, which says whether they are to fork."""

    def __init__(self, workers: int) -> None:
        self._count, self._unanswered, self._exits = workers, 0, ExitStack()
        self._pool: ProcessPool[EpisodeWorker] | None = None

    def _play(self, worker: EpisodeWorker, case: Case) -> EpisodeRecord:
        return worker.run(case)

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        if not cases:
            return
        if self._pool is None:
            self._exits.enter_context(SPARES.kept())
            self._pool = ProcessPool(
                [SPARES.take(needs_fork(cases[0])) for _ in range(self._count)]
            )
        self._unanswered += len(cases)
        queue = CaseQueue(cases)

        def play_next(worker: EpisodeWorker, _: int) -> EpisodeRecord:
            return self._play(worker, queue.take(worker.last_world))

        for record in self._pool.map_unordered(play_next, range(len(cases))):
            self._unanswered -= 1
            yield record

    def close(self) -> None:
        with self._exits:
            pool, self._pool = self._pool, None
            if pool and self._unanswered:
                pool.close()
            elif pool:
                for worker in pool.release():
                    SPARES.give_back(worker)
