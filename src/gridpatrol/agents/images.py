"""An observation's pictures as a convolutional policy takes them: bytes, with channels first."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from gridpatrol.agents.compact import Compact
from gridpatrol.compute.kernels import kernel
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import PICTURES, Picture, When

Image = Literal["mask", "rgb", "thermal", "depth"]
SOURCES: dict[Image, str] = {"mask": "mask", "rgb": "rgb", "thermal": "thermal", "depth": "depth_m"}
STATE = "state"  # the key of the robot's own readings, beside the images
MIN_SIDE_PX, MAX_SIDE_PX = 36, 2048  # the least that Stable-Baselines3's network takes
USUAL_SIDE_PX = 128
NEAREST_M, LEVELS_PER_LOG = 0.05, 48.0  # each level of depth is 2% farther, up to 10 m


@kernel
def _count_classes(
    mask: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """Move each marked pixel from the background's count in its cell to its own class's."""
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if 0 < mask[y, x] < out.shape[0]:
                out[mask[y, x], rows[y], columns[x]] += 1
                out[0, rows[y], columns[x]] -= 1


@lru_cache(8)
def _cells(shape: tuple[int, ...], size_px: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """Give the cell that each row and each column falls in, and each cell's area."""
    pairs = zip(shape, size_px[::-1], strict=True)
    rows, columns = (np.arange(old) * new // old for old, new in pairs)
    return rows, columns, np.outer(np.bincount(rows), np.bincount(columns)).astype(np.float32)


def class_planes(mask: np.ndarray, classes: int, size_px: tuple[int, int]) -> np.ndarray:
    """Give each class a plane: its share of each pixel, to 255. So thin wires survive shrinking."""
    width, height = max(mask.shape[1], size_px[0]), max(mask.shape[0], size_px[1])
    if (height, width) != mask.shape:
        mask = cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST)
    rows, columns, areas = _cells(mask.shape, size_px)
    counts = np.zeros((classes, *areas.shape), np.float32)
    counts[0] = areas
    _count_classes(mask, rows, columns, counts)
    return (counts * (255 / areas) + 0.5).astype(np.uint8)


def usual_size_px(camera_px: tuple[int, int]) -> tuple[int, int]:
    """Halve a camera's size until it is small enough to learn from quickly."""
    width, height = camera_px
    while max(width, height) > USUAL_SIDE_PX:
        width, height = width // 2, height // 2
    return max(width, MIN_SIDE_PX), max(height, MIN_SIDE_PX)


@dataclass(frozen=True)
class ImageSet:
    """The images that a policy reads."""

    names: tuple[Image, ...]
    size_px: tuple[int, int]
    classes: int

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        channels = {"mask": self.classes, "rgb": 3}
        return {name: (channels.get(name, 1), *self.size_px[::-1]) for name in self.names}

    def pictures_read_with(self, kind: type[Compact]) -> dict[Picture, When]:
        """Say which pictures must be drawn for these images, and for the state beside them."""
        read = {*(SOURCES[name] for name in self.names), *getattr(kind, "PICTURES", ())}
        return {picture: "always" if picture in read else "never" for picture in PICTURES}

    def _convert(self, name: Image, picture: np.ndarray) -> np.ndarray:
        if name == "mask":
            return class_planes(picture, self.classes, self.size_px)
        if name == "depth":  # averaging would mix readings with holes
            depths_m = cv2.resize(picture, self.size_px, interpolation=cv2.INTER_NEAREST_EXACT)
            levels = LEVELS_PER_LOG * np.log(np.maximum(depths_m / NEAREST_M, 1))
            return (levels + 0.5).clip(0, 255).astype(np.uint8)[None]
        resized = cv2.resize(picture, self.size_px, interpolation=cv2.INTER_AREA)
        return np.atleast_3d(resized).transpose(2, 0, 1).copy()

    def __call__(self, observation: Observation) -> Observation:
        return {name: self._convert(name, observation[SOURCES[name]]) for name in self.names}
