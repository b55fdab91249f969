"""Geometric verification with depth: the step that lays one frame's features on another's."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.geometry.planar import se2_apply
from gridpatrol.perception.localization.landmarks import FeatureCloud
from gridpatrol.perception.places.verification import mutual_ratio_matches

DEPTH_SIGMA_PER_M = 0.004  # times the range squared
ACROSS_SIGMA_RAD, MIN_SIGMA_M = 0.004, 0.008
MIN_SIMILARITY = 0.85  # the cosine between two descriptors
SAMPLES = 60
_PAIRS = np.random.default_rng(0).random((2, SAMPLES))
MIN_INLIERS = 10
MAX_INDEPENDENT = 12  # more inliers than this share their errors, and add no certainty


@dataclass(frozen=True)
class Registration:
    step: np.ndarray
    information: np.ndarray  # the inverse of its covariance

    @property
    def sigma_m(self) -> float:
        return float(np.sqrt(np.linalg.inv(self.information)[:2, :2].trace()))


def _point_sigmas_m(rays_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's standard deviation: along its ray, as a vector, and across it."""
    return DEPTH_SIGMA_PER_M * rays_m * rays_m[:, :1], MIN_SIGMA_M + ACROSS_SIGMA_RAD * rays_m[:, 0]


def _match_features(
    moving: FeatureCloud, fixed: FeatureCloud, guess: np.ndarray, search_radius: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Match only features within the search radius, which tells look-alikes apart."""
    guessed_m, ahead_m = se2_apply(guess, moving.points_m), moving.points_m[:, :1]
    reach_m = search_radius[0] + search_radius[1] * ahead_m + 3 * DEPTH_SIGMA_PER_M * ahead_m**2
    x, y, z = guessed_m.T.astype("f4")[..., None] - fixed.points_m.T.astype("f4")[:, None]
    similarity = moving.descriptors @ fixed.descriptors.T
    is_possible = (x**2 + y**2 < reach_m**2) & (np.abs(z) < 0.03 + 0.02 * ahead_m)
    ours, theirs = mutual_ratio_matches(similarity * is_possible)
    is_alike = similarity[ours, theirs] > MIN_SIMILARITY
    return moving.points_m[ours[is_alike]], fixed.points_m[theirs[is_alike]]


def _ransac(
    moving_m: np.ndarray, fixed_m: np.ndarray, guess: np.ndarray, max_yaw_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """Run RANSAC over pairs of matches. Return the best step and its inliers."""
    first, second = (_PAIRS * len(moving_m)).astype(int)
    ours, theirs = (m[:, 0] + 1j * m[:, 1] for m in (moving_m, fixed_m))
    turns = (theirs[first] - theirs[second]) * (ours[first] - ours[second]).conj()
    turns = turns * np.exp(-1j * guess[2])
    yaws_rad = guess[2] + np.angle(turns).clip(-max_yaw_rad, max_yaw_rad)
    shifts = theirs[first] - np.exp(1j * yaws_rad) * ours[first]
    residuals_m = np.abs(np.exp(1j * yaws_rad)[:, None] * ours + shifts[:, None] - theirs)
    ranges_m = np.maximum(moving_m[:, 0], fixed_m[:, 0])
    is_inlier = residuals_m < 0.05 + 2 * DEPTH_SIGMA_PER_M * ranges_m**2
    best = is_inlier.sum(axis=1).argmax()
    return np.array([shifts[best].real, shifts[best].imag, yaws_rad[best]]), is_inlier[best]


def _refine(
    moving_m: np.ndarray, fixed_m: np.ndarray, step: np.ndarray, camera_m: np.ndarray
) -> Registration:
    """Refine a step by Gauss-Newton, weighting each point far more across its ray than along."""
    ours_m, our_across_m = _point_sigmas_m((moving_m - camera_m)[:, :2])
    theirs_m, their_across_m = _point_sigmas_m((fixed_m - camera_m)[:, :2])
    along_m = np.stack([se2_apply(step * (0, 0, 1), ours_m), theirs_m], axis=2)
    weights = np.linalg.inv(
        along_m @ along_m.mT + (our_across_m**2 + their_across_m**2)[:, None, None] * np.eye(2)
    )
    jacobian = np.tile(np.eye(2, 3), (len(moving_m), 1, 1))
    for _ in range(3):
        turned_m = se2_apply(step * (0, 0, 1), moving_m)[:, :2]
        residuals_m = turned_m + step[:2] - fixed_m[:, :2]
        jacobian[..., 2] = turned_m[:, ::-1] * (-1, 1)
        robust_weights = 1 / (1 + np.einsum("ni,nij,nj->n", residuals_m, weights, residuals_m) / 4)
        weighted = robust_weights[:, None, None] * jacobian.mT @ weights
        information = (weighted @ jacobian).sum(axis=0) + 1e-6 * np.eye(3)
        step = step - np.linalg.solve(information, np.einsum("nij,nj->i", weighted, residuals_m))
    return Registration(step, information * min(MAX_INDEPENDENT / len(moving_m), 1) / 2)


def register(
    moving: FeatureCloud,
    fixed: FeatureCloud,
    guess: np.ndarray,
    search_radius: tuple[float, float],
    camera_m: np.ndarray,
) -> Registration | None:
    """Find the pose of `moving` in `fixed`'s axes, within (metres, radians) of a guess."""
    if min(len(moving.points_m), len(fixed.points_m)) < MIN_INLIERS:
        return None
    moving_m, fixed_m = _match_features(moving, fixed, guess, search_radius)
    if len(moving_m) < MIN_INLIERS:
        return None
    step, is_inlier = _ransac(moving_m, fixed_m, guess, search_radius[1])
    if is_inlier.sum() < max(MIN_INLIERS, len(moving_m) / 2):
        return None
    return _refine(moving_m[is_inlier], fixed_m[is_inlier], step, camera_m)
