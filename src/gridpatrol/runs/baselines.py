"""A copy of a baseline's outcomes, so that a folder is compared again without its baseline."""

from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.runs.records import EpisodeRecord, Manifest, Stored
from gridpatrol.runs.results import Results, results_of
from gridpatrol.storage.files import reporting_os_errors, write_atomically

STORED = "baseline.json"


class _Baseline(Stored):
    folder: str
    manifest: Manifest
    records: list[EpisodeRecord]


def store_baseline(folder: Path, baseline: Results) -> None:
    records = [
        record.model_copy(update={"evidence": None, "trace": ""})
        for cell in baseline.cells
        for record in cell.records
    ]
    copy = _Baseline(folder=str(baseline.folder), manifest=baseline.manifest, records=records)
    write_atomically(folder / STORED, copy.to_json() + "\n")


def stored_baseline(folder: Path) -> Results:
    """For a folder whose run was given a baseline."""
    path = folder / STORED
    try:
        with reporting_os_errors(path):
            copy = _Baseline.from_json(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{folder}: its run is compared with a baseline, and {STORED} is missing or damaged. "
            "Give --baseline again."
        ) from error
    return results_of(Path(copy.folder), copy.manifest, {r.episode: r for r in copy.records})
