"""The map of the land: fields and their margins, roads, a river and ponds."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.pylon.covers import COLOURS, Kind, draw_covers

SIDE = 1024
SIDE_M = 560.0
Plot = tuple[int, int, int, int]  # left, top, right, bottom


class _Map:
    """Colour and cover, painted together."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.colours = np.zeros((SIDE, SIDE, 3), np.uint8)
        self.covers = np.zeros((SIDE, SIDE), np.uint8)
        self._rng = rng
        # Neighbouring fields share a soil and a season.
        self._local = {kind: [varied(COLOURS[kind], rng) for _ in range(2)] for kind in Kind}

    def colour_of(self, kind: Kind) -> Vec:
        return varied(self._local[kind], self._rng, 0.12)

    def fill(self, outline: np.ndarray, kind: Kind) -> None:
        points = [outline.astype(np.int32)]
        cv2.fillPoly(self.colours, points, (255 * np.sqrt(self.colour_of(kind))).tolist())
        cv2.fillPoly(self.covers, points, (int(kind),))

    def stroke(self, path: np.ndarray, width: int, kind: Kind, albedo: Vec | None = None) -> None:
        points, colour = [path.astype(np.int32)], 255 * np.sqrt(albedo or self.colour_of(kind))
        cv2.polylines(self.colours, points, False, colour.tolist(), width, cv2.LINE_AA)
        cv2.polylines(self.covers, points, False, (int(kind),), width)


def _plots(plot: Plot, size: float, rng: np.random.Generator) -> Iterator[Plot]:
    """Split a rectangle again and again, into fields of about this size."""
    left, top, right, bottom = plot
    width, height = right - left, bottom - top
    if width * height < size**2 * rng.uniform(0.4, 3.0) or max(width, height) < 24:
        yield plot
    elif width * rng.uniform(0.5, 4.0) > height and width > 20:
        cut = left + int(width * rng.uniform(0.3, 0.7))
        yield from _plots((left, top, cut, bottom), size, rng)
        yield from _plots((cut, top, right, bottom), size, rng)
    else:
        cut = top + int(height * rng.uniform(0.3, 0.7))
        yield from _plots((left, top, right, cut), size, rng)
        yield from _plots((left, cut, right, bottom), size, rng)


def _winding(rng: np.random.Generator, sway: float) -> np.ndarray:
    """A path right across the map, which meets itself where the map repeats."""
    along = np.linspace(0, SIDE, 97)
    waves = np.arange(1, 6)[:, None]
    bends = np.sin(waves * along * math.tau / SIDE + rng.uniform(0, math.tau, (5, 1)))
    across = rng.normal(SIDE / 2, SIDE / 6) + sway * (bends * rng.random((5, 1)) / waves).sum(
        axis=0
    )
    return np.column_stack([along, across] if rng.random() < 0.5 else [across, along])


def _blob(centre: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    angles = np.linspace(0, math.tau, 48)
    waves = np.arange(2, 8)[:, None]
    wobble = (np.sin(waves * angles + rng.uniform(0, math.tau, (6, 1))) / waves).sum(axis=0)
    return centre + (radius * (1 + 0.35 * wobble) * [np.cos(angles), np.sin(angles)]).T


def _paint_fields(land: _Map, rng: np.random.Generator) -> None:
    shares = rng.dirichlet([0.8, 1.2, 1.2, 0.8, 0.5, 0.8, 0.15, 0.4])
    for left, top, right, bottom in _plots((0, 0, SIDE, SIDE), rng.uniform(55, 190), rng):
        outline = np.array(
            [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        )
        land.fill(outline, Kind(rng.choice(len(Kind), p=shares)))
        margin = Kind(rng.choice([Kind.GRASS, Kind.SCRUB, Kind.STUBBLE, Kind.PAVED]))
        land.stroke(outline, int(rng.integers(1, 7)), margin)
    for _ in range(rng.integers(0, 14)):
        land.fill(_blob(rng.uniform(100, SIDE - 100, 2), rng.uniform(10, 60), rng), Kind.SCRUB)


def _paint_water(land: _Map, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(0, 3)):
        path, width = _winding(rng, rng.uniform(0, 90)), int(rng.uniform(2.5, 9) ** 2)
        land.stroke(path, width + int(rng.integers(4, 16)), Kind.SCRUB)
        land.stroke(path, width, Kind.WATER)
    for _ in range(rng.integers(0, 5)):
        shore = _blob(rng.uniform(250, SIDE - 250, 2), rng.uniform(20, 110), rng)
        land.stroke(shore, int(rng.integers(4, 14)), Kind.STUBBLE)
        land.fill(shore, Kind.WATER)


def _paint_roads(land: _Map, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 6)):
        path, width = _winding(rng, rng.uniform(0, 8) ** 2), int(rng.integers(4, 20))
        land.stroke(path, width + 6, Kind.GRASS)
        land.stroke(path, width, Kind.PAVED)
        if width > 12:
            land.stroke(path, 1, Kind.PAVED, (0.55, 0.55, 0.5))
        elif width < 7:
            land.stroke(path, 1, Kind.GRASS)  # a track, with grass between the ruts


def draw_ground(rng: np.random.Generator) -> Ground:
    """Land with a dry patch at the origin for the tower to stand on."""
    land = _Map(rng)
    _paint_fields(land, rng)
    _paint_water(land, rng)
    _paint_roads(land, rng)
    land.fill(_blob(np.full(2, SIDE / 2), 22, rng), Kind.SCRUB)
    mottle = fractal(rng, SIDE // 2, 1.1, lowest=5) * np.float32(rng.uniform(0.04, 0.12))
    hue = fractal(rng, SIDE // 2, 1.5, lowest=5) * np.float32(0.035)
    change = cv2.resize(cv2.merge([mottle + hue, mottle, mottle + hue / 2]), (SIDE, SIDE))
    change[land.covers == Kind.WATER] *= 0.2
    return Ground(
        colours=cv2.multiply(land.colours, 1 + change, dtype=cv2.CV_8U),
        cover_map=land.covers,
        covers=draw_covers(rng),
        side_m=SIDE_M,
        pattern_side_m=rng.uniform(26, 44),
        yaw_rad=rng.uniform(0, math.tau),
    )


def is_dry(ground: Ground, points_m: np.ndarray) -> np.ndarray:
    """Whether each point of the plane is neither water nor paving."""
    cos, sin = math.cos(ground.yaw_rad), math.sin(ground.yaw_rad)
    tiles = points_m[:, :2] @ np.array([[cos, -sin], [sin, cos]]) / ground.side_m + 0.5
    columns, rows = (np.floor(tiles * SIDE).astype(int) % SIDE).T
    return ground.cover_map[rows, columns] < Kind.PAVED
