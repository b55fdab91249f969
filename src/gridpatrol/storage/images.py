"""Reading and writing pictures. Colour is always in RGB order."""

import io
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL import TiffImagePlugin as tiff

from gridpatrol.errors import InputError
from gridpatrol.storage.files import read_bytes, write_atomically

SUFFIXES: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
SUFFIXES += (".pgm", ".ppm")
SUFFIXES += (".heic", ".heif", ".avif", ".gif")  # pictures too, so they are refused and not skipped
MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 1 << 30
MAX_LOST_PX = 24  # square: the last block of a JPEG, and what its colour is blended with
MAX_TINT = 2.0  # levels, on average, by which a grey JPEG's channels may differ
GDAL_NODATA = 42113  # the TIFF tag
MIN_HEIGHT, MAX_HEIGHT = -999, 1e7  # values beyond these, such as -9999, stand for no data
NO_DATA_MARKS = (0, 9999, 32767, 65535)  # these do too, where they lie far from every other height
MIN_MARK_GAP, MIN_MARK_GAP_SHARE = 100, 0.1  # in the map's own values; as a share of their span
MIN_SURVEY_LEVELS = 16  # with fewer different heights a map is drawn, and its steps are meant
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")


def _too_large(path: Path) -> InputError:
    return InputError(f"{path}: the picture is larger than the limit of {MAX_PIXELS:,} pixels.")


def _decode_truncated_jpeg(path: Path, data: bytes) -> Image.Image:
    """Decode a JPEG with no end marker. Pixels that depend on the padding count as lost."""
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


def _decode(path: Path, data: bytes | None = None, save_as: str = "PNG or JPEG") -> Image.Image:
    """Decode the file, or `data` if the picture is embedded in that file."""
    data = data or read_bytes(path, MAX_FILE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise _too_large(path)
            try:
                image.load()
            except OSError as error:
                if image.format not in ("JPEG", "MPO") or "truncated" not in str(error):
                    raise
                image = _decode_truncated_jpeg(path, data)
            return ImageOps.exif_transpose(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a readable picture. Save it as {save_as}.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: not a readable picture: {error}.") from error


def tiff_tags(data: bytes) -> tiff.ImageFileDirectory_v2:
    with warnings.catch_warnings(action="ignore"):
        tags = tiff.ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8])
        (file := io.BytesIO(data)).seek(tags.next)
        tags.load(file)
    return tags


def _decode_deep_tiff(path: Path, data: bytes) -> np.ndarray | None:
    """Decode a TIFF of signed or wide samples, which Pillow may misread. Give None for others."""
    if not data.startswith(tuple(tiff.PREFIXES)):
        return None
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # of makers' tags
    try:
        tags = tiff_tags(data)
        if tags.get(tiff.BITSPERSAMPLE, (1,))[0] <= 8 and tags.get(tiff.SAMPLEFORMAT, (1,))[0] == 1:
            return None
        if tags[tiff.IMAGEWIDTH] * tags[tiff.IMAGELENGTH] > MAX_PIXELS:
            raise _too_large(path)
        pixels = None
        if tags.get(tiff.SAMPLESPERPIXEL, 1) != 2:  # OpenCV cuts those to 8 bits
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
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
    """Read an 8-bit RGB picture from a file, or from `data` that is embedded in it."""
    image = _decode(path, data)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path}: this is deep grey, as thermal is, and not an RGB picture.")
    return np.array(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))


