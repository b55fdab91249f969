"""What the reports say of the photographs that a run kept, and of the judge's rulings on them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from gridpatrol.report.wording import MAX_DESCRIBED_CELLS, cell_name, count_text
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results


class _Band(BaseModel):
    breaks: list[str] = []


class _Ruling(BaseModel):
    string: int
    accepted: bool
    visible: _Band = _Band()
    thermal: _Band = _Band()


class _Framing(BaseModel):
    faults: list[str]


class _Photo(BaseModel):
    strings: list[_Ruling]
    badly_framed: _Framing | None = None


class _Listing(BaseModel):
    photos: list[_Photo]


def photo_faults(folder: Path, record: EpisodeRecord) -> list[str]:
    """List what was wrong with a failed episode's photographs, if it kept an inspection's."""
    if record.status != "failure":
        return []
    path = RunFolder(folder).photos_path(record.episode) / "photos.json"
    try:
        photos = _Listing.model_validate_json(path.read_bytes()).photos
    except (OSError, ValidationError):  # none were kept, or they are another task's
        return []
    rulings = [ruling for photo in photos for ruling in photo.strings]
    covered = {ruling.string for ruling in rulings if ruling.accepted}
    limits = {
        f"broke rules.photo.{limit} in the {name} band"
        for ruling in rulings
        if ruling.string not in covered
        for name, band in (("visible", ruling.visible), ("thermal", ruling.thermal))
        for limit in band.breaks
    }
    framings = (photo.badly_framed.faults for photo in photos if photo.badly_framed)
    return sorted(limits | {f"was badly framed: {fault}" for found in framings for fault in found})


def photo_lines(results: Results) -> Iterator[str]:
    """Say what spoilt the failures' photographs, and where the kept ones are."""
    is_by_cell, counts = len(results.tried_cells) <= MAX_DESCRIBED_CELLS, Counter[tuple[str, str]]()
    for cell in results.cells:
        name = cell_name(cell) if is_by_cell else cell.scenario
        counts.update((name, f) for r in cell.records for f in photo_faults(results.folder, r))
    for (name, fault), count in counts.items():
        yield f"{name}: in {count_text(count, 'failure')}, a photograph {fault}."
    if any(results.folder.glob("photos/*/*")):
        yield "The photographs that were kept are in the run folder, under photos/EPISODE/."
