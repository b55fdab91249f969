"""Closing in on one string, and releasing the shutter when the mask shows it well framed."""

from collections import deque
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.string_finder import Blob, find_blobs
from gridpatrol.agents.pylon.thermographer import Thermographer
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.interfaces.drone import TICK_S, DroneCommand

CENTRED_SHARE = 0.09  # of the picture, each way; the rule allows a sixth
AT_STATION_SHARE, NEAR_STATION_SHARE = 0.13, 0.25  # of the photograph's range
RANGE_SLOP_SHARE = 0.04
LEVEL_M = 0.8  # nearer than this to its height, the drone is clear of the other phases
STEADY_FRAMES = 2  # in a row, since one frame's blob may be a chance join of two things
CREEP_M = 0.2  # a tick, toward a string that is photographed from inside the passing gap
CORRECTION = 0.5  # the share of each new sighting that is believed


class Photographer:
    """`away` points from the string to where it is photographed, and `outward` from the line.

    `passing_m` is how far along `outward` a climb is safe.
    """

    def __init__(
        self,
        pilot: Pilot,
        tuning: Tuning,
        string_m: np.ndarray,
        away: np.ndarray,
        outward: np.ndarray,
        passing_m: float,
    ) -> None:
        self._pilot, self._tuning = pilot, tuning
        self._away, self._outward, self._passing_m = away, outward, passing_m
        self._photo_range_m = tuning.photo_range_m(pilot.lens)
        self._range_m = max(self._photo_range_m, tuning.passing_gap_m)
        self._estimates_m: deque[np.ndarray] = deque(maxlen=tuning.history_frames)
        self._surveyed_m = self.string_m = string_m

    @property
    def _station_m(self) -> np.ndarray:
        return self.string_m + self._range_m * self._away

    @property
    def _is_near_enough(self) -> bool:
        """Whether the pixels are as fine as the rule asks, or it may come no nearer."""
        farthest_m = max(self._tuning.max_range_m, self._range_m) * (1 + RANGE_SLOP_SHARE)
        return self._pilot.distance_m(self.string_m) < farthest_m

    def _associate_blob(self) -> Blob | None:
        view, shortest_m = self._pilot.view, self._tuning.string_m[0]
        pixel, depth_m = view.project(self.string_m)
        if depth_m < 1:
            return None
        blobs = find_blobs(
            view, self._pilot.mask, float(depth_m), 0.55 * shortest_m, self._tuning.merge_gap_m
        )
        reach_m = min(0.8 + 0.3 * shortest_m, 0.5 * self._tuning.string_gap_m)
        misses_px = [np.linalg.norm(blob.centre_px - pixel) for blob in blobs]
        if not blobs or min(misses_px) > reach_m * view.lens.focal_px / depth_m:
            return None
        blob = blobs[np.argmin(misses_px)]
        return None if any(blob.is_cut) else blob

    def _correct(self, blob: Blob) -> None:
        """Move the string's estimate onto the blob's ray, at a range that its length allows."""
        view, search_radius_m = self._pilot.view, self._tuning.max_correction_m
        near_m, far_m = np.array(self._tuning.string_m) * view.lens.focal_px / blob.length_px
        depth_m = np.clip(view.project(self.string_m)[1], near_m, far_m)
        # A mask that misses part of the string puts it too far off, and would draw the drone in.
        self._estimates_m.append(view.position_m + depth_m * view.rays(blob.centre_px))
        depth_m = np.quantile(view.project(np.array(self._estimates_m))[1], 0.35)
        seen_m = view.position_m + depth_m * view.rays(blob.centre_px)
        moved_m = self.string_m + CORRECTION * (seen_m - self.string_m)
        shift_m = moved_m - self._surveyed_m
        shift_m /= max(np.linalg.norm(shift_m) / (2 * search_radius_m), 1)
        out_m = shift_m @ self._outward
        self.string_m = (
            self._surveyed_m
            + shift_m
            + (np.clip(out_m, -search_radius_m, search_radius_m) - out_m) * self._outward
        )

    def _waypoint_to(self, station_m: np.ndarray) -> np.ndarray:
        """Return the next waypoint: out past the longest arm, then up or down, and then in."""
        here_m = self._pilot.position_m
        if abs(station_m[2] - here_m[2]) < LEVEL_M:
            return station_m
        place_m = station_m if here_m @ self._outward > self._passing_m - 0.5 else here_m
        return place_m + max(self._passing_m - place_m @ self._outward, 0) * self._outward

    def _is_well_framed(self, blob: Blob, is_last_chance: bool) -> bool:
        lens = self._pilot.lens
        off_centre = np.abs(blob.centre_px - lens.centre_px) / (lens.width_px, lens.height_px)
        is_long = blob.length_px >= self._tuning.long_enough_share * lens.height_px
        is_still = self._pilot.blur_px(self.string_m) < self._tuning.blur_px
        return off_centre.max() < CENTRED_SHARE and ((is_long and is_still) or is_last_chance)

    def photograph(
        self, thermographer: Thermographer, onward: np.ndarray
    ) -> Generator[DroneCommand, None, bool]:
        """Photograph the string, and return whether it did. One that never shows is skipped.

        `onward` points along the line, from the tower toward the string.
        """
        pilot, waited_s, good_frames = self._pilot, 0.0, 0
        deadline_s = pilot.time_s + 5 * self._tuning.timeout_s
        while waited_s < self._tuning.timeout_s and pilot.time_s < deadline_s:
            # From elsewhere the background is worse, and a false blob could lead it astray.
            is_near = pilot.distance_m(self._station_m) < NEAR_STATION_SHARE * self._range_m
            blob = self._associate_blob() if is_near else None
            if blob is not None:
                self._correct(blob)
                thermographer.update(self.string_m, None if blob.is_upright else onward)
            station_m = self._station_m
            command = pilot.steer_aiming_at(self._waypoint_to(station_m), self.string_m)
            is_there = pilot.distance_m(station_m) < AT_STATION_SHARE * self._range_m
            is_there &= self._is_near_enough or self._range_m > self._photo_range_m
            if is_there and blob and self._range_m > self._photo_range_m:
                self._range_m = max(self._range_m - CREEP_M, self._photo_range_m)
            elif is_there:
                waited_s += TICK_S
                is_last_chance = waited_s > self._tuning.timeout_s / 2
                is_good = blob and self._is_well_framed(blob, is_last_chance)
                good_frames = good_frames + 1 if is_good else 0
                if good_frames == STEADY_FRAMES:
                    yield replace(command, shutter=True)
                    return True
            is_far = pilot.distance_m(station_m) > self._range_m / 2
            yield replace(command, skip_segmentation=is_far)
        return False
