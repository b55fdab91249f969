"""Label pictures as COCO and YOLO-seg annotations, to fine-tune a model elsewhere."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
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
CocoImage = tuple[tuple[int, ...], list[Annotation]]  # its shape and its objects


def _coco_objects(labels: np.ndarray) -> Iterator[Annotation]:
    """Yield each object's annotation, exact to the pixel and still without its ids."""
    for label in np.unique(labels[labels > 0]).tolist():
        own = labels == label
        dilated = cv2.dilate(own.view(np.uint8), np.ones((JOINING_PX,) * 2, np.uint8))
        count, groups = cv2.connectedComponents(dilated)
        for mask in (own & (groups == group) for group in range(1, count)):
            counts = rle.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
            yield {
                "category_id": label,
                "segmentation": {"size": labels.shape, "counts": counts},
                "area": int(mask.sum()),
                "bbox": cv2.boundingRect(mask.view(np.uint8)),
                "iscrowd": 0,
            }


def _trace_polygon(mask: np.ndarray) -> np.ndarray:
    """Trace a connected mask as one polygon, joining each hole to it by a cut straight up."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = [contour[:, 0].tolist() for contour in contours]
    path = rings.pop(int(np.argmax(hierarchy[0, :, 3] < 0)))
    for ring in sorted(rings, key=lambda ring: min(y for _, y in ring)):
        first = min(range(len(ring)), key=lambda index: ring[index][1])
        x, y = ring[first]
        top = int(np.flatnonzero(np.append(0, mask[:y, x]) == 0)[-1])
        at = path.index([x, top])
        path[at:at] = [[x, top], *ring[first:], *ring[: first + 1]]
    points = np.array(path)
    steps = points - np.roll(points, 1, axis=0)
    corners = points[(np.roll(steps, -1, axis=0) != steps).any(axis=1)]
    return np.resize(corners, (max(len(corners), 3), 2))


def yolo_lines(labels: np.ndarray) -> Iterator[str]:
    """Yield a polygon through pixel centres for each connected piece but the background."""
    for label in np.unique(labels[labels > 0]).tolist():
        _, pieces, boxes, _ = cv2.connectedComponentsWithStats((labels == label).view(np.uint8))
        for piece, (left, top, width, height, area) in list(enumerate(boxes.tolist()))[1:]:
            if area >= MIN_POLYGON_PX:
                mask = (pieces[top : top + height, left : left + width] == piece).view(np.uint8)
                # A hair short of the centre, so that rounding and truncating find the same pixel.
                normalised = (_trace_polygon(mask) + np.array([left, top]) + 0.49) / labels.shape[
                    ::-1
                ]
                yield f"{label - 1} {' '.join(f'{value:.6f}' for value in normalised.ravel())}\n"


def write_yolo_frame(folder: Path, name: str, labels: np.ndarray) -> None:
    """Write a frame's YOLO labels, and copy its picture, which must already be in `rgb/`."""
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


def coco_image(labels: np.ndarray) -> CocoImage:
    return labels.shape, list(_coco_objects(labels))


def write_coco(folder: Path, names: Sequence[str], frames: Mapping[str, CocoImage]) -> None:
    images, annotations = [], list[Annotation]()
    for number, (name, ((height, width), objects)) in enumerate(sorted(frames.items()), 1):
        file_name = f"rgb/{name}.png"
        images.append({"id": number, "file_name": file_name, "width": width, "height": height})
        for found in objects:
            annotations.append({"id": len(annotations) + 1, "image_id": number, **found})
    whole = {
        "info": {"description": "Rendered by gridpatrol, with the simulator's own labels"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": i, "name": name} for i, name in enumerate(names) if i],
    }
    write_atomically(folder / COCO_FILE, json.dumps(whole))
