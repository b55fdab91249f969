"""An insulator string as the drone has placed it."""

import math
from dataclasses import dataclass, replace

import numpy as np

TWIN_M = 0.75  # parallel columns this close are one string
BESIDE_SHARE = 0.6  # or this share of their length, which no air gap between phases is under
TOUCHING_M = 0.35  # and so are any others this close
SURE_SUPPORT = 9.0  # clear sightings, from which a string is beyond doubt


@dataclass(frozen=True, eq=False)
class String:
    ends_m: np.ndarray
    support: float = 0.0  # the weight of its sightings
    sightings: int = 0
    least_share: float = 1.0  # of this length, that it surely has

    @property
    def centre_m(self) -> np.ndarray:
        return (self.ends_m[0] + self.ends_m[1]) / 2

    @property
    def length_m(self) -> float:
        return math.dist(*self.ends_m)

    @property
    def axis(self) -> np.ndarray:
        return (self.ends_m[1] - self.ends_m[0]) / self.length_m

    @property
    def is_hanging(self) -> bool:
        return bool(abs(self.axis[2]) > 0.5)

    @property
    def is_sure(self) -> bool:
        return self.support >= SURE_SUPPORT

    def clipped(self, shortest_m: float, longest_m: float) -> "String":
        """Bring the length within bounds, about the middle."""
        share = min(max(self.length_m, shortest_m), longest_m) / self.length_m
        return replace(self, ends_m=self.centre_m + share * (self.ends_m - self.centre_m))

    def points_m(self, count: int) -> np.ndarray:
        shares = np.arange(count)[:, None] / (count - 1)
        return self.ends_m[0] + shares * (self.ends_m[1] - self.ends_m[0])

    def is_same(self, other: "String") -> bool:
        """Whether the other is this one's twin, or a piece of it."""
        if math.dist(self.centre_m, other.centre_m) > self.length_m + TWIN_M:
            return False
        gap_m = np.linalg.norm(self.points_m(9) - other.centre_m, axis=1).min()
        beside_m = max(TWIN_M, BESIDE_SHARE * self.length_m)
        return bool(gap_m < (beside_m if abs(self.axis @ other.axis) > 0.85 else TOUCHING_M))
