"""The camera that the renderer, the judge and the controllers share."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gridpatrol.geometry.calibration import Calibration
from gridpatrol.geometry.transforms import direction, yaw_and_pitch, yaw_matrix


@dataclass(frozen=True)
class Intrinsics:
    """Image size and field of view. Pixel (0, 0) is centred on the coordinates (0, 0).

    Without a calibration it is a pinhole whose axis meets the picture's middle, `centre_px`.
    """

    width_px: int
    height_px: int
    vertical_fov_deg: float
    calibration: Calibration | None = None

    @property
    def focal_px(self) -> float:
        return self.height_px / 2 / math.tan(math.radians(self.vertical_fov_deg) / 2)

    @property
    def centre_px(self) -> np.ndarray:
        return np.array([self.width_px - 1, self.height_px - 1]) / 2

    def cropped(self, corner_px: tuple[int, int], size_px: tuple[int, int]) -> "Intrinsics":
        """Give the pinhole that sees one tile of this one's picture, from its top left corner."""
        fov_deg = math.degrees(2 * math.atan(size_px[1] / 2 / self.focal_px))
        return _Tile(*size_px, fov_deg, None, tuple((self.centre_px - corner_px).tolist()))


@dataclass(frozen=True)
class _Tile(Intrinsics):
    principal_px: tuple[float, ...] = ()

    @property
    def centre_px(self) -> np.ndarray:
        return np.array(self.principal_px)


@dataclass(frozen=True)
class Camera:
    """A lens at a pose. The rows of `axes` are the image's right, down and forward."""

    lens: Intrinsics
    position_m: np.ndarray
    axes: np.ndarray

    @classmethod
    def aimed(
        cls, lens: Intrinsics, position_m: np.ndarray, yaw: float, pitch: float, roll: float = 0.0
    ) -> Self:
        """A view at these angles, in radians."""
        forward = direction(yaw, pitch)
        right, down = direction(yaw - math.pi / 2), direction(yaw, pitch - math.pi / 2)
        level = cls(lens, np.asarray(position_m, dtype=float), np.array([right, down, forward]))
        return level.rolled(roll)

    def rolled(self, roll_rad: float) -> Self:
        """Clockwise, as seen from behind."""
        return replace(self, axes=yaw_matrix(-roll_rad) @ self.axes) if roll_rad else self

    @classmethod
    def looking_at(cls, lens: Intrinsics, position_m: np.ndarray, target_m: np.ndarray) -> Self:
        return cls.aimed(lens, position_m, *yaw_and_pitch(target_m - position_m))

    @classmethod
    def at_pose(cls, lens: Intrinsics, pose: np.ndarray) -> Self:
        """From a 4 x 4 pose whose x, y and z are the image's right, down and forward."""
        return cls(lens, pose[:3, 3], pose[:3, :3].T)

    def project(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel coordinates and depths. A pixel means nothing unless its depth is positive."""
        local = (points_m - self.position_m) @ self.axes.T
        depth_m = local[..., 2]
        if calibration := self.lens.calibration:
            return calibration.pixels(
                local[..., :2] / np.maximum(depth_m, 1e-6)[..., None]
            ), depth_m
        scale = self.lens.focal_px / np.maximum(depth_m, 1e-6)
        return local[..., :2] * scale[..., None] + self.lens.centre_px, depth_m

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """World directions through pixel coordinates, each one metre of depth long."""
        if calibration := self.lens.calibration:
            return calibration.slopes(pixels) @ self.axes[:2] + self.axes[2]
        return (pixels - self.lens.centre_px) / self.lens.focal_px @ self.axes[:2] + self.axes[2]
