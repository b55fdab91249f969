"""What a model scored on a folder of frames, and its `scores.json`."""

from dataclasses import asdict, dataclass
from pathlib import Path

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.conditions import Band
from gridpatrol.storage.files import write_json


@dataclass(frozen=True)
class SegmentationResult:
    classes: ClassSet
    frames: int
    labelled: int
    ignored: list[str]  # the model's classes that the folder does without, taken as its first
    not_predicted: list[str]  # the folder's classes that the model lacks
    thermal_absent: int  # frames that had none for a model that reads it
    notes: list[str]  # on missing partners and stray files
    scores: dict[str, float | None] | None  # pooled over the labelled frames
    bands: dict[str, list[Band]]  # the same, by each column of the folder's conditions
    is_detector: bool = False  # and so the scores are of boxes


def write_scores(folder: Path, found: SegmentationResult, **more: object) -> None:
    about = {
        "format": 1,
        "frames": found.labelled,
        "thermal_absent": found.thermal_absent,
        "mean_over": found.classes.scored,
        "not_predicted": found.not_predicted,
    }
    by = {column: [asdict(band) for band in bands] for column, bands in found.bands.items()}
    write_json(folder / "scores.json", {**about, **(found.scores or {}), **more, "by": by})
