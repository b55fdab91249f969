"""Local features: RootSIFT, which held up on real corridors where ORB did not."""

from dataclasses import dataclass

import cv2
import numpy as np

WORKING_SIDE_PX = 320, 512  # the longer side is brought into this range
MAX_FEATURES = 500
CONTRAST = 0.015  # indoor walls are plain, so this is well under SIFT's usual threshold
DESCRIPTOR_SIZE = 128


@dataclass(frozen=True)
class Features:
    """A frame's keypoints and descriptors. A featureless frame has none, and is still valid."""

    pixels: np.ndarray  # n x 2, in the picture as it was given
    sizes_px: np.ndarray
    descriptors: np.ndarray  # n x 128, each of unit length
    side_px: int  # the picture's longer side

    def __len__(self) -> int:
        return len(self.pixels)


def root_sift(descriptors: np.ndarray) -> np.ndarray:
    return np.sqrt(descriptors / np.maximum(descriptors.sum(axis=-1, keepdims=True), 1e-9))


def resize_to_grey(rgb: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    method = cv2.INTER_AREA if size_px[0] < rgb.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size_px, interpolation=method)


def detect_features(rgb: np.ndarray) -> Features:
    side_px = max(rgb.shape[:2])
    scale = float(np.clip(side_px, *WORKING_SIDE_PX)) / side_px
    width, height = (max(round(side * scale), 8) for side in rgb.shape[1::-1])
    sift = cv2.SIFT.create(MAX_FEATURES, contrastThreshold=CONTRAST, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(resize_to_grey(rgb, (width, height)), None)
    keypoints = np.array([(*point.pt, point.size) for point in points], np.float32).reshape(-1, 3)
    descriptors = np.asarray(descriptors if points else [], np.float32).reshape(-1, DESCRIPTOR_SIZE)
    pixels = (keypoints[:, :2] + 0.5) / scale - 0.5
    return Features(pixels, keypoints[:, 2] / scale, root_sift(descriptors), side_px)
