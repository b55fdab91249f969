"""What reads an inspection's photographs is given, and what it reports."""

from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.camera import Camera

DEFECT_KINDS = ("missing_disc", "broken_disc", "missing_damper", "nest")
Box = tuple[float, float, float, float]  # its left, top, right and bottom edges in pixels, from 0


class Photograph(NamedTuple):
    """All that an inspector gets of one release of the shutter."""

    number: int  # from 1, in the order in which they were taken
    rgb: np.ndarray
    camera: Camera  # the lens, at the pose that navigation gave, from the launch point


class DefectFinding(NamedTuple):
    """A defect, as an inspector or a controller's `report()` lists it."""

    kind: str
    place_m: tuple[float, float, float]  # east, north and up from the launch point
    photo: int | None = None  # the number of the photograph that shows it
    box_px: Box | None = None  # where it does
    confidence: float = 1.0
