"""Stereo depth cameras, after the RealSense D405 and D435."""

from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.core.camera import Lens
from gridpatrol.sim.render.noise_pool import NoisePool

MATCHING_FOCAL_PX = 447.0  # it matches at its own resolution, whatever size it delivers
DISPARITY_NOISE_PX = 0.08
STEP_M = 1e-4
BLOCK_PX = 4  # errors are shared over about a matching window


@dataclass(frozen=True)
class Stereo:
    range_m: tuple[float, float]
    baseline_m: float
    has_projector: bool  # whose dots give blank and dark surfaces something to match


WRIST_STEREO = Stereo((0.07, 1.5), 0.018, has_projector=False)
NAVIGATION_STEREO = Stereo((0.2, 8.0), 0.05, has_projector=True)


class DepthCamera:
    def __init__(
        self, lens: Lens, stereo: Stereo, noise_scale: float, rng: np.random.Generator
    ) -> None:
        self._stereo = stereo
        self._size = lens.width_px, lens.height_px
        self._noise = NoisePool((lens.height_px // BLOCK_PX, lens.width_px // BLOCK_PX), rng)
        self._noise_per_m = (
            noise_scale * DISPARITY_NOISE_PX / (MATCHING_FOCAL_PX * stereo.baseline_m)
        )
        self._shift_px_m = lens.focal_px * stereo.baseline_m
        self._columns = np.arange(lens.width_px, dtype=np.float32)

    def _is_matched(self, rgb: np.ndarray | None) -> np.ndarray:
        """Matching fails where the picture is black or burnt out, and often where it is blank."""
        grey: np.ndarray = np.full(self._noise.shape, 128, np.uint8)
        if rgb is not None:
            grey = cv2.resize(rgb[..., 1], grey.shape[::-1], grey, interpolation=cv2.INTER_AREA)
        detail = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        luck = 3 * cv2.blur(self._noise.deal(), (3, 3))
        matched = (grey > 14) & (grey < 250) & (luck + 0.2 * detail > -0.3)
        if self._stereo.has_projector:
            matched = (grey < 250) & (luck > -2)
        return cv2.resize(matched.view(np.uint8), self._size, interpolation=cv2.INTER_NEAREST) > 0

    def _is_seen_by_both(self, depths_m: np.ndarray) -> np.ndarray:
        """The second eye misses a strip to the left of each near thing, and the left edge."""
        seen_at = self._columns - np.float32(self._shift_px_m) / depths_m
        leftmost_after = np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1]
        return (seen_at <= leftmost_after) & (seen_at >= 0)

    def capture(self, depths_m: np.ndarray, rgb: np.ndarray | None) -> np.ndarray:
        """Depth along the optical axis, with 0 for no reading. Without RGB, all is blank."""
        noise = cv2.resize(self._noise.deal(), self._size) * np.float32(1.5 * self._noise_per_m)
        read_m = np.round((depths_m + noise * depths_m**2) / STEP_M) * np.float32(STEP_M)
        in_range = (read_m > self._stereo.range_m[0]) & (read_m < self._stereo.range_m[1])
        return np.where(
            in_range & self._is_matched(rgb) & self._is_seen_by_both(depths_m), read_m, 0
        )
