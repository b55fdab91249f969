"""Finding hot clamps: the clamp at each string's live end, against those of the other strings."""

import math
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.geometry.transforms import UP, as_vec
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.drone import Finding
from gridpatrol.interfaces.frames import KELVIN_PER_COUNT

# How far beyond a string's end its clamps lie, and within what radius of there.
HANGING_CLAMP_M, TENSION_CLAMP_M = (0.55, 0.8), (0.75, 0.9)
MIN_LOOKS, LAST_LOOKS = 2, 4  # the last are the nearest and the stillest
ALARM_K = 2.7  # as the camera reads it; in the sun, sound clamps differ by up to about 2 K
OVER_BACKDROP_K = 1.0  # a reading no warmer than the land behind it may be the land's
# Zinc shows only part of its heat, and a clamp is few pixels wide. Fitted on training worlds.
SHOWN_SHARE = 0.7


class _Reading(NamedTuple):
    kelvin: float
    backdrop_k: float
    place_m: np.ndarray


def _dilate(is_set: np.ndarray, side_px: int) -> np.ndarray:
    return cv2.dilate(is_set.view(np.uint8), np.ones((side_px, side_px), np.uint8)) > 0


class Thermographer:
    def __init__(self, pilot: Pilot, string_m: float) -> None:
        self._pilot, self._string_m = pilot, string_m
        self._looks: list[_Reading] = []  # at the present string
        self._readings: list[_Reading] = []  # one for each string

    def update(self, string_m: np.ndarray, tension_way: np.ndarray | None) -> None:
        """Read the hottest fitting at a string's live end: below it, or along `tension_way`.

        Discs and steel are left out with a margin, since the sun heats them unevenly.
        """
        pilot, view, mask = self._pilot, self._pilot.view, self._pilot.mask
        if (thermal := pilot.thermal_counts()) is None:
            return
        beyond_m, radius_m = HANGING_CLAMP_M if tension_way is None else TENSION_CLAMP_M
        way = -UP if tension_way is None else tension_way
        centre_px, depth_m = view.project(string_m + (self._string_m / 2 + beyond_m) * way)
        radius_px = round(radius_m * view.lens.focal_px / max(float(depth_m), 1))
        centre = centre_px.clip(-1e4, 1e4).round().astype(int).tolist()
        is_near = cv2.circle(np.zeros_like(mask), centre, radius_px, 1, -1) > 0
        is_other = (mask == Outdoor.PYLON) | (mask == Outdoor.INSULATOR)
        is_clamp = is_near & (mask == Outdoor.HARDWARE) & ~_dilate(is_other, 3)
        if is_clamp.any():
            _, counts, _, pixel = cv2.minMaxLoc(thermal, is_clamp.view(np.uint8))
            behind = thermal[is_near & ~_dilate(mask > 0, 5)]
            backdrop = float(np.quantile(behind, 0.9)) if behind.size else 0.0
            place_m = view.position_m + depth_m * view.rays(np.array(pixel))
            self._looks.append(
                _Reading(counts * KELVIN_PER_COUNT, backdrop * KELVIN_PER_COUNT, place_m)
            )

    def leave_string(self) -> None:
        looks, self._looks = self._looks[-LAST_LOOKS:], []
        if len(looks) >= MIN_LOOKS:
            kelvins, backdrops_k, places_m = zip(*looks, strict=True)
            self._readings.append(
                _Reading(median(kelvins), median(backdrops_k), np.median(places_m, axis=0))
            )

    def findings(self) -> list[Finding]:
        """List the hot clamps, taking the coolest third of all clamps to be sound."""
        if not (kelvins := sorted(reading.kelvin for reading in self._readings)):
            return []
        sound_k = kelvins[math.ceil(len(kelvins) / 3) - 1]
        return [
            Finding(as_vec(place_m), (kelvin - sound_k) / SHOWN_SHARE)
            for kelvin, backdrop_k, place_m in self._readings
            if kelvin > max(sound_k + ALARM_K, backdrop_k + OVER_BACKDROP_K)
        ]
