"""A labelled frame as training holds it, and where such frames come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.labels.labels import UNLABELLED


@dataclass(frozen=True)
class Example:
    pictures: np.ndarray  # height x width x 5, uint8: red, green, blue, thermal (or 0), label
    landmarks: tuple[np.ndarray, ...]  # for each class in the picture, a few of its pixels
    has_thermal: bool


class Source(Protocol):
    def pick(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        """They depend on the arguments alone, so a resumed run sees the same frames."""

    def held_out(self) -> list[Example]:
        """Frames that `pick` never gives."""

    def for_calibration(self) -> Iterator[Example]: ...


def example_of(frame: Frame) -> Example:
    assert frame.labels is not None
    thermal = np.zeros_like(frame.labels) if frame.thermal is None else frame.thermal
    present = np.flatnonzero(np.bincount(frame.labels.ravel())[1:UNLABELLED]) + 1
    places = (np.argwhere(frame.labels == label) for label in present)
    landmarks = tuple(found[:: len(found) // 32 + 1].copy() for found in places)
    pictures = np.dstack([frame.rgb, thermal, frame.labels])
    return Example(pictures, landmarks, frame.thermal is not None)


def grown_to(pictures: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """At least this large. What is added mirrors the picture, and has no labels."""
    lacking = np.maximum(np.subtract(shape, pictures.shape[:2]), 0)
    if not lacking.any():
        return pictures
    grown = np.pad(pictures, [(0, lacking[0]), (0, lacking[1]), (0, 0)], "symmetric")
    grown[pictures.shape[0] :, :, 4] = grown[:, pictures.shape[1] :, 4] = UNLABELLED
    return grown
