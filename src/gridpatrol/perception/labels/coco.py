"""Reading a COCO instances file: polygons and run-length codes, decoded by pycocotools."""

import warnings
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from pycocotools import mask as rle
from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from gridpatrol.errors import InputError
from gridpatrol.perception.labels.labels import (
    BACKGROUND,
    UNLABELLED,
    BoxLabels,
    ClassName,
    Coordinate,
    Labels,
    Size,
    TrueBox,
    check_size,
    validate_json,
)

Count = Annotated[int, Field(ge=0, lt=1 << 31)]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # an id is a number or text


class _Rle(_Entry):
    size: tuple[Count, Count]  # height and width
    counts: list[Count] | Annotated[str, Field(pattern="^[0-o]*$")]


def _as_polygon_list(value: Any) -> Any:
    """Some tools write one polygon without the list around it, or null for none."""
    is_flat = isinstance(value, list) and value and not isinstance(value[0], list)
    return [value] if is_flat else value or []


class _Annotation(_Entry):
    image_id: str
    category_id: str
    segmentation: Annotated[
        Annotated[list[list[Coordinate]], Tag("polygons")] | Annotated[_Rle, Tag("runs")],
        Discriminator(lambda value: "runs" if isinstance(value, dict) else "polygons"),
        BeforeValidator(_as_polygon_list),
    ] = []
    bbox: Annotated[list[Coordinate], Field(max_length=4)] | None = None
    iscrowd: bool | None = False

    @property
    def has_mask(self) -> bool:
        return isinstance(self.segmentation, _Rle) or any(self.segmentation)


class _Image(_Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(_Entry):
    id: str
    name: ClassName
    supercategory: Any = None


class _File(_Entry):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def _decode_mask(annotation: _Annotation, size: Size) -> np.ndarray:
    """Decode an object's mask, or else its box. Raise `ValueError` for a damaged code."""
    shape, (width, height) = annotation.segmentation, size
    if not annotation.has_mask:
        box = annotation.bbox if len(annotation.bbox or ()) == 4 else [0, 0, *size]
        code = rle.frPyObjects(np.array([box], float), height, width)[0]
    elif isinstance(shape, _Rle):
        is_packed, code = isinstance(shape.counts, str), shape.model_dump()
        is_complete = is_packed or sum(code["counts"]) == width * height
        if shape.size != (height, width) or not is_complete:
            raise ValueError
        code = code if is_packed else rle.frPyObjects(code, height, width)
    elif polygons := [points for points in shape if len(points) >= 6]:
        code = rle.merge(rle.frPyObjects(polygons, height, width))
    else:
        return np.zeros((height, width), bool)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of pycocotools
        mask = rle.decode(code) > 0
    if np.count_nonzero(mask) != rle.area(code):
        raise ValueError
    return mask


def _rasterise(
    path: Path, image: _Image, objects: list[_Annotation], indices: dict[str, int], size: Size
) -> np.ndarray:
    """Draw an image's objects, the smaller on top. A box with no mask is left unlabelled."""
    check_size(f"{path}: {image.file_name}", image.width, image.height, size)
    labels, areas = np.zeros(size[::-1], np.uint8), np.full(size[::-1], 1 << 30, np.int32)
    for annotation in sorted(objects, key=lambda annotation: annotation.has_mask):
        try:
            mask = _decode_mask(annotation, size)
        except ValueError as error:
            raise InputError(
                f"{path}: a run-length code of {image.file_name} is damaged, or of another size."
            ) from error
        if annotation.has_mask:
            mask &= areas >= (area := np.count_nonzero(mask))
            areas[mask] = area
        labels[mask] = indices[annotation.category_id] if annotation.has_mask else UNLABELLED
    return labels


def is_coco(value: Any) -> bool:
    """Whether JSON is a COCO instances file. A captions file has no categories."""
    return isinstance(value, dict) and {"images", "annotations", "categories"} <= set(value)


def _read_file(path: Path, value: Any) -> tuple[_File, dict[str, list[_Annotation]]]:
    """Validate a file, and group its objects by their image's id."""
    file, objects = validate_json(_File, value, path), defaultdict(list)
    categories, ids = {c.id for c in file.categories}, {image.id for image in file.images}
    if len(categories) < len(file.categories) or len(ids) < len(file.images):
        raise InputError(f"{path}: two images, or two categories, have the same id.")
    for number, annotation in enumerate(file.annotations):
        if annotation.category_id not in categories or annotation.image_id not in ids:
            raise InputError(f'{path}: at "annotations.{number}": no such image or category.')
        objects[annotation.image_id].append(annotation)
    return file, objects


def _boxes(
    path: Path, image: _Image, objects: list[_Annotation], names: dict[str, str], size: Size
) -> list[TrueBox]:
    """Give an image's boxes. An object that has only a mask gets the box round it."""
    check_size(place := f"{path}: {image.file_name}", image.width, image.height, size)
    boxes = []
    for annotation in objects:
        box: Any = annotation.bbox or ()
        if len(box) < 4 and annotation.has_mask:
            with suppress(ValueError):
                box = cv2.boundingRect(_decode_mask(annotation, size).astype(np.uint8))
        if len(box) < 4 or min(box[2:]) < 0:
            raise InputError(f'{place}: an object\'s "bbox" is not [left, top, width, height].')
        corners = box[0], box[1], box[0] + box[2], box[1] + box[3]
        boxes.append(TrueBox(names[annotation.category_id], corners, bool(annotation.iscrowd)))
    return boxes


def read_coco_boxes(path: Path, value: Any) -> tuple[dict[str, BoxLabels], dict[str, int | str]]:
    """Give each picture's boxes by its path as written, and each category's id by its name."""
    file, objects = _read_file(path, value)
    names = {kind.id: kind.name for kind in file.categories}
    used = {annotation.category_id for annotation in file.annotations}
    kinds = zip(file.categories, value["categories"], strict=True)
    ids = {kind.name: raw["id"] for kind, raw in sorted(kinds, key=lambda k: k[0].id in used)}
    return {
        image.file_name: BoxLabels(
            path, partial(_boxes, path, image, objects[image.id], names), raw["id"]
        )
        for image, raw in zip(file.images, value["images"], strict=True)
    }, ids


def read_coco(path: Path, value: Any) -> list[tuple[str, Labels | None]]:
    """List each picture's path as written, with its labels, or None if no object has a mask.

    A category with no objects that is only the parent of others, as Roboflow adds, is left out.
    """
    file, objects = _read_file(path, value)
    categories = {kind.id: kind.name for kind in file.categories}
    used = {annotation.category_id for annotation in file.annotations if annotation.has_mask}
    parents = [kind.supercategory for kind in file.categories if kind.supercategory != kind.name]
    kept = [key for key, name in categories.items() if key in used or name not in parents]
    names = [BACKGROUND, *(categories[key] for key in kept)]
    indices = {key: index for index, key in enumerate(kept, 1)}
    listed = []
    for image in file.images:
        draw = partial(_rasterise, path, image, objects[image.id], indices)
        listed.append((image.file_name, Labels(path, draw, names) if used else None))
    return listed
