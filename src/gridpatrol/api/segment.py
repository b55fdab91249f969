"""`gridpatrol.segment`."""

from pathlib import Path

import numpy as np

from gridpatrol.api.detect import detect
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import class_set
from gridpatrol.perception.conditions import scores_by_band
from gridpatrol.perception.folder_scores import SegmentationResult, write_scores
from gridpatrol.perception.frame_folder import FrameFolder, write_classes
from gridpatrol.perception.labels.labels import class_key
from gridpatrol.perception.metrics import confusion_matrix, scores_or_none
from gridpatrol.perception.models.cards import Card, CardSettings
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import BASELINES, find_card, locate, remap_classes
from gridpatrol.progress import Progress, silent
from gridpatrol.report.pictures import overlay
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.storage.folders import staged_output
from gridpatrol.storage.images import write_picture

LARGE_PX = 1280


def _default_classes(card: CardSettings | None) -> tuple[str, ...]:
    """Give the classes of a task that has all the model's, or else the model's own."""
    mapped = dict.fromkeys(card.mapped_names if card else ())
    fitting = (t.classes.names for t in TASKS.values() if set(mapped) <= set(t.classes.names))
    return next(fitting, tuple(mapped))


def _class_indices(card: CardSettings, names: tuple[str, ...], listing: Path) -> list[int | None]:
    """Find each of the model's classes among the folder's, by mapped name or by its own.

    A class may be missing there only if the model has all the rest; else one may be misspelt.
    """
    known = [class_key(name) for name in names]
    for own in (card.mapped_names, [class_key(name) for name in card.own_names]):
        spare = set(own) - set(known)
        if not spare or (set(known) <= set(own) and "background" not in spare):
            return [known.index(name) if name in known else None for name in own]
    theirs = ", ".join(dict.fromkeys(card.mapped_names))
    if unknown := [f'"{name}"' for name in names if class_key(name) not in card.mapped_names]:
        raise InputError(
            f"{listing}: the model has no class {' or '.join(unknown)}. Its classes are: {theirs}. "
            'If one class has two names, "map" it in the card. If not, list both the '
            "model's classes and the labels' in classes.txt."
        )
    raise InputError(
        f'{listing}: it lacks "{min(set(card.mapped_names) - set(known))}", a class of the model. '
        f"Those are: {theirs}."
    )


def _size_notes(card: Card | None, longest_px: int) -> list[str]:
    if card is None or all(feed.size_px for feed in card.settings.inputs.values()):
        return []
    feed = next(feed for feed in card.settings.inputs.values() if not feed.size_px)
    fed_px = card.settings.placement(feed, (longest_px,) * 2)[1].scaled_px[0]
    if fed_px < longest_px:
        return [f"Photos were reduced to {fed_px} px for the model; masks have the photos' size."]
    if fed_px > LARGE_PX and not card.settings.working_size_px:
        return [
            f"The model saw photos of up to {fed_px:,} px at their full size. If it learnt on "
            'smaller ones, give their longer side as "working_size_px" in its card.'
        ]
    return []


def segment(
    model: str | Path, frames: str | Path, out: str | Path, progress: Progress = silent
) -> SegmentationResult:
    """Run a model on a frame folder or a folder of photos, and score it where there are labels.

    Masks hold the classes that the folder names; if it names none, those of the model's task.
    A detector's boxes are scored by their average precision.
    """
    card = find_card(name := locate(str(model)))
    if card and card.settings.is_detector:
        return detect(card, Path(frames), Path(out), progress)
    source = FrameFolder(Path(frames), bool(card and card.settings.reads_celsius))
    classes = class_set(source.classes or _default_classes(card.settings if card else None))
    count, ignored, lacking = len(classes.names), [], []
    if card:
        indices = _class_indices(card.settings, classes.names, source.classes_from or Path(frames))
        ignored = [n for n, i in zip(card.settings.own_names, indices, strict=True) if i is None]
        lacking = [n for index, n in enumerate(classes.names) if index not in indices]
    segmenter = remap_classes(Model(card), [i or 0 for i in indices]) if card else BASELINES[name]
    matrices, absent, has_unlabelled = {}, 0, False
    longest_px = 0
    with staged_output(Path(out)) as folder:
        write_classes(folder, classes.names)
        for done, stem in enumerate(source.names, 1):
            frame = source.read(stem, count)
            try:
                mask = segmenter(frame)
            except InputError as error:
                raise InputError(f"{error} (On the frame {stem}.)") from error
            write_picture(folder / "masks" / f"{stem}.png", mask)
            write_picture(
                folder / "overlays" / f"{stem}.png", overlay(frame.rgb, mask, classes.names)
            )
            longest_px = max(longest_px, *mask.shape)
            absent += bool(card and card.settings.reads_thermal and frame.thermal is None)
            if frame.labels is not None:
                matrices[stem] = confusion_matrix(frame.labels, mask, count)
                has_unlabelled |= matrices[stem].sum() < mask.size
            progress(done, len(source.names), "")
        pooled = sum(matrices.values(), np.zeros((count, count), np.int64))
        if has_unlabelled and not pooled[1:].any():
            raise InputError(
                f"{frames}: its labels hold only 0 and 255, and 255 means unlabelled. "
                f"Save class indices: 1 for {classes.names[1]}."
            )
        found = SegmentationResult(
            classes=classes,
            frames=len(source.names),
            labelled=len(matrices),
            ignored=ignored,
            not_predicted=lacking,
            thermal_absent=absent,
            notes=[*source.notes(), *_size_notes(card, longest_px)],
            scores=scores_or_none(pooled, classes) if matrices else None,
            bands=scores_by_band(
                source.conditions,
                matrices,
                lambda names: scores_or_none(np.sum([matrices[n] for n in names], axis=0), classes),
            ),
        )
        if found.scores:
            write_scores(folder, found, confusion=pooled.tolist())
    return found
