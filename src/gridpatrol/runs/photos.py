"""`photos/EPISODE/` in a run folder: which episodes keep their files, and writing them whole."""

import shutil
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.storage.files import reporting_os_errors, write_atomically

MAX_SUCCESSES = 3  # of each cell that keep their photographs


def successes(
    plan: ScenarioPlan, cell: int, records: Mapping[str, EpisodeRecord], most: int | None = None
) -> list[str]:
    """List a cell's successful episodes, or the first so many, in the order of their seeds."""
    keys = (k for k in plan.each_key(cell) if k in records and records[k].status == "success")
    return list(islice(keys, most))


def successes_with_photos(
    plan: ScenarioPlan, cell: int, records: Mapping[str, EpisodeRecord]
) -> list[str]:
    """List the successes that keep their photographs."""
    return successes(plan, cell, records, None if plan.keep_photos == "all" else MAX_SUCCESSES)


def read_photos(folder: Path) -> dict[str, bytes]:
    with reporting_os_errors(folder):
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def remove_photos(folder: Path) -> None:
    with reporting_os_errors(folder):
        if folder.exists():
            shutil.rmtree(folder.replace(_staging(folder)))


def _staging(folder: Path) -> Path:
    """Stage at the top of the run folder, where taking the lock clears any leftovers."""
    return folder.parents[1] / f".{folder.name}.partial"


def write_photos(folder: Path, photos: Mapping[str, bytes]) -> None:
    """Replace an episode's folder of photographs, which appears whole or not at all."""
    remove_photos(folder)
    if not photos:
        return
    staging = _staging(folder)
    try:
        for name, content in photos.items():
            write_atomically(staging / name, content)
        with reporting_os_errors(folder):
            folder.parent.mkdir(exist_ok=True)
            staging.replace(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
