"""A copy of a baseline's outcomes, so that a folder is compared again without its baseline."""

from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.runs.records import EpisodeRecord, Manifest, Stored
from gridpatrol.runs.results import Results, compute_results
from gridpatrol.storage.files import read_json, write_atomically

FILE = "baseline.json"


class _Baseline(Stored):
    folder: str
    manifest: Manifest
    records: list[EpisodeRecord]


def store_baseline(folder: Path, baseline: Results) -> None:
    records = [record.model_copy(update={"trace": ""}) for record in baseline.records]
    copy = _Baseline(folder=str(baseline.folder), manifest=baseline.manifest, records=records)
    write_atomically(folder / FILE, copy.to_json() + "\n")


def baseline_records(folder: Path) -> list[EpisodeRecord]:
    """Read the episodes of a folder's baseline. Release 0.1.0 kept none."""
    copy = read_json(folder / FILE, _Baseline, "Give --baseline again.")
    return copy.records if copy else []


def load_baseline(folder: Path) -> Results:
    """Read the baseline of a folder whose run was given one."""
    if (copy := read_json(folder / FILE, _Baseline, "Give --baseline again.")) is None:
        raise InputError(
            f"{folder}: its run is compared with a baseline, and {FILE} is missing. "
            "Give --baseline again."
        )
    return compute_results(Path(copy.folder), copy.manifest, {r.episode: r for r in copy.records})
