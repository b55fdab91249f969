"""`gridpatrol.segment`."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gridpatrol.core.classes import OUTDOOR, ClassSet, class_set
from gridpatrol.core.errors import InputError
from gridpatrol.core.files import filling, write_json
from gridpatrol.core.images import write_picture
from gridpatrol.core.progress import Progress, silent
from gridpatrol.perception.conditions import Band, scores_by_band
from gridpatrol.perception.frame_folder import CLASSES_FILE, FrameFolder, write_classes
from gridpatrol.perception.metrics import confusion, known_scores
from gridpatrol.perception.segmenters import card_of, load_segmenter, locate
from gridpatrol.report.pictures import overlay


@dataclass(frozen=True)
class Segmentation:
    classes: ClassSet
    frames: int
    labelled: int
    ignored: list[str]  # the model's classes that the folder does without, taken as its first
    thermal_absent: int  # frames that had none for a model that reads it
    scores: dict[str, float | None] | None  # pooled over the labelled frames
    bands: dict[str, list[Band]]  # the same, by each column of the folder's conditions


def _spare_classes(models: tuple[str, ...], folders: ClassSet) -> list[str]:
    """Only if the model has every class of the folder's; otherwise a name may be misspelt."""
    is_covered = set(folders.names) <= set(models)
    return [name for name in models if is_covered and name not in folders.names]


def _write_scores(path: Path, found: Segmentation, pooled: np.ndarray) -> None:
    about = {
        "format": 1,
        "frames": found.labelled,
        "thermal_absent": found.thermal_absent,
        "mean_over": found.classes.scored,
    }
    by = {column: [asdict(band) for band in bands] for column, bands in found.bands.items()}
    write_json(path, {**about, **(found.scores or {}), "confusion": pooled.tolist(), "by": by})


def segment(
    model: str | Path, frames: str | Path, out: str | Path, progress: Progress = silent
) -> Segmentation:
    """Run a model on a frame folder or a folder of photos, and score it where there are labels.

    Masks hold the classes of the folder's `classes.txt`, or the model's own without one.
    """
    name, source = locate(str(model)), FrameFolder(Path(frames))
    card = card_of(name)
    classes = class_set(source.classes or (card.settings.classes if card else OUTDOOR.names))
    reads_thermal = card is not None and any(
        i.source == "thermal" for i in card.settings.inputs.values()
    )
    ignored = _spare_classes(card.settings.classes if card else (), classes)
    if card and (strays := set(card.settings.classes) - {*classes.names, *ignored}):
        raise InputError(
            f'{Path(frames, CLASSES_FILE)}: it lacks "{min(strays)}", a class of {model}. '
            f"That model's classes are: {', '.join(card.settings.classes)}."
        )
    segmenter, count = load_segmenter(name, classes, ignored), len(classes.names)
    matrices, absent, has_unlabelled = {}, 0, False
    with filling(Path(out)) as folder:
        write_classes(folder, classes.names)
        for done, stem in enumerate(source.names, 1):
            frame = source.read(stem, count)
            mask = segmenter(frame)
            write_picture(folder / "masks" / f"{stem}.png", mask)
            write_picture(
                folder / "overlays" / f"{stem}.png", overlay(frame.rgb, mask, classes.names)
            )
            absent += reads_thermal and frame.thermal is None
            if frame.labels is not None:
                matrices[stem] = confusion(frame.labels, mask, count)
                has_unlabelled |= matrices[stem].sum() < mask.size
            progress(done, len(source.names), "")
        pooled = sum(matrices.values(), np.zeros((count, count), np.int64))
        if has_unlabelled and not pooled[1:].any():
            raise InputError(
                f"{frames}: its labels hold only 0 and 255, and 255 means unlabelled. "
                f"Save class indices: 1 for {classes.names[1]}."
            )
        scores = known_scores(pooled, classes) if matrices else None
        bands = scores_by_band(source.conditions, matrices, classes)
        found = Segmentation(
            classes, len(source.names), len(matrices), ignored, absent, scores, bands
        )
        if scores:
            _write_scores(folder / "scores.json", found, pooled)
    return found
