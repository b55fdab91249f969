"""Expecting a suspension tower's strings where the last one had them."""

from collections.abc import Callable, Sequence

import numpy as np

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.string_survey import StringSurvey
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.interfaces.pylon import PylonBriefing

MAX_SHIFT_M = 2.5  # by which a tower's axis and top may be misplaced
MATCH_M, MIN_MATCHES = 0.7, 2


def pattern_of(line: LineModel, strings: Sequence[String]) -> np.ndarray:
    """Give the ends of each string, across from the tower's axis and up from its top."""
    ends_m = np.reshape([string.ends_m for string in strings], (-1, 2, 3))
    return np.stack([line.across_m(ends_m), ends_m[..., 2] - line.top_m], axis=-1)


def missing_strings(expected_m: np.ndarray, found: Sequence[String]) -> list[String]:
    """Shift the ends of the expected strings onto those found, and give the ones that are left.

    If too few agree, or a sure string is not among them, this is another kind of tower.
    """
    if len(found) < MIN_MATCHES or not len(expected_m):
        return []
    offsets_m = np.array([s.centre_m for s in found])[:, None] - expected_m.mean(axis=1)
    offsets_m[[not string.is_hanging for string in found]] = 1e3
    shifts_m = offsets_m[np.linalg.norm(offsets_m, axis=2) < MAX_SHIFT_M]
    matches = (np.linalg.norm(offsets_m - shift_m, axis=2) < MATCH_M for shift_m in shifts_m)
    is_match = max(matches, key=np.count_nonzero, default=np.zeros(offsets_m.shape[:2], bool))
    is_known = is_match.any(axis=1)
    if is_known.sum() < MIN_MATCHES:
        return []
    shift_m = offsets_m[is_match].mean(axis=0)
    strings = [String(ends_m + shift_m) for ends_m in expected_m]
    is_near = np.linalg.norm(offsets_m - shift_m, axis=2) < 2 * MATCH_M
    if any(string.is_sure for string, near in zip(found, is_near, strict=True) if not near.any()):
        return []
    return [string for string, near in zip(strings, is_near.T, strict=True) if not near.any()]


class _PatternSurvey(StringSurvey):
    def __init__(self, tuning: Tuning, expected_m: Callable[[], np.ndarray]) -> None:
        super().__init__(tuning.string_m)
        self._expected_m = expected_m

    def strings(
        self, known: Sequence[String], is_plausible: Callable[[np.ndarray], np.ndarray]
    ) -> list[String]:
        """An expected string has no sightings. It is fitted like any other once it has some."""
        found = super().strings(known, is_plausible)
        return found + missing_strings(self._expected_m(), found)


class PatternScout(Scout):
    """Adds the rest of a pattern's strings, once those that it has found bear the pattern out."""

    def __init__(
        self, briefing: PylonBriefing, pilot: Pilot, tuning: Tuning, pattern_m: np.ndarray
    ) -> None:
        super().__init__(briefing, pilot, tuning)
        # The line does not turn at a suspension tower, so its arms are square to the last span.
        ends_m = pattern_m @ np.array([direction(briefing.line_yaw_rad + np.pi / 2), UP])
        self._survey = _PatternSurvey(
            tuning, lambda: ends_m + self.line.place_m(0, 0, self.line.top_m)
        )

    @property
    def expects_strings(self) -> bool:
        return any(not string.sightings for string in self.strings)
