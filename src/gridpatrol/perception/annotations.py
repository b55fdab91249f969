"""Label pictures as COCO and YOLO-seg annotations, to fine-tune a model elsewhere."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from pycocotools import mask as rle
from scipy.spatial import KDTree

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.interfaces.instances import MAX_PARTS, defect_of, part_of
from gridpatrol.storage.files import reporting_os_errors, write_atomically

COCO_FILE, YOLO_FOLDER = "coco.json", "yolo"
MIN_POLYGON_PX = 3
Annotation = dict[str, Any]  # as COCO's JSON has it
CocoImage = tuple[tuple[int, ...], list[Annotation]]  # its shape and its objects


def _objects(
    labels: np.ndarray, instances: np.ndarray, classes: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Give the class and the mask of each physical part in view, such as one insulator string.

    Then come the defects, whose kinds are numbered on from the `classes` of the labels.
    """
    instances = instances.astype(np.int64)
    keys = np.where(labels > 0, part_of(instances) << 8 | labels, 0)
    for key in np.unique(keys[keys > 0]).tolist():
        yield key & 255, (keys == key).view(np.uint8)
    for marked in np.unique(instances[instances >= MAX_PARTS]):
        yield classes + int(defect_of(marked)), (instances == marked).view(np.uint8)


def category_names(names: Sequence[str], images: Iterable[CocoImage]) -> list[str]:
    """Give the labels' classes, and then every kind of defect if any picture shows one."""
    has_defects = any(o["category_id"] >= len(names) for _, objects in images for o in objects)
    return [*names, *(DEFECT_KINDS if has_defects else ())]


def _coco_objects(labels: np.ndarray, instances: np.ndarray, classes: int) -> Iterator[Annotation]:
    """Give annotations that are exact to the pixel, still without their ids."""
    for label, mask in _objects(labels, instances, classes):
        counts = rle.encode(np.asfortranarray(mask))["counts"].decode()
        yield {
            "category_id": label,
            "segmentation": {"size": labels.shape, "counts": counts},
            "area": int(mask.sum()),
            "bbox": cv2.boundingRect(mask),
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
    return np.array(path)


def _bridged(rings: list[np.ndarray]) -> np.ndarray:
    """Join polygons into one, by the shortest bridges, each of which is crossed both ways."""
    points, owners = np.concatenate(rings), np.repeat(range(len(rings)), [len(r) for r in rings])
    path, joined = np.flatnonzero(owners == 0).tolist(), np.flatnonzero(owners == 0)
    gaps, nearest = np.where(owners == 0, np.nan, np.inf), np.zeros(len(points), int)
    for _ in rings[1:]:
        found, index = KDTree(points[joined]).query(points)
        nearest, gaps = np.where(found < gaps, joined[index], nearest), np.minimum(found, gaps)
        far = int(np.nanargmin(gaps))
        joined, at = np.flatnonzero(owners == owners[far]), path.index(nearest[far])
        path[at:at] = [path[at], *np.roll(joined, joined[0] - far).tolist(), far]
        gaps[joined] = np.nan
    return points[path]


def _polygon(mask: np.ndarray) -> np.ndarray:
    """Give the corners of one polygon round all the pieces of a mask, through pixels' centres."""
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(mask)
    points = _bridged(
        [
            np.add(
                _trace_polygon((pieces[y : y + height, x : x + width] == piece).view(np.uint8)),
                (x, y),
            )
            for piece, (x, y, width, height, _) in enumerate(boxes[1:].tolist(), 1)
        ]
    )
    steps = np.roll(points, -1, axis=0) - points
    corners = points[(steps != np.roll(steps, 1, axis=0)).any(axis=1)]
    return np.resize(corners, (max(len(corners), 3), 2))


def yolo_lines(
    labels: np.ndarray, instances: np.ndarray, classes: int = len(Outdoor)
) -> Iterator[str]:
    """Give a line for each object. YOLO counts no background."""
    for label, mask in _objects(labels, instances, classes):
        if mask.sum() >= MIN_POLYGON_PX:
            # A hair short of the centre, so that rounding and truncating find the same pixel.
            shares = (_polygon(mask) + 0.49) / labels.shape[::-1]
            yield f"{label - 1} {' '.join(f'{share:.6f}' for share in shares.ravel())}\n"


def write_yolo_frame(
    folder: Path, name: str, labels: np.ndarray, instances: np.ndarray, classes: int
) -> None:
    """Write a frame's YOLO labels, and copy its picture, which must already be in `rgb/`."""
    write_atomically(
        folder / YOLO_FOLDER / "labels" / f"{name}.txt",
        "".join(yolo_lines(labels, instances, classes)),
    )
    with reporting_os_errors(pictures := folder / YOLO_FOLDER / "images"):
        pictures.mkdir(exist_ok=True)
        shutil.copy(folder / "rgb" / f"{name}.png", pictures)


def write_yolo_classes(folder: Path, names: Sequence[str]) -> None:
    listed = {"train": "images", "val": "images", "names": dict(enumerate(names[1:]))}
    note = "# Point val at the yolo/images of a dataset of the test split.\n"
    write_atomically(
        folder / YOLO_FOLDER / "data.yaml", note + yaml.safe_dump(listed, sort_keys=False)
    )


def coco_image(labels: np.ndarray, instances: np.ndarray, classes: int = len(Outdoor)) -> CocoImage:
    return labels.shape, list(_coco_objects(labels, instances, classes))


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
