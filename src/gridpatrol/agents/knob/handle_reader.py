"""A handle's pivot and angle, from its mask as seen down its axis."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import transform_points

CELL_M = 0.0005
REACH_CELLS = 90
BOSS_M = 0.008  # above the door
NEAR_M = 0.022  # the pivot is sought this near to where it should be
MIN_ELONGATION = 1.15


@dataclass(frozen=True)
class HandleReading:
    pivot_m: np.ndarray  # in the seat's x and y
    angle_rad: float  # a mask cannot tell one end from the other, so only to half a turn


def _rectify(view: Camera, mask: np.ndarray, seat: np.ndarray) -> np.ndarray:
    """Rectify the mask onto the seat's plane: columns along its x, and rows along its y."""
    corners = np.array([(0, 0), (2, 0), (2, 2), (0, 2)], np.float32) * REACH_CELLS
    corners_m = np.column_stack([(corners - REACH_CELLS) * CELL_M, np.full(4, BOSS_M)])
    warp = cv2.getPerspectiveTransform(
        view.project(transform_points(corners_m, seat))[0].astype("f4"), corners
    )
    warped = cv2.warpPerspective(mask * np.uint8(255), warp, (2 * REACH_CELLS + 1,) * 2)
    return (warped > 127).view(np.uint8)


def read_handle(view: Camera, mask: np.ndarray, seat: np.ndarray) -> HandleReading | None:
    """Find a handle's pivot, the centre of its largest inscribed circle, and its angle."""
    plan = _rectify(view, mask, seat)
    places_m = (np.indices(plan.shape)[::-1].transpose(1, 2, 0) - REACH_CELLS) * CELL_M
    # Filled, because a network may leave out a screw or a painted mark.
    outlines = cv2.findContours(plan, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(plan, outlines, -1, (1,), cv2.FILLED)
    depths_m = cv2.distanceTransform(plan, cv2.DIST_L2, 5) * CELL_M
    depths_m *= np.linalg.norm(places_m, axis=2) < NEAR_M
    if depths_m.max() < 0.005:
        return None
    blobs = cv2.connectedComponents(plan)[1]
    is_handle = blobs == blobs.flat[depths_m.argmax()]
    pivot_m = places_m[is_handle & (depths_m > 0.93 * depths_m.max())].mean(axis=0)
    offsets_m = places_m[is_handle] - pivot_m
    spreads, axes = np.linalg.eigh(offsets_m.T @ offsets_m)
    if spreads[1] < MIN_ELONGATION * spreads[0]:
        return None
    return HandleReading(pivot_m, math.atan2(-axes[0, 1], axes[1, 1]))
