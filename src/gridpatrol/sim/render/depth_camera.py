"""Stereo depth cameras, after the RealSense D405 and D435."""

from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.sim.render.noise_pool import NoisePool

MATCHING_FOCAL_PX = 447.0  # it matches at its own resolution, whatever size it delivers
DISPARITY_NOISE_PX = 0.08
STEP_M = 1e-4
BLOCK_PX = 4  # errors are shared over about a matching window
# Contrast falls faster than shot noise, so under this grey level errors grow as one over the level.
DARK_GREY, BURNT_GREY = 110, 250
_WEAKNESS = np.maximum(DARK_GREY / np.maximum(np.arange(256), 1), 1).astype(np.float32)
# A window matches if these and a unit Gaussian add up to over 0.
BLANK_SCORE, MAX_TEXTURE, DOTS_TEXTURE = 0.3, 2.5, 1.7
DARK_PENALTY = 2.5  # for each multiple of the usual error


@dataclass(frozen=True)
class Stereo:
    range_m: tuple[float, float]
    baseline_m: float
    has_projector: bool  # whose dots give blank and dark surfaces something to match


WRIST_STEREO = Stereo((0.07, 1.5), 0.018, has_projector=False)
NAVIGATION_STEREO = Stereo((0.2, 8.0), 0.05, has_projector=True)


def expected_grey(albedo: float) -> int:
    """The grey level of glossy plastic, where the exposure is set for a grey door."""
    sheen, door = 0.03, 0.45
    return round(140 * min((albedo + sheen) / door, 1) ** (1 / 2.2))


class DepthCamera:
    def __init__(
        self, lens: Intrinsics, stereo: Stereo, noise_scale: float, rng: np.random.Generator
    ) -> None:
        self._stereo = stereo
        self._size = lens.width_px, lens.height_px
        self._noise = NoisePool((lens.height_px // BLOCK_PX, lens.width_px // BLOCK_PX), rng)
        self._noise_per_m = (
            noise_scale * DISPARITY_NOISE_PX / (MATCHING_FOCAL_PX * stereo.baseline_m)
        )
        self._shift_px_m = lens.focal_px * stereo.baseline_m
        self._columns = np.arange(lens.width_px, dtype=np.float32)

    def _is_matched(self, grey: np.ndarray, weakness: np.ndarray) -> np.ndarray:
        """Matching fails where the picture is burnt out, and often where it is blank or dark."""
        blocks = cv2.resize(grey, self._noise.shape[::-1], interpolation=cv2.INTER_AREA)
        detail = cv2.morphologyEx(blocks, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        texture = np.minimum(np.float32(0.2) * detail, MAX_TEXTURE)
        if self._stereo.has_projector:
            texture[:] = DOTS_TEXTURE
        luck = 3 * cv2.blur(self._noise.deal(), (3, 3))
        score = np.where(blocks < BURNT_GREY, luck + texture + BLANK_SCORE, -np.inf)
        score = cv2.resize(score, self._size, interpolation=cv2.INTER_NEAREST)
        return score > DARK_PENALTY * (weakness - 1)

    def _is_seen_by_both(self, depths_m: np.ndarray) -> np.ndarray:
        """The second eye misses a strip to the left of each near thing, and the left edge."""
        seen_at = self._columns - np.float32(self._shift_px_m) / depths_m
        leftmost_after = np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1]
        return (seen_at <= leftmost_after) & (seen_at >= 0)

    def capture(self, depths_m: np.ndarray, grey: np.ndarray) -> np.ndarray:
        """Depth along the optical axis, with 0 for no reading. `grey` is the picture, in 8 bits."""
        weakness = cv2.LUT(grey, _WEAKNESS)
        noise = cv2.resize(self._noise.deal(), self._size) * np.float32(1.5 * self._noise_per_m)
        read_m = np.round((depths_m + noise * weakness * depths_m**2) / STEP_M) * np.float32(STEP_M)
        in_range = (read_m > self._stereo.range_m[0]) & (read_m < self._stereo.range_m[1])
        return np.where(
            in_range & self._is_matched(grey, weakness) & self._is_seen_by_both(depths_m), read_m, 0
        )
