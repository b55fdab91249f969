"""What gets between a camera and the scene: dirt and drops on its lens, and falling rain."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.compute.lanes import lerp, to_float, to_int, where
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.sensors.noise import random_bits, substream
from gridpatrol.sim.sensors.shots import ShotRecord

DIRT_OPACITY = 0.85
DROP_RADIUS_SHARES = 0.02, 0.07  # of the picture's height
DROP_MAGNIFICATION = -2.5  # a drop shows what is round it, small and upside down
DROP_OPACITY = {"visible": 0.25, "thermal": 0.9}  # water is opaque to the infrared
STREAK_PX = 28.0  # how long a falling drop's streak is, in a picture 256 px high
STREAK_OPACITY, STREAK_SLANT = 0.3, 0.15


class Soiling(NamedTuple):
    overlays: np.ndarray  # each view's `lens_overlay`; one pixel high if every lens is clean
    streak_shares: np.ndarray
    height_px: int


def _dirt(lens: Intrinsics, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give the opacity of smudges that cover some share of the picture."""
    smudges = cv2.resize(
        fractal(rng, 64, 1.6, lowest=5),
        (lens.width_px, lens.height_px),
        interpolation=cv2.INTER_CUBIC,
    )
    edge = np.quantile(smudges[::3, ::3], 1 - share)
    return DIRT_OPACITY * np.clip(0.5 + 0.9 * (smudges - edge), 0, 1)


def _drops(lens: Intrinsics, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give, for each pixel, whether a drop lies on it, and where that bends its ray: x and y."""
    size = np.array([lens.width_px, lens.height_px])
    planes, wanted = (
        np.zeros((3, *size[::-1]), np.float32),
        -math.log(1 - min(share, 0.99)) * size.prod(),
    )
    while wanted > 0:
        centre, radius = rng.uniform(0, size), lens.height_px * rng.uniform(*DROP_RADIUS_SHARES)
        (left, top), (right, bottom) = np.clip(
            [centre - radius, centre + radius + 1], 0, size
        ).astype(int)
        offsets = np.mgrid[top:bottom, left:right][::-1] - centre[:, None, None]
        is_wet = np.hypot(*offsets) < radius
        bent = np.concatenate([[is_wet], (DROP_MAGNIFICATION - 1) * offsets])
        np.copyto(planes[:, top:bottom, left:right], bent, where=is_wet)
        wanted -= max(is_wet.sum(), 1)
    return planes


def lens_overlay(
    lens: Intrinsics, band: str, dirt: float, drops: float, rng: np.random.Generator
) -> np.ndarray:
    """Give three planes: the lens's opacity, and how far its drops shift each ray in x and y."""
    dirt_rng, drops_rng = rng.spawn(2)
    planes = _drops(lens, drops, drops_rng)
    planes[0] = cv2.GaussianBlur(planes[0], (0, 0), lens.height_px / 200) * DROP_OPACITY[band]
    if dirt:
        planes[0] += (1 - planes[0]) * _dirt(lens, dirt, dirt_rng)
    return planes


def streak_share(rain_mm_h: float) -> float:
    """Give the share of a picture that the nearest falling drops streak."""
    return min(0.012 * rain_mm_h**0.63, 0.3)


def soiled(
    radiance: float, cover: tuple[float, float], rain_radiance: float, dirt_radiance: float
) -> float:
    """Put the rain's streak, and then what lies on the lens, over a pixel."""
    return lerp(lerp(radiance, rain_radiance, cover[0]), dirt_radiance, cover[1])


def cover_at(soiling: Soiling, shot: ShotRecord, view: int, y: int, x: int) -> tuple[float, float]:
    """Give the opacity at a pixel of the rain's streaks, and of what lies on the lens."""
    opacity = 0.0
    if soiling.overlays.shape[2] > 1:
        opacity = soiling.overlays[view, 0, y][x]
    return _streak_opacity(shot, soiling.streak_shares[view], soiling.height_px, y, x), opacity


def _streak_opacity(shot: ShotRecord, share: float, height_px: int, y: int, x: int) -> float:
    """Streaks lie in slanted columns, each cut into lengths at its own random phase."""
    if share == 0.0:
        return 0.0
    zoom, seed = 256.0 / to_float(height_px), substream(shot["seed"], 7)
    column = to_int((to_float(x) + STREAK_SLANT * to_float(y)) * min(zoom, 1.0))
    along = to_float(y) * zoom / STREAK_PX + to_float(random_bits(seed, 0, column) & 255) / 256.0
    length = to_int(along)
    is_streak = to_float(random_bits(seed, length + 1, column) & 65535) < 65536.0 * share
    middle = 2.0 * (along - to_float(length)) - 1.0
    return where(is_streak, STREAK_OPACITY * (1.0 - middle * middle), 0.0)
