"""A camera's intrinsics and distortion, in OpenCV's model."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

_UNDISTORT_CRITERIA = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6
MAX_SLOPE = 2.2  # of a ray at the picture's edge: about 65 degrees off the axis


@dataclass(frozen=True)
class Calibration:
    """A calibrated camera. Slopes are normalised image coordinates: x / z and y / z."""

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
        found = undistort(
            points, self.matrix, distortion, R=None, P=None, criteria=_UNDISTORT_CRITERIA
        )
        return found.reshape(pixels.shape)

    def pixels(self, slopes: np.ndarray) -> np.ndarray:
        """Project slopes to pixels: linearly outside the image, where the polynomial may fold."""
        if not slopes.size:
            return np.zeros(slopes.shape)
        flat = slopes.reshape(-1, 2)
        beyond = np.maximum(np.abs(flat / self.widest_slopes).max(axis=1, keepdims=True), 1)
        rays, zero = np.column_stack([flat / beyond, np.ones(len(flat))]), np.zeros(3)
        found = cv2.projectPoints(rays, zero, zero, self.matrix, np.array(self.distortion))[0]
        offsets_px = (found.reshape(-1, 2) - self.principal_px) * beyond
        return (offsets_px + self.principal_px).reshape(slopes.shape)

    def is_usable(self) -> bool:
        """Whether the distortion is invertible, and the view narrow enough for a pinhole."""
        return max(self.widest_slopes) < MAX_SLOPE and bool(
            np.abs(self.pixels(self.slopes(self._border_px)) - self._border_px).max() < 0.5
        )

    def resized(self, size_px: tuple[int, int]) -> "Calibration":
        scale = np.divide(size_px, self.size_px)
        (fx, fy), (cx, cy) = scale * self.focal_px, scale * np.add(self.principal_px, 0.5) - 0.5
        return Calibration(size_px, (float(fx), float(fy)), (float(cx), float(cy)), self.distortion)
