"""A user's orthophoto as the ground: its colours, and the covers that they suggest."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.sim.ground import Ground, Orthophoto
from gridpatrol.sim.worlds.land.covers import Kind
from gridpatrol.storage.geotiff import with_square_pixels
from gridpatrol.storage.images import read_rgba

MIN_SIDE_PX, MAX_SIDE_PX = 256, 3072  # a picture is resized to within these
FEATHER_SHARE = 0.02  # of its side, over which its edge fades into the fields round it
MAP_SIDES = 3  # the map that repeats is at least so many times as wide as the photo


def _is_collar(rgba: np.ndarray) -> np.ndarray:
    """Find the pure black or white that fills the corners of a photo which was turned or cut."""
    is_blank = (rgba[..., :3].max(axis=2) <= 1) | (rgba[..., :3].min(axis=2) == 255)
    regions = cv2.connectedComponents(is_blank.view(np.uint8))[1]
    is_collar = is_blank & np.isin(regions, regions[[0, 0, -1, -1], [0, -1, 0, -1]])
    return is_collar & (is_collar.mean() < 0.45)  # or else it is the picture itself


def _covers(colours: np.ndarray) -> np.ndarray:
    """Guess what covers the ground from its colour, for its temperature and its fine pattern."""
    hue, saturation, value = cv2.split(cv2.cvtColor(cv2.blur(colours, (3, 3)), cv2.COLOR_RGB2HSV))
    is_green, is_blue = (hue >= 28) & (hue < 85), (hue >= 85) & (hue < 130)
    guesses = {
        Kind.PAVED: saturation < 32,
        Kind.WOOD: is_green & (value < 70),
        Kind.GRASS: is_green,
        Kind.WATER: is_blue & (saturation > 70),
        Kind.GRAVEL: hue >= 85,
        Kind.STUBBLE: value > 150,
    }
    return np.select(list(guesses.values()), list(guesses), Kind.SCRUB).astype(np.uint8)


def read_orthophoto(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give a square's colours, covers and weights from 0 to 1. Its rows run north."""
    return _read_orthophoto(path, path.stat().st_mtime_ns)


@lru_cache(2)
def _read_orthophoto(path: Path, _: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rgba = with_square_pixels(read_rgba(path), path)
    side = int(np.clip(max(rgba.shape[:2]), MIN_SIDE_PX, MAX_SIDE_PX))
    zoom = side / max(rgba.shape[:2])
    height, width = (max(round(zoom * count), 1) for count in rgba.shape[:2])
    rgba = cv2.resize(rgba, (width, height), interpolation=cv2.INTER_AREA)[::-1].copy()
    rgba[_is_collar(rgba), 3] = 0
    if not (rgba[..., 3] > 127).any():
        raise InputError(f"{path}: this orthophoto is wholly transparent.")
    spare = [((side - count) // 2, (side - count + 1) // 2) for count in (height, width)]
    rgba = np.pad(rgba, (*spare, (0, 0)))
    inside_px = cv2.distanceTransform(np.pad(rgba[..., 3] > 127, 1).view(np.uint8), cv2.DIST_L2, 3)
    colours = rgba[..., :3].copy()
    return colours, _covers(colours), (inside_px[1:-1, 1:-1] / (FEATHER_SHARE * side)).clip(0, 1)


def orthophoto_summary(path: Path, side_m: float) -> str:
    """Say how much ground a photo covers, without its gaps."""
    weights = read_orthophoto(path)[2]
    east_m, north_m = (side_m * weights.any(axis=axis).mean() for axis in (0, 1))
    return f"{east_m:.0f} m west to east by {north_m:.0f} m"


def with_orthophoto(fields: Ground, path: Path, side_m: float) -> Ground:
    """Lay a photo over a map of fields, with north up."""
    colours, covers, weights = read_orthophoto(path)
    map_m, texels = max(fields.side_m, MAP_SIDES * side_m), len(fields.colours)
    zoom = side_m / len(colours) * texels / map_m
    shift = (texels - 1) / 2 - zoom * (len(colours) - 1) / 2
    to_map, size = np.array([(zoom, 0, shift), (0, zoom, shift)]), weights.shape
    around = cv2.warpAffine(
        fields.colours, to_map, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    under = cv2.warpAffine(fields.cover_map, to_map, size, flags=cv2.WARP_INVERSE_MAP)
    covers = np.where(weights > 0.5, covers, under)
    cover_map = cv2.warpAffine(
        covers,
        to_map,
        (texels, texels),
        fields.cover_map.copy(),
        cv2.INTER_NEAREST,
        cv2.BORDER_TRANSPARENT,
    )
    photo = Orthophoto(cv2.blendLinear(colours, around, weights, 1 - weights), covers, side_m)
    return replace(fields, cover_map=cover_map, side_m=map_m, yaw_rad=0.0, photo=photo)
