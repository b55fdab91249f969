"""Placing the tower at the end of a span, from its bearings as the drone flies beside the wires."""

import math
from collections import deque

import numpy as np

from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.classes import Outdoor

CELL_RAD, GAP_CELLS = math.radians(1.5), 2
MIN_TALL_RAD, SURE_TALL_RAD = np.radians([6, 13])  # of steel along one bearing
NEAR_M, ALERT_LOOKS = 45.0, 4
NEAR_DIP, HEIGHT_ERROR_M = 0.15, 6.0  # of a top below the wires' way; of the tracked wires
WIDTH_SHARE = 0.3  # of a tower's height, to each side of a leg, within which the rest of it lies
STRAY_RAD = math.radians(10)  # of a tower from where it is expected
MIN_SPAN_M, SIGHT_M = 45.0, 500.0
MIN_RANGE_M = 6.0  # bearings that are taken in a hover all meet at the drone
CUT_PX = 12  # from the picture's edge, where a network may lose a tower that goes on
NEAREST = 8  # sightings, that give the top's height
SIGHTINGS, MIN_SIGHTINGS, STEP_M = 24, 3, 2.0  # and between two of them
MEMORY_M = 60.0  # of flight, so that sightings of a road do not outvote those of the tower after it
BEARING_ERROR_M, BEARING_ERROR_RAD = 0.6, 0.012
AXIS_ERROR_M, RANGE_ERROR = 6.0, 0.6  # of the tracked wires; of a range that is judged by size
COMPASS_RAD = 0.045  # by which the tracked wires may turn away from the true ones
MIN_PARALLAX_RAD, STEADY_M = math.radians(14), 3.0  # of the bearings; from one look to the next
# A sighting: from where, its bearing, its top's elevation, and a guess at its range, whose error is
# infinite if the picture cuts the top.
EYE, PLAN = slice(3), slice(2)
HEIGHT, YAW, TOP, RANGE, ERROR = range(2, 7)


def _upright(angles: np.ndarray) -> tuple[np.ndarray, float]:
    """Of some bearings and elevations, mark those about the tallest stack near a bearing of 0.

    That leaves out a road or a roof that was taken for steel. Also give the stack's height.
    """
    cells = np.floor((angles + math.pi) / CELL_RAD).astype(int)
    is_marked = np.zeros((round(math.tau / CELL_RAD) + 1,) * 2, bool)
    is_marked[tuple(cells.T)] = True
    talls_rad = CELL_RAD * is_marked.sum(axis=1)
    bearings_rad = CELL_RAD * (np.arange(len(talls_rad)) + 0.5) - math.pi
    best = (talls_rad / (1 + (bearings_rad / STRAY_RAD) ** 2)).argmax()
    tall_rad = float(talls_rad[best])
    half_rad = WIDTH_SHARE * tall_rad * (1 + 2 * tall_rad)  # the picture cuts a near tower short
    is_kept = np.abs(angles[:, 0] - bearings_rad[best]) <= half_rad
    # Seen from above, the towers beyond stand over a near one, with a gap between.
    levels = np.unique(cells[is_kept, 1])
    run = max(np.split(levels, np.flatnonzero(np.diff(levels) > GAP_CELLS) + 1), key=len)
    return is_kept & np.isin(cells[:, 1], run) & (tall_rad >= MIN_TALL_RAD), tall_rad


