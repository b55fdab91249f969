"""Made-up detail for the background of a training crop, of the kinds that real land has.

A render's land is smoother than a photograph's. A network that has seen no other takes any
sharp streak for steel, so this paints branches, kerbs, markings, ribs and leaves behind the tower.
"""

import math
from collections.abc import Iterable

import cv2
import numpy as np

SUBPIXEL_BITS = 4


def _colours(canvas: np.ndarray, count: int, rng: np.random.Generator) -> list[list[float]]:
    """Draw colours round the canvas's own, which differ more in lightness than in hue."""
    lightness = rng.normal(0, rng.uniform(10, 60), (count, 1))
    hue = rng.normal(0, rng.uniform(2, 20), (count, 3))
    return (cv2.mean(canvas)[:3] + lightness + hue).tolist()


def _stroke(
    canvas: np.ndarray, paths: Iterable[np.ndarray], colour: list[float], width_px: float
) -> None:
    fixed = [(path * 2**SUBPIXEL_BITS).astype(np.int32) for path in paths]
    cv2.polylines(canvas, fixed, False, colour, max(round(width_px), 1), cv2.LINE_AA, SUBPIXEL_BITS)


def _pale_or_dark(rng: np.random.Generator) -> list[float]:
    level = rng.uniform(150, 270) if rng.random() < 0.55 else rng.uniform(0, 70)
    return (level + rng.normal(0, 12, 3)).tolist()


def _heading(angles_rad: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angles_rad), np.sin(angles_rad)], axis=-1)


