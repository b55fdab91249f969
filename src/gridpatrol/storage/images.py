"""Reading and writing pictures. Colour is always in RGB order."""

import io
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from gridpatrol.errors import InputError
from gridpatrol.storage.files import read_bytes, write_atomically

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
MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 1 << 30
MAX_LOST_PX = 24  # square: the last block of a JPEG, and what its colour is blended with
MAX_TINT = 2.0  # levels, on average, by which a grey JPEG's channels may differ
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path}: the picture is larger than the limit of {MAX_PIXELS:,} pixels.")


def _unfinished_jpeg(path: Path, data: bytes) -> Image.Image:
    """A JPEG with no end marker. What is lost is whatever depends on how the file is continued."""
    first, second = (
        Image.open(io.BytesIO(data + filler * 64 + b"\xff\xd9")) for filler in (b"\x00", b"\xa5")
    )
    rows, columns = np.nonzero(np.atleast_3d(np.array(first) != np.array(second)).any(axis=2))
    if rows.size and max(first.height - rows.min(), first.width - columns.min()) > MAX_LOST_PX:
        raise InputError(
            f"{path}: the JPEG's data ends early, near row {rows.min()} of {first.height}. Copy it "
            "again. Some viewers make up the missing part: to accept that, save it from one."
        )
    return first


def _open(path: Path, data: bytes | None = None) -> Image.Image:
    """`data` is a picture that the file at `path` holds within it."""
    data = data or read_bytes(path, MAX_FILE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            _check_size(path, *image.size)
            try:
                image.load()
            except OSError as error:
                if image.format not in ("JPEG", "MPO") or "truncated" not in str(error):
                    raise
                image = _unfinished_jpeg(path, data)
            return ImageOps.exif_transpose(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{path}: the picture is larger than the limit of {MAX_PIXELS:,} pixels."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a readable picture. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: not a readable picture: {error}.") from error


def _deep_tiff(path: Path, data: bytes) -> np.ndarray | None:
    """None unless it is a TIFF of signed or wide samples, not all of which Pillow can read."""
    if not data.startswith(tuple(TiffImagePlugin.PREFIXES)):
        return None
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # of makers' tags
    try:
        with warnings.catch_warnings(action="ignore"):
            tags = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8])
            (file := io.BytesIO(data)).seek(tags.next)
            tags.load(file)
        if (
            tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))[0] <= 8
            and tags.get(TiffImagePlugin.SAMPLEFORMAT, (1,))[0] == 1
        ):
            return None
        _check_size(path, tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH])
        is_plain = tags.get(TiffImagePlugin.SAMPLESPERPIXEL, 1) != 2  # OpenCV cuts those to 8 bits
        pixels = (
            cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if is_plain else None
        )
    except (cv2.error, struct.error, KeyError, TypeError, OverflowError):
        pixels = None
    finally:
        cv2.utils.logging.setLogLevel(level)
    if pixels is None:
        raise InputError(
            f"{path}: not a readable TIFF. It should be whole, with one band of 16 or 32-bit "
            "integers, or of 32 or 64-bit floats."
        )
    return pixels


def read_rgb(path: Path, data: bytes | None = None) -> np.ndarray:
    """`data` is a picture that the file at `path` holds within it."""
    image = _open(path, data)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path}: this is deep grey, as thermal is, and not an RGB picture.")
    return np.array(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))


def read_thermal(path: Path) -> np.ndarray:
    """One plane of the numbers that the file holds: unsigned, signed or floating point."""
    data = read_bytes(path, MAX_FILE_BYTES)
    if (pixels := _deep_tiff(path, data)) is None:
        image = _open(path, data)
        pixels = np.array(image.convert("RGBA") if image.mode in ("P", "1") else image)
        if image.mode.startswith("I"):  # 16 bits of PNG or PGM
            pixels = pixels.astype(np.uint16)
    planes = np.atleast_3d(pixels)
    if planes.shape[2] >= 3 and np.ptp(planes[..., :3], axis=2).mean() > MAX_TINT:
        raise InputError(
            f"{path}: this thermal picture is in colour, and a palette's colours cannot be turned "
            "back into heat. In the camera's software, export it with the grey (white hot) "
            "palette, or export its raw counts or temperatures as a 16-bit or floating-point TIFF."
        )
    return planes[..., 0].copy()


def read_channels(path: Path) -> np.ndarray:
    """One plane, or three of colour, without alpha. A palette image gives its indices."""
    image = _open(path)
    pixels = np.array(image.convert("L").point(bool) if image.mode == "1" else image)
    return (
        pixels if pixels.ndim == 2 else pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
    )


def write_picture(path: Path, pixels: np.ndarray) -> None:
    stored, image = io.BytesIO(), Image.fromarray(pixels)
    if path.suffix == ".jpg":
        image.save(stored, "JPEG", quality=92, subsampling=0)
    else:
        image.save(stored, "PNG", compress_level=2)
    write_atomically(path, stored.getvalue())
