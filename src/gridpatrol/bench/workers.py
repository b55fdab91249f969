"""What a second worker gains, and how much memory one takes."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from gridpatrol.errors import WorkerLostError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.worker_process import WorkerProcess

BRIEF_S = 1.0  # simulated: a leak would come with each world, and not with each step


def brief(case: Case) -> Case:
    return case.with_settings({"rules": {"time_limit_s": BRIEF_S}})


def seconds_for(case: Case, *workers: WorkerProcess) -> float:
    """Until each has played it."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(workers)) as threads:
        for record in threads.map(lambda worker: worker.run(case), workers):
            if record.traceback:
                raise WorkerLostError(f"An episode of the benchmark failed:\n{record.traceback}")
    return time.perf_counter() - started


def memory_mb(worker: WorkerProcess, kind: Literal["HWM", "RSS"]) -> float | None:
    """Its peak, or what it holds now. Only Linux tells."""
    status = Path(f"/proc/{worker.pid}/status")
    found = status.exists() and re.search(rf"Vm{kind}:\s*(\d+) kB", status.read_text())
    return round(int(found[1]) / 1024, 1) if found else None


def held_mb(case: Case, worker: WorkerProcess, episodes: int) -> Iterator[float | None]:
    """After each of many brief episodes, in a new world each."""
    for seed in range(episodes):
        seconds_for(brief(case).model_copy(update={"seed": seed}), worker)
        yield memory_mb(worker, "RSS")
