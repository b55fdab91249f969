"""Following a span's wires in the mask.

Seen along their own direction, parallel wires shrink to points. That gives the span's yaw and
slope, whichever wire is which, and they carry the drone's place forward from the last tower.
Flying along a wire gives no parallax. But that tower has shown how its wires lie beside each
other, and their angles in this cross-section keep the place from drifting.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import UP, direction, unit, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor

# A conductor's tension over its weight. Steel-cored aluminium breaks under some 8 km of itself, and
# is strung at a tenth to a third of that. The span's own is learnt from how its slope changes.
CATENARIES_M = 800.0, 2700.0
SEEN_AHEAD_M = 22.0  # about where the wires in the picture are
# Random walks, in a metre of flight: of the yaw and the slope, and of the place in the section.
DIRECTION_DRIFT, PLACE_DRIFT_M = np.array([0.001, 0.0015]), 0.11
MIN_RUN_RAD, RUN_STEP_RAD = 0.11, 0.008  # the length of marked pixels that makes a wire
BESIDE_RAD = 0.2  # within which speckle is measured
APART_RAD = 0.2  # wires that are nearer together than this count as one
# By which the way may be wrong, with no wire in sight: once they have shown, and at most.
SEEN_YAW_RAD, BLIND_YAW_RAD = 0.018, 0.03
COMPASS_TRUST, MAX_COMPASS_RAD, STALE_M = 0.9, 0.07, 500.0  # since the error drifts
SURE_DOUBTS = 0.06, 0.06
MAX_RAYS = 400
FINEST_RAD, MAX_STEPS = 0.004, 33  # of the directions that are tried
DIRECTION_SHARPNESS, WIRE_SHARPNESS = 8.0, 2.5  # log-likelihoods of one mask
MISS_M, CLEAR_M = 0.5, 18.0  # of a wire in the cross-section; and beyond which a network loses it
CELL_M, CELLS = 0.25, 49  # of the grid of places
_SHIFTS_M = CELL_M * (np.indices((CELLS, CELLS)).transpose(1, 2, 0) - CELLS // 2)


def _angles_about(rays: np.ndarray, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each ray's angle about each way, leftward from down, and each way's mean leverage."""
    lefts = unit(np.cross(UP, ways))
    left, down = lefts @ rays.T, np.cross(lefts, ways) @ rays.T
    return np.arctan2(left, down), np.hypot(left, down).mean(axis=1, keepdims=True)


def _histograms(bins: np.ndarray) -> np.ndarray:
    """Count each row's values, which start from 0, and smooth the counts."""
    size, rows = int(bins.max()) + 1, np.arange(len(bins))[:, None]
    counts = np.bincount((bins.astype(int) + size * rows).ravel(), minlength=size * len(bins))
    return cv2.GaussianBlur(
        counts.reshape(-1, size).astype(np.float32), (7, 1), 1.3, borderType=cv2.BORDER_CONSTANT
    )


def _wire_angles(rays: np.ndarray, way: np.ndarray, bin_rad: float) -> np.ndarray:
    """List the angles about a way at which the rays show a long run, as no kerb across it does."""
    angles, along_rad = _angles_about(rays, way)[0][0], np.arccos((rays @ way[0]).clip(-1, 1))
    cells = np.array([(angles - angles.min()) / bin_rad, along_rad / RUN_STEP_RAD]).astype(int)
    is_marked = np.zeros(cells.max(axis=1) + np.array([2, 1]), bool)
    is_marked[cells[0], cells[1]] = is_marked[cells[0] + 1, cells[1]] = True
    runs_rad = RUN_STEP_RAD * is_marked.sum(axis=1)
    side = 2 * round(BESIDE_RAD / bin_rad) + 1
    is_wire = runs_rad > MIN_RUN_RAD + 2 * median_filter(runs_rad, side, mode="constant")
    return angles.min() + bin_rad * np.flatnonzero(is_wire)