def _crossing_m(
    places_m: np.ndarray, yaws_rad: np.ndarray, errors_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give where some lines in the plan meet, and each one's weight: low for an outlier."""
    normals = np.column_stack([-np.sin(yaws_rad), np.cos(yaws_rad)]) / errors_m[:, None]
    offsets, trust = (normals * places_m).sum(axis=1), np.ones(len(normals))
    for _ in range(6):
        point_m = np.linalg.lstsq(trust[:, None] * normals, trust * offsets)[0]
        trust = 1 / np.hypot(1, normals @ point_m - offsets)
    return point_m, trust


class TowerSpotter:
    """Gives `top_m` while a tower is in sight, and `is_sure` once parallax has placed it."""

    def __init__(self, wires: WireTracker, height_m: float) -> None:
        """`height_m` is about how tall the line's towers are."""
        self._wires, self._height_m = wires, height_m
        self._sightings: deque[np.ndarray] = deque(maxlen=SIGHTINGS)
        self._talls_rad: deque[float] = deque(maxlen=ALERT_LOOKS)
        self.top_m: np.ndarray | None = None  # while a tower is in sight
        self.is_steady, self.is_sure, self._alert_looks = False, False, 0

    @property
    def is_near(self) -> bool:
        """Whether a tower may be near, so that it is worth slowing down and staring."""
        if self.top_m is None:
            return self._alert_looks > 0
        return self._wires.ahead_m(self.top_m) < NEAR_M * (2 if self._alert_looks else 1)

    @property
    def has_sighting(self) -> bool:
        return bool(self._sightings)

    def needs_parallax(self, within_m: float) -> bool:
        """Whether a tower is this near ahead, or shows too straight ahead to be placed."""
        if self.top_m is not None:
            return self._wires.ahead_m(self.top_m) < within_m
        if not self.is_near or len(self._sightings) < MIN_SIGHTINGS:
            return False
        return abs(wrap_angle(self._last[YAW] - self._wires.yaw_rad)) < MIN_PARALLAX_RAD

    def target_m(self) -> np.ndarray:
        """Give the top as the last looks showed it, so that a wrong range does not lose it."""
        recent = [*self._sightings, self._last][-1 - MIN_SIGHTINGS :]
        tops_m = []
        for *eye_m, yaw_rad, top_rad, range_m, _ in recent:
            range_m = range_m if self.top_m is None else math.dist(self.top_m[:2], eye_m[:2])
            range_m = max(range_m, NEAR_M / 2) / math.cos(top_rad)
            tops_m.append(eye_m + range_m * direction(yaw_rad, top_rad))
        return np.append(tops_m[-1][:2], np.median([top_m[2] for top_m in tops_m]))

    def _range_m(self, eye_m: np.ndarray, top_rad: float, tall_rad: float) -> tuple[float, float]:
        """Guess a tower's range, and the error: by how far its top is below, or by its size."""
        wires = self._wires
        over_m, dip = eye_m[2] - wires.place_m(0)[2], wires.slope - math.tan(top_rad)
        if dip > NEAR_DIP and over_m > 0:
            return min(over_m / dip, self._height_m / tall_rad), HEIGHT_ERROR_M / dip
        range_m = self._height_m / tall_rad
        return range_m, RANGE_ERROR * range_m

    def _sight(self, view: Camera, mask: np.ndarray) -> None:
        """Note the upright steel. If there is none, forget an old sighting."""
        seen, eye_m = self._sightings, view.position_m
        expected_m = self._wires.place_m(150) if self.top_m is None else self.top_m
        expected_rad = yaw_and_pitch(expected_m - eye_m)[0]
        rows, columns = np.nonzero(mask == Outdoor.PYLON.value)
        ahead, left, up = (view.rays(np.column_stack([columns, rows])) @ yaw_matrix(expected_rad)).T
        angles = np.column_stack([np.arctan2(left, ahead), np.arctan2(up, np.hypot(ahead, left))])
        is_kept, tall_rad = _upright(angles)
        self._talls_rad.append(tall_rad)
        self._alert_looks = max(self._alert_looks - 1, 0)
        if not is_kept.any():
            if seen and self._expects(view):
                seen.popleft()
            return
        if len(seen) > 1 and math.dist(seen[-1][EYE], seen[-2][EYE]) < STEP_M:
            seen.pop()
        bearings_rad, elevations_rad = angles[is_kept].T
        top_rad, is_cut = np.quantile(elevations_rad, 0.99), rows[is_kept].min() < CUT_PX
        is_upper = elevations_rad >= (top_rad + elevations_rad.min()) / 2  # clear of its shadow
        yaw_rad = expected_rad + np.median(bearings_rad[is_upper])
        range_m, error_m = self._range_m(eye_m, top_rad, tall_rad)
        self._last = np.array([*eye_m, yaw_rad, top_rad, range_m, math.inf if is_cut else error_m])
        seen.append(self._last)
        self._alert_looks = ALERT_LOOKS if range_m < 1.5 * NEAR_M else self._alert_looks

    def _expects(self, view: Camera) -> bool:
        """Whether a view should show the tower. One down misses a far one; one ahead, a near."""
        if not self.is_near:
            return bool(view.axes[2, 2] - self._wires.slope > -0.6)
        ray = direction(self._last[YAW], self._last[TOP])
        return bool(view.axes[2] @ ray > math.cos(math.radians(view.lens.vertical_fov_deg) / 2))

    def _looks_over(self, view: Camera) -> bool:
        """Whether a view passes over the tower ahead, and so shows only those beyond it."""
        if self.top_m is None and not self.is_near:
            return False
        top_m = self.target_m()
        is_ahead = self._wires.ahead_m(top_m) >= MIN_RANGE_M
        return is_ahead and bool(view.project(top_m)[0][1] > 0.9 * view.lens.height_px)

    def update(self, view: Camera, mask: np.ndarray) -> None:
        """Cross the latest bearings with each other, with the wires, and with the guessed range."""
        wires = self._wires
        if self._looks_over(view):
            return
        if wires.flown_m > MIN_SPAN_M:
            self._sight(view, mask)
        while self._sightings and wires.ahead_m(self._sightings[0]) < -MEMORY_M:
            self._sightings.popleft()
        former_m, self.top_m, self.is_steady, self.is_sure = self.top_m, None, False, False
        if len(seen := np.array(self._sightings)) < MIN_SIGHTINGS:
            return
        if former_m is not None:
            seen[:, YAW] -= wires.compass_error_rad(former_m)
        last = min(seen[-MIN_SIGHTINGS:], key=lambda sighting: sighting[ERROR])
        guessed_m = last[PLAN] + last[RANGE] * direction(last[YAW])[:2]
        errors_m = BEARING_ERROR_M + BEARING_ERROR_RAD * np.hypot(*(seen[:, PLAN] - last[PLAN]).T)
        axis_m, trust = _crossing_m(
            np.vstack([seen[:, PLAN], wires.place_m(0)[:2], guessed_m]),
            np.append(seen[:, YAW], (wires.yaw_rad, last[YAW] + math.pi / 2)),
            np.append(errors_m, (AXIS_ERROR_M + wires.side_doubt_m, min(last[ERROR], SIGHT_M))),
        )
        agreed, aside_m = seen[trust[:-2] > 0.5], (axis_m - wires.place_m(0)[:2]) @ wires.left[:2]
        is_in_line = (
            abs(aside_m) < AXIS_ERROR_M + 2 * wires.side_doubt_m + COMPASS_RAD * wires.flown_m
        )
        ranges_m = np.hypot(*(agreed[:, PLAN] - axis_m).T)
        if (
            len(agreed) >= MIN_SIGHTINGS
            and is_in_line
            and -NEAR_M / 3 < wires.ahead_m(axis_m) < SIGHT_M
            and ranges_m.min() > MIN_RANGE_M
        ):
            tops_m, is_whole = (
                agreed[:, HEIGHT] + ranges_m * np.tan(agreed[:, TOP]),
                agreed[:, ERROR] < math.inf,
            )
            self.top_m = np.append(
                axis_m,
                np.quantile(tops_m[is_whole][-NEAREST:], 0.75) if is_whole.any() else tops_m.max(),
            )
            is_steady = former_m is not None and math.dist(former_m, self.top_m) < STEADY_M
            off_m = abs(self.top_m[2] - wires.place_m(wires.ahead_m(axis_m))[2])
            is_as_high = off_m < self._height_m / 2 + wires.height_doubt_m
            yaws_rad = np.sort(np.unwrap(agreed[:, YAW]))
            parallax_rad = yaws_rad[-2] - yaws_rad[1]  # so that no one stray bearing supplies it
            self.is_steady = bool(is_steady and is_as_high and max(self._talls_rad) > SURE_TALL_RAD)
            self.is_sure = self.is_steady and bool(parallax_rad > MIN_PARALLAX_RAD)
