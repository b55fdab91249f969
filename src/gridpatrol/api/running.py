"""`gridpatrol.run`."""

import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming
from gridpatrol.core.progress import Progress, silent
from gridpatrol.report.tables import TABLES, write_tables
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.planning import plan_run
from gridpatrol.runs.results import Results, results_of
from gridpatrol.runs.runner import run_missing
from gridpatrol.scenarios.suites import as_overrides, read_suite


def _new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with blaming(path):
            path.parent.mkdir(exist_ok=True)
            try:
                path.mkdir()
                break
            except FileExistsError:  # another run began in the same second
                continue
    return path


def run(
    *suites: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Results:
    """Run suites into a folder, or finish the run that it holds.

    `settings` and `vary` take dotted keys, as `--set` and `--vary` do. Bad input raises
    `InputError` before anything runs. A failed requirement raises nothing: read `verdict`.
    """
    if workers is not None and workers < 1:
        raise InputError(f"there must be at least one worker, not {workers}.")
    if both := set(settings or {}) & set(vary or {}):
        raise InputError(f'"{min(both)}" is both set and varied. Choose one.')
    axes = {f"vary.{key}": values for key, values in (vary or {}).items()}
    overrides = as_overrides({**(settings or {}), **axes}, episodes=episodes, seed=seed)
    names = [name for s in suites for name in ([s] if isinstance(s, str | Path) else s)]
    scenarios = [scenario for suite in names for scenario in read_suite(suite, overrides)]
    manifest = plan_run(scenarios)
    folder = RunFolder(_new_folder(manifest.scenarios[0].slug) if out is None else Path(out))
    folder.begin(manifest)
    for name in TABLES:  # an interrupted run must not leave an earlier verdict standing
        (folder.path / name).unlink(missing_ok=True)
    try:
        run_missing(scenarios, manifest, folder, workers, progress)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"Finished episodes are kept. To resume, use --out {folder.path}")
        raise
    results = results_of(manifest, folder)
    write_tables(results)
    return results
