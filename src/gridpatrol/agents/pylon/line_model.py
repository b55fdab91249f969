"""The tower's axis, width and top, read from the map."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_erosion, binary_opening, binary_propagation, maximum_filter1d

from gridpatrol.agents.pylon.carving import VOXEL_M
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.interfaces.pylon import FOOT_ERROR_M, HEIGHT_ERROR, PLACE_ERROR_M, PylonBriefing

MIN_STEEL_M = 4.0  # of height in one column of the map, for the tower to count as found
CLAMP_M = 0.5  # from a string's live end to its wire
PEAK_M = 2.0  # under the top, within which steel may carry an earth wire
GAP_VOXELS = 5  # that must be seen empty, for the top or an arm's tip to count as found
TOP_SEEN_SHARE = 0.92  # of the plane over the top, since a slim peak fills little of it
TIP_IN_STRINGS = 0.5  # of an arm's thin tip, that masks may miss
OFF_CENTRE_M = 2.0  # by which the arms of a tower with one body may differ
FAR_SIDE_M = 1.5  # more reach for a side not yet seen, since from one side the axis seems too near
MIN_REACH_IN_STRINGS = 1.5
MAX_REACH_SHARE = 2.2  # of the guess
LEVEL_VOXELS = 7  # across the line, from which a top is level
TURN_SPREAD_RAD = math.radians(12)  # of a span, about the briefed bearing


def _first_gap(evidence: np.ndarray, seen_share: float = 0.5) -> int | None:
    """Give the first of some slices of the map from which several in a row are seen empty."""
    is_empty = ((evidence >= 1).sum(axis=1) < 2) & ((evidence < 0).mean(axis=1) > seen_share)
    gaps = np.flatnonzero(np.convolve(is_empty, np.ones(GAP_VOXELS), "valid") == GAP_VOXELS)
    return int(gaps[0]) if len(gaps) else None


class LineModel:
    """It starts as the briefing has it. Across is to the left of the line's bearing."""

    def __init__(self, briefing: PylonBriefing, tuning: Tuning, space: VoxelMap) -> None:
        self._briefing, self._space, self._string_m = briefing, space, tuning.usual_string_m
        self.axis_m, self.yaw_rad = np.array(briefing.tower_m), briefing.line_yaw_rad
        self.foot_m, self.is_found = briefing.foot_m, False
        self.body_m = self.axis_m  # where the most steel stands, which may be one leg of two
        self.top_m, self.is_top_found = self.foot_m + briefing.height_m, False
        self.axis_error_m = PLACE_ERROR_M + 1  # from the briefed place, at most
        self.top_range_m = (
            self.foot_m + briefing.height_m / (1 + HEIGHT_ERROR) - FOOT_ERROR_M,
            self.foot_m + briefing.height_m / (1 - HEIGHT_ERROR) + FOOT_ERROR_M,
        )
        self._lowest_m, self.yaw_doubt_rad = self.top_m, TURN_SPREAD_RAD
        self.peaks_m = np.zeros((0, 3))  # that may carry earth wires
        self.is_level_peak = np.zeros(0, bool)  # of each: whether it is amid a level top
        self.reach_m = self._guessed_reach_m = tuning.arm_m + self._string_m
        self._keep_out_m, self._lacking = tuning.keep_out_m, [1, -1]
        self.wanted = briefing.strings

    @property
    def along(self) -> np.ndarray:
        return direction(self.yaw_rad)

    @property
    def across(self) -> np.ndarray:
        return direction(self.yaw_rad + math.pi / 2)

    def place_m(self, across_m: float, along_m: float, height_m: float) -> np.ndarray:
        return np.append(self.axis_m, height_m) + across_m * self.across + along_m * self.along

    def across_m(self, points_m: np.ndarray) -> np.ndarray:
        return (points_m[..., :2] - self.axis_m) @ self.across[:2]

    def along_m(self, points_m: np.ndarray) -> np.ndarray:
        return (points_m[..., :2] - self.axis_m) @ self.along[:2]

    def ground_m(self, east_m: np.ndarray, north_m: np.ndarray) -> np.ndarray:
        """Guess the ground's height: an even slope from the launch point to the tower's foot."""
        east, north = (self.axis_m / max(self.axis_m @ self.axis_m, 1)).tolist()
        return self.foot_m * np.clip(east * east_m + north * north_m, 0, 1)

    def on_side(self, side: int, strings: Sequence[String]) -> list[String]:
        middle_m = 1 + 0.15 * self.reach_m  # within which a string is on both sides
        return [s for s in strings if side * self.across_m(s.centre_m) > -middle_m]

    def lacks_strings(self, side: int) -> bool:
        """Whether one side has fewer than its share of the strings, and some are missing."""
        return side in self._lacking

    def half_width_m(self, along_m: np.ndarray | float) -> np.ndarray:
        """Give the distance from the line's axis beyond which it has no wire."""
        return self.reach_m + self.yaw_doubt_rad * np.abs(along_m)

    def _among_wires(
        self, east_m: np.ndarray, north_m: np.ndarray, up_m: np.ndarray, margin_m: float
    ) -> tuple[np.ndarray, np.ndarray]:
        east, north, _ = self.across.tolist()
        east_m, north_m = east_m - float(self.axis_m[0]), north_m - float(self.axis_m[1])
        across_m, along_m = east * east_m + north * north_m, north * east_m - east * north_m
        is_within = np.abs(across_m) < self.half_width_m(along_m) + margin_m
        lowest_m = self.foot_m + 0.3 * (self.top_m - self.foot_m)
        return is_within & ((up_m > lowest_m) & (up_m < self.top_m + 3)), across_m

    def may_hide_wire(
        self, east_m: np.ndarray, north_m: np.ndarray, up_m: np.ndarray
    ) -> np.ndarray:
        """Whether places lie too near to where the wire of a string not yet found may hang."""
        is_among, across_m = self._among_wires(east_m, north_m, up_m, self._keep_out_m)
        is_lacking = np.zeros(across_m.shape, bool)
        for side in self._lacking:
            is_lacking |= side * across_m > -self._keep_out_m
        return is_among & is_lacking & self._briefing.has_wires

    def is_among_wires(
        self, east_m: np.ndarray, north_m: np.ndarray, up_m: np.ndarray
    ) -> np.ndarray:
        """Whether places lie within the line, between its lowest wires and its top."""
        return self._among_wires(east_m, north_m, up_m, 2.0)[0]

    def is_between_wires(
        self, east_m: np.ndarray, north_m: np.ndarray, up_m: np.ndarray
    ) -> np.ndarray:
        """Whether places lie within the line and no lower than its lowest strings."""
        return self._among_wires(east_m, north_m, up_m, 0.0)[0] & (up_m > self._lowest_m)

    def is_part(self, points_m: np.ndarray) -> np.ndarray:
        """Whether points lie so high within the line that they can only be its steel or wires."""
        is_within = np.abs(self.across_m(points_m)) < self.reach_m + 1
        return is_within & (points_m[:, 2] > self._lowest_m) & (np.abs(self.along_m(points_m)) < 15)

    def update(self, strings: Sequence[String]) -> None:
        """Fit the line anew."""
        self.find_axis()
        self._find_top()
        self._centre(strings)
        self._find_reach(strings)
        self._lowest_m = min(
            (s.centre_m[2] - s.length_m - 2 for s in strings),
            default=0.75 * self.top_m + 0.25 * self.foot_m,
        )

    def find_axis(self) -> None:
        """Take the middle of the columns near the briefed place that hold the most steel."""
        briefed_m, reach_m = np.array(self._briefing.tower_m), PLACE_ERROR_M + 3
        low_m, high_m = np.append(briefed_m - reach_m, -1e3), np.append(briefed_m + reach_m, 1e3)
        box = self._space.box(low_m, high_m)
        steel_m = VOXEL_M * self._space.steel(box).sum(axis=2)
        if steel_m.max() >= MIN_STEEL_M:
            weights = np.maximum(steel_m - 0.5 * steel_m.max(), 0)
            middle = (np.indices(weights.shape) * weights).sum(axis=(1, 2)) / weights.sum()
            self.axis_m = self.body_m = self._space.corner_m(box)[:2] + VOXEL_M * middle
            self.is_found = True

    def _steel_reach_m(self, side: int) -> float | None:
        """Give the distance from the axis beyond which the tower's plane is seen empty."""
        across_m = np.arange(1, MAX_REACH_SHARE * self._guessed_reach_m, VOXEL_M)
        heights_m = np.arange((self.foot_m + self.top_m) / 2, self.top_m, VOXEL_M)
        plane_m = np.outer(heights_m, UP) + np.arange(-1, 1.1, 0.5)[:, None, None] * self.along
        evidence = self._space.steel_at(
            self.place_m(0, 0, 0)
            + plane_m.reshape(-1, 3)
            + side * across_m[:, None, None] * self.across
        )
        gap = _first_gap(evidence)
        return None if gap is None else float(across_m[gap])

    def _centre(self, strings: Sequence[String]) -> None:
        """Move the axis to the middle of the head, since the most steel may be one of two legs."""
        if len(strings) >= max(self.wanted, 2):
            edges_m = self.across_m(np.array([string.centre_m for string in strings]))
            shift_m = (edges_m.max() + edges_m.min()) / 2
        elif (left_m := self._steel_reach_m(1)) and (right_m := self._steel_reach_m(-1)):
            shift_m = (left_m - right_m) / 2
        else:
            shift_m = 0.0
        if self.is_found and abs(shift_m) > OFF_CENTRE_M:
            self.axis_m = self.axis_m + shift_m * self.across[:2]
        briefed_m = np.array(self._briefing.tower_m)
        self.axis_m = self.axis_m.clip(briefed_m - self.axis_error_m, briefed_m + self.axis_error_m)

    def _find_reach(self, strings: Sequence[String]) -> None:
        """Take the line's width from its strings, and while some are missing from its steel too."""
        is_whole = len(strings) >= self.wanted
        self._lacking = [
            side
            for side in (1, -1)
            if not is_whole and 2 * len(self.on_side(side, strings)) < self.wanted
        ]
        reaches_m = [np.abs(self.across_m(string.ends_m)).max() for string in strings]
        if len(self._lacking) == 2:
            steel_m = [m for side in (1, -1) if self.is_found and (m := self._steel_reach_m(side))]
            tips_m = [reach_m + TIP_IN_STRINGS * self._string_m for reach_m in steel_m]
            steel_reach_m = max([*tips_m, self._guessed_reach_m * (0.6 if tips_m else 1)])
            # The map's steel is smeared, so strings far out on the arms are better evidence.
            is_outer = len(strings) >= 2 and max(reaches_m) > steel_reach_m / 2
            reaches_m.append(
                min(steel_reach_m, max(reaches_m) + self._string_m if is_outer else 1e3)
            )
        self.reach_m = max(*reaches_m, MIN_REACH_IN_STRINGS * self._string_m)
        if len(self._lacking) == 1:
            self.reach_m += FAR_SIDE_M

    def _find_top(self) -> None:
        """Find the height above which the tower's plane is seen empty, and the peaks there."""
        least_m, most_m = self.top_range_m
        heights_m = np.arange(least_m, most_m + (GAP_VOXELS + 2) * VOXEL_M, VOXEL_M)
        half = int(self.reach_m / VOXEL_M)
        across_m, along_m = VOXEL_M * np.arange(-half, half + 1), np.arange(-3, 3.1, 0.5)
        plan_m = (across_m[:, None, None] * self.across + along_m[:, None] * self.along).reshape(
            -1, 3
        )
        points_m = self.place_m(0, 0, 0) + plan_m + heights_m[:, None, None] * UP
        evidence = self._space.steel_at(points_m)
        gap = _first_gap(evidence, TOP_SEEN_SHARE)
        self.is_top_found = gap is not None
        self.top_m = most_m if gap is None else float(heights_m[gap])
        # Each place across the line has its highest steel. A peak is no lower than those beside.
        is_steel = (evidence >= 1).reshape(len(heights_m), len(across_m), -1).any(axis=2)
        tops_m = np.where(
            is_steel & (heights_m < self.top_m)[:, None], heights_m[:, None], -np.inf
        ).max(axis=0)
        tops_m[(tops_m < self.top_m - PEAK_M) | (gap is None)] = -np.inf
        is_peak = (tops_m == maximum_filter1d(tops_m, 5)) & np.isfinite(tops_m)
        # A level top is a peak all along, but most likely has its wires at its tips.
        is_level = binary_opening(is_peak, np.ones(LEVEL_VOXELS))
        is_arm = binary_propagation(is_level, mask=np.isfinite(tops_m))
        is_tip = is_arm & ~binary_erosion(is_arm)
        # Seen from beside the line, one of a pair of peaks hides the other.
        is_hidden = is_peak[::-1] & ~maximum_filter1d(is_peak, 9)
        is_hidden &= maximum_filter1d(self._may_be_steel(across_m, tops_m[::-1]), 3)
        tops_m = np.where(is_hidden, tops_m[::-1], tops_m)
        chosen = np.flatnonzero(is_peak | is_tip | is_hidden)
        peaks_m = [self.place_m(across_m[n], 0, tops_m[n] - CLAMP_M) for n in chosen]
        self.peaks_m, self.is_level_peak = (
            np.reshape(peaks_m, (-1, 3)),
            binary_erosion(is_level)[chosen],
        )

    def _may_be_steel(self, across_m: np.ndarray, heights_m: np.ndarray) -> np.ndarray:
        """Whether places in the tower's plane have yet to be seen empty."""
        plan_m = self.place_m(0, 0, 0) + np.outer(across_m, self.across)
        points_m = plan_m + np.outer(np.maximum(heights_m - VOXEL_M, self.foot_m), UP)
        return self._space.steel_at(points_m) >= 0
