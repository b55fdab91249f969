"""Finding round controls in a colour picture, and reading lamps and position indicators."""

import math
from collections.abc import Collection

import cv2
import numpy as np

from gridpatrol.agents.knob.door_finder import rectify
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.door import DrawnFitting

CELL_M = 0.001
FACE_M = 0.008  # above the door: between a bezel and the top of a lens
RIM_SHARES = (0.9, 1.0, 1.13, 1.27)  # of a control's radius: its own edge, and its bezel's
MIN_ROUNDNESS = 0.45  # 1 where an edge runs all the way round, and near 0 on anything else
MIN_EDGE_LEVELS = 5.0
# A lens against the door round it, in linear light: in its brightest channel, and in its dimmest.
LIT_RATIOS, DARK_RATIOS = (2.0, 1.1), (1.5, 0.75)
BURNT = 0.9
MIN_BAR_CONTRAST = 1.6


def _edge_directions(plan: np.ndarray) -> np.ndarray:
    """Give each cell's gradient as a complex number: twice its angle, and size 1 at an edge."""
    smooth = cv2.GaussianBlur(plan.astype(np.float32), (0, 0), 1.0)
    across, down = (cv2.Sobel(smooth, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))
    energy = (across**2 + down**2).sum(axis=2)
    return ((across + 1j * down) ** 2).sum(axis=2) / (
        energy + max(4 * np.median(energy), MIN_EDGE_LEVELS)
    )


def _roundness(edges: np.ndarray, radii: Collection[float]) -> np.ndarray:
    """Score each cell by how squarely edges cross a ring about it, whichever side is brighter."""
    scores, parts = [], (edges.real.copy(), edges.imag.copy())
    for radius in radii:
        y, x = np.indices((2 * math.ceil(radius) + 3,) * 2) - math.ceil(radius) - 1
        ring, doubled = (1 - np.abs(np.hypot(x, y) - radius)).clip(0), 2 * np.arctan2(y, x)
        pairs = zip(parts, (np.cos(doubled), np.sin(doubled)), strict=True)
        scores.append(sum(cv2.filter2D(a, -1, b * ring / ring.sum()) for a, b in pairs))
    return np.sort(np.array(scores), axis=0)[-2:].mean(axis=0)


def _is_round(edges: np.ndarray, peak: np.ndarray, radii: Collection[float]) -> bool:
    """Say whether an edge faces a cell from the diagonals too. A label's edges do not."""
    ways = np.exp(1j * np.radians(np.add.outer([45, 135, 225, 315], [-15, -5, 5, 15])))
    offsets = np.multiply.outer(list(radii), ways)
    rows, columns = (
        np.rint(at + part).astype(int)
        for at, part in zip(peak, (offsets.imag, offsets.real), strict=True)
    )
    facing = (edges[rows, columns] / ways**2).real.mean(axis=2).max(axis=0)
    return bool(np.sort(facing)[1] > MIN_ROUNDNESS)


def detect_discs(
    view: Camera,
    rgb: np.ndarray,
    seat: np.ndarray,
    reach_m: tuple[float, float],
    sizes_m: Collection[float],
) -> np.ndarray:
    """Find round things of these diameters within reach of a seat. Give their x and y from it."""
    half = np.ceil(np.add(reach_m, max(sizes_m)) / CELL_M).astype(int)
    edges = _edge_directions(rectify(view, rgb, seat, half, CELL_M, FACE_M))
    radii = {share * size_m / 2 / CELL_M for share in RIM_SHARES for size_m in sizes_m}
    scores = _roundness(edges, radii)
    window = np.ones((round(min(sizes_m) / CELL_M) | 1,) * 2, np.uint8)
    peaks = np.argwhere((scores == cv2.dilate(scores, window)) & (scores > MIN_ROUNDNESS))
    places_m = (peaks[:, ::-1] - half) * CELL_M
    is_near = (np.abs(places_m) <= reach_m).all(axis=1)
    return places_m[is_near][np.array([_is_round(edges, at, radii) for at in peaks[is_near]], bool)]


def _linear_patch(
    view: Camera, rgb: np.ndarray, seat: np.ndarray, size_m: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the light round a control, and each cell's x and y in the control's radii."""
    plan = rectify(view, rgb, seat, np.array([40, 40]), size_m / 32, FACE_M)
    y, x = (np.indices(plan.shape[:2]) - 40) / 16
    return (plan / 255) ** 2.2, x, y


def _read_lamp(light: np.ndarray, radii: np.ndarray) -> str | None:
    """A lit lens outshines the door, and its middle burns out toward white. A dark one does not."""
    lens = np.median(light[radii < 0.55], axis=0)
    door = np.median(light[(radii > 1.5) & (radii < 2.4)].mean(axis=1)) + 1e-3
    brightest, dimmest = lens.max() / door, lens.min() / door
    if brightest > LIT_RATIOS[0] and dimmest > LIT_RATIOS[1]:
        return "lit"
    is_dull = brightest < DARK_RATIOS[0] and lens.max() < BURNT
    return "dark" if is_dull or (dimmest < DARK_RATIOS[1] and lens.min() < 0.3) else None


def _read_indicator(
    light: np.ndarray, x: np.ndarray, y: np.ndarray, drawn: DrawnFitting
) -> str | None:
    """The bar lies along whichever of its positions is clearly the brightest."""
    levels = []
    for angle_rad in drawn.positions_rad:
        sin, cos = math.sin(angle_rad), math.cos(angle_rad)
        along, across = np.abs(y * cos - x * sin), np.abs(x * cos + y * sin)
        levels.append(light[(along > 0.5) & (along < 0.85) & (across < 0.15)].max(axis=1).mean())
    second, first = np.argsort(levels)[-2:]
    return (
        drawn.legends[first].lower() if levels[first] > MIN_BAR_CONTRAST * levels[second] else None
    )


def read_signal(view: Camera, rgb: np.ndarray, seat: np.ndarray, drawn: DrawnFitting) -> str | None:
    """Say what a lamp or an indicator at a seat shows, or None if that is not clear."""
    light, x, y = _linear_patch(view, rgb, seat, drawn.size_m)
    if drawn.kind == "lamp":
        return _read_lamp(light, np.hypot(x, y))
    return _read_indicator(light, x, y, drawn)
