"""Kinds of ground: their colours, their fine patterns, and how they take heat."""

from enum import IntEnum

import cv2
import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.materials import Cover
from gridpatrol.sim.noise import fractal

PATTERN_SIDE = 256
_GREEN_AND_DRY = (-0.27, 0.36), (-0.07, 0.24), (-0.33, 0.25)  # changes in red, green and blue


class Kind(IntEnum):
    GRASS = 0
    CROP = 1
    PLOUGHED = 2
    STUBBLE = 3
    ORCHARD = 4
    SCRUB = 5
    WOOD = 6
    GRAVEL = 7
    SNOW = 8
    PAVED = 9
    WATER = 10


# fmt: off
COLOURS: dict[Kind, list[Vec]] = {
    Kind.GRASS: [(0.07, 0.13, 0.035), (0.13, 0.17, 0.05), (0.2, 0.19, 0.09)],
    Kind.CROP: [(0.06, 0.15, 0.035), (0.12, 0.2, 0.05), (0.15, 0.17, 0.1), (0.33, 0.3, 0.05)],
    Kind.PLOUGHED: [(0.17, 0.11, 0.075), (0.14, 0.13, 0.115), (0.27, 0.16, 0.11),
                    (0.3, 0.24, 0.19)],
    Kind.STUBBLE: [(0.36, 0.29, 0.18), (0.4, 0.36, 0.28), (0.27, 0.2, 0.14)],
    Kind.ORCHARD: [(0.2, 0.16, 0.1), (0.13, 0.16, 0.07), (0.26, 0.19, 0.15)],
    Kind.SCRUB: [(0.17, 0.15, 0.08), (0.25, 0.17, 0.1), (0.1, 0.13, 0.06), (0.3, 0.27, 0.22)],
    Kind.WOOD: [(0.11, 0.08, 0.04), (0.06, 0.07, 0.03), (0.19, 0.135, 0.07), (0.12, 0.1, 0.07)],
    Kind.GRAVEL: [(0.3, 0.29, 0.27), (0.36, 0.17, 0.09), (0.35, 0.29, 0.21), (0.15, 0.1, 0.08)],
    Kind.SNOW: [(0.72, 0.75, 0.78)],
    Kind.PAVED: [(0.1, 0.1, 0.105), (0.33, 0.32, 0.3), (0.2, 0.2, 0.2), (0.38, 0.31, 0.22)],
    Kind.WATER: [(0.03, 0.05, 0.04), (0.1, 0.12, 0.09), (0.15, 0.14, 0.1), (0.05, 0.08, 0.11)],
}
_HEAT = {  # emissivity, the share of sunlight that does not become heat, storage in W/m2K
    Kind.GRASS: (0.97, 0.6, 3), Kind.CROP: (0.97, 0.7, 2), Kind.PLOUGHED: (0.94, 0.25, 14),
    Kind.STUBBLE: (0.95, 0.35, 6), Kind.ORCHARD: (0.96, 0.5, 7), Kind.SCRUB: (0.96, 0.4, 8),
    Kind.WOOD: (0.97, 0.65, 10), Kind.GRAVEL: (0.92, 0.1, 18), Kind.SNOW: (0.98, 1.0, 0),
    Kind.PAVED: (0.92, 0.0, 28), Kind.WATER: (0.98, 0.5, 150),
}
# fmt: on


