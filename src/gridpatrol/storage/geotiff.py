"""What a GeoTIFF says of its pixels' shape on the ground."""

import math
from pathlib import Path

import cv2
import numpy as np
from PIL.TiffImagePlugin import PREFIXES

from gridpatrol.errors import InputError
from gridpatrol.storage.files import read_bytes
from gridpatrol.storage.images import MAX_FILE_BYTES, tiff_tags

PIXEL_SCALE, TIEPOINT, KEY_DIRECTORY = 33550, 33922, 34735  # the TIFF tags
IN_DEGREES = 1024, 0, 1, 2  # the directory's entry for a model in longitude and latitude
MAX_ASPECT = 20.0


def _pixel_aspect(path: Path, rows: int) -> float:
    """Give a pixel's width over its height. A degree of longitude shrinks toward the poles."""
    data = read_bytes(path, MAX_FILE_BYTES)
    if not data.startswith(tuple(PREFIXES)) or PIXEL_SCALE not in (tags := tiff_tags(data)):
        return 1.0
    try:
        east, north, _ = tags[PIXEL_SCALE]
        keys = tags.get(KEY_DIRECTORY, ())
        if IN_DEGREES in (tuple(keys[n : n + 4]) for n in range(4, len(keys), 4)):
            _, row, _, _, latitude_deg, *_ = tags[TIEPOINT]
            east *= math.cos(math.radians(latitude_deg + north * (row - rows / 2)))
        return abs(east / north)
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return math.nan


def with_square_pixels(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Resample the picture that was read from a file, if that says its pixels are not square."""
    rows, columns = pixels.shape[:2]
    if not 1 / MAX_ASPECT < (aspect := _pixel_aspect(path, rows)) < MAX_ASPECT:
        raise InputError(
            f"{path}: this GeoTIFF's pixel scale is damaged, or its pixels are over {MAX_ASPECT:g} "
            "times as long as wide. Export it again in a projection in metres, such as UTM."
        )
    size = max(round(columns * min(aspect, 1)), 1), max(round(rows / max(aspect, 1)), 1)
    if size == (columns, rows):
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
