"""Reading and writing pictures. Colour is always in RGB order."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import write_atomically

SUFFIXES: tuple[str, ...] = (
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".pgm",
    ".ppm",
)
SUFFIXES += (".heic", ".heif", ".avif", ".gif")  # pictures too, so they are refused and not skipped
MOST_PIXELS = 25_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")


def _open(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height <= MOST_PIXELS:
                return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a readable picture. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: not a readable picture: {error}.") from error
    raise InputError(f"{path}: the picture is larger than the limit of {MOST_PIXELS:,} pixels.")


def _one_channel(image: Image.Image, path: Path, what: str) -> np.ndarray:
    pixels = np.array(image)
    if pixels.ndim == 3 and pixels.shape[2] >= 3 and np.ptp(pixels[..., :3], axis=2).any():
        raise InputError(f"{path}: {what}, and this one is in colour.")
    return pixels if pixels.ndim == 2 else pixels[..., 0].copy()


def read_rgb(path: Path) -> np.ndarray:
    image = _open(path)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path}: this is deep grey, as thermal is, and not an RGB picture.")
    return np.array(image.convert("RGBA").convert("RGB"))


def read_thermal(path: Path) -> np.ndarray:
    """As uint8 or uint16."""
    image = _open(path)
    if image.mode == "F":
        raise InputError(f"{path}: a thermal picture holds 8 or 16 bits, not floating point.")
    grey = image.convert("RGBA") if image.mode in ("P", "1") else image
    pixels = _one_channel(grey, path, "a thermal picture is grey")
    return pixels if pixels.dtype == np.uint8 else pixels.astype(np.uint16)


def read_indices(path: Path) -> np.ndarray:
    """A palette image gives its indices, not its colours."""
    return _one_channel(_open(path), path, "a label picture holds class indices")


def write_picture(path: Path, pixels: np.ndarray) -> None:
    stored, image = io.BytesIO(), Image.fromarray(pixels)
    if path.suffix == ".jpg":
        image.save(stored, "JPEG", quality=92, subsampling=0)
    else:
        image.save(stored, "PNG", compress_level=2)
    write_atomically(path, stored.getvalue())
