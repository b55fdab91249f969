"""Reading a camera's calibration, as OpenCV, ROS or Kalibr wrote it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gridpatrol.config.documents import parse
from gridpatrol.errors import InputError
from gridpatrol.geometry.calibration import Calibration
from gridpatrol.storage.files import cached_by_mtime, read_bytes

MAX_BYTES = 16 << 20  # a topic echoed for ten minutes
MAX_MESSAGES = 20  # of an echoed topic, that are compared
MAX_OFF_CENTRE = 0.2  # of the picture; more is a matrix for another size
MAX_SIDE_PX = 100_000

# The names of each entry, the usual one first. Letter case and underscores do not count.
_MATRIX = "camera_matrix", "k", "mtx", "intrinsic_matrix"
_INTRINSICS = ("intrinsics",)  # Kalibr's: fx, fy, cx and cy
_DISTORTION = (
    "distortion_coefficients",
    "distortion_coeffs",
    "dist_coeffs",
    "dist_coeff",
    "dist",
    "d",
)
_RESOLUTION = "resolution", "camera_resolution"
_SUPPORTED_MODELS = re.compile(
    r"plumbbob|rationalpolynomial|radtan|radialtangential|brownconrady|none|"
)
_FISHEYE_MODELS = re.compile(r".*(fisheye|equi|kannala|omni|doublesphere).*|kb[48]|fov|ds|eucm|mei")
# ROS 2 reports lost messages without ending its line.
_MESSAGE_SEPARATOR = re.compile(r"^(?:[ \t]+total count: \d+)?---[ \t]*$", re.MULTILINE)


def _normalise_key(name: object) -> str:
    return re.sub(r"[-_ ]", "", str(name).lower())


def _numbers(value: Any) -> list[float]:
    """Flatten a number, nested lists, a matrix with `data`, or an array as Python prints one."""
    if isinstance(value, dict):
        return _numbers(value.get("data", "no data"))
    if isinstance(value, list):
        return [number for item in value for number in _numbers(item)]
    if isinstance(value, str) and "[" in value:
        inside = value[value.index("[") : value.rindex("]")]
        return [float(word) for word in re.findall(r"[^][,\s]+", inside)]
    return [] if value is None else [float(value)]


class _Entries:
    """One camera's entries in a file."""

    def __init__(self, path: Path, mapping: dict[str, Any]) -> None:
        self.path, self._values = (
            path,
            {_normalise_key(name): value for name, value in mapping.items()},
        )

    def has(self, *names: str) -> bool:
        return any(_normalise_key(name) in self._values for name in names)

    def get(self, *names: str) -> Any:
        return next((self._values[_normalise_key(name)] for name in names if self.has(name)), None)

    def numbers(self, names: tuple[str, ...], *counts: int) -> list[float]:
        try:
            found = _numbers(self.get(*names))
            if self.has(*names) and len(found) in counts and np.isfinite(found).all():
                return found
        except ValueError:
            pass
        name = next(filter(self.has, names), names[0])
        wanted = " or ".join(str(count) for count in counts if count)
        is_pickled = isinstance(given := self.get(name), dict) and "state" in given
        hint = " It holds a pickled array: save it with .tolist()." if is_pickled else ""
        raise InputError(f'{self.path}: it needs "{name}", with {wanted} number(s).{hint}')

    def camera(self) -> "_Entries":
        """Find the section that holds the camera: this one, or the first in a Kalibr chain."""
        if self.has(*_MATRIX) or isinstance(self.get(*_INTRINSICS), list):
            return self
        sections = {
            name: _Entries(self.path, value).camera()
            for name, value in sorted(self._values.items())
            if isinstance(value, dict)
        }
        names = [name for name, found in sections.items() if found.has(*_MATRIX, *_INTRINSICS)]
        if len(names) > 1 and not re.fullmatch(r"cam\d+", names[0]):
            raise InputError(f"{self.path}: it holds the cameras {', '.join(names)}. Keep one.")
        return sections[names[0]] if names else self


def _check_model(entries: _Entries) -> None:
    for name in ("camera_model", "model_type", "distortion_model"):
        model = entries.get(name) or ""
        if _FISHEYE_MODELS.fullmatch(_normalise_key(model)):
            cause = f'its "{name}" is "{model}", a fisheye\'s'
        elif name == "distortion_model" and not _SUPPORTED_MODELS.fullmatch(_normalise_key(model)):
            cause = f'its "{name}" is "{str(model)[:40]}"'
        elif entries.get("fisheye_model") or entries.has("xi"):
            cause = "it is of a fisheye"
        else:
            continue
        raise InputError(
            f"{entries.path}: {cause}. Only OpenCV's usual lens model (plumb_bob, radtan or "
            "rational_polynomial) can be drawn, and no fisheye. Calibrate with that model, or give "
            "the calibration of the rectified pictures."
        )


def _distortion(entries: _Entries) -> tuple[float, ...]:
    model = _normalise_key(entries.get("distortion_model") or "")
    if model == "none":
        return (0.0,) * 5
    found = entries.numbers(_DISTORTION, 0, 4, 5, 8, 12, 14)
    if len(found) == 4 and any(found) and not model:
        raise InputError(
            f"{entries.path}: four coefficients may be a fisheye's, which cannot be drawn. If they "
            'are k1, k2, p1 and p2, add "distortion_model: plumb_bob".'
        )
    return (*found, *[0.0] * (5 - len(found)))


