"""`gridpatrol.plan` and `gridpatrol.run`."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gridpatrol.api.report import (
    compare_results,
    load_finished_results,
    load_results,
    rebuild_reports,
)
from gridpatrol.compute.batching import BatchServer, is_cpu
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError, resumable
from gridpatrol.progress import Progress, silent
from gridpatrol.report.report_files import remove_reports
from gridpatrol.runs.baselines import load_baseline, store_baseline
from gridpatrol.runs.comparison import store_comparison
from gridpatrol.runs.execution.batched import BatchedExecutor
from gridpatrol.runs.execution.local import Executor, LocalExecutor
from gridpatrol.runs.execution.spare_workers import keep_workers
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.pairing import pair_cells
from gridpatrol.runs.planning import plan_run
from gridpatrol.runs.records import Manifest
from gridpatrol.runs.repeats import check_repeats
from gridpatrol.runs.results import Results
from gridpatrol.runs.runner import all_cases, run_missing
from gridpatrol.scenarios.suites import as_overrides, read_suite
from gridpatrol.storage.files import reporting_os_errors

WORKERS_PER_CORE_ON_GPU = 2  # since each waits for its frames about half the time
Suites = str | Path | Sequence[str | Path]


def _new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with reporting_os_errors(path):
            path.parent.mkdir(exist_ok=True)
            try:
                path.mkdir()
                break
            except FileExistsError:  # another run began in the same second
                continue
    return path


def check_machines(scheduler: str | None, workers: int | None, device: str = "cpu") -> None:
    if scheduler and not is_cpu(device):
        raise InputError("--device cuda is for one machine, and so for runs without --scheduler.")
    if not is_cpu(device):
        BatchServer(device).close()  # this process stays clear of the GPU
    if workers is not None and workers < 1:
        raise InputError(f"--workers {workers}: it takes at least one worker.")
    if workers and scheduler:
        raise InputError("--workers is for runs without --scheduler.")
    if scheduler and find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. In the checkout, run: pip install '.[cluster]'")


def executor_for(scheduler: str | None, workers: int | None, device: str = "cpu") -> Executor:
    if not is_cpu(device):
        return BatchedExecutor(workers or WORKERS_PER_CORE_ON_GPU * usable_cores(), device)
    if not scheduler:
        return LocalExecutor(workers or usable_cores())
    from gridpatrol.runs.execution.cluster import ClusterExecutor

    return ClusterExecutor(scheduler)


def _baseline(baseline: str | Path | None, out: str | Path | None) -> Results | None:
    """Read the given baseline, or else the one that the folder's run was compared with."""
    if baseline:
        return load_finished_results(baseline)
    held = None if out is None else RunFolder(Path(out)).held()
    return load_baseline(Path(out or "")) if held and held.baseline else None


def plan(
    *suites: Suites,
    episodes: int | Mapping[str, int] | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    only: str | Sequence[str] = (),
    shard: tuple[int, int] = (1, 1),
    out: str | Path | None = None,
    baseline: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
) -> Manifest:
    """Make every check that `run` makes, and say what the run would hold. Writes nothing."""
    check_machines(scheduler, workers, device)
    if both := set(settings or {}) & set(vary or {}):
        raise InputError(f'"{min(both)}" is both set and varied. Choose one.')
    axes = {f"vary.{key}": values for key, values in (vary or {}).items()}
    overrides = as_overrides({**(settings or {}), **axes}, episodes=episodes, seed=seed)
    names = [name for s in suites for name in ([s] if isinstance(s, str | Path) else s)]
    texts = [only] if isinstance(only, str) else only
    scenarios = [found for suite in names for found in read_suite(suite, overrides, texts)]
    for text in texts:
        if not (text and any(text.lower() in scenario.name.lower() for scenario in scenarios)):
            raise InputError(f'--only "{text}": no scenario has that in its name.')
    manifest = plan_run(scenarios, shard)
    manifest.device = "cpu" if is_cpu(device) else "cuda"
    if out is not None:
        if baseline and Path(out).resolve() == Path(baseline).resolve():
            raise InputError(f"{out}: a run cannot be its own baseline.")
        RunFolder(Path(out)).check_resumable(manifest)
    if before := _baseline(baseline, out):
        pair_cells(before.manifest, manifest)
    return manifest.model_copy(update={"baseline": str(before.folder) if before else None})


@keep_workers()
def run(
    *suites: Suites,
    out: str | Path | None = None,
    episodes: int | Mapping[str, int] | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    only: str | Sequence[str] = (),
    workers: int | None = None,
    baseline: str | Path | None = None,
    shard: tuple[int, int] = (1, 1),
    scheduler: str | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Results:
    """Run suites into a folder, or finish the run that it holds.

    `settings` and `vary` take dotted keys, as `--set` and `--vary` do. Bad input raises
    `InputError` before anything runs. A failed requirement raises nothing: read `verdict`.
    """
    manifest = plan(
        *suites,
        episodes=episodes,
        seed=seed,
        settings=settings,
        vary=vary,
        only=only,
        shard=shard,
        out=out,
        baseline=baseline,
        workers=workers,
        scheduler=scheduler,
        device=device,
    )
    before = _baseline(baseline, out)
    with closing(executor_for(scheduler, workers, device)) as executor:
        if isinstance(executor, BatchedExecutor):
            executor.rehearse(all_cases(manifest))
        folder = RunFolder(_new_folder(manifest.scenarios[0].slug) if out is None else Path(out))
        with folder.writing(manifest, lambda: check_repeats(all_cases(manifest), folder, executor)):
            remove_reports(folder.path)
            store_comparison(folder.path, None)
            if before:
                store_baseline(folder.path, before)
            with resumable(f"Finished episodes are kept. To resume, use --out {folder.path}"):
                kept = run_missing(manifest, folder, executor, progress)
            if before:
                store_comparison(folder.path, compare_results(before, load_results(folder)))
            results = rebuild_reports(folder, is_shard=manifest.shard_count > 1)
    reused = sum(record.episode in kept for record in results.records)
    return replace(results, reused=reused)
