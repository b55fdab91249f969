"""Materials' pictures, packed with their halvings so that print stays steady at any distance."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.compute.kernels import clamp, inlined, load, mix, mul, scale
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.scene import Texture

LEVELS = 6


class Textures(NamedTuple):
    texels: np.ndarray  # every level of every picture, row after row
    levels: np.ndarray  # pictures x LEVELS: first texel, width, height


def pack(pictures: Sequence[Texture]) -> Textures:
    planes, levels, first = [np.zeros((0, 3), np.uint8)], [], 0
    for picture in pictures:
        plane = picture.pixels
        for _ in range(LEVELS):
            height, width = plane.shape[:2]
            planes.append(plane.reshape(-1, 3))
            levels.append((first, width, height))
            first += width * height
            half = max(width // 2, 2), max(height // 2, 2)
            plane = cv2.resize(plane, half, interpolation=cv2.INTER_AREA)
    return Textures(np.concatenate(planes), np.array(levels, np.int64).reshape(-1, LEVELS, 3))


@inlined
def albedo_at(
    textures: Textures, picture: int, across: float, down: float, footprint: float
) -> Vec:
    """`footprint` is how many of the full picture's texels a pixel spans."""
    level = 0
    while footprint > 1.7 and level < LEVELS - 1:
        level, footprint = level + 1, footprint / 2
    sizes = textures.levels[picture, level]
    width, height = sizes[1], sizes[2]
    x = clamp(across * width - 0.5, 0, width - 1.001)
    y = clamp(down * height - 0.5, 0, height - 1.001)
    column, row = int(x), int(y)
    above = np.uint64(sizes[0] + row * width + column)
    below, one = above + np.uint64(width), np.uint64(1)
    upper = mix(load(textures.texels[above]), load(textures.texels[above + one]), x - column)
    lower = mix(load(textures.texels[below]), load(textures.texels[below + one]), x - column)
    root = scale(mix(upper, lower, y - row), 1 / 255)
    return mul(root, root)
