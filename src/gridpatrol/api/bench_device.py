"""`gridpatrol.benchmark_device`."""

import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gridpatrol.api.bench import FILE, MAX_EPISODES, MAX_ROUNDS
from gridpatrol.api.run import check_machines, run
from gridpatrol.bench.batched import env_steps_per_s, episodes_per_minute
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError, WorkerLostError
from gridpatrol.progress import Progress, silent
from gridpatrol.runs.versions import installed_versions
from gridpatrol.storage.files import write_json
from gridpatrol.storage.folders import staged_output

ENVS_PER_CORE, STEPS_PER_ROUND = 4, 250


@dataclass(frozen=True)
class DeviceFigures:
    device: str
    cores: int
    envs: int
    env_steps_per_s: float  # of the batched approach, with `fusion` on every frame
    episodes: int
    episodes_per_minute: float  # of `run pylon-inspection`


def benchmark_device(
    out: str | Path,
    device: str,
    rounds: int = 1,
    episodes: int = 200,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> DeviceFigures:
    """Measure the batched env and a run of inspections, on all cores and one device."""
    if not (1 <= rounds <= MAX_ROUNDS and 1 <= episodes <= MAX_EPISODES):
        raise InputError(
            f"--rounds runs from 1 to {MAX_ROUNDS}, and --episodes from 1 to {MAX_EPISODES:,}."
        )
    check_machines(None, None, device)

    def inspect(folder: Path) -> int:
        found = run(
            "pylon-inspection", out=folder, episodes=episodes, settings=settings, device=device
        )
        if errors := [r.traceback for r in found.records if r.status == "error"]:
            raise WorkerLostError(
                f"An episode ended in an error, so no time is given.\n{errors[0]}"
            )
        return episodes

    with staged_output(Path(out), replacing="bench") as folder:
        progress(0, 2, "the batched env")
        envs = ENVS_PER_CORE * (cores := usable_cores())
        steps_per_s = env_steps_per_s(device, envs, rounds * STEPS_PER_ROUND, settings or {})
        progress(1, 2, "a run of inspections")
        found = DeviceFigures(
            device, cores, envs, steps_per_s, episodes, episodes_per_minute(inspect)
        )
        about = {"machine": platform.machine(), "versions": installed_versions()}
        write_json(folder / FILE, {"format": 1, **asdict(found), **about})
    return found
