"""Features of an RGB-D frame: corners, each described over a patch of one size in metres.

The camera is level and depth gives the scale, so SIFT's search over orientations and scales is
not needed. That search is most of its cost.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.perception.places.features import DESCRIPTOR_SIZE, resize_to_grey, root_sift

MAX_DEPTH_M = 6.0
MAX_WIDTH_PX = 400  # a wider picture is shrunk
MAX_FEATURES, MIN_QUALITY, MIN_SPACING_PX = 200, 0.003, 4
PATCH_M = 0.36
PATCH_PER_SIZE = 6  # the side of SIFT's descriptor, in sizes of its keypoint
SIZES_PX, OCTAVE_FROM_PX = (1.5, 16.0), 4.0
MAX_DEPTH_STEP = 0.1  # as a share, within a pixel; past it a corner is where two things overlap


@dataclass(frozen=True)
class FeatureCloud:
    """Features that have a depth, in the robot's axes."""

    points_m: np.ndarray
    descriptors: np.ndarray

    def select(self, kept: np.ndarray) -> "FeatureCloud":
        return FeatureCloud(self.points_m[kept], self.descriptors[kept])


NO_FEATURES = FeatureCloud(np.zeros((0, 3)), np.zeros((0, DESCRIPTOR_SIZE), np.float32))


def detect_landmarks(rgb: np.ndarray, depth_m: np.ndarray, view: Camera) -> FeatureCloud:
    """Find a frame's features, through a camera that is posed in the robot's axes."""
    if not rgb.any():
        return NO_FEATURES
    scale = min(MAX_WIDTH_PX / rgb.shape[1], 1)
    size_px = round(rgb.shape[1] * scale), round(rgb.shape[0] * scale)
    grey = resize_to_grey(rgb, size_px)
    depth_m = cv2.resize(depth_m.astype(np.float32), size_px, interpolation=cv2.INTER_NEAREST_EXACT)
    steps_m = cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_usable = (steps_m < MAX_DEPTH_STEP * depth_m) & (depth_m < MAX_DEPTH_M)
    corners = cv2.goodFeaturesToTrack(
        cv2.blur(grey, (3, 3)),
        MAX_FEATURES,
        MIN_QUALITY,
        MIN_SPACING_PX,
        mask=is_usable.view(np.uint8),
    )
    if corners is None:
        return NO_FEATURES
    pixels = corners.reshape(-1, 2)
    depths_m = depth_m[*pixels.astype(int).T[::-1]].astype(float)
    sizes_px = (scale * view.lens.focal_px * PATCH_M / PATCH_PER_SIZE / depths_m).clip(*SIZES_PX)
    keypoints = [
        cv2.KeyPoint(x, y, size, angle=0, octave=int(size // OCTAVE_FROM_PX).bit_length())
        for (x, y), size in zip(pixels.tolist(), sizes_px.tolist(), strict=True)
    ]
    descriptors = cv2.SIFT.create(nOctaveLayers=1, sigma=1.0).compute(grey, keypoints)[1]
    rays = view.rays((pixels + 0.5) / scale - 0.5)
    return FeatureCloud(view.position_m + rays * depths_m[:, None], root_sift(descriptors))
