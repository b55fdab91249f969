"""Geometric verification: whether two frames' features fit one rigid scene."""

from contextlib import suppress

import cv2
import numpy as np

from gridpatrol.perception.places.features import Features

LOWE_RATIO = 0.82  # of the nearest descriptor's distance to the second's
MAX_EPIPOLAR_ERROR = 0.005  # of the picture's longer side
MIN_MATCHES = 10
MIN_INLIER_RATIO = 0.3  # of very many matches, a good few fit any geometry by chance
MAX_SCALE_RATIO = 2.0  # far things match from the whole length of a corridor, but at another size


def mutual_ratio_matches(cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Match mutual nearest neighbours that pass Lowe's ratio test, given descriptor cosines."""
    if min(cosines.shape) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    squared = (2 - 2 * cosines).clip(0)
    rows, best = np.arange(len(squared)), squared.argmin(axis=1)
    nearest, is_mutual = squared[rows, best], squared.argmin(axis=0)[best] == rows
    squared[rows, best] = np.inf
    kept = is_mutual & (nearest < LOWE_RATIO**2 * squared.min(axis=1))
    return rows[kept], best[kept]


def _ransac_inliers(first: np.ndarray, second: np.ndarray, tolerance: float) -> np.ndarray:
    """Fit a fundamental matrix; or a homography, where a plane or a still camera gives none."""
    inliers = None
    with suppress(cv2.error):  # OpenCV may raise, or give None, for a degenerate scene
        inliers = cv2.findFundamentalMat(first, second, cv2.USAC_DEFAULT, tolerance, 0.99, 500)[1]
    if inliers is None:
        inliers = cv2.findHomography(first, second, cv2.RANSAC, tolerance, maxIters=500)[1]
    return inliers.ravel() > 0


def inlier_shifts(first: Features, second: Features) -> np.ndarray:
    """Measure how far each inlier moved, as a share of the picture's longer side.

    Inliers fit one epipolar geometry, by RANSAC, and are of a similar size in both frames.
    """
    indices1, indices2 = mutual_ratio_matches(first.descriptors @ second.descriptors.T)
    sizes1 = first.sizes_px[indices1] / first.side_px
    scale_ratios = sizes1 / (second.sizes_px[indices2] / second.side_px)
    is_alike = np.abs(np.log(scale_ratios)) < np.log(MAX_SCALE_RATIO)
    if is_alike.sum() < MIN_MATCHES:
        return np.zeros(0)
    points1 = first.pixels[indices1[is_alike]] / first.side_px
    points2 = second.pixels[indices2[is_alike]] / second.side_px
    # SIFT gives one point twice if it has two orientations; that is not more evidence.
    points1, points2 = np.hsplit(np.unique(np.hstack([points1, points2]), axis=0), 2)
    if len(points1) < MIN_MATCHES:
        return np.zeros(0)
    is_inlier = _ransac_inliers(1000 * points1, 1000 * points2, 1000 * MAX_EPIPOLAR_ERROR)
    is_inlier &= is_inlier.mean() >= MIN_INLIER_RATIO
    return np.linalg.norm(points1 - points2, axis=1)[is_inlier]


def count_inliers(first: Features, second: Features) -> int:
    """Count the matches between two frames that fit one rigid scene."""
    return len(inlier_shifts(first, second))
