"""From a detector's output back to boxes in the frame's pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.inputs import Placement
from gridpatrol.perception.models.tensors import Outputs, as_floats, mismatch, select_output

MAX_DETECTIONS = 300
MAX_CANDIDATES = 30_000  # that go into suppression
MAX_SHARE = 1.5  # coordinates that all lie below this are shares of the tensor, and not pixels
_PART_NAMES = ("box",), ("score", "conf"), ("label", "class")


class Detections(NamedTuple):
    """Objects in one picture. A box is its left, top, right and bottom edges, from 0."""

    boxes_px: np.ndarray
    scores: np.ndarray
    labels: np.ndarray  # indices into the card's `classes`
    mask_weights: np.ndarray  # of a YOLO segmenter's prototypes; else it has no columns

    def take(self, chosen: np.ndarray) -> "Detections":
        return Detections(*(part[chosen] for part in self))

    def named(self, names: Sequence[str]) -> list[FoundBox]:
        rows = zip(self.labels, self.boxes_px.tolist(), self.scores.tolist(), strict=True)
        return [FoundBox(names[label], tuple(box_px), score) for label, box_px, score in rows]


def _corners(boxes: np.ndarray, box_format: str) -> np.ndarray:
    if box_format in ("xyxy", "yxyx"):
        return boxes if box_format == "xyxy" else boxes[:, [1, 0, 3, 2]]
    first = boxes[:, :2] - boxes[:, 2:] / 2 if box_format == "cxcywh" else boxes[:, :2]
    return np.hstack([first, first + boxes[:, 2:]])


def _from_rows(rows: np.ndarray, box_format: str = "xyxy") -> Detections:
    return Detections(_corners(rows[:, :4], box_format), rows[:, 4], rows[:, 5], rows[:, 6:])


def _from_anchors(boxes: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Detections:
    return Detections(_corners(boxes, "cxcywh"), scores.max(axis=1), scores.argmax(axis=1), weights)


def _is_suppressed(rows: np.ndarray, has_rival: bool) -> bool:
    """Whether rows end in a score and a class index. One class of YOLOv5 has as many columns."""
    if (rows[:, 5] % 1).any():
        return False
    return not has_rival or not rows[:, 5].any() or bool((rows[:, 2:4] >= rows[:, :2]).all())


def _read_yolo(card: Card, outputs: Outputs) -> tuple[Detections, bool]:
    """Read any of Ultralytics' tables, and say whether overlapping boxes are still in it."""
    tables = {name: found for name, found in outputs.items() if found.ndim in (2, 3)}
    table = select_output(card, outputs if card.settings.output_name else tables)
    table = as_floats(card, table[0] if table.ndim == 3 and len(table) == 1 else table)
    if table.ndim != 2:
        raise mismatch(card, outputs, "a table of detections")
    count = len(card.settings.classes)
    extra = next((found.shape[1] for found in outputs.values() if found.ndim == 4), 0)
    is_by_column, has_objectness = (
        len(table) == 4 + count + extra,
        table.shape[1] == 5 + count + extra,
    )
    if table.shape[1] == 6 + extra and _is_suppressed(table, is_by_column or has_objectness):
        return _from_rows(table), False
    if is_by_column:
        return _from_anchors(*np.split(table.T, [4, 4 + count], axis=1)), True
    if has_objectness:
        boxes, objectness, scores, weights = np.split(table, [4, 5, 5 + count], axis=1)
        return _from_anchors(boxes, objectness * scores, weights), True
    raise card.error(
        "classes",
        f"names {count}, so the table should have {4 + count + extra} rows, or {6 + extra} columns "
        f"if it is end to end, or {5 + count + extra} from YOLOv5. The model gives "
        f"{list(table.shape)}. YOLO has no class for the background.",
    )


def _three_parts(outputs: Outputs) -> list[np.ndarray]:
    """Find the boxes, the scores and the classes by their names, or else by their order."""
    named = [
        [found for name, found in outputs.items() if any(word in name.lower() for word in words)]
        for words in _PART_NAMES
    ]
    if all(len(matches) == 1 for matches in named):
        return [matches[0] for matches in named]
    return list(outputs.values()) if len(outputs) == 3 else []


