"""What the cameras deliver for one instant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

# One view to look at; the views that scores are published on; those, but from any angle and
# distance that the scenario starts at; or the wider mix for training.
ViewKind = Literal["typical", "close", "fixed", "varied"]

Picture = Literal["rgb", "thermal", "depth_m"]  # `thermal` stands for `thermal_raw` too
When = Literal["always", "segmented", "never"]  # in which frames a controller reads a picture
PICTURES: tuple[Picture, ...] = ("rgb", "thermal", "depth_m")

KELVIN_PER_COUNT = 0.01
ZERO_C_IN_K = 273.15


@dataclass(frozen=True)
class Frame:
    """Aligned pictures of one size."""

    rgb: np.ndarray  # height x width x 3, uint8
    thermal_raw: np.ndarray | None = None  # height x width, uint16 counts
    thermal: np.ndarray | None = None  # height x width, uint8, after gain control
    labels: np.ndarray | None = None  # height x width, uint8 class indices: the truth
    depth_m: np.ndarray | None = None  # height x width, float32; 0 where the sensor has no reading
    instances: np.ndarray | None = None  # height x width, int32: which physical part; 0 for none
    # What scores can be broken down by, such as the distance to the subject.
    conditions: Mapping[str, float] = field(default_factory=dict)
