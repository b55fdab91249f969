"""A training example, and the protocol of the datasets that give them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.labels.labels import UNLABELLED


@dataclass(frozen=True)
class Example:
    pictures: np.ndarray  # height x width x 5, uint8: red, green, blue, thermal (or 0), label
    class_pixels: tuple[np.ndarray, ...]  # for each class in the picture, a few of its pixels
    has_thermal: bool


class Crops(NamedTuple):
    pictures: np.ndarray  # count x height x width x 5, as in an `Example`
    has_thermal: np.ndarray  # for each


class Dataset(Protocol):
    def sample(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        """Draw examples that depend on the arguments alone, so a resumed run sees the same."""

    def validation_set(self) -> list[Example]:
        """Give the examples that `sample` never does."""

    def calibration_set(self) -> Iterator[Example]: ...


def make_example(frame: Frame) -> Example:
    assert frame.labels is not None
    thermal = np.zeros_like(frame.labels) if frame.thermal is None else frame.thermal
    present = np.flatnonzero(np.bincount(frame.labels.ravel())[1:UNLABELLED]) + 1
    places = (np.argwhere(frame.labels == label) for label in present)
    class_pixels = tuple(pixels[:: len(pixels) // 32 + 1].copy() for pixels in places)
    pictures = np.dstack([frame.rgb, thermal, frame.labels])
    return Example(pictures, class_pixels, frame.thermal is not None)


def pad_to(pictures: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Pad to at least `shape` by mirroring, and leave the padding unlabelled."""
    padding = np.maximum(np.subtract(shape, pictures.shape[:2]), 0)
    if not padding.any():
        return pictures
    padded = np.pad(pictures, [(0, padding[0]), (0, padding[1]), (0, 0)], "symmetric")
    padded[pictures.shape[0] :, :, 4] = padded[:, pictures.shape[1] :, 4] = UNLABELLED
    return padded
