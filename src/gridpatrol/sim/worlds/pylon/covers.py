"""Kinds of land: their colours, their fine patterns, and how they take heat."""

from enum import IntEnum

import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.materials import Cover
from gridpatrol.sim.noise import fractal

PATTERN_SIDE = 256


class Kind(IntEnum):
    GRASS = 0
    CROP = 1
    PLOUGHED = 2
    STUBBLE = 3
    ORCHARD = 4
    SCRUB = 5
    PAVED = 6
    WATER = 7


# fmt: off
COLOURS: dict[Kind, list[Vec]] = {
    Kind.GRASS: [(0.07, 0.13, 0.035), (0.13, 0.17, 0.05), (0.2, 0.19, 0.09)],
    Kind.CROP: [(0.06, 0.15, 0.035), (0.12, 0.2, 0.05), (0.15, 0.17, 0.1), (0.33, 0.3, 0.05)],
    Kind.PLOUGHED: [(0.17, 0.11, 0.075), (0.14, 0.13, 0.115), (0.27, 0.16, 0.11),
                    (0.3, 0.24, 0.19)],
    Kind.STUBBLE: [(0.36, 0.29, 0.18), (0.4, 0.36, 0.28), (0.27, 0.2, 0.14)],
    Kind.ORCHARD: [(0.2, 0.16, 0.1), (0.13, 0.16, 0.07), (0.26, 0.19, 0.15)],
    Kind.SCRUB: [(0.17, 0.15, 0.08), (0.25, 0.17, 0.1), (0.1, 0.13, 0.06), (0.3, 0.27, 0.22)],
    Kind.PAVED: [(0.1, 0.1, 0.105), (0.33, 0.32, 0.3), (0.2, 0.2, 0.2), (0.38, 0.31, 0.22)],
    Kind.WATER: [(0.03, 0.05, 0.04), (0.1, 0.12, 0.09), (0.15, 0.14, 0.1), (0.05, 0.08, 0.11)],
}
_HEAT = {  # emissivity, evaporation, storage in W/m2K
    Kind.GRASS: (0.97, 0.6, 3), Kind.CROP: (0.97, 0.7, 2), Kind.PLOUGHED: (0.94, 0.25, 14),
    Kind.STUBBLE: (0.95, 0.35, 6), Kind.ORCHARD: (0.96, 0.5, 7), Kind.SCRUB: (0.96, 0.4, 8),
    Kind.PAVED: (0.92, 0.0, 28), Kind.WATER: (0.98, 0.5, 150),
}
# fmt: on


def _rows(rng: np.random.Generator, count: int, across: bool) -> np.ndarray:
    """Wavering stripes of uneven strength, between -1 and 1 or so."""
    phase = np.linspace(0, 2 * np.pi * count, PATTERN_SIDE, endpoint=False)
    stripes = np.sin(phase + 0.6 * fractal(rng, PATTERN_SIDE, 1.6))
    stripes += 0.6 * rng.standard_normal(PATTERN_SIDE // 4).repeat(4)
    return stripes.T if across else stripes


def _pattern(kind: Kind, rng: np.random.Generator) -> np.ndarray:
    """Changes of brightness, and patches of greenery, about a mean of 128."""
    shade = fractal(rng, PATTERN_SIDE, rng.uniform(0.5, 1.0), lowest=6) * rng.uniform(0.05, 0.13)
    patches = fractal(rng, PATTERN_SIDE, rng.uniform(1.0, 1.6), lowest=rng.uniform(4, 16))
    green = np.clip(2 * patches - rng.uniform(1, 3), 0, 1)
    if kind in (Kind.CROP, Kind.PLOUGHED, Kind.STUBBLE):
        rows = _rows(rng, int(rng.integers(14, 70)), rng.random() < 0.5)
        shade += rng.uniform(0.03, 0.16) * rows
        green = np.clip(-rows, 0, 1) * rng.random() ** 2 + 0.2 * green
    elif kind == Kind.ORCHARD:
        wave = np.sin(np.linspace(0, 2 * np.pi * rng.integers(7, 18), PATTERN_SIDE, endpoint=False))
        green = np.clip(2 * (wave + wave[:, None]) + patches - 1, 0, 1)
        shade -= 0.3 * np.roll(green, 3, axis=0) * (1 - green)
    elif kind == Kind.SCRUB:
        shade *= 1.5
    elif kind in (Kind.PAVED, Kind.WATER):
        shade, green = shade * (0.35 if kind == Kind.PAVED else 0.1), 0 * green
    pattern = 1 + shade[..., None] + (green - green.mean())[..., None] * (-0.36, -0.12, -0.42)
    return np.clip(128 * pattern, 20, 255).astype(np.uint8)


def draw_covers(rng: np.random.Generator) -> tuple[Cover, ...]:
    return tuple(Cover(_pattern(kind, rng), *_HEAT[kind], kind == Kind.WATER) for kind in Kind)