class Noise:
    """Three tiles of fractal noise, from which a land mixes all of its patterns and textures."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        slopes = (0.1, 6), (0.85, 6), (1.5, rng.uniform(3, 12))
        self._tiles = [fractal(rng, PATTERN_SIDE, slope, lowest) for slope, lowest in slopes]

    def mixed(self, grain: float, mottle: float, patches: float) -> np.ndarray:
        """Give a seamless tile with a mean of 0, and these deviations from fine to coarse."""
        total = np.zeros((PATTERN_SIDE, PATTERN_SIDE), np.float32)
        for weight, tile in zip((grain, mottle, patches), self._tiles, strict=True):
            if weight:
                total += weight * np.roll(tile, self.rng.integers(PATTERN_SIDE, size=2), (0, 1))
        return total

    def strokes(self, count: int, steps: int, step_px: float) -> np.ndarray:
        """Give a tile of wandering lines, such as cracks or twigs, from 0 to 1."""
        turns = self.rng.uniform(0, 7, (count, 1)) + self.rng.normal(0, 0.55, (count, steps))
        paths = step_px * np.dstack([np.cos(turns), np.sin(turns)]).cumsum(axis=1)
        paths += self.rng.uniform(0, PATTERN_SIDE, (count, 1, 2))
        tile = np.zeros((PATTERN_SIDE, PATTERN_SIDE), np.uint8)
        cv2.polylines(tile, list(paths.astype(np.int32)), False, (255,), 1, cv2.LINE_AA)
        return tile / np.float32(255)


def _rows(noise: Noise) -> np.ndarray:
    """Wavering stripes of uneven strength, between -1 and 1 or so."""
    rng = noise.rng
    phase = np.linspace(0, 2 * np.pi * rng.integers(14, 70), PATTERN_SIDE, False, dtype="f4")
    stripes = np.sin(phase + noise.mixed(0, 0, 0.6))
    stripes += 0.6 * rng.standard_normal(PATTERN_SIDE // 4).repeat(4)
    return stripes.T if rng.random() < 0.5 else stripes


def _pattern(kind: Kind, noise: Noise) -> np.ndarray:
    """Changes of brightness, and patches of greenery, about a mean of 128."""
    rng = noise.rng
    shade = noise.mixed(rng.uniform(0.04, 0.14), rng.uniform(0.04, 0.1), 0)
    patches = noise.mixed(0.45, 0.4, 0.8)
    green = np.clip(rng.uniform(0.7, 2) * (patches - rng.uniform(-0.3, 1.4)), 0, 1)
    if kind in (Kind.CROP, Kind.PLOUGHED, Kind.STUBBLE):
        rows = _rows(noise)
        shade += rng.uniform(0.03, 0.16) * rows
        green = np.clip(-rows, 0, 1) * rng.random() ** 2 + 0.2 * green
    elif kind == Kind.ORCHARD:
        wave = np.sin(np.linspace(0, 2 * np.pi * rng.integers(7, 18), PATTERN_SIDE, endpoint=False))
        green = np.clip(2 * (wave + wave[:, None]) + patches - 1, 0, 1)
        shade -= 0.3 * np.roll(green, 3, axis=0) * (1 - green)
    elif kind in (Kind.SCRUB, Kind.WOOD):
        shade = 1.5 * shade + rng.uniform(0.1, 0.6) * noise.strokes(150, 4, 3.0)
        shade -= rng.uniform(0.1, 0.5) * noise.strokes(150, 4, 3.0)
    elif kind == Kind.SNOW:
        shade, green = 0.2 * shade - 0.6 * np.clip(2 * patches - 2, 0, 1), 0 * green
    elif kind != Kind.GRASS:
        strength = {Kind.GRAVEL: 0.9, Kind.PAVED: 0.35, Kind.WATER: 0.1}[kind]
        shade, green = strength * shade, 0.4 * (kind == Kind.GRAVEL) * green
    green = green.astype(np.float32)
    dry = green.mean() * (1 - green)  # so that the pattern's mean stays near 128
    channels = [1 + shade + lush * green + pale * dry for lush, pale in _GREEN_AND_DRY]
    return np.clip(128 * cv2.merge(channels), 20, 255).astype(np.uint8)


def draw_covers(noise: Noise) -> tuple[Cover, ...]:
    return tuple(Cover(_pattern(kind, noise), *_HEAT[kind], kind == Kind.WATER) for kind in Kind)
