"""Reading LabelMe's JSON files. Shapes are filled to the same pixels as in LabelMe's exports."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from PIL import Image, ImageDraw
from pydantic import Base64Bytes, BaseModel, ConfigDict, StringConstraints, model_validator

from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.labels.labels import (
    BACKGROUND,
    BoxLabels,
    ClassName,
    Coordinate,
    Labels,
    Size,
    TrueBox,
    check_size,
    read_json,
    validate_json,
)
from gridpatrol.storage import images

ShapeType = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
LINE_WIDTH_PX, POINT_RADIUS_PX = 10, 5
MIN_POINTS = {
    **dict.fromkeys(("polygon", "oriented_rectangle", "rotation"), 3),
    **dict.fromkeys(("rectangle", "circle", "line", "linestrip", "mask"), 2),
    **dict.fromkeys(("point", "points"), 1),
}


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: ClassName
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: ShapeType | None = None
    mask: Base64Bytes | None = None  # a PNG that covers the box of the two points

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        kind = self.shape_type or "polygon"
        if kind not in MIN_POINTS:
            raise ValueError(f'"{kind}" is no shape. {suggestion(kind, MIN_POINTS)}')
        if len(self.points) < MIN_POINTS[kind] or (kind == "mask" and not self.mask):
            raise ValueError(f'the {kind} of "{self.label}" is incomplete. Draw it again.')
        return self


class _File(BaseModel):
    shapes: list[_Shape]
    imagePath: str = ""
    imageWidth: int | None = None
    imageHeight: int | None = None


class _Embedded(BaseModel):
    imageData: Base64Bytes | None = None


def _fill(canvas: Image.Image, shape: _Shape, index: int, path: Path) -> None:
    pen, kind, points = ImageDraw.Draw(canvas), shape.shape_type, shape.points
    low, high = np.min(points, axis=0).tolist(), np.max(points, axis=0).tolist()
    if kind == "mask":
        inside = images.read_rgb(path, shape.mask).any(axis=2)
        canvas.paste(index, (int(low[0]), int(low[1])), Image.fromarray(inside))
    elif kind == "rectangle":
        pen.rectangle([*low, *high], index, index)
    elif kind in ("line", "linestrip"):
        pen.line(points, index, LINE_WIDTH_PX)
    elif kind in ("circle", "point", "points"):
        radius = math.dist(*points[:2]) if kind == "circle" else POINT_RADIUS_PX
        for x, y in points[:1] if kind == "circle" else points:
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), index, index)
    else:
        pen.polygon(points, index, index)


def is_labelme(value: Any) -> bool:
    return isinstance(value, dict) and "shapes" in value


def read_labelme(path: Path, value: Any) -> tuple[str, Labels]:
    """Give the picture's path as written, and its labels. Later shapes lie on top."""
    file = validate_json(_File, value, path)
    names = list(dict.fromkeys([BACKGROUND, *(shape.label for shape in file.shapes)]))

    def draw(size: Size) -> np.ndarray:
        check_size(path, file.imageWidth, file.imageHeight, size)
        canvas = Image.new("L", size)
        for shape in file.shapes:
            _fill(canvas, shape, names.index(shape.label), path)
        return np.array(canvas)

    return file.imagePath, Labels(path, draw, names)


def read_labelme_boxes(path: Path) -> BoxLabels:
    """Give the box round each shape."""

    def read(size: Size) -> list[TrueBox]:
        file, boxes = validate_json(_File, read_json(path), path), []
        check_size(path, file.imageWidth, file.imageHeight, size)
        for shape in file.shapes:
            points = np.array(shape.points)
            if shape.shape_type == "circle":
                points = points[0] + math.dist(*points[:2]) * np.array([[-1], [1]])
            (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
            boxes.append(TrueBox(shape.label, (left, top, right, bottom)))
        return boxes

    return BoxLabels(path, read)


def read_embedded_picture(path: Path) -> np.ndarray:
    """Decode the copy of its picture that a LabelMe file holds by default."""
    if not (data := validate_json(_Embedded, read_json(path), path).imageData):
        raise InputError(f"{path}: there is no RGB picture of the same name.")
    return images.read_rgb(path, data)
