"""Keeping idle workers, since a new one spends seconds on imports and on loading kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from gridpatrol.runs.execution.episode_worker import EpisodeWorker


class SpareWorkers:
    """The idle workers, for as long as any thread keeps them."""

    def __init__(self) -> None:
        self._lock, self._keepers, self._idle = Lock(), 0, list[EpisodeWorker]()

    @contextmanager
    def kept(self) -> Iterator[None]:
        with self._lock:
            self._keepers += 1
        try:
            yield
        finally:
            with self._lock:
                self._keepers -= 1
                while self._idle and not self._keepers:
                    self._idle.pop().close()

    def take(self, forks: bool) -> EpisodeWorker:
        """Give the last used worker of this kind, or else a new one."""
        with self._lock:
            alike = [worker for worker in self._idle if worker.forks == forks]
            if not alike:
                return EpisodeWorker(forks)
            self._idle.remove(alike[-1])
        alike[-1].follow_parent()
        return alike[-1]

    def give_back(self, worker: EpisodeWorker) -> None:
        """Take back an idle worker. Call it only within `kept`."""
        if worker.pid:
            with self._lock:
                self._idle.append(worker)


SPARES = SpareWorkers()


@contextmanager
def keep_workers() -> Iterator[None]:
    """Let the runs, searches and blames within this block share their worker processes."""
    with SPARES.kept():
        yield
