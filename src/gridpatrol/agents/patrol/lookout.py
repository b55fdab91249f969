"""Watching the way ahead for what crosses a span, such as a higher line or a jib.

A place is free if the masks show nothing at it. The land and the next tower lie behind a place in
one look and not in the next, whereas something that is there stays in front of it.
"""

import math
from collections import deque

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.interfaces.classes import Outdoor

SIGHT_M, SURE_M = 36.0, 22.0  # beyond the second, a network begins to miss wires
DOUBTFUL_M = 26.0  # beyond which one look raises no alarm
RANGES_M = np.arange(10, SIGHT_M + 1, 2)
LOOKS, HALF_ROW = 6, 8  # that it remembers; and the places to each side of the way, at one height
# A mark is at a place if it is this far above or below it, and this far beside: wires are dotted.
HIT_M, BESIDE_PX = 0.6, 4
CROSSED_SHARE, EMPTY_SHARE = 0.8, 0.2  # of the places in half a row that have been seen
UNDER_M = 3  # a jib has nothing this far under it, and the next tower's arm has the tower


class Lookout:
    def __init__(self, room_m: float) -> None:
        """It watches this far to each side of the way, and above and below it."""
        half = math.ceil(room_m - HIT_M)
        self._ups_m = np.arange(-half - UNDER_M, half + 1)[:, None, None] * UP
        self._lefts_m = np.linspace(-room_m, room_m, 2 * HALF_ROW)[:, None]
        # Each look has counts of marked pixels and of steel, summed down each column.
        self._looks: deque[tuple[Camera, np.ndarray]] = deque(maxlen=LOOKS)

    def add(self, view: Camera, mask: np.ndarray) -> None:
        layers = np.dstack([mask > 0, mask == Outdoor.PYLON.value]).view(np.uint8)
        widened = cv2.dilate(layers, np.ones((1, 2 * BESIDE_PX + 1), np.uint8))
        self._looks.append((view, widened.cumsum(axis=0, dtype=np.int16)))

    def _evidence(self, places_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each place's hits less its misses in each layer, and whether a look has shown it."""
        shape = places_m.shape[:-1]
        evidence, is_seen = np.zeros((*shape, 2)), np.zeros(shape, bool)
        for view, counts in self._looks:
            (pixels, depths_m), last = view.project(places_m), np.subtract(counts.shape[1::-1], 1)
            is_in = ((pixels > 0) & (pixels < last)).all(axis=-1)
            is_in &= (depths_m > 1) & (depths_m < SIGHT_M + 1)
            (columns, rows), depths_m = np.rint(pixels[is_in]).astype(int).T, depths_m[is_in]
            reach_px = np.outer((-1, 1), HIT_M * view.lens.focal_px / depths_m).astype(int)
            above, below = counts[(rows + reach_px).clip(0, last[1]), columns]
            misses = np.minimum(SURE_M / depths_m[:, None], 1) ** 2
            evidence[is_in] += np.where(below > above, 1, -misses)
            is_seen |= is_in
        return evidence, is_seen

    def ranges_m(self, start_m: np.ndarray, way: np.ndarray) -> tuple[float, float]:
        """Give how far a way has been seen, and how far off something crosses it, if anything does.

        A wire must show on both sides, unlike the line's own. A jib may end in the way.
        """
        section_m = self._ups_m + self._lefts_m * unit(np.cross(UP, way))
        places_m = start_m + RANGES_M[:, None, None, None] * way + section_m
        evidence, is_seen = self._evidence(places_m)
        is_hit = evidence > (RANGES_M > DOUBTFUL_M)[:, None, None, None]
        halves = *is_hit.shape[:2], 2, HALF_ROW, -1
        seen = np.maximum(is_seen.reshape(halves).sum(axis=3), HALF_ROW / 2)
        wire, steel = np.moveaxis(is_hit.reshape(halves).sum(axis=3) / seen, -1, 0)
        is_jib = (steel[:, UNDER_M:] > CROSSED_SHARE) & (steel[:, :-UNDER_M] < EMPTY_SHARE)
        is_wire = (wire[:, UNDER_M:] > CROSSED_SHARE).all(axis=2)
        is_crossed = (is_wire | is_jib.any(axis=2)).any(axis=1)
        is_way_seen = np.logical_and.accumulate(
            is_seen[:, (len(section_m) + UNDER_M) // 2, HALF_ROW]
        )
        return RANGES_M[is_way_seen].max(initial=0), RANGES_M[is_crossed].min(initial=math.inf)