def _read_table(card: Card, outputs: Outputs) -> Detections:
    """Read one table of six columns, or three arrays that hold those columns."""
    settings = card.settings
    parts = [] if settings.output_name else _three_parts(outputs)
    if parts and parts[0].size == 4 * parts[1].size == 4 * parts[2].size:
        table = np.column_stack([parts[0].reshape(-1, 4), parts[1].ravel(), parts[2].ravel()])
    elif not (table := select_output(card, outputs)).size:
        table = np.zeros((0, 6))
    if table.shape[-1:] != (6,) or (table[..., 5] % 1 > 0).any():
        wanted = "rows of a box, a score and a class index, or an array of each in that order"
        raise mismatch(card, outputs, f'{wanted} (for YOLO\'s anchors, write "output: yolo")')
    return _from_rows(as_floats(card, table.reshape(-1, 6)), settings.box_format)


def _suppress(found: Detections, iou: float) -> Detections:
    corners = found.boxes_px.astype(float)
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    labels = found.labels.tolist()
    kept = cv2.dnn.NMSBoxesBatched(boxes.tolist(), found.scores.tolist(), labels, 0.0, iou)
    return found.take(np.sort(np.array(kept, int)))


def _check(card: Card, found: Detections) -> None:
    count = len(card.settings.classes)
    if unknown := found.labels[(found.labels < 0) | (found.labels >= count)][:1].tolist():
        raise card.error("classes", f"names {count}, and the model gives class {unknown[0]:g}.")
    if (best := found.scores.max(initial=0)) > 1.001:
        raise card.error("output", f"needs scores from 0 to 1, and the model gives {best:g}.")
    is_inside_out = (found.boxes_px[:, 2:] < found.boxes_px[:, :2]).any(axis=1)
    if 2 * is_inside_out.sum() > len(found.scores):
        key = "box_format" if card.settings.output == "boxes" else "output"
        given = getattr(card.settings, key)
        raise card.error(key, f"is {given}, and the boxes end before they begin.")


def decode_boxes(
    card: Card, outputs: Outputs, at: Placement, confidence: float | None = None
) -> Detections:
    """Give the objects that score over `confidence`, by default the card's, the surest first."""
    settings = card.settings
    if settings.output == "boxes":
        found, overlaps = _read_table(card, outputs), "nms_iou" in settings.model_fields_set
    else:
        found, overlaps = _read_yolo(card, outputs)
    likely = np.flatnonzero(found.scores > (confidence or settings.confidence))
    found = found.take(likely[np.argsort(-found.scores[likely], kind="stable")][:MAX_CANDIDATES])
    _check(card, found)
    found = found._replace(labels=found.labels.astype(int))
    if found.boxes_px.max(initial=0) < MAX_SHARE:
        found = found._replace(boxes_px=found.boxes_px * np.tile(at.tensor_px, 2))
    if overlaps and len(found.scores):
        found = _suppress(found, settings.nms_iou)
    corners = (found.boxes_px.reshape(-1, 2, 2) - at.corner_px) * at.frame_px / at.scaled_px
    found = found._replace(boxes_px=(corners := corners.clip(0, at.frame_px)).reshape(-1, 4))
    return found.take(np.flatnonzero((corners[:, 1] > corners[:, 0]).all(axis=1))[:MAX_DETECTIONS])


def fill_boxes(found: Detections, frame_px: tuple[int, int]) -> np.ndarray:
    """Paint each box with its label plus 1. The smaller lies on top, as a string on its tower."""
    mask, boxes_px = np.zeros(frame_px[::-1], np.uint8), np.ceil(found.boxes_px - 0.5).astype(int)
    for index in np.argsort((boxes_px[:, 2:] - boxes_px[:, :2]).prod(axis=1), kind="stable")[::-1]:
        left, top, right, bottom = boxes_px[index]
        mask[top:bottom, left:right] = found.labels[index] + 1
    return mask


def boxes_of_mask(mask: np.ndarray, labels: list[int]) -> Detections:
    """Box each connected region of these labels, with a score of 1."""
    rows = [
        (left, top, left + width, top + height, 1, label)
        for label in labels
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(
            (mask == label).view(np.uint8)
        )[2][1:].tolist()
    ]
    found = _from_rows(np.array(rows, float).reshape(-1, 6))
    return found._replace(labels=found.labels.astype(int))
