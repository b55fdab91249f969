"""A whole-picture descriptor for frames too small or blurred to hold many keypoints.

Patches on a dense grid are pooled in level stripes. A step to the side slides them along their
stripe and changes little; a step forward moves them between stripes.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.perception.places.features import resized_grey, rooted
from gridpatrol.perception.places.vocabulary import cluster, nearest

SIZE_PX = 160, 120
CELLS_PX = (4, 8)  # a patch is four cells square, as in SIFT
STRIDE_PX = 4
DIRECTIONS = 8
STRIPES = 5
WORDS = 24
LEARNING_FRAMES = 60
FLAT = 0.6  # grey levels a pixel: weaker gradients than this count for little


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return resized_grey(rgb, SIZE_PX)


def _patches(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Upright descriptors, rows x patches x 128, and how much each one counts."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    across, down = (cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    turns = np.cos(angle[..., None] - np.linspace(0, 2 * np.pi, DIRECTIONS, False, dtype="f4"))
    planes, scales = strength[..., None] * turns.clip(0) ** 4, []
    for cell in CELLS_PX:
        pooled = np.pad(
            cv2.GaussianBlur(planes, (0, 0), cell / 2), ((2 * cell,) * 2, (2 * cell,) * 2, (0, 0))
        )
        offsets = cell // 2 + STRIDE_PX // 2 + cell * np.arange(4)
        cells = [
            pooled[y : y + SIZE_PX[1] : STRIDE_PX, x : x + SIZE_PX[0] : STRIDE_PX]
            for y in offsets
            for x in offsets
        ]
        scales.append(np.concatenate(cells, axis=2))
    patches = np.concatenate(scales, axis=1)
    energy = patches.sum(axis=2) / 24
    return rooted(patches), energy / (energy + FLAT)


def _signed_root(vectors: np.ndarray) -> np.ndarray:
    rooted_vectors = np.sign(vectors) * np.sqrt(np.abs(vectors))
    return rooted_vectors / (np.linalg.norm(rooted_vectors, axis=-1, keepdims=True) + 1e-9)


def _describe(grey: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """VLAD in each stripe: for each word, the sum of its patches' differences from it."""
    patches, weights = _patches(grey)
    if weights.max() < 0.5:  # blank: what little there is, is noise
        return np.zeros(STRIPES * centres.size, np.float32)
    words = nearest(patches.reshape(-1, patches.shape[2]), centres).reshape(weights.shape)
    members = (words[:, None] == np.arange(len(centres))[:, None]) * weights[:, None]
    rows = members @ patches - members.sum(axis=2)[..., None] * centres
    middles = (np.arange(STRIPES) + 0.5) * len(rows) / STRIPES - 0.5
    shares = (1 - np.abs(np.arange(len(rows)) - middles[:, None]) * STRIPES / len(rows)).clip(0)
    return _signed_root((shares.astype("f4") @ rows.reshape(len(rows), -1)).ravel())


def layout_similarities(
    queries: Sequence[np.ndarray], references: Sequence[np.ndarray]
) -> np.ndarray:
    """Cosines between thumbnails, after taking out what all the frames of each pass share."""
    lessons = references[:: len(references) // LEARNING_FRAMES + 1]
    centres = cluster(
        np.concatenate([_patches(grey)[0][::2, ::3].reshape(-1, 128) for grey in lessons]), WORDS
    )
    asked, known = (
        np.array([_describe(grey, centres) for grey in frames]) for frames in (queries, references)
    )
    asks, knows = asked.any(axis=1, keepdims=True), known.any(axis=1, keepdims=True)  # not blank
    familiar = known.sum(axis=0) / max(knows.sum(), 1)
    # A short pass has no reliable mean of its own, and leans on the reference's.
    usual = (asked.sum(axis=0) + 10 * familiar) / (asks.sum() + 10)
    asked, known = asks * (asked - usual), knows * (known - familiar)
    lengths = np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(known, axis=1))
    return asked @ known.T / (lengths + 1e-9)