def read_rgba(path: Path) -> np.ndarray:
    """Read a photo with its transparency, in 8 bits. Deep samples are stretched to fill them."""
    data = read_bytes(path, MAX_FILE_BYTES)
    if (deep := _decode_deep_tiff(path, data)) is None:
        if not (image := _decode(path, data)).mode.startswith("I"):
            return np.array(image.convert("RGBA"))
        deep = np.array(image, np.uint16)
    if deep.ndim == 2 and deep.dtype.kind != "u":
        raise InputError(
            f"{path}: this is one band of signed or floating-point values, as a height map is, "
            "and not a photo."
        )
    deep[~(deep > 0)] = 0  # NaN too
    sample = np.atleast_3d(deep)[:: 1 + len(deep) // 500, :, :3]
    lit = sample[(sample > 0) & (sample != 65535)]  # without the black or white of a collar
    white = float(np.percentile(lit, 99.9)) if lit.size else 1.0
    if deep.dtype == np.uint16 and white > 1 << 14:  # not a sensor's 12 or 14 bits
        white = 65535
    planes = np.atleast_3d(cv2.convertScaleAbs(deep, alpha=255 / white))
    rgba = np.full((*deep.shape[:2], 4), 255, np.uint8)
    rgba[..., :3] = planes[..., 2::-1]  # OpenCV's order, reversed
    if planes.shape[2] == 4:
        rgba[deep[..., 3] == 0, 3] = 0
    return rgba


def _decode_planes(path: Path, data: bytes) -> np.ndarray:
    """Give the numbers that a file holds, as rows x columns x planes."""
    if (pixels := _decode_deep_tiff(path, data)) is None:
        image = _decode(path, data, "TIFF or PNG")
        pixels = np.array(image.convert("RGBA") if image.mode in ("P", "1") else image)
        if image.mode.startswith("I"):  # 16 bits of PNG or PGM
            pixels = pixels.astype(np.uint16)
    return np.atleast_3d(pixels)


def _is_in_colour(planes: np.ndarray) -> bool:
    return planes.shape[2] >= 3 and np.ptp(planes[..., :3], axis=2).mean() > MAX_TINT


def _is_untagged_gap(heights: np.ndarray) -> np.ndarray:
    """Find a value that stands for no data in a file which does not say so, such as a rim of 0."""
    is_gap = np.isin(heights, NO_DATA_MARKS)
    rest = heights[~is_gap & np.isfinite(heights)]
    if not is_gap.any() or len(np.unique(rest[:: 1 + rest.size // 100_000])) < MIN_SURVEY_LEVELS:
        return np.zeros_like(is_gap)
    lowest, highest = rest.min(), rest.max()
    margin = max(MIN_MARK_GAP, MIN_MARK_GAP_SHARE * (highest - lowest))
    return is_gap & ((heights < lowest - margin) | (heights > highest + margin))


def read_heights(path: Path) -> tuple[np.ndarray, bool]:
    """Read a height map as float32, with NaN where it has no data. Also say if it is in metres."""
    data = read_bytes(path, MAX_FILE_BYTES)
    planes, is_tiff = _decode_planes(path, data), data.startswith(tuple(tiff.PREFIXES))
    if _is_in_colour(planes):
        raise InputError(
            f"{path}: this height map is in colour, and colours cannot be turned back into "
            "heights. Export the heights themselves, as a grey PNG or a TIFF of one band."
        )
    if data.startswith(b"\x89PNG") and data[24] == 16 and planes.shape[2] > 1:  # Pillow keeps 8
        planes = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)  # type: ignore[assignment]
    with np.errstate(over="ignore"):
        heights = planes[..., 0].astype(np.float32)
        is_missing = ~np.isfinite(heights) | (heights <= MIN_HEIGHT) | (heights > MAX_HEIGHT)
        with suppress(KeyError, ValueError, TypeError):
            is_missing |= is_tiff and heights == np.float32(tiff_tags(data)[GDAL_NODATA])
    if planes.shape[2] in (2, 4):
        is_missing |= planes[..., -1] == 0
    heights[is_missing] = np.nan
    if is_in_metres := is_tiff and planes.dtype != np.uint8:
        heights[_is_untagged_gap(heights)] = np.nan
    return heights, is_in_metres


def read_thermal(path: Path) -> np.ndarray:
    """Read one plane of the numbers that a file holds: unsigned, signed or floating point."""
    planes = _decode_planes(path, read_bytes(path, MAX_FILE_BYTES))
    if _is_in_colour(planes):
        raise InputError(
            f"{path}: this thermal picture is in colour, and a palette's colours cannot be turned "
            "back into heat. In the camera's software, export it with the grey (white hot) "
            "palette, or export its raw counts or temperatures as a 16-bit or floating-point TIFF."
        )
    return planes[..., 0].copy()


def read_channels(path: Path) -> np.ndarray:
    """Read one plane, or three of colour, without alpha. A palette image gives its indices."""
    image = _decode(path)
    pixels = np.array(image.convert("L").point(bool) if image.mode == "1" else image)
    if pixels.ndim == 2:
        return pixels
    return pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]


def write_picture(path: Path, pixels: np.ndarray) -> None:
    encoded, image = io.BytesIO(), Image.fromarray(pixels)
    if path.suffix == ".jpg":
        image.save(encoded, "JPEG", quality=92, subsampling=0)
    else:
        image.save(encoded, "PNG", compress_level=2)
    write_atomically(path, encoded.getvalue())