class WireTracker:
    """The span's axis starts at the tower's top, and sags with the conductors."""

    def __init__(
        self, top_m: np.ndarray, way: ArrayLike, doubts: ArrayLike, section_m: np.ndarray
    ) -> None:
        """`way` is a guess at the yaw and the slope, and `doubts` their standard deviations.

        `section_m` has how far each conductor is to the left of the axis, and above it.
        """
        self._axis_m, self._section_m = top_m, section_m  # the axis's point abeam of the drone
        self._start_m = top_m
        (self.yaw_rad, self.slope), self.doubts = np.asarray(way).tolist(), np.asarray(doubts)
        self._odds = np.exp(-(_SHIFTS_M**2).sum(axis=2) / (2 * 0.7**2))  # of each error of the axis
        self.flown_m = self.unseen_m = 0.0  # along the span; and since a mask last showed a wire
        self.sightings, self._blind_rad = 0, min(float(self.doubts[0]), BLIND_YAW_RAD)
        self._curvatures = flattest, deepest = 1 / CATENARIES_M[1], 1 / CATENARIES_M[0]
        self.curvature_per_m = math.sqrt(flattest * deepest)
        # Of the curvature, and of the curvature with the slope.
        self._variance, self._covariance = ((deepest - flattest) / 3) ** 2, 0.0

    @property
    def left(self) -> np.ndarray:
        return direction(self.yaw_rad + math.pi / 2)

    def place_m(self, ahead_m: float, left_m: float = 0.0, up_m: float = 0.0) -> np.ndarray:
        """Give a point by its offsets from the axis."""
        up_m += ahead_m * (self.slope + ahead_m * self.curvature_per_m / 2)
        return self._axis_m + ahead_m * direction(self.yaw_rad) + left_m * self.left + up_m * UP

    def ahead_m(self, place_m: np.ndarray) -> float:
        return float((place_m[:2] - self._axis_m[:2]) @ direction(self.yaw_rad)[:2])

    def advance(self, position_m: np.ndarray) -> None:
        """Move along the span, by as far as the drone has gone."""
        if (step_m := self.ahead_m(position_m)) > 1:
            self._axis_m = self.place_m(step_m)
            self.slope += step_m * self.curvature_per_m
            bending = 2 * self._covariance + step_m * self._variance
            self.doubts = np.sqrt(self.doubts**2 + step_m * (DIRECTION_DRIFT**2 + (0, bending)))
            self._covariance += step_m * self._variance
            sigma = math.sqrt(step_m) * PLACE_DRIFT_M / CELL_M
            self._odds = cv2.GaussianBlur(self._odds, (0, 0), sigma)
            self.flown_m, self.unseen_m = self.flown_m + step_m, self.unseen_m + step_m

    def _ways(self, offsets: np.ndarray) -> np.ndarray:
        yaws, slopes = (
            offsets + np.array([self.yaw_rad, self.slope + SEEN_AHEAD_M * self.curvature_per_m])
        ).T
        return unit(np.column_stack([np.cos(yaws), np.sin(yaws), slopes]))

    def _find_direction(self, rays: np.ndarray) -> np.ndarray:
        """Favour the directions about which the rays bunch. Give the angles of the wires seen."""
        counts = np.clip(6 * self.doubts / (2 * FINEST_RAD), 9, MAX_STEPS).astype(int) | 1
        sigmas = np.reshape(np.meshgrid(*(np.linspace(-3, 3, n) for n in counts)), (2, -1)).T
        offsets, steps = sigmas * self.doubts, 6 * self.doubts / counts
        few = rays[:: math.ceil(len(rays) / MAX_RAYS)]
        angles, leverages = _angles_about(few, self._ways(offsets))
        bins = (angles - angles.min(axis=1, keepdims=True)) * leverages
        bunching = (_histograms(bins / max(FINEST_RAD, 0.3 * steps.max())) ** 2).sum(axis=1)
        weights = (bunching / bunching.max()) ** DIRECTION_SHARPNESS
        weights = weights * np.exp(-(sigmas**2).sum(axis=1) / 2)
        best = self._ways(offsets[weights.argmax(), None])
        if len(found := _wire_angles(rays, best, max(2 * FINEST_RAD, 0.6 * steps.max()))):
            if is_one := np.ptp(found) < APART_RAD:  # which says nothing of the slope
                weights = (weights + 1e-30) * (np.abs(sigmas[:, 1]) < 1e-6)
            mean = np.average(offsets, axis=0, weights=weights)
            spreads = np.sqrt(np.average((offsets - mean) ** 2, axis=0, weights=weights))
            self.yaw_rad, self.slope = self.yaw_rad + mean[0], self.slope + mean[1]
            spreads = np.maximum(spreads, np.maximum(steps, FINEST_RAD))
            if not is_one:
                self._learn_curvature(mean[1], min(spreads[1], self.doubts[1]))
            self.doubts = np.array([spreads[0], self.doubts[1] if is_one else spreads[1]])
        return found

    def _learn_curvature(self, correction: float, doubt: float) -> None:
        """Pass a correction of the slope and its new doubt on, as a Kalman filter does."""
        gain = self._covariance / self.doubts[1] ** 2
        self.curvature_per_m = np.clip(self.curvature_per_m + gain * correction, *self._curvatures)
        self._variance -= gain**2 * (self.doubts[1] ** 2 - doubt**2)
        self._covariance = gain * doubt**2

    def _find_place(self, eye_m: np.ndarray, angles: np.ndarray) -> None:
        """Favour the places of the axis that put its wires at these angles."""
        to_axis_m = self.place_m(self.ahead_m(eye_m)) - eye_m
        wires_m = self._section_m + np.array([self.left, UP]) @ to_axis_m
        ranges_m = np.linalg.norm(wires_m, axis=1)
        left_m, up_m = np.moveaxis(_SHIFTS_M[:, :, None] + wires_m, -1, 0)
        expected = np.arctan2(left_m, -up_m / math.hypot(1, self.slope))
        nearest = angles[np.searchsorted((angles[1:] + angles[:-1]) / 2, expected)]
        hits = np.exp(-(((expected - nearest) * ranges_m / MISS_M) ** 2) / 2)
        self._odds *= np.exp(WIRE_SHARPNESS * hits @ np.minimum(CLEAR_M / ranges_m, 1) ** 2 / 2)
        mean_m = np.tensordot(self._odds, _SHIFTS_M, 2) / self._odds.sum()
        cells = np.rint(mean_m / CELL_M).astype(int)
        self._odds = np.roll(self._odds / self._odds.max(), -cells, (0, 1))
        self._axis_m = self.place_m(0, *(CELL_M * cells))

    def update(self, view: Camera, mask: np.ndarray) -> None:
        rows, columns = np.nonzero(mask == Outdoor.CONDUCTOR.value)
        rays = unit(view.rays(np.column_stack([columns, rows])))
        if len(rays) and len(angles := self._find_direction(rays)):
            self.unseen_m, self.sightings = 0.0, self.sightings + 1
            self._blind_rad = SEEN_YAW_RAD
            if self.is_sure and np.ptp(angles) >= APART_RAD:
                self._find_place(view.position_m, angles)

    @property
    def is_sure(self) -> bool:
        """Whether the direction is known well enough to set off."""
        return bool((self.doubts < SURE_DOUBTS).all())

    def compass_error_rad(self, end_m: np.ndarray) -> float:
        """Compare the wires' way, by the compass, with that from the span's start to its end."""
        error_rad = wrap_angle(self.yaw_rad - yaw_and_pitch(end_m - self._start_m)[0])
        trust = COMPASS_TRUST * min(self.sightings / 10, 1) * math.exp(-self.unseen_m / STALE_M)
        return trust * float(np.clip(error_rad, -MAX_COMPASS_RAD, MAX_COMPASS_RAD))

    @property
    def side_doubt_m(self) -> float:
        return self._blind_rad * self.unseen_m

    @property
    def height_doubt_m(self) -> float:
        """By how much the axis may have sunk or risen since a mask last showed a wire."""
        return float(self.doubts[1]) * self.unseen_m / 2
