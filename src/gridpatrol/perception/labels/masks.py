"""Reading masks: class indices, or the colours of Pascal VOC or of a `labelmap.txt`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.perception.labels.labels import BACKGROUND, IGNORE, Labels, class_key
from gridpatrol.storage import images
from gridpatrol.storage.files import read_text

Colour = tuple[int, ...]
LABELMAP = "labelmap.txt"


def _voc_colour(index: int) -> Colour:
    """A class's colour in Pascal VOC: its bits dealt to red, green and blue, from the top."""
    return tuple(sum((index >> 3 * i + c & 1) << 7 - i for i in range(3)) for c in range(3))


VOC_COLOURS = {_voc_colour(index): index for index in range(256)}


def read_labelmap(path: Path) -> tuple[tuple[str, ...], dict[Colour, int]]:
    """Read names and colours from lines of `name:red,green,blue::`, the background first."""
    classes: dict[str, Colour | None] = {BACKGROUND: (0, 0, 0)}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            name, colour, *_ = f"{line}:".split(":")
            levels = tuple(map(int, re.findall("[0-9]{1,9}", colour)))
            if not name.strip() or len(levels) not in (0, 3):
                raise InputError(f'{path}:{number}: expected "name:red,green,blue::".')
            classes[IGNORE if class_key(name) == "ignored" else class_key(name)] = levels or None
    colours = {colour or _voc_colour(i): i for i, colour in enumerate(classes.values())}
    if len(colours) < len(classes):
        raise InputError(f"{path}: two classes have one colour, so a mask cannot tell them apart.")
    return tuple(classes), {_voc_colour(255): 255} | colours


def _colours_to_indices(rgb: np.ndarray, colours: Mapping[Colour, int], path: Path) -> np.ndarray:
    codes = rgb @ np.array([1 << 16, 1 << 8, 1], np.int32)
    present = np.unique(codes)
    shown = [tuple(code.to_bytes(3)) for code in present.tolist()]
    if unknown := [colour for colour in shown if colour not in colours]:
        raise InputError(
            f"{path}: this label picture is in colour, and {unknown[0]} is no class's. Save class "
            f"indices as PNG, or give each class's colour in {LABELMAP}."
        )
    return np.array([colours[colour] for colour in shown], np.uint8)[present.searchsorted(codes)]


def mask_labels(
    path: Path, names: Sequence[str] | None, colours: Mapping[Colour, int] | None = None
) -> Labels:
    def draw(_: object) -> np.ndarray:
        pixels = images.read_channels(path)
        if pixels.ndim == 2:
            return pixels
        is_grey = not np.ptp(pixels, axis=2).any()
        if is_grey and (colours is None or (pixels.max(),) * 3 not in colours):
            return pixels[..., 0]
        return _colours_to_indices(pixels, colours or VOC_COLOURS, path)

    return Labels(path, draw, names)