def _apply_roi_and_binning(sensor: Calibration, entries: _Entries) -> Calibration:
    """Apply a ROS message's region of interest and binning to its full-sensor calibration."""
    if isinstance(region := entries.get("roi"), dict) and region.get("width"):
        roi, names = _Entries(entries.path, region), ("x_offset", "y_offset", "width", "height")
        x, y, width, height = (round(roi.numbers((name,), 1)[0]) for name in names)
        overflows = np.greater((x + width, y + height), sensor.size_px).any()
        if min(x, y, width - 1, height - 1) < 0 or overflows:
            raise InputError(f'{entries.path}: its "roi" does not lie inside its picture.')
        cx, cy = sensor.principal_px
        sensor = replace(sensor, size_px=(width, height), principal_px=(cx - x, cy - y))
    across, down = (
        max(round(side / max(entries.numbers((name,), 1)[0], 1)), 1) if entries.has(name) else side
        for side, name in zip(sensor.size_px, ("binning_x", "binning_y"), strict=True)
    )
    return sensor if (across, down) == sensor.size_px else sensor.resized((across, down))


def _parse_calibration(path: Path, document: Any) -> Calibration:
    if not isinstance(document, dict):
        raise InputError(
            f'{path}: a calibration holds "key: value" pairs, as ROS\'s ost.yaml does.'
        )
    entries = _Entries(path, document).camera()
    _check_model(entries)
    if entries.has(*_INTRINSICS) and not entries.has(*_MATRIX):
        fx, fy, cx, cy = entries.numbers(_INTRINSICS, 4)
    else:
        fx, _, cx, _, fy, cy, *_ = entries.numbers(_MATRIX, 9)
    if not (fx or fy):
        raise InputError(f"{path}: its camera matrix is all zeros: the camera is not calibrated.")
    distortion = _distortion(entries)
    if entries.has(*_RESOLUTION) and not entries.has("image_width", "width"):
        size = entries.numbers(_RESOLUTION, 2)
    else:
        size = [entries.numbers((f"image_{side}", side), 1)[0] for side in ("width", "height")]
    width, height = map(round, size)
    off_centre = np.abs([cx - width / 2, cy - height / 2]) >= MAX_OFF_CENTRE * np.array(size)
    if min(fx, fy, width, height) <= 0 or max(size) > MAX_SIDE_PX or off_centre.any():
        raise InputError(f"{path}: its camera matrix does not fit a picture of {width} x {height}.")
    found = _apply_roi_and_binning(
        Calibration((width, height), (fx, fy), (cx, cy), distortion), entries
    )
    if not found.is_usable():
        raise InputError(
            f"{path}: its distortion folds back inside the picture, or it is over 130 degrees "
            "wide. Calibrate again, with the pattern in the corners too."
        )
    return found


def _node_to_python(node: cv2.FileNode) -> Any:
    """Convert a FileStorage node to plain data, without long lists such as detected corners."""
    if node.isMap():
        return {key: _node_to_python(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        return [
            _node_to_python(node.at(index)) for index in range(node.size()) if node.size() <= 16
        ]
    return node.string() if node.isString() else None if node.isNone() else node.real()


def _read_file_storage(text: str) -> Any:
    """Parse text with OpenCV's FileStorage, or give None if it cannot."""
    try:
        storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _node_to_python(storage.root())
    except (cv2.error, SystemError, RecursionError):
        return None


def _read_yaml(path: Path, text: str) -> set[Calibration]:
    """Read every calibration in a YAML stream, skipping echoed messages that are cut short."""
    found, errors, lines = set[Calibration](), list[InputError](), 0
    text = re.sub(r"^[ \t]*%YAML.*", "", text, flags=re.MULTILINE)  # OpenCV's is not valid YAML
    for message in _MESSAGE_SEPARATOR.split(text, MAX_MESSAGES)[:MAX_MESSAGES]:
        try:
            documents = parse("\n" * lines + message, str(path))
            found.update(
                _parse_calibration(path, d.plain()) for d in documents if d.value is not None
            )
        except InputError as error:
            errors.append(error)
        lines += message.count("\n")
    if not found:
        raise errors[0] if errors else InputError(f"{path}: the file is empty.")
    return found


@cached_by_mtime
def read_calibration(path: Path) -> Calibration:
    """Read OpenCV's YAML, XML or JSON; a ROS camera_info, saved or echoed; or Kalibr's chain."""
    # Only the numbers matter, so a camera's name may be in any encoding.
    text = read_bytes(path, MAX_BYTES).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as UTF-8 YAML.")
    text = "\n".join(text.splitlines()) + "\n"
    if text.lstrip().startswith("{"):  # JSON may be indented with tabs, which YAML forbids
        text = text.expandtabs()
    if text.lstrip().startswith("<"):
        if (document := _read_file_storage(text)) is None:
            raise InputError(f"{path}: OpenCV cannot read it as XML.")
        return _parse_calibration(path, document)
    try:
        first, *others = _read_yaml(path, text)
    except InputError:
        # OpenCV also writes what is not YAML: Base64 matrices, comments in JSON, its own escapes.
        document = _read_file_storage(text) if text.lstrip().startswith(("%YAML", "{")) else None
        matrix = _Entries(path, document).get(*_MATRIX) if isinstance(document, dict) else None
        if not isinstance(matrix, dict | list):
            raise
        return _parse_calibration(path, document)
    if others:
        raise InputError(f"{path}: it holds {len(others) + 1} different calibrations. Keep one.")
    return first
