"""The executor interface, and the executor for this machine."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from gridpatrol.compute.pool import ProcessPool
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.episode_worker import EpisodeWorker
from gridpatrol.runs.records import EpisodeRecord


class Executor(Protocol):
    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        """Yield a record for every case, in any order."""

    def close(self) -> None:
        """Abandon whatever is still running."""


class LocalExecutor(ProcessPool[EpisodeWorker]):
    def __init__(self, workers: int) -> None:
        super().__init__([EpisodeWorker() for _ in range(workers)])

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        return self.map_unordered(EpisodeWorker.run, cases)
