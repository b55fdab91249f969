"""What has been done about each string, while its fit keeps changing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gridpatrol.agents.pylon.strings import String

# Two fits of one string may differ by this, and by this share of its length.
SAME_STRING_M, SAME_STRING_SHARE = 0.5, 0.55


@dataclass(eq=False)
class Visit:
    """What has been done about one string."""

    centre_m: np.ndarray
    tries_left: int
    tried_m: list[np.ndarray] = field(default_factory=list)  # viewpoints that gave no photograph
    misses: int = 0  # how many of them it reached
    is_done: bool = False
    is_put_off: bool = False  # until the other side has been surveyed


class Visits:
    def __init__(self, tries: int) -> None:
        self._tries, self._visits = tries, list[Visit]()

    @property
    def photos(self) -> int:
        return sum(visit.is_done for visit in self._visits)

    def renew_tries(self) -> None:
        for visit in self._visits:
            visit.tries_left = self._tries

    def of(self, strings: Sequence[String]) -> dict[String, Visit]:
        """Match each string, as it is now fitted, with its visit."""
        pairs = [(math.dist(s.centre_m, v.centre_m), s, v) for s in strings for v in self._visits]
        found: dict[String, Visit] = {}
        for gap_m, string, visit in sorted(pairs, key=lambda pair: pair[0]):
            is_taken = string in found or visit in found.values()
            if gap_m < SAME_STRING_M + SAME_STRING_SHARE * string.length_m and not is_taken:
                found[string], visit.centre_m = visit, string.centre_m
        for string in strings:
            if string not in found:
                found[string] = Visit(string.centre_m, self._tries)
                self._visits.append(found[string])
        return found
