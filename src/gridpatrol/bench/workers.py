"""What a second worker gains, and how much memory one takes."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from gridpatrol.errors import WorkerLostError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.episode_worker import EpisodeWorker

SHORT_EPISODE_S = 1.0  # simulated: a leak would come with each world, and not with each step


def shorten(case: Case) -> Case:
    return case.with_settings({"rules": {"time_limit_s": SHORT_EPISODE_S}})


def time_case_s(case: Case, *workers: EpisodeWorker) -> float:
    """Time how long the workers take to play a case each, all at once."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(workers)) as threads:
        for record in threads.map(lambda worker: worker.run(case), workers):
            if record.traceback:
                raise WorkerLostError(f"An episode of the benchmark failed:\n{record.traceback}")
    return time.perf_counter() - started


def memory_mb(pid: int | None, kind: Literal["HWM", "RSS"]) -> float | None:
    """Read a process's peak (HWM) or present (RSS) memory. Only Linux tells."""
    status = Path(f"/proc/{pid}/status")
    found = status.exists() and re.search(rf"Vm{kind}:\s*(\d+) kB", status.read_text())
    return round(int(found[1]) / 1024, 1) if found else None


def track_memory_mb(case: Case, worker: EpisodeWorker, episodes: int) -> Iterator[float | None]:
    """Yield a worker's memory after each of many short episodes, in a new world each."""
    for seed in range(episodes):
        time_case_s(shorten(case).model_copy(update={"seed": seed}), worker)
        yield memory_mb(worker.pid, "RSS")
