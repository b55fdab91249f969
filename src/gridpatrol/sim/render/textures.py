"""All of a world's textures in one array with their mipmaps, and the one sampler that reads it."""

from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.compute.kernels import clamp
from gridpatrol.compute.lanes import float_bits, floor, lerp, load2, load4, to_float, to_int

LEVELS = 11
Texel = tuple[float, float, float, float]  # each channel from 0 to 255
_EVEN_BYTES = 0x00FF00FF


class Textures(NamedTuple):
    texels: np.ndarray  # int32, a byte to a channel: every level of every texture, row after row
    levels: np.ndarray  # int32, four to a level: its first texel, width, height and row length


class TextureAtlas:
    """Each level has a border of one texel, so that a sampler need never wrap or clamp."""

    def __init__(self) -> None:
        self._planes: list[np.ndarray] = []
        self._levels: list[tuple[int, int, int, int]] = []
        self._count = 0

    def add(
        self, pixels: np.ndarray, repeats: bool, levels: int = LEVELS, shrink: int = cv2.INTER_AREA
    ) -> int:
        """Add a uint8 picture of one, three or four channels, and give its number."""
        conversions = {1: cv2.COLOR_GRAY2RGBA, 3: cv2.COLOR_RGB2RGBA}
        if (channels := np.atleast_3d(pixels).shape[2]) in conversions:
            pixels = cv2.cvtColor(pixels, conversions[channels])
        border = cv2.BORDER_WRAP if repeats else cv2.BORDER_REPLICATE
        for _ in range(levels):
            height, width = pixels.shape[:2]
            self._planes.append(cv2.copyMakeBorder(pixels, 1, 1, 1, 1, border).view("<i4").ravel())
            self._levels.append((self._count, width, height, width + 2))
            self._count += len(self._planes[-1])
            pixels = cv2.resize(
                pixels, (max(width // 2, 1), max(height // 2, 1)), interpolation=shrink
            )
        self._levels += [self._levels[-1]] * (LEVELS - levels)
        return len(self._levels) // LEVELS - 1

    def packed(self) -> Textures:
        return Textures(np.concatenate(self._planes), np.array(self._levels, np.int32).ravel())


def level_for(footprint_texels: float) -> int:
    """Give the level whose texel is at most as large as a footprint, and over half as large."""
    return min(max((float_bits(footprint_texels) >> 23) - 127, 0), LEVELS - 1)


def repeated(coordinate: float) -> float:
    return coordinate - floor(coordinate)


def _locate(
    textures: Textures, texture: int, level: int, u: float, v: float
) -> tuple[int, int, float, float]:
    """Give a level's first texel and row length, and the column and row of (u, v) in it."""
    first, width, height, pitch = load4(textures.levels, (texture * LEVELS + level) * 4, 0)
    x, y = clamp(u, 0.0, 1.0) * to_float(width), clamp(v, 0.0, 1.0) * to_float(height)
    return first, pitch, x + 0.5, y + 0.5


def nearest(textures: Textures, texture: int, level: int, u: float, v: float) -> int:
    """Give the first channel of the texel at (u, v), which run from 0 to 1."""
    first, pitch, x, y = _locate(textures, texture, level, u, v)
    return textures.texels[first + to_int(y + 0.499) * pitch + to_int(x + 0.499)] & 255


def _along_row(texels: np.ndarray, index: int, share: int) -> Texel:
    """Blend two neighbours, two channels to a multiplication. The result is 256 times too large."""
    left, right = load2(texels, index, 0)
    even = (left & _EVEN_BYTES) * (256 - share) + (right & _EVEN_BYTES) * share
    odd = ((left >> 8) & _EVEN_BYTES) * (256 - share) + ((right >> 8) & _EVEN_BYTES) * share
    return (
        to_float(even & 0xFFFF),
        to_float(odd & 0xFFFF),
        to_float((even >> 16) & 0xFFFF),
        to_float((odd >> 16) & 0xFFFF),
    )


def bilinear(textures: Textures, texture: int, level: int, u: float, v: float) -> Texel:
    """Sample a texture at (u, v), which run from 0 to 1."""
    first, pitch, x, y = _locate(textures, texture, level, u, v)
    fine_x, row = to_int(x * 256.0), to_int(y)
    index, below = first + row * pitch + (fine_x >> 8), y - to_float(row)
    upper = _along_row(textures.texels, index, fine_x & 255)
    lower = _along_row(textures.texels, index + pitch, fine_x & 255)
    return (
        lerp(upper[0], lower[0], below) / 256.0,
        lerp(upper[1], lower[1], below) / 256.0,
        lerp(upper[2], lower[2], below) / 256.0,
        lerp(upper[3], lower[3], below) / 256.0,
    )


def four_taps(plane: np.ndarray, pitch: int, x: float, y: float) -> tuple[Texel, float, float]:
    """Give the four values round a place on a flat plane, and how far between them it lies."""
    column, row = to_int(x), to_int(y)
    upper, lower = load2(plane, row * pitch + column, 0), load2(plane, row * pitch + column, pitch)
    return upper + lower, x - to_float(column), y - to_float(row)


def sample_plane(plane: np.ndarray, pitch: int, x: float, y: float) -> float:
    """Interpolate a flat float plane. The place must lie before its last row and column."""
    taps, right, below = four_taps(plane, pitch, x, y)
    return lerp(lerp(taps[0], taps[1], right), lerp(taps[2], taps[3], right), below)
