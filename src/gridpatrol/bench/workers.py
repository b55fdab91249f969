"""What a second worker gains, and how much memory one takes."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gridpatrol.core.errors import WorkerLostError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.sandbox import Sandbox

BRIEF_S = 1.0  # simulated: a leak would come with each world, and not with each step


def brief(case: Case) -> Case:
    resolved = case.cell.resolved | {"rules": {"time_limit_s": BRIEF_S}}
    return case.model_copy(update={"cell": case.cell.model_copy(update={"resolved": resolved})})


def seconds_for(case: Case, *workers: Sandbox) -> float:
    """Until each has played it."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(workers)) as threads:
        for record in threads.map(lambda worker: worker.run(case), workers):
            if record.traceback:
                raise WorkerLostError(f"An episode of the benchmark failed:\n{record.traceback}")
    return time.perf_counter() - started


def peak_mb(worker: Sandbox) -> float | None:
    """Only Linux tells it."""
    status = Path(f"/proc/{worker.pid}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+) kB", status.read_text())
    return int(found[1]) / 1024 if found else None


def peaks_mb(case: Case, worker: Sandbox, episodes: int) -> Iterator[float | None]:
    """After each of many brief episodes, in a new world each."""
    for seed in range(episodes):
        seconds_for(brief(case).model_copy(update={"seed": seed}), worker)
        yield peak_mb(worker)
