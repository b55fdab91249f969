"""Rendering a large picture tile by tile, so that the renderer's buffers stay small."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.sim.render.renderer import Poses, Renderer

MAX_TILE_PX = 512


class LargeRendering(NamedTuple):
    """One view of one world, on the host."""

    packed_colours: np.ndarray  # 3 x height x width: the upper half of each float32, as bfloat16
    labels: np.ndarray
    instances: np.ndarray

    def colours(self, rows: slice) -> np.ndarray:
        """Give some rows of the three planes, in cd/m2."""
        words = self.packed_colours[:, rows].astype(np.uint32)
        return np.left_shift(words, 16, out=words).view(np.float32)


def tile_size_px(lens: Intrinsics) -> tuple[int, int]:
    """Choose a size that divides a picture evenly."""
    sides = lens.width_px, lens.height_px
    width, height = (math.ceil(side / math.ceil(side / MAX_TILE_PX)) for side in sides)
    return width, height


def render_in_tiles(
    renderer: Renderer, camera: Camera, poses: Poses, tile_px: tuple[int, int]
) -> LargeRendering:
    """Render a pinhole's view on the CPU. The renderer keeps buffers for each size of tile."""
    lens, shape = camera.lens, (camera.lens.height_px, camera.lens.width_px)
    whole = LargeRendering(
        np.empty((3, *shape), np.uint16), np.empty(shape, np.uint8), np.empty(shape, np.int32)
    )
    for top, left in product(range(0, shape[0], tile_px[1]), range(0, shape[1], tile_px[0])):
        seen = renderer.render([replace(camera, lens=lens.cropped((left, top), tile_px))], [poses])
        assert seen.colours is not None
        tiles = seen.colours[0].view(np.uint32), seen.labels[0], seen.instances[0]
        np.right_shift(tiles[0], 16, out=tiles[0])
        for planes, tile in zip(whole, tiles, strict=True):
            place = planes[..., top : top + tile_px[1], left : left + tile_px[0]]
            place[:] = tile[..., : place.shape[-2], : place.shape[-1]]
    return whole
