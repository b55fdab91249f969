"""A global descriptor, striped dense VLAD, for frames too small or blurred for keypoints.

Patches on a dense grid are pooled in horizontal stripes. A step to the side slides them along their
stripe and changes little; a step forward moves them between stripes.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.perception.places.features import resize_to_grey, root_sift
from gridpatrol.perception.places.vocabulary import assign_words, kmeans

SIZE_PX = 160, 120
CELLS_PX = (4, 8)  # a patch is four cells square, as in SIFT
STRIDE_PX = 4
ORIENTATION_BINS = 8
STRIPES = 5
WORDS = 24
MAX_TRAINING_FRAMES = 60
FLAT_GRADIENT = 0.6  # grey levels a pixel: weaker gradients than this count for little


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return resize_to_grey(rgb, SIZE_PX)


def _dense_descriptors(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute upright SIFT-like descriptors, rows x patches x 128, and each one's weight."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    dx, dy = (cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    magnitude, angle = cv2.cartToPolar(dx, dy)
    bins = np.linspace(0, 2 * np.pi, ORIENTATION_BINS, False, dtype="f4")
    planes, scales = magnitude[..., None] * np.cos(angle[..., None] - bins).clip(0) ** 4, []
    for cell in CELLS_PX:
        margin = 2 * cell, 2 * cell
        pooled = np.pad(cv2.GaussianBlur(planes, (0, 0), cell / 2), (margin, margin, (0, 0)))
        offsets = cell // 2 + STRIDE_PX // 2 + cell * np.arange(4)
        cells = [
            pooled[y : y + SIZE_PX[1] : STRIDE_PX, x : x + SIZE_PX[0] : STRIDE_PX]
            for y in offsets
            for x in offsets
        ]
        scales.append(np.concatenate(cells, axis=2))
    patches = np.concatenate(scales, axis=1)
    energy = patches.sum(axis=2) / 24
    return root_sift(patches), energy / (energy + FLAT_GRADIENT)


def _power_normalise(vectors: np.ndarray) -> np.ndarray:
    roots = np.sign(vectors) * np.sqrt(np.abs(vectors))
    return roots / (np.linalg.norm(roots, axis=-1, keepdims=True) + 1e-9)


def _vlad(grey: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """VLAD in each stripe: for each word, the sum of its patches' differences from it."""
    patches, weights = _dense_descriptors(grey)
    if weights.max() < 0.5:  # a blank frame, whose gradients are only noise
        return np.zeros(STRIPES * centres.size, np.float32)
    words = assign_words(patches.reshape(-1, patches.shape[2]), centres).reshape(weights.shape)
    members = (words[:, None] == np.arange(len(centres))[:, None]) * weights[:, None]
    rows = members @ patches - members.sum(axis=2)[..., None] * centres
    middles = (np.arange(STRIPES) + 0.5) * len(rows) / STRIPES - 0.5
    shares = (1 - np.abs(np.arange(len(rows)) - middles[:, None]) * STRIPES / len(rows)).clip(0)
    return _power_normalise((shares.astype("f4") @ rows.reshape(len(rows), -1)).ravel())


def global_similarities(
    queries: Sequence[np.ndarray], references: Sequence[np.ndarray]
) -> np.ndarray:
    """Cosine similarities between thumbnails' descriptors, each less its own sequence's mean."""
    training = references[:: len(references) // MAX_TRAINING_FRAMES + 1]
    samples = [_dense_descriptors(grey)[0][::2, ::3].reshape(-1, 128) for grey in training]
    centres = kmeans(np.concatenate(samples), WORDS)
    query = np.array([_vlad(grey, centres) for grey in queries])
    reference = np.array([_vlad(grey, centres) for grey in references])
    query_ok, reference_ok = (v.any(axis=1, keepdims=True) for v in (query, reference))  # not blank
    reference_mean = reference.sum(axis=0) / max(reference_ok.sum(), 1)
    # A short sequence has no reliable mean of its own, so it shrinks towards the reference's.
    query_mean = (query.sum(axis=0) + 10 * reference_mean) / (query_ok.sum() + 10)
    query, reference = query_ok * (query - query_mean), reference_ok * (reference - reference_mean)
    norms = np.outer(np.linalg.norm(query, axis=1), np.linalg.norm(reference, axis=1))
    return query @ reference.T / (norms + 1e-9)
