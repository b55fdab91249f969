"""Reading the boxes of Pascal VOC's XML files."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from gridpatrol.errors import InputError
from gridpatrol.perception.labels.labels import BoxLabels, Size, TrueBox, check_size
from gridpatrol.storage.files import read_bytes

MAX_BYTES = 1 << 24
_EDGES = "xmin", "ymin", "xmax", "ymax"


def _number(element: ElementTree.Element, key: str, path: Path, default: str = "") -> float:
    text = (element.findtext(key) or "").strip() or default
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f'{path}: <{key}> should hold a number with a decimal point, not "{text}".')


def _read_file(path: Path) -> tuple[Size, list[TrueBox]]:
    try:
        root = ElementTree.fromstring(read_bytes(path, MAX_BYTES).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML in UTF-8: {error}.") from error
    if root.tag != "annotation":
        raise InputError(f"{path}: not Pascal VOC's XML, which begins with <annotation>.")
    boxes = []
    for found in root.findall("object"):
        left, top, right, bottom = (_number(found, f"bndbox/{edge}", path) for edge in _EDGES)
        if not (name := (found.findtext("name") or "").strip()) or right < left or bottom < top:
            raise InputError(f"{path}: an <object> has no name, or its box ends before it begins.")
        is_difficult = (found.findtext("difficult") or "").strip().lower() in ("1", "true")
        boxes.append(TrueBox(name, (left, top, right, bottom), is_difficult=is_difficult))
    width, height = (round(_number(root, f"size/{k}", path, "0")) for k in ("width", "height"))
    return (width, height), boxes


def read_voc(paths: Sequence[Path]) -> tuple[BoxLabels, list[str]]:
    """Read the files of one picture, and name the classes in them."""
    files = {path: _read_file(path) for path in paths}
    boxes = [box for _, own in files.values() for box in own]

    def read(size: Size) -> list[TrueBox]:
        for path, (stated, _) in files.items():
            check_size(path, *stated, size)
        return boxes

    return BoxLabels(paths[0], read), [box.name for box in boxes]
