"""Label pictures as COCO and YOLO-seg annotations, to fine-tune a model elsewhere."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from pycocotools import mask as rle

from gridpatrol.storage.files import reporting_os_errors, write_atomically

COCO_FILE, YOLO_FOLDER = "coco.json", "yolo"
JOINING_PX = 7  # pieces this close are one COCO object, such as a wire that is labelled in dashes
MIN_POLYGON_PX = 3
Annotation = dict[str, Any]  # as COCO's JSON has it


def _run_lengths(mask: np.ndarray) -> str:
    counts = rle.encode(np.asfortranarray(mask, np.uint8))["counts"]
    return counts.decode()


def coco_objects(labels: np.ndarray) -> Iterator[Annotation]:
    """Exact to the pixel, and still without their ids."""
    for label in np.unique(labels[labels > 0]).tolist():
        own = labels == label
        grown = cv2.dilate(own.view(np.uint8), np.ones((JOINING_PX,) * 2, np.uint8))
        count, groups = cv2.connectedComponents(grown)
        for mask in (own & (groups == group) for group in range(1, count)):
            yield {
                "category_id": label,
                "segmentation": {"size": labels.shape, "counts": _run_lengths(mask)},
                "area": int(mask.sum()),
                "bbox": cv2.boundingRect(mask.view(np.uint8)),
                "iscrowd": 0,
            }


def _outline(mask: np.ndarray) -> np.ndarray:
    """One polygon for a connected mask. Each hole hangs from a cut straight up through the mask."""
    contours, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = [contour[:, 0].tolist() for contour in contours]
    path = rings.pop(int(np.argmax(family[0, :, 3] < 0)))
    for ring in sorted(rings, key=lambda ring: min(y for _, y in ring)):
        first = min(range(len(ring)), key=lambda index: ring[index][1])
        x, y = ring[first]
        top = int(np.flatnonzero(np.append(0, mask[:y, x]) == 0)[-1])
        at = path.index([x, top])
        path[at:at] = [[x, top], *ring[first:], *ring[: first + 1]]
    points = np.array(path)
    is_corner = (np.roll(points, -1, axis=0) - points != points - np.roll(points, 1, axis=0)).any(
        axis=1
    )
    corners = points[is_corner]
    return np.resize(corners, (max(len(corners), 3), 2))


def yolo_lines(labels: np.ndarray) -> Iterator[str]:
    """A polygon through pixels' centres for each connected piece. YOLO counts no background."""
    for label in np.unique(labels[labels > 0]).tolist():
        _, pieces, boxes, _ = cv2.connectedComponentsWithStats((labels == label).view(np.uint8))
        for piece, (left, top, width, height, area) in list(enumerate(boxes.tolist()))[1:]:
            if area >= MIN_POLYGON_PX:
                mask = (pieces[top : top + height, left : left + width] == piece).view(np.uint8)
                # A hair short of the centre, so that rounding and truncating find the same pixel.
                shares = (_outline(mask) + np.array([left, top]) + 0.49) / labels.shape[::-1]
                yield f"{label - 1} {' '.join(f'{share:.6f}' for share in shares.ravel())}\n"


def write_yolo_frame(folder: Path, name: str, labels: np.ndarray) -> None:
    """The frame's picture is already in `rgb/`."""
    write_atomically(folder / YOLO_FOLDER / "labels" / f"{name}.txt", "".join(yolo_lines(labels)))
    with reporting_os_errors(pictures := folder / YOLO_FOLDER / "images"):
        pictures.mkdir(exist_ok=True)
        shutil.copy(folder / "rgb" / f"{name}.png", pictures)


def write_yolo_classes(folder: Path, names: Sequence[str]) -> None:
    listed = {"train": "images", "val": "images", "names": dict(enumerate(names[1:]))}
    note = "# Point val at the yolo/images of a dataset of the test split.\n"
    write_atomically(
        folder / YOLO_FOLDER / "data.yaml", note + yaml.safe_dump(listed, sort_keys=False)
    )


class CocoFile:
    def __init__(self, names: Sequence[str]) -> None:
        self._categories = [{"id": i, "name": name} for i, name in enumerate(names) if i]
        self._frames: dict[str, tuple[tuple[int, ...], list[Annotation]]] = {}

    def add(self, name: str, shape: tuple[int, ...], objects: list[Annotation]) -> None:
        self._frames[name] = shape, objects

    def write(self, folder: Path) -> None:
        pictures, annotations = [], list[Annotation]()
        for number, (name, ((height, width), objects)) in enumerate(
            sorted(self._frames.items()), 1
        ):
            pictures.append(
                {"id": number, "file_name": f"rgb/{name}.png", "width": width, "height": height}
            )
            for found in objects:
                annotations.append({"id": len(annotations) + 1, "image_id": number, **found})
        whole = {
            "info": {"description": "Rendered by gridpatrol, with the simulator's own labels"},
            "images": pictures,
            "annotations": annotations,
            "categories": self._categories,
        }
        write_atomically(folder / COCO_FILE, json.dumps(whole))
