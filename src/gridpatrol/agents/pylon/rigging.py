"""What the map must hold although masks may miss it: arms, jumpers and the line's wires."""

import math
from collections.abc import Sequence

import numpy as np

from gridpatrol.agents.pylon.line_model import CLAMP_M, TURN_SPREAD_RAD, LineModel
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.transforms import UP
from gridpatrol.interfaces.pylon import PylonBriefing

# A jumper hangs at least a string's length from the steel, as any live part must.
JUMPER_IN_STRINGS, JUMPER_RAD = 1.25, np.linspace(0, math.pi / 2, 8)
ARM_POINTS = 16
PARTNER_M = 2.0  # across and up, within which two clamps hold one phase
SEEN_EMPTY = -0.5  # the evidence for a wire, along its path, under which it is not there
# A span leaves its tower near the line's bearing, and sagging or following the land.
TURNS_RAD = np.radians(np.arange(-90, 91, 3.0))
SLOPES, USUAL_SLOPE, SLOPE_SPREAD = np.arange(-0.44, 0.3, 0.04), -0.08, 0.12
FITTED_M, DRAWN_M = np.arange(2.0, 17, 1.5), np.arange(0, 40, 0.6)
SHARPNESS = 14.0  # the log-likelihood of a span that the map bears out all along


