"""The executor whose workers share one process that renders and segments on a device."""

from collections.abc import Iterable
from contextlib import closing

from gridpatrol.compute.batching import BatchServer
from gridpatrol.errors import InputError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.episode_worker import EpisodeWorker
from gridpatrol.runs.execution.local import LocalExecutor
from gridpatrol.runs.records import EpisodeRecord


class BatchedExecutor(LocalExecutor):
    def __init__(self, workers: int, device: str) -> None:
        super().__init__(workers)
        self._server = BatchServer(device)

    def _play(self, worker: EpisodeWorker, case: Case) -> EpisodeRecord:
        return worker.run(case, self._server.address())

    def rehearse(self, cases: Iterable[Case]) -> None:
        """Load each perception on the device, and raise `InputError` if one cannot run there."""
        systems = {case.cell.resolved["perception"]: case for case in cases}
        trials = [case.dry_run() for case in systems.values()]
        for record in list(self.run(trials)):
            if record.cause == InputError.__name__:
                raise InputError(record.traceback)

    def close(self) -> None:
        with closing(self._server):
            super().close()
