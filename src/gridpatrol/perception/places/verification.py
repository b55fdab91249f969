"""Whether two frames' features agree with one rigid scene."""

from contextlib import suppress

import cv2
import numpy as np

from gridpatrol.perception.places.features import Features

RATIO = 0.82  # of the nearest descriptor's distance to the second's
EPIPOLAR_SHARE = 0.005  # of the picture's longer side
MIN_MATCHES = 10
MIN_SHARE = 0.3  # of very many matches, a good few fit any geometry by chance
MAX_ZOOM = 2.0  # far things match from the whole length of a corridor, but at another size


def clear_matches(likeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given cosines between descriptors, the pairs that are clearly each other's nearest."""
    if min(likeness.shape) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    squared = (2 - 2 * likeness).clip(0)
    rows, best = np.arange(len(squared)), squared.argmin(axis=1)
    least, is_mutual = squared[rows, best], squared.argmin(axis=0)[best] == rows
    squared[rows, best] = np.inf
    kept = is_mutual & (least < RATIO**2 * squared.min(axis=1))
    return rows[kept], best[kept]


def _inliers(here: np.ndarray, there: np.ndarray, tolerance: float) -> np.ndarray:
    """A flat scene or a still camera may fix no epipolar geometry, but only a homography."""
    inliers = None
    with suppress(cv2.error):  # which is one of the ways in which OpenCV says so
        inliers = cv2.findFundamentalMat(here, there, cv2.USAC_DEFAULT, tolerance, 0.99, 500)[1]
    if inliers is None:
        inliers = cv2.findHomography(here, there, cv2.RANSAC, tolerance, maxIters=500)[1]
    return inliers.ravel() > 0


def agreeing_shifts(first: Features, second: Features) -> np.ndarray:
    """How far each agreeing feature moved, as a share of the picture's longer side.

    Matches agree if they fit one epipolar geometry, by RANSAC, and are of a like size in both.
    """
    ours, theirs = clear_matches(first.descriptors @ second.descriptors.T)
    zooms = first.sizes_px[ours] / first.side_px / (second.sizes_px[theirs] / second.side_px)
    is_alike = np.abs(np.log(zooms)) < np.log(MAX_ZOOM)
    if is_alike.sum() < MIN_MATCHES:
        return np.zeros(0)
    here = first.pixels[ours[is_alike]] / first.side_px
    there = second.pixels[theirs[is_alike]] / second.side_px
    # SIFT gives one point twice if it has two directions; that is not more evidence.
    here, there = np.hsplit(np.unique(np.hstack([here, there]), axis=0), 2)
    if len(here) < MIN_MATCHES:
        return np.zeros(0)
    agrees = _inliers(1000 * here, 1000 * there, 1000 * EPIPOLAR_SHARE)
    return np.linalg.norm(here - there, axis=1)[agrees & (agrees.mean() >= MIN_SHARE)]


def agreeing_features(first: Features, second: Features) -> int:
    """How many of two frames' features agree with one rigid scene."""
    return len(agreeing_shifts(first, second))