def _paint_patches(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint overlapping polygons of many sizes: fields, roofs, cars and hard shadows."""
    count = int(rng.integers(4, 12 + len(canvas)))
    sizes = np.sort(1.5 / rng.uniform(0.02, 1, count) ** rng.uniform(0.7, 1.25))[::-1]
    corners = rng.normal(0, 1, (count, 4, 2))
    if rng.random() < 0.5:  # buildings and cars share two directions
        corners = rng.uniform(0.2, 1.5, (count, 1, 2)) * ((1, 1), (1, -1), (-1, -1), (-1, 1))
        corners = corners @ _heading(rng.uniform(0, math.tau) + np.array([0, rng.uniform(0.7, 2)]))
    outlines = rng.uniform(0, len(canvas), (count, 1, 2)) + corners * sizes[:, None, None]
    for outline, colour in zip(outlines, _colours(canvas, count, rng), strict=True):
        cv2.fillConvexPoly(canvas, outline.astype(np.int32), colour, cv2.LINE_AA)


def _paint_leaves(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint clumps of short strokes: foliage, needles, stubble and litter."""
    side_px, length_px, lean_rad = len(canvas), rng.uniform(0.6, 5), rng.uniform(0, math.pi)
    clumps = rng.uniform(0, side_px, (side_px // 8, 2))
    count = int(rng.uniform(0.002, 0.02) * side_px**2 / length_px**0.5)
    for colour in _colours(canvas, 4, rng):
        starts = rng.choice(clumps, count) + rng.normal(0, rng.uniform(3, 16), (count, 2))
        steps = length_px * _heading(rng.normal(lean_rad, rng.choice([0.25, 3]), count))
        strokes = np.stack([starts, starts + steps], axis=1).astype(np.int32)
        cv2.polylines(canvas, list(strokes), False, colour, int(rng.integers(1, 3)))


def _paint_branches(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint bare trees, or their shadows: crooked limbs that fork and grow thinner."""
    count, colour = rng.integers(1, 3 + len(canvas) // 40), _pale_or_dark(rng)
    tips = rng.uniform(-0.2, 1.2, (count, 2)) * len(canvas)
    angles_rad = rng.normal(rng.uniform(0, math.tau), 0.4, count)
    width_px, crook_rad = 9 ** rng.random(), rng.uniform(0.05, 0.35)
    length_px = rng.uniform(14, 30) * width_px**0.6
    for _ in range(rng.integers(3, 6)):
        turns = angles_rad[:, None] + rng.normal(0, crook_rad, (len(tips), 5)).cumsum(axis=1)
        steps = _heading(turns) * length_px / 4 * np.minimum(np.arange(5), 1)[:, None]
        limbs = tips[:, None] + steps.cumsum(axis=1)
        _stroke(canvas, limbs, colour, width_px)
        if width_px > 2:  # the side that is in shade
            _stroke(canvas, limbs + width_px / 4, [0.5 * level for level in colour], width_px / 3)
        tips = np.concatenate([limbs[:, -1], limbs[:, 2]])
        angles_rad = np.tile(turns[:, -1], 2) + rng.normal(0, 0.55, len(tips))
        width_px, length_px = 0.62 * width_px, 0.72 * length_px


def _paint_road(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint a straight or curved band with kerbs and markings, which may as well be a wall."""
    side_px, along_px = len(canvas), np.linspace(-1, 1, 17)[:, None] * len(canvas)
    turns = rng.uniform(0, math.tau) + along_px[:, 0] * rng.normal(0, 0.008) * rng.integers(2)
    path, across = _heading(turns).cumsum(axis=0) * side_px / 8, _heading(turns + math.pi / 2)
    path += rng.uniform(0, side_px, 2) - path[8]
    half_px = rng.uniform(4, 45)
    _stroke(canvas, [path], [rng.uniform(30, 210)] * 3, 2 * half_px)
    for offset_px in (-half_px, half_px, *rng.uniform(-half_px, half_px, rng.integers(3))):
        line, width_px = path + offset_px * across, 7 ** rng.random()
        dashes = np.split(line[:16], 8) if rng.random() < 0.2 else [line]
        _stroke(canvas, [line + rng.normal(0, 1, 2) * width_px / 2], [rng.uniform(0, 90)] * 3, 1)
        _stroke(canvas, dashes, _pale_or_dark(rng), width_px)


def _paint_rows(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint even rows of bars: parking bays, fence posts, windows, ribs and furrows."""
    angle_rad, pitch_px = rng.uniform(0, math.tau), 3 * 10 ** rng.random()
    along, bar = _heading(angle_rad + np.array([0, rng.normal(math.pi / 2, 0.35)]))
    bar, colour = bar * pitch_px * rng.uniform(0.7, 9), _pale_or_dark(rng)
    places = np.arange(rng.integers(4, 24))[:, None] * pitch_px * along
    places += rng.uniform(0, len(canvas), 2) - places.mean(axis=0)
    width_px = pitch_px * rng.uniform(0.03, 0.3)
    for row in range(rng.integers(1, 4)):
        starts = places + row * 1.4 * bar
        _stroke(canvas, np.stack([starts, starts + bar], axis=1), colour, width_px)
        if rng.random() < 0.5:
            _stroke(canvas, [starts[[0, -1]]], colour, width_px)


def _paint_dapples(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Paint ragged blots: a crown against the sky, or its shade on the ground."""
    side_px = len(canvas)
    cells = np.ceil(side_px / rng.uniform(10, 60, 2)).astype(int)
    blots = cv2.resize(rng.standard_normal(cells + 1, np.float32), (side_px, side_px))
    blots += grain((side_px, side_px), rng) * rng.uniform(0.1, 0.8)
    is_inside = blots > rng.uniform(-0.3, 0.9)
    canvas[is_inside] = canvas[is_inside] * rng.uniform(0.05, 0.6, 3).clip(
        max=rng.uniform(0.1, 0.5)
    )


_PAINTERS = (
    (_paint_patches, 0.45),
    (_paint_road, 0.3),
    (_paint_rows, 0.25),
    (_paint_leaves, 0.4),
    (_paint_dapples, 0.25),
    (_paint_branches, 0.3),
)


def grain(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Draw noise at a fine and a coarser scale, with a deviation of about one."""
    noise = np.zeros(shape, np.float32)
    for cell_px in (rng.uniform(1, 2.5), rng.uniform(2.5, 12)):
        cells = np.ceil(np.divide(shape, cell_px * np.exp(rng.normal(0, 0.25, 2)))).astype(int)
        layer = rng.standard_normal(cells, np.float32) * np.float32(rng.random())
        noise += cv2.resize(layer, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return noise


def add_clutter(rgb: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Paint some kinds of detail behind everything that is labelled."""
    tint = np.clip(cv2.mean(rgb)[:3] + rng.normal(0, 12, 3), 0, 255).astype(np.uint8)
    canvas = np.full((max(labels.shape), max(labels.shape), 3), tint)
    for paint, chance in _PAINTERS:
        if rng.random() < chance:
            paint(canvas, rng)
    change = canvas[: labels.shape[0], : labels.shape[1]] - tint.astype(np.float32)
    change *= rng.uniform(0.5, 1)
    change += grain(labels.shape, rng)[..., None] * rng.uniform(0, 30)
    change = cv2.GaussianBlur(change, (5, 5), rng.uniform(0.3, 1))
    # Added to the background, not pasted over it, so that soft edges give no outline away.
    behind = cv2.GaussianBlur((labels == 0).astype(np.float32), (3, 3), 0.6)
    return (rgb + change * behind[..., None]).clip(0, 255).astype(np.uint8)
