"""A worker process for episodes, whose death or hang costs only the one that it was running."""

import sys

from gridpatrol.compute import pool
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.worker import answer
from gridpatrol.runs.records import EpisodeRecord

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork


class EpisodeWorker(pool.WorkerProcess):
    _forks = False  # whether the process plays each case in a fork of itself

    def run(self, case: Case) -> EpisodeRecord:
        """Play a case. A user's code is imported anew, in a process that ends with the case."""
        if case.cell.runs_user_code and CAN_FORK and not self._forks:
            self.kill()  # what it has run may not survive a fork
            self._forks = True
        try:
            record = EpisodeRecord.from_json(self.call(answer, case.to_json(), self._forks))
        except pool.WorkerDiedError as death:
            if death.stacks.startswith("Timeout"):
                cause = f'A step took longer than "hang_limit_s", {case.hang_limit_s:g} s.'
                return case.error("Hang", death.stacks + cause)
            return case.error("WorkerDied", f"{death.stacks}The worker ended with {death.ending}.")
        if case.cell.runs_user_code and not self._forks:
            self.kill()
        return record
