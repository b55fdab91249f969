"""Fitting the depth camera's level row to the floor plan, for many poses at once."""

from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_apply
from gridpatrol.interfaces.floor_plan import FloorPlan

BEAMS, BAND = 32, np.linspace(0.44, 0.56, 7)  # the rows are given as shares of the height
MAX_RANGE_M, MIN_BEAMS = 7.5, 6
SIGMA_M, SIGMA_PER_M = 0.04, 0.005  # of a reading; the second is times the range squared
INDEPENDENT_BEAMS = 4  # neighbours share their errors, and so do the frames that follow
ITERATIONS = 3
FITS_SIGMAS = 2.0
SHORT_MISFIT = 0.5  # a reading that ends in the open may be of something that is not on the plan


class Scan(NamedTuple):
    """Where the readings at the camera's height end, in the robot's axes."""

    points_m: np.ndarray
    sigmas_m: np.ndarray


def level_scan(depth_m: np.ndarray, view: Camera) -> Scan | None:
    """Take a laser's scan from a depth picture. Give None if too little of it was read."""
    height, width = depth_m.shape
    columns = ((np.arange(BEAMS) + 0.5) * width / BEAMS).astype(int)
    band_m = np.sort(depth_m[(BAND * height).astype(int)[:, None], columns].astype(float), axis=0)
    ranges_m = band_m[len(BAND) // 2]
    is_read = (band_m[len(BAND) // 3] > 0) & (ranges_m < MAX_RANGE_M)
    if is_read.sum() < MIN_BEAMS:
        return None
    rays = view.rays(np.column_stack([columns, np.full(BEAMS, (height - 1) / 2)]))
    points_m = (view.position_m + rays * ranges_m[:, None])[is_read, :2]
    return Scan(points_m, SIGMA_M + SIGMA_PER_M * ranges_m[is_read] ** 2)


class ScanMatcher:
    def __init__(self, plan: FloorPlan) -> None:
        self._grid, self._distances_m = plan.grid, plan.distance_field_m
        smooth_m = cv2.blur(self._distances_m, (3, 3))
        self._norths, self._easts = np.gradient(smooth_m, plan.grid.cell_m)

    def correct(
        self, poses: np.ndarray, covariances: np.ndarray, scan: Scan
    ) -> tuple[np.ndarray, np.ndarray]:
        """Apply an iterated Kalman update to each pose, which lays the scan on the plan."""
        prior, moved, variances = np.linalg.inv(covariances), poses, scan.sigmas_m**2
        for iteration in range(ITERATIONS):
            points_m = se2_apply(moved[:, None], scan.points_m)
            cells, arms_m = self._grid.cells(points_m), points_m - moved[:, None, :2]
            gaps_m, east, north = self._distances_m[cells], self._easts[cells], self._norths[cells]
            jacobian = np.dstack([east, north, north * arms_m[..., 0] - east * arms_m[..., 1]])
            if not iteration:  # how far off a reading may be through the pose's own uncertainty
                slack = ((jacobian @ covariances) * jacobian).sum(axis=2)
            robust = 1 / (1 + gaps_m**2 / (4 * variances + slack / 4**iteration)) ** 2
            weighted = jacobian.mT * (robust / variances * INDEPENDENT_BEAMS / BEAMS)[:, None]
            information = prior + weighted @ jacobian
            gradient = weighted @ gaps_m[..., None] + prior @ (moved - poses)[..., None]
            moved = moved - np.linalg.solve(information, gradient)[..., 0]
        return moved, np.linalg.inv(information)

    def misfits(self, poses: np.ndarray, scan: Scan) -> np.ndarray:
        """Give the share of the scan that the plan contradicts, at each pose."""
        ends_m, halfways_m = (
            self._distances_m[self._grid.cells(se2_apply(poses[:, None], share * scan.points_m))]
            for share in (1.0, 0.6)
        )
        tolerances_m = FITS_SIGMAS * scan.sigmas_m
        beyond = (-np.minimum(ends_m, halfways_m) / tolerances_m - 1).clip(0, 1)
        short = (ends_m / tolerances_m - 1).clip(0, 1)
        return np.maximum(beyond, SHORT_MISFIT * short).mean(axis=1)
