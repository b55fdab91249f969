"""`gridpatrol.segment`, for a model that gives boxes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.average_precision import MIN_SCORE, coco_box, detection_scores
from gridpatrol.perception.conditions import scores_by_band
from gridpatrol.perception.folder_scores import SegmentationResult, write_scores
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.labels.box_layouts import find_box_layout
from gridpatrol.perception.labels.labels import BACKGROUND, FoundBox, class_key
from gridpatrol.perception.labels.layouts import Layout
from gridpatrol.perception.models.cards import Card, CardSettings
from gridpatrol.perception.models.model import Model
from gridpatrol.progress import Progress
from gridpatrol.report.pictures import draw_boxes
from gridpatrol.storage.files import write_json
from gridpatrol.storage.folders import staged_output
from gridpatrol.storage.images import write_picture


def _folder_names(card: CardSettings, listed: Sequence[str]) -> list[str]:
    """Name each of the model's classes as the folder does: by its own name, or its mapped one."""
    known = {class_key(name): name for name in listed}
    return [
        known.get(class_key(own)) or known.get(card.mapped(own), card.mapped(own))
        for own in card.classes
    ]


def _write_detections(path: Path, layout: Layout, found: Mapping[str, list[FoundBox]]) -> None:
    """Write COCO's list of results, with the labels' own ids where they have them."""
    ids = {name: labels.image_id for name, labels in layout.boxes.items()}
    listed = [
        {
            "image_id": frame if ids.get(frame) is None else ids[frame],
            "file_name": layout.pictures[frame].name,
            "category_id": layout.box_classes.get(box.name, -1),
            "category": box.name,
            "bbox": coco_box(box.box_px),
            "score": box.score,
        }
        for frame, boxes in found.items()
        for box in boxes
    ]
    write_json(path, listed)


def detect(card: Card, frames: Path, out: Path, progress: Progress) -> SegmentationResult:
    settings = card.settings
    layout = find_box_layout(frames, settings.classes)
    source = FrameFolder(layout, settings.reads_celsius)
    listed = list({class_key(name): name for name in layout.box_classes}.values())
    model, names = Model(card), _folder_names(settings, listed)
    if listed and not set(names) & set(listed):
        raise InputError(
            f"{frames}: its classes are {', '.join(listed)}, and the model's "
            f'{", ".join(settings.classes)}. If one class has two names, "map" it in the card.'
        )
    shown = list(dict.fromkeys([BACKGROUND, *listed, *names]))
    floor = None if "confidence" in settings.model_fields_set else MIN_SCORE
    truth, found, absent = {}, dict[str, list[FoundBox]](), 0
    with staged_output(out) as folder:
        for done, stem in enumerate(source.names, 1):
            frame = source.read_pictures(stem)
            if stem in layout.boxes:
                truth[stem] = layout.boxes[stem].read((frame.rgb.shape[1], frame.rgb.shape[0]))
            try:
                detections = model.boxes(frame, model.run(model.tensors(frame)), floor)
            except InputError as error:
                raise InputError(f"{error} (On the frame {stem}.)") from error
            found[stem] = [box for box in detections.named(names) if box.name != BACKGROUND]
            sure = [box for box in found[stem] if box.score > settings.confidence]
            write_picture(folder / "overlays" / f"{stem}.png", draw_boxes(frame.rgb, sure, shown))
            absent += settings.reads_thermal and frame.thermal is None
            progress(done, len(source.names), "")

        def score(stems: Sequence[str]) -> dict[str, float | None]:
            return detection_scores({stem: truth[stem] for stem in stems}, found, listed)

        # Boxes of equal scores are taken in the order of COCO's ids.
        ids = {stem: labels.image_id for stem, labels in layout.boxes.items()}
        order = sorted(truth, key=lambda stem: n if isinstance(n := ids[stem], int) else 0)
        is_scored = bool(truth and listed)
        result = SegmentationResult(
            classes=ClassSet(tuple(shown), tuple(listed)),
            frames=len(source.names),
            labelled=len(truth),
            ignored=[name for name in shown[1:] if listed and name not in listed],
            not_predicted=[name for name in listed if name not in names],
            thermal_absent=absent,
            notes=source.notes(),
            scores=score(order) if is_scored else None,
            bands=scores_by_band(source.conditions, order, score) if is_scored else {},
            is_detector=True,
        )
        _write_detections(folder / "detections.json", layout, found)
        if result.scores:
            write_scores(folder, result)
    return result
