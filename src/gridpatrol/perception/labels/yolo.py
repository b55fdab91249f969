"""Reading YOLO's datasets: `data.yaml`, and a text file of boxes or polygons for each picture."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from gridpatrol.config.documents import read_document
from gridpatrol.errors import InputError
from gridpatrol.perception.labels.labels import BoxLabels, Size, TrueBox
from gridpatrol.storage.files import read_text

DATA_FILES = "data.yaml", "dataset.yaml", "data.yml"
MAX_BYTES = 1 << 24
MAX_SHARE = 1.05  # a box may overhang the picture a little


def read_names(path: Path) -> list[str]:
    """Read the classes of a `data.yaml`, which lists them or maps their indices to them."""
    names = node.plain() if (node := read_document(path).entry("names")) else None
    if isinstance(names, dict):
        names = [names.get(str(index)) for index in range(len(names))]
    if not isinstance(names, list) or not names or None in names:
        raise InputError(f'{path}: "names" should list the classes, or number them from 0.')
    return list(map(str, names))


def validation_folder(path: Path) -> Path:
    """Find the pictures that a `data.yaml` gives as `val`, though it may be of another machine."""
    document = read_document(path)
    root, val = (node.value if (node := document.entry(key)) else None for key in ("path", "val"))
    if not isinstance(val, str):
        raise InputError(f'{path}: "val" should name one folder of pictures.')
    steps = PureWindowsPath(val).parts
    tails = (Path(*steps[first:]) for first in range(len(steps)))
    beside = [path.parent / tail for tail in tails if ".." not in tail.parts]
    for folder in (path.parent / str(root or "") / val, *beside):
        if folder.is_dir():
            return folder
    raise InputError(f'{path}: "val" names "{val}", and there is no such folder beside it.')


def labels_folder(pictures: Path) -> Path:
    """Replace the last `images` in a folder's path by `labels`, as Ultralytics does."""
    steps = list(pictures.absolute().parts)
    if found := [index for index, step in enumerate(steps) if step.lower() == "images"]:
        steps[found[-1]] = "labels"
    return Path(*steps)


def _read_line(words: list[str], names: Sequence[str], size: Size, place: str) -> TrueBox:
    try:
        label, *shares = map(float, words)
    except ValueError as error:
        raise InputError(
            f"{place}: expected numbers with decimal points, between spaces."
        ) from error
    if len(shares) < 4 or len(shares) % 2 or not all(abs(s) <= MAX_SHARE for s in shares):
        raise InputError(
            f"{place}: expected a class, then a box's centre, width and height or a polygon's "
            "corners, as shares of the picture from 0 to 1."
        )
    if label not in range(len(names)):
        raise InputError(f"{place}: the classes run from 0 to {len(names) - 1}, not to {label:g}.")
    points = np.reshape(shares, (-1, 2)) * size
    if len(points) == 2:
        points = points[0] + points[1] * [[-0.5], [0.5]]
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return TrueBox(names[int(label)], (left, top, right, bottom))


def read_yolo(path: Path, names: Sequence[str]) -> BoxLabels:
    """Give one picture's boxes. As in YOLO, a picture with no file has no objects."""

    def read(size: Size) -> list[TrueBox]:
        lines = read_text(path, MAX_BYTES).splitlines() if path.exists() else []
        return [
            _read_line(line.split(), names, size, f"{path}:{number}")
            for number, line in enumerate(lines, 1)
            if line.strip()
        ]

    return BoxLabels(path, read)
