"""A handle's pivot and angle, from its mask as seen down its axis."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.agents.knob.door_finder import rectify
from gridpatrol.geometry.camera import Camera

CELL_M = 0.0005
REACH_CELLS = 90
BOSS_M = 0.008  # above the door
NEAR_M = 0.022  # the pivot is sought this near to where it should be
MIN_ELONGATION = 1.15
_PLACES_M = (np.indices((2 * REACH_CELLS + 1,) * 2).T - REACH_CELLS) * CELL_M  # of each cell
_IS_NEAR = np.linalg.norm(_PLACES_M, axis=2) < NEAR_M


@dataclass(frozen=True)
class HandleReading:
    pivot_m: np.ndarray  # in the seat's x and y
    angle_rad: float  # a mask cannot tell one end from the other, so only to half a turn


def read_handle(view: Camera, mask: np.ndarray, seat: np.ndarray) -> HandleReading | None:
    """Find a handle's pivot, the centre of its largest inscribed circle, and its angle."""
    warped = rectify(view, mask * np.uint8(255), seat, np.full(2, REACH_CELLS), CELL_M, BOSS_M)
    plan = (warped > 127).view(np.uint8)
    # Filled, because a network may leave out a screw or a painted mark.
    outlines = cv2.findContours(plan, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(plan, outlines, -1, (1,), cv2.FILLED)
    depths_m = cv2.distanceTransform(plan, cv2.DIST_L2, 5) * CELL_M * _IS_NEAR
    if depths_m.max() < 0.005:
        return None
    blobs = cv2.connectedComponents(plan)[1]
    is_handle = blobs == blobs.flat[depths_m.argmax()]
    pivot_m = _PLACES_M[is_handle & (depths_m > 0.93 * depths_m.max())].mean(axis=0)
    offsets_m = _PLACES_M[is_handle] - pivot_m
    spreads, axes = np.linalg.eigh(offsets_m.T @ offsets_m)
    if spreads[1] < MIN_ELONGATION * spreads[0]:
        return None
    return HandleReading(pivot_m, math.atan2(-axes[0, 1], axes[1, 1]))
