"""Running `gridpatrol` as a user does, and timing it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.errors import InputError

VERDICT_STATUSES = 0, 1, 3  # a run that fails still gives its figures; one with errors resumes


@dataclass(frozen=True)
class Usage:
    status: int
    wall_s: float
    cpu_s: float  # with its workers
    peak_mb: float  # of its largest process


def set_options(settings: Mapping[str, object]) -> list[str]:
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in settings.items()}
    return [word for key, text in texts.items() for word in ("--set", f"{key}={text}")]


def run_command(
    words: Sequence[object],
    log: Path,
    python: str | Path = sys.executable,
    cores: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Usage:
    """Run the `gridpatrol` that is installed beside a Python, on so many cores."""
    command = [str(Path(python).with_name("gridpatrol")), *map(str, words)]
    if cores:
        chosen = sorted(os.sched_getaffinity(0))[-cores:]
        command = ["taskset", "--cpu-list", ",".join(map(str, chosen)), *command]
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        _, ending, used = os.wait4(process.pid, 0)
    process.returncode = status = os.waitstatus_to_exitcode(ending)
    text = log.read_text()
    if status not in VERDICT_STATUSES or (status == 1 and "Traceback (most recent" in text):
        raise InputError(f"{log}: the command ended with status {status}.\n{text[-1500:]}")
    cpu_s = used.ru_utime + used.ru_stime
    return Usage(status, time.perf_counter() - started, cpu_s, used.ru_maxrss / 1024)
