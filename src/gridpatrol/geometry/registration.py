"""A second camera beside a first, and moving its pictures into the first one's pixels."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera, Intrinsics


@dataclass(frozen=True)
class SecondCamera:
    lens: Intrinsics
    pose: tuple[tuple[float, ...], ...]  # 4 x 4, in the first camera's axes

    def beside(self, first: Camera) -> Camera:
        pose = np.array(self.pose)
        return Camera(
            self.lens, first.position_m + pose[:3, 3] @ first.axes, pose[:3, :3].T @ first.axes
        )

    def register(self, picture: np.ndarray, lens: Intrinsics) -> np.ndarray:
        """Resample one of its pictures as the first camera's `lens` would show it.

        That is exact for far things: near ones keep their parallax. Where it sees nothing, the
        result holds the picture's median.
        """
        fill = float(np.median(picture[::4, ::4]))
        return cv2.remap(picture, _places(self, lens), None, cv2.INTER_LINEAR, borderValue=(fill,))


@lru_cache(2)
def _places(second: SecondCamera, lens: Intrinsics) -> np.ndarray:
    first = Camera(lens, np.zeros(3), np.eye(3))
    rays = first.rays(np.indices((lens.width_px, lens.height_px)).T)
    camera = second.beside(first)
    pixels = camera.project(camera.position_m + rays)[0]
    size = np.array([second.lens.width_px, second.lens.height_px])
    is_seen = (np.abs(pixels - second.lens.centre_px) <= size / 2).all(axis=-1, keepdims=True)
    return np.where(is_seen, pixels.clip(0, size - 1), -2).astype(np.float32)
