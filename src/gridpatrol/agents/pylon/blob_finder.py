"""Blobs of the `insulator` class in one frame, which an approach steers by."""

from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.classes import Outdoor


@dataclass(frozen=True)
class Blob:
    centre_px: np.ndarray
    length_px: float
    is_cut: bool  # by the picture's edge


def find_blobs(
    view: Camera, mask: np.ndarray, range_m: float, min_m: float, merge_gap_m: float
) -> list[Blob]:
    """Find the insulator blobs that would be at least `min_m` long at this range."""
    metre_px = view.lens.focal_px / range_m
    pad_px = max(round(merge_gap_m * metre_px / 2), 1)
    discs = (mask == Outdoor.INSULATOR.value).view(np.uint8)
    left, top, width, height = cv2.boundingRect(discs)
    if not width:
        return []
    padded = np.zeros((height + 2 * pad_px, width + 2 * pad_px), np.uint8)
    padded[pad_px:-pad_px, pad_px:-pad_px] = discs[top : top + height, left : left + width]
    joined = cv2.dilate(padded, np.ones((2 * pad_px + 1,) * 2, np.uint8))
    outlines, family = cv2.findContours(joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    size_px, blobs = np.array(mask.shape[::-1]), []
    for outline, parent in zip(outlines[::-1], family[0, ::-1, 3], strict=True):
        box = cv2.boundingRect(outline)
        if parent < 0 and max(box[2:]) - 2 * pad_px >= min_m * metre_px:  # it is no hole's
            corner, extent = np.add(box[:2], (left, top)), np.subtract(box[2:], 2 * pad_px)
            is_cut = bool(((corner < 2) | (corner + extent > size_px - 2)).any())
            blobs.append(Blob(corner + (extent - 1) / 2, float(extent.max()), is_cut))
    return blobs
