"""The map of the land: fields and their margins, woods, roads, water and snow."""

import math
from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.land.covers import COLOURS, Kind, Noise, draw_covers
from gridpatrol.sim.worlds.land.seasons import Season

SIDE = 1024
SIDE_M = 560.0
Plot = tuple[int, int, int, int]  # left, top, right, bottom


def texels_at(places_m: np.ndarray) -> np.ndarray:
    """Give the column and row of places that are given in the map's axes."""
    return places_m * (SIDE / SIDE_M) + SIDE / 2


class LandMap:
    """Colour and cover, painted together. Outlines and paths are in texels."""

    def __init__(self, season: Season, rng: np.random.Generator) -> None:
        self.colours = np.zeros((SIDE, SIDE, 3), np.uint8)
        self.covers = np.zeros((SIDE, SIDE), np.uint8)
        self._rng, colours = rng, COLOURS | {Kind.GRASS: season.grass}
        # Neighbouring fields share a soil and a season.
        self._local = {kind: [varied(colours[kind], rng) for _ in range(2)] for kind in Kind}

    def colour_of(self, kind: Kind) -> Vec:
        return varied(self._local[kind], self._rng, 0.12)

    def fill(self, outline: np.ndarray, kind: Kind, albedo: Vec | None = None) -> None:
        points, colour = [outline.astype(np.int32)], 255 * np.sqrt(albedo or self.colour_of(kind))
        cv2.fillPoly(self.colours, points, colour.tolist())
        cv2.fillPoly(self.covers, points, (int(kind),))

    def stroke(self, path: np.ndarray, width: int, kind: Kind, albedo: Vec | None = None) -> None:
        points, colour = [path.astype(np.int32)], 255 * np.sqrt(albedo or self.colour_of(kind))
        cv2.polylines(self.colours, points, False, colour.tolist(), width, cv2.LINE_AA)
        cv2.polylines(self.covers, points, False, (int(kind),), width)


def plots(plot: Plot, size: float, rng: np.random.Generator) -> Iterator[Plot]:
    """Split a rectangle again and again, into fields of about this size."""
    left, top, right, bottom = plot
    width, height = right - left, bottom - top
    if width * height < size**2 * rng.uniform(0.4, 3.0) or max(width, height) < 24:
        yield plot
    elif width * rng.uniform(0.5, 4.0) > height and width > 20:
        cut = left + int(width * rng.uniform(0.3, 0.7))
        yield from plots((left, top, cut, bottom), size, rng)
        yield from plots((cut, top, right, bottom), size, rng)
    else:
        cut = top + int(height * rng.uniform(0.3, 0.7))
        yield from plots((left, top, right, cut), size, rng)
        yield from plots((left, cut, right, bottom), size, rng)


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


def paint_fields(land: LandMap, weights: Mapping[Kind, float], rng: np.random.Generator) -> None:
    """Cover the map with fields, whose kinds have about these weights."""
    kinds, shares = list(weights), rng.dirichlet(list(weights.values()))
    for left, top, right, bottom in plots((0, 0, SIDE, SIDE), rng.uniform(55, 190), rng):
        outline = np.array(
            [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        )
        land.fill(outline, kinds[rng.choice(len(kinds), p=shares)])
        margin = Kind(rng.choice([Kind.GRASS, Kind.SCRUB, Kind.STUBBLE, Kind.PAVED]))
        land.stroke(outline, int(rng.integers(1, 7)), margin)
    for _ in range(rng.integers(0, 14)):
        land.fill(_blob(rng.uniform(100, SIDE - 100, 2), rng.uniform(10, 60), rng), Kind.SCRUB)


def paint_water(land: LandMap, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(0, 3)):
        path, width = _winding(rng, rng.uniform(0, 90)), int(rng.uniform(2.5, 9) ** 2)
        land.stroke(path, width + int(rng.integers(4, 16)), Kind.SCRUB)
        land.stroke(path, width, Kind.WATER)
    for _ in range(rng.integers(0, 5)):
        shore = _blob(rng.uniform(250, SIDE - 250, 2), rng.uniform(20, 110), rng)
        land.stroke(shore, int(rng.integers(4, 14)), Kind.STUBBLE)
        land.fill(shore, Kind.WATER)


def paint_roads(land: LandMap, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 6)):
        path, width = _winding(rng, rng.uniform(0, 8) ** 2), int(rng.integers(4, 20))
        land.stroke(path, width + 6, Kind.GRASS)
        land.stroke(path, width, Kind.PAVED)
        if width > 12:
            land.stroke(path, 1, Kind.PAVED, (0.55, 0.55, 0.5))
        elif width < 7:
            land.stroke(path, 1, Kind.GRASS)  # a track, with grass between the ruts


def _paint_where(land: LandMap, is_painted: np.ndarray, kind: Kind, albedo: Vec) -> None:
    colour, mask = 255 * np.sqrt(albedo), is_painted.view(np.uint8)
    paint = cv2.rectangle(land.colours.copy(), (0, 0), (SIDE, SIDE), colour.tolist(), cv2.FILLED)
    cv2.copyTo(paint, mask, land.colours)
    land.covers[is_painted] = kind


def paint_woods(land: LandMap, share: float, rng: np.random.Generator) -> None:
    """Let woods with ragged edges take about this share of the map."""
    depth = fractal(rng, SIDE // 8, 1.8, lowest=rng.uniform(3, 8))
    _paint_where(
        land,
        cv2.resize(depth, (SIDE, SIDE)) < np.quantile(depth, share),
        Kind.WOOD,
        land.colour_of(Kind.WOOD),
    )


def paint_snow(land: LandMap, share: float, rng: np.random.Generator) -> None:
    """Lay patches of snow on about this share of the open ground."""
    depth = fractal(rng, SIDE // 2, 1.2, lowest=12)
    is_white = cv2.resize(depth, (SIDE, SIDE)) < np.quantile(depth[::8, ::8], share)
    _paint_where(land, is_white & (land.covers < Kind.WOOD), Kind.SNOW, COLOURS[Kind.SNOW][0])


def paint_clearing(
    land: LandMap, centre: np.ndarray, radius: float, rng: np.random.Generator
) -> None:
    """Paint a patch of dry ground, on whichever sides of the map it falls."""
    outline, kind = _blob(centre % SIDE, radius, rng), Kind(rng.choice([Kind.SCRUB, Kind.GRASS]))
    albedo = land.colour_of(kind)
    for shift in np.ndindex(3, 3):
        land.fill(outline + SIDE * (np.array(shift) - 1), kind, albedo)


def finished_ground(land: LandMap, yaw_rad: float, noise: Noise) -> Ground:
    """Mottle the map, and give each cover its pattern."""
    rng = noise.rng
    mottle = fractal(rng, SIDE // 2, 1.1, lowest=5) * np.float32(rng.uniform(0.04, 0.12))
    hue = cv2.resize(noise.mixed(0, 0.015, 0.03), mottle.shape)
    change = cv2.merge([1 + mottle + hue, 1 + mottle, 1 + mottle + hue / 2])
    is_water = land.covers[::2, ::2] == Kind.WATER
    change[is_water] = 0.8 + 0.2 * change[is_water]
    change = cv2.resize(cv2.convertScaleAbs(change, alpha=128), (SIDE, SIDE))
    return Ground(
        colours=cv2.multiply(land.colours, change, scale=1 / 128),
        cover_map=land.covers,
        covers=draw_covers(noise),
        side_m=SIDE_M,
        pattern_side_m=rng.uniform(26, 44),
        yaw_rad=yaw_rad,
    )
