"""Following one string from frame to frame. Its usual length gives its range."""

import math
from collections import deque

import numpy as np

from gridpatrol.agents.pylon.blob_finder import Blob, find_blobs
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction
from gridpatrol.interfaces.pylon import PylonBriefing

FIRST_RANGE_IN_STRINGS, MAX_FIRST_RANGE_M = 9, 60.0
SHORT_BY_M = 2.0  # a guess from the briefing, which is only for a far start, errs on the safe side
NEARER_BY = 1.25  # a blob this much longer is a nearer string, and the one to go for
GATE_STRING_LENGTHS = 0.6  # how far from where it should be a blob is still taken to be it
HISTORY_FRAMES = 8
LOST_S = 2.0
BEYOND_M = 4.5  # the briefed line, where a blob is a far string or something on the ground


def first_range_m(tuning: Tuning) -> float:
    """Guess how far off the string is when an approach begins."""
    range_m = FIRST_RANGE_IN_STRINGS * float(np.mean(tuning.string_m)) * tuning.zoom
    return min(range_m, MAX_FIRST_RANGE_M)


class StringTracker:
    """Tracks a string at `place_m`. Without `has_string`, that is a guess or a last sighting."""

    def __init__(self, briefing: PylonBriefing, tuning: Tuning) -> None:
        across = direction(briefing.line_yaw_rad + math.pi / 2)
        self._tower_m = np.append(briefing.tower_m, 0)
        self.outward = across * math.copysign(1, -across @ self._tower_m)  # to the launch point
        self._tuning, self._length_m = tuning, float(np.mean(tuning.string_m))
        self._estimates_m: deque[np.ndarray] = deque(maxlen=HISTORY_FRAMES)
        self._guess_m: np.ndarray | None = None
        self.blob: Blob | None = None  # in the latest mask
        self.seen_s = 0.0  # when there last was one

    @property
    def has_string(self) -> bool:
        return bool(self._estimates_m)

    def off_line_m(self, place_m: np.ndarray) -> float:
        """Return a point's distance out from the line that the briefing gives."""
        return float((place_m - self._tower_m) @ self.outward)

    def _is_on_this_side(self, place_m: np.ndarray) -> bool:
        return self.off_line_m(place_m) > -BEYOND_M

    def _place_of(self, blob: Blob, view: Camera) -> np.ndarray:
        depth_m = self._length_m * view.lens.focal_px / blob.length_px
        return view.position_m + depth_m * view.rays(blob.centre_px)

    def _associate_blob(self, pilot: Pilot) -> Blob | None:
        """Pick the longest blob that is where the string should be, or is clearly nearer."""
        view, tuning = pilot.view, self._tuning
        pixel, depth_m = view.project(self.place_m)
        range_m = max(float(depth_m), self._length_m)
        length_px = self._length_m * view.lens.focal_px / range_m
        blobs = find_blobs(view, pilot.mask, range_m, 0.3 * tuning.string_m[0], tuning.merge_gap_m)
        for blob in sorted(blobs, key=lambda blob: -blob.length_px):
            if not self.has_string:
                return blob if self._is_on_this_side(self._place_of(blob, view)) else None
            if np.linalg.norm(blob.centre_px - pixel) < GATE_STRING_LENGTHS * length_px:
                return blob
            if blob.length_px > NEARER_BY * length_px:
                self._estimates_m.clear()
                return blob
        return None

    def _accept(self, blob: Blob, view: Camera) -> None:
        self._estimates_m.append(self._place_of(blob, view))
        # A mask that misses part of the string puts it too far off, and would draw the drone in.
        depths_m = np.sort(view.project(np.array(self._estimates_m))[1])
        self.place_m = view.position_m + depths_m[len(depths_m) // 4] * view.rays(blob.centre_px)

    def forget(self) -> None:
        assert self._guess_m is not None
        self.place_m, self.blob = self._guess_m, None
        self._estimates_m.clear()

    def update(self, pilot: Pilot) -> None:
        if self._guess_m is None:
            briefed_m = pilot.distance_m(self._tower_m[:2]) - self._tuning.arm_m - SHORT_BY_M
            ahead_m = max(first_range_m(self._tuning), briefed_m) * pilot.view.axes[2]
            self.place_m = self._guess_m = pilot.view.position_m + ahead_m
        if not pilot.has_new_mask:
            return
        self.blob = self._associate_blob(pilot)
        if self.blob is not None:
            self._accept(self.blob, pilot.view)
            self.seen_s = pilot.time_s
        if not self._is_on_this_side(self.place_m):
            self.forget()
        elif pilot.time_s - self.seen_s > LOST_S:
            self._estimates_m.clear()