def _steps(yaws_rad: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Give the step along each span that advances one metre in the plan."""
    return np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad), slopes])


class Rigging:
    """It draws them from the strings and peaks that they hang from."""

    def __init__(
        self, briefing: PylonBriefing, tuning: Tuning, line: LineModel, space: VoxelMap
    ) -> None:
        self._briefing, self._line, self._space = briefing, line, space
        self._string_m = tuning.usual_string_m
        self.spans: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # yaw and slope; their spreads

    def draw(self, strings: Sequence[String], hoped: Sequence[String]) -> None:
        """Draw anew, and turn the line to its spans. Strings only `hoped` for get wires too."""
        self._space.draw("strings", np.reshape([self._with_jumper_m(s) for s in strings], (-1, 3)))
        root_m = self._root_m(strings)
        self._space.draw("arms", np.reshape([self._arms_m(s, root_m) for s in strings], (-1, 3)))
        if self._briefing.has_wires:
            self._hang_wires([*strings, *(hoped if len(strings) < self._line.wanted else ())])

    def _with_jumper_m(self, string: String) -> np.ndarray:
        """Give points on a string and, if it is level, on the loop that passes under its arm."""
        points_m = string.points_m(len(JUMPER_RAD))
        if string.is_hanging:
            return np.vstack([points_m, points_m])
        live_m = string.ends_m[np.abs(self._line.along_m(string.ends_m)).argmax()]
        back_m = (
            -np.clip(self._line.along_m(live_m), -2 * string.length_m, 2 * string.length_m)
            * self._line.along
        )
        sag_m = -JUMPER_IN_STRINGS * max(string.length_m, self._string_m) * UP
        loop_m = (
            live_m + np.outer(1 - np.cos(JUMPER_RAD), back_m) + np.outer(np.sin(JUMPER_RAD), sag_m)
        )
        return np.vstack([points_m, loop_m])

    def _root_m(self, strings: Sequence[String]) -> float:
        """Give how far across the arms meet: at the body, if all the strings are to one side."""
        body_m = float(self._line.across_m(self._line.body_m))
        sides = {np.sign(self._line.across_m(string.centre_m) - body_m) for string in strings}
        return body_m if len(sides) == 1 else 0.0

    def _arms_m(self, string: String, root_m: float) -> np.ndarray:
        """Give points on the arm that holds a string, and on its twin, which may hold none.

        Masks lose an arm's thin steel against the land.
        """
        if string.is_hanging:
            held_m = string.ends_m[string.ends_m[:, 2].argmax()] + CLAMP_M * UP
        else:
            held_m = string.ends_m[np.abs(self._line.along_m(string.ends_m)).argmin()]
        middle_m = self._line.place_m(root_m, 0, held_m[2])
        tip_m = self._line.place_m(float(self._line.across_m(held_m)), 0, held_m[2])
        return np.vstack([held_m, np.linspace(tip_m, 2 * middle_m - tip_m, ARM_POINTS)[1:]])

    def clamps_m(self, strings: Sequence[String], way: int) -> np.ndarray:
        """List the points from which wires leave one way along the line."""
        level = [string for string in strings if not string.is_hanging]
        clamps_m = []
        for string in strings:
            if string.is_hanging:
                gaps_m = [math.dist(string.centre_m, other.centre_m) for other in level]
                if min(gaps_m, default=math.inf) > 1.5 * self._string_m + 1:  # or it holds a jumper
                    clamps_m.append(string.ends_m[string.ends_m[:, 2].argmin()] - CLAMP_M * UP)
            elif way * self._line.along_m(string.centre_m) > -0.5:
                clamps_m.append(string.ends_m[(way * self._line.along_m(string.ends_m)).argmax()])
        return np.array(clamps_m).reshape(-1, 3)

    def _fit_span(self, clamps_m: np.ndarray, yaw_rad: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the mean and the spread of a span's turn and slope, from the wire in the map."""
        turns, slopes = (grid.ravel() for grid in np.meshgrid(TURNS_RAD, SLOPES))
        steps = _steps(yaw_rad + turns, slopes)
        scores = (
            -((turns / TURN_SPREAD_RAD) ** 2 + ((slopes - USUAL_SLOPE) / SLOPE_SPREAD) ** 2) / 2
        )
        if len(clamps_m):
            points_m = clamps_m[:6, None, None] + FITTED_M[:, None, None] * steps
            support = self._space.wire_at(points_m).clip(0, 1).mean(axis=(0, 1))
            scores += SHARPNESS * math.sqrt(len(points_m)) * support
        weights, fits = np.exp(scores - scores.max()), np.array([turns, slopes])
        mean = np.average(fits, axis=1, weights=weights)
        return mean, np.sqrt(np.average((fits - mean[:, None]) ** 2, axis=1, weights=weights))

    def _unfound_clamps_m(self, strings: Sequence[String], way: int) -> np.ndarray:
        """Mirror the clamps of the other way that have no partner, since a phase does not end."""
        found_m, mirrored_m = self.clamps_m(strings, way), self.clamps_m(strings, -way)
        mirrored_m = mirrored_m - 2 * np.outer(self._line.along_m(mirrored_m), self._line.along)
        offsets_m = (mirrored_m[:, None] - found_m) @ np.column_stack([self._line.across, UP])
        return mirrored_m[np.linalg.norm(offsets_m, axis=2).min(axis=1, initial=np.inf) > PARTNER_M]

    def _earth_clamps_m(self, steps: np.ndarray) -> np.ndarray:
        """List the points from which earth wires may leave, by any of some steps along a span.

        A wire may sit on its peak or hang under it. Between the tips of a level top, one is left
        out where its path has been seen to be empty.
        """
        clamps_m = self._line.peaks_m + np.array([0, CLAMP_M])[:, None, None] * UP
        paths_m = clamps_m + FITTED_M[:, None, None, None, None] * steps[:, None, None]
        is_empty = self._space.wire_at(paths_m).max(axis=(1, 2)).mean(axis=0) < SEEN_EMPTY
        return clamps_m[:, ~(is_empty & self._line.is_level_peak)].reshape(-1, 3)

    def _hang_wires(self, strings: Sequence[String]) -> None:
        """Draw a wire from each string and peak, as a fan that is as wide as the doubt."""
        drawn_m, turns_rad, briefed_rad = [], [], self._briefing.line_yaw_rad
        for way, yaw_rad in ((1, briefed_rad), (-1, briefed_rad + math.pi)):
            clamps_m = self.clamps_m(strings, way)
            mean, spread = self._fit_span(clamps_m, yaw_rad)
            self.spans[way] = np.add(mean, (yaw_rad, 0)), spread
            turns, slopes = (mean + spread * [(1, 0), (-1, 0), (0, 1), (0, -1)]).T
            steps = _steps(yaw_rad + turns, slopes)
            unfound_m = self._unfound_clamps_m(strings, way)
            starts_m = np.vstack([clamps_m, unfound_m, self._earth_clamps_m(steps)])[:, None, None]
            drawn_m.append((starts_m + DRAWN_M[:, None, None] * steps).reshape(-1, 3))
            turns_rad.append((mean[0], 1 / (spread[0] ** 2 + 0.03**2)))
        self._space.draw("line", np.vstack(drawn_m))
        turns, weights = zip(*turns_rad, strict=True)
        self._line.yaw_doubt_rad = max(weights) ** -0.5
        self._line.yaw_rad = briefed_rad + float(np.average(turns, weights=weights))
