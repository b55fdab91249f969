"""A real lens, as OpenCV's calibration describes it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import read_text, remembered

_UNTIL_EXACT = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6
MOST_OFF_CENTRE = 0.2  # of the picture; more is a matrix for another size
MOST_SLOPE = 2.2  # of a ray at the picture's edge: about 65 degrees off the axis


@dataclass(frozen=True)
class Calibration:
    """A ray's slopes are how far right and down it goes for each metre forward."""

    size_px: tuple[int, int]
    focal_px: tuple[float, float]
    principal_px: tuple[float, float]
    distortion: tuple[float, ...]  # k1, k2, p1, p2, k3 and so on, in OpenCV's order

    @property
    def matrix(self) -> np.ndarray:
        (fx, fy), (cx, cy) = self.focal_px, self.principal_px
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @cached_property
    def _border_px(self) -> np.ndarray:
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 17)] * 2), axis=-1)
        return shares[((shares == 0) | (shares == 1)).any(axis=-1)] * self.size_px - 0.5

    @cached_property
    def widest_slopes(self) -> tuple[float, float]:
        across, down = np.abs(self.slopes(self._border_px)).max(axis=0).tolist()
        return across, down

    def slopes(self, pixels: np.ndarray) -> np.ndarray:
        if not pixels.size:
            return np.zeros(pixels.shape)
        points, distortion = pixels.reshape(-1, 1, 2).astype(float), np.array(self.distortion)
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 4, and 5
        found = undistort(points, self.matrix, distortion, R=None, P=None, criteria=_UNTIL_EXACT)
        return found.reshape(pixels.shape)

    def pixels(self, slopes: np.ndarray) -> np.ndarray:
        """Outside the picture the polynomial may fold back, so there it goes on in a line."""
        if not slopes.size:
            return np.zeros(slopes.shape)
        flat = slopes.reshape(-1, 2)
        beyond = np.maximum(np.abs(flat / self.widest_slopes).max(axis=1, keepdims=True), 1)
        rays, still = np.column_stack([flat / beyond, np.ones(len(flat))]), np.zeros(3)
        found = cv2.projectPoints(rays, still, still, self.matrix, np.array(self.distortion))[0]
        offsets_px = (found.reshape(-1, 2) - self.principal_px) * beyond
        return (offsets_px + self.principal_px).reshape(slopes.shape)

    def is_usable(self) -> bool:
        """Each pixel has one ray, and a pinhole can draw them all."""
        return max(self.widest_slopes) < MOST_SLOPE and bool(
            np.abs(self.pixels(self.slopes(self._border_px)) - self._border_px).max() < 0.5
        )

    def resized(self, size_px: tuple[int, int]) -> "Calibration":
        scale = np.divide(size_px, self.size_px)
        (fx, fy), (cx, cy) = scale * self.focal_px, scale * np.add(self.principal_px, 0.5) - 0.5
        return Calibration(size_px, (float(fx), float(fy)), (float(cx), float(cy)), self.distortion)


def _numbers(node: cv2.FileNode) -> list[float]:
    """Of a number, a list, or a matrix as OpenCV and ROS write one."""
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return [number for index in range(node.size()) for number in _numbers(node.at(index))]
    return [node.real()] if node.isReal() or node.isInt() else []


@remembered
def read_calibration(path: Path) -> Calibration:
    """OpenCV's YAML, XML or JSON, or the YAML of a ROS camera_info."""
    text = "\n".join(read_text(path).strip().splitlines()) + "\n"
    text = text if text.startswith(("%YAML", "<", "{")) else f"%YAML:1.0\n{text}"
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        entries = {key.lower(): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
    except (cv2.error, SystemError) as error:
        raise InputError(f"{path}: OpenCV cannot read it as YAML, XML or JSON.") from error

    def entry(names: tuple[str, ...], *counts: int) -> list[float]:
        found = next((_numbers(entries[name]) for name in names if name in entries), [])
        if len(found) not in counts or not np.isfinite(found).all():
            raise InputError(
                f'{path}: it needs "{names[0]}", with {" or ".join(map(str, counts))} number(s).'
            )
        return found

    model = entries["distortion_model"].string() if "distortion_model" in entries else "plumb_bob"
    if model not in ("plumb_bob", "rational_polynomial") or (
        "fisheye_model" in entries and any(_numbers(entries["fisheye_model"]))
    ):
        raise InputError(f"{path}: only OpenCV's usual lens model can be drawn, and no fisheye.")
    fx, _, cx, _, fy, cy, *_ = entry(("camera_matrix", "cameramatrix", "k", "mtx"), 9)
    distortion = entry(
        ("distortion_coefficients", "dist_coeffs", "distcoeffs", "dist", "d"), 4, 5, 8, 12, 14
    )
    if len(distortion) == 4 and any(distortion) and "distortion_model" not in entries:
        raise InputError(
            f"{path}: four coefficients may be a fisheye's, which cannot be drawn. If they are "
            'k1, k2, p1 and p2, add "distortion_model: plumb_bob".'
        )
    width, height = (round(entry((f"image_{side}", side), 1)[0]) for side in ("width", "height"))
    if (
        min(fx, fy) <= 0
        or (
            np.abs([cx - width / 2, cy - height / 2]) >= MOST_OFF_CENTRE * np.array([width, height])
        ).any()
    ):
        raise InputError(f'{path}: "camera_matrix" does not fit a picture of {width} x {height}.')
    calibration = Calibration((width, height), (fx, fy), (cx, cy), tuple(distortion))
    if not calibration.is_usable():
        raise InputError(
            f"{path}: its distortion folds back inside the picture, or it is over 130 degrees "
            "wide. Calibrate again, with the pattern in the corners too."
        )
    return calibration
