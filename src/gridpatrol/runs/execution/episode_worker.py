"""A worker process for episodes, whose death or hang costs only the one that it was running."""

import sys

from gridpatrol.compute import pool
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.case_queue import World, world_of
from gridpatrol.runs.execution.worker import answer
from gridpatrol.runs.records import EpisodeRecord

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork


def needs_fork(case: Case) -> bool:
    return case.cell.runs_user_code and CAN_FORK


class EpisodeWorker(pool.WorkerProcess):
    def __init__(self, forks: bool = False) -> None:
        super().__init__()
        self.forks = forks  # whether the process plays each case in a fork of itself
        self.last_world: World | None = None

    def run(self, case: Case, server: str | None = None) -> EpisodeRecord:
        """Play a case. A user's code is imported anew, in a process that ends with the case."""
        self.last_world = world_of(case)
        if needs_fork(case) and not self.forks:
            self.kill()  # what it has run may not survive a fork
            self.forks = True
        try:
            record = EpisodeRecord.from_json(self.call(answer, case.to_json(), self.forks, server))
        except pool.WorkerDiedError as death:
            if death.stacks.startswith("Timeout"):
                cause = f'A step took longer than "hang_limit_s", {case.hang_limit_s:g} s.'
                return case.error("Hang", death.stacks + cause)
            return case.error("WorkerDied", f"{death.stacks}The worker ended with {death.ending}.")
        if case.cell.runs_user_code and not self.forks:
            self.kill()
        return record
