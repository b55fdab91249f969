"""Finding hot clamps: each string's hottest fitting, against those of the other strings."""

import math
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.core.classes import Outdoor
from gridpatrol.core.drone import Finding
from gridpatrol.core.frames import KELVIN_PER_COUNT
from gridpatrol.core.kernels import as_vec

REACH_M = 1.1  # beyond a string's end, to its clamps
LEAST_LOOKS, LAST_LOOKS = 2, 4  # the last are the nearest and the stillest
# As the camera reads them. From one side sound clamps look alike; the other's reflect otherwise.
ALARM_K, ACROSS_ALARM_K = 2.5, 7.0
# Zinc shows only part of its heat, and a clamp is few pixels wide. Fitted on training worlds.
SHOWN_SHARE = 0.7
_LIVE_METAL = np.isin(np.arange(256), (Outdoor.HARDWARE, Outdoor.DAMPER, Outdoor.CONDUCTOR)).view(
    np.uint8
)


class _Spot(NamedTuple):
    kelvin: float
    place_m: np.ndarray
    side: int


class Thermographer:
    def __init__(self, pilot: Pilot, string_m: float) -> None:
        self._pilot, self._reach_m = pilot, string_m / 2 + REACH_M
        self._looks: list[tuple[float, np.ndarray]] = []  # at the present string
        self._spots: list[_Spot] = []  # one for each string

    def watch(self, string_m: np.ndarray) -> None:
        """Take in a frame that shows a string from near by."""
        pilot, view = self._pilot, self._pilot.view
        if pilot.thermal_raw is None:
            return
        centre_px, depth_m = view.project(string_m)
        radius_px = round(self._reach_m * view.lens.focal_px / float(depth_m))
        near = cv2.circle(
            np.zeros_like(pilot.mask), centre_px.round().astype(int).tolist(), radius_px, 1, -1
        )
        # The thermal camera is a little off its partner.
        metal = cv2.dilate(
            cv2.bitwise_and(cv2.LUT(pilot.mask, _LIVE_METAL), near), np.ones((3, 3), np.uint8)
        )
        if metal.any():
            _, counts, _, pixel = cv2.minMaxLoc(pilot.thermal_raw, metal)
            place_m = view.position_m + depth_m * view.rays(np.array(pixel))
            self._looks.append((counts * KELVIN_PER_COUNT, place_m))

    def leave_string(self, side: int) -> None:
        """`side` is that of the line."""
        looks, self._looks = self._looks[-LAST_LOOKS:], []
        if len(looks) >= LEAST_LOOKS:
            kelvins, places_m = zip(*looks, strict=True)
            self._spots.append(_Spot(median(kelvins), np.median(places_m, axis=0), side))

    def findings(self) -> list[Finding]:
        """It takes the coolest third of the clamps to be sound."""
        kelvins, found = sorted(spot.kelvin for spot in self._spots), []
        for kelvin, place_m, side in self._spots:
            sound_k = kelvins[math.ceil(len(kelvins) / 3) - 1]
            beside_k = max(min(spot.kelvin for spot in self._spots if spot.side == side), sound_k)
            if (over_k := kelvin - beside_k) > ALARM_K or (
                over_k := kelvin - sound_k
            ) > ACROSS_ALARM_K:
                found.append(Finding(as_vec(place_m), over_k / SHOWN_SHARE))
        return found
