"""Uses for a rectangle of land. Each function lays out one, by its centre and half-size."""

# ruff: noqa: RUF005  (a sum with a tuple is numpy's)

import math

import numpy as np

from gridpatrol.sim.worlds.land import buildings, props
from gridpatrol.sim.worlds.land.catalogue import Catalogue
from gridpatrol.sim.worlds.land.covers import Kind
from gridpatrol.sim.worlds.land.layout import Layout, left_of, rectangle, resampled

BAY_M = 2.6, 5.0
_STOCK = (
    props.container,
    props.log_pile,
    props.log_pile,
    props.pallets,
    props.scrap,
    props.heap,
    props.tank,
)


def _grid(centre: np.ndarray, half: np.ndarray, pitch_m: tuple[float, float]) -> np.ndarray:
    """Give the centres of as many cells as fit in a rectangle."""
    counts = np.maximum(2 * half // pitch_m, 1)
    axes = ((np.arange(n) - (n - 1) / 2) * pitch for n, pitch in zip(counts, pitch_m, strict=True))
    return centre + np.dstack(np.meshgrid(*axes)).reshape(-1, 2)


def _add_plants(plan: Layout, kit: Catalogue, places: np.ndarray, tree_share: float) -> None:
    for place, (kind, yaw, size) in zip(places, kit.rng.random((len(places), 3)), strict=True):
        if kind < tree_share:
            plan.put(kit.tree(), place, math.tau * yaw, 6 + 19 * size**1.5)
        else:
            plan.put(kit.bush(), place, math.tau * yaw, 1 + 2.5 * size)


def homes(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out houses along the side that faces the street, with drives, gardens and fences."""
    rng, front, drive = kit.rng, math.copysign(1, centre[1]), kit.surfaces.concrete()
    depth_m, width_m = half[1], 2 * half[0] / max(2 * half[0] // 20, 1)
    for place in _grid(centre, half, (width_m - 0.01, 2 * depth_m)):
        home = place + (-1.5, front * (depth_m - 11))
        plan.put(kit.pick(buildings.house, 5), home, math.pi * (front < 0))
        parking = place + (width_m / 2 - 2, front * (depth_m - 6))
        plan.slab(parking, (1.6, 6), drive)
        if rng.random() < 0.7:
            plan.put(kit.pick(props.car, 6), parking, math.pi / 2)
        garden = place + rng.uniform((-9, -depth_m), (9, depth_m - 21), (4, 2)) * (1, front)
        plan.put(kit.hut() if rng.random() < 0.6 else kit.pick(props.scrap), garden[0], 0)
        _add_plants(plan, kit, garden[1:], 0.55)
        _add_plants(plan, kit, home + rng.uniform((-7, 7.5), (5, 10), (2, 2)) * (1, front), 0.15)
        if rng.random() < 0.5:
            sides = [
                (-width_m / 2, depth_m - 4),
                (-width_m / 2, 0.3 - depth_m),
                (width_m / 2, 0.3 - depth_m),
            ]
            plan.fence(place + np.array(sides) * (1, front))


def car_park(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out rows of marked bays between kerbed islands."""
    rng, surfaces = kit.rng, kit.surfaces
    kerb, paint, bed = surfaces.concrete(), surfaces.marking(), surfaces.loose()
    plan.slab(centre, half, surfaces.asphalt())
    plan.ribbon(resampled(rectangle(centre, half, 1.5), 6), (-0.5, 0.1), kerb, 2)
    full, skew = rng.uniform(0.05, 0.7), rng.choice([0, 0, 0.45])
    for row in _grid(centre, half, (2 * half[0], 17)):
        marks = _grid(row, half - (6, 0), (BAY_M[0], 99))[:, None]
        reach = BAY_M[1] * np.array([skew, 1])
        ends = [
            marks + [0 * reach, reach],
            marks + [0 * reach, -reach],
            marks + [(0, 0), (BAY_M[0], 0)],
        ]
        plan.lines(np.concatenate(ends), rng.uniform(0.1, 0.18), paint)
        for side in (1, -1):
            for bay in marks[:-1][rng.random(len(marks) - 1) < full, 0]:
                place = bay + (BAY_M[0] / 2, 0) + side * reach / 2
                plan.put(kit.pick(props.car, 6), place, math.atan2(side, side * skew))
            island = row + (side * (half[0] - 3.6), 0)
            outline = rectangle(island, (1.5, BAY_M[1]), 1.45)
            plan.pave_between(outline, 0 * outline + island, bed, 2)
            plan.ribbon(outline, (-0.3, 0.1), kerb, 3)
            plan.put(kit.pick(props.lamp_post), island + (0, 3), side * math.pi / 2)
            _add_plants(plan, kit, island[None] - (0, 1), 0.4)


def yard(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out piles, containers and tanks inside a fence."""
    rng = kit.rng
    if rng.random() < 0.5:
        plan.slab(centre, half, kit.surfaces.concrete())
    else:
        plan.paint.append((rectangle(centre, half), Kind.GRAVEL, None))
    places = _grid(centre, half - 1, (11, 8))
    for place in places[rng.random(len(places)) < rng.uniform(0.4, 0.9)]:
        plan.put(kit.pick(_STOCK[rng.integers(len(_STOCK))]), place, rng.normal(0, 0.12))
    plan.fence(rectangle(centre, half - 0.3))


def works(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out a hall or a large shed on an apron."""
    rng, surfaces = kit.rng, kit.surfaces
    plan.slab(centre, half, surfaces.concrete() if rng.random() < 0.5 else surfaces.asphalt())
    length_m, width_m = np.minimum(2 * half - 5, (46, 30)) * rng.uniform(0.75, 1, 2)
    build = buildings.hall if rng.random() < 0.6 else buildings.shed
    plan.put(build(surfaces, (length_m, width_m, 4 + 13 * rng.random() ** 2)), centre, 0)
    plan.put(kit.pick(props.mast), centre + half - 1.2, 0, rng.uniform(0.5, 1))
    for side in (1, -1):
        plan.put(kit.pick(props.car, 6), centre + (rng.uniform(-5, 5), side * (half[1] - 1.2)), 0)


def park(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out grass with a winding path, trees, a hedge, and perhaps a mast."""
    rng, along = kit.rng, np.linspace(-1, 1, 25)
    bends = 0.6 * np.sin(rng.uniform(1.5, 4) * along + rng.uniform(0, 7))
    path, width_m = centre + half * np.column_stack([along, bends]), rng.uniform(0.6, 1.8)
    surface = kit.surfaces.asphalt() if rng.random() < 0.5 else kit.surfaces.concrete()
    plan.ribbon(path, (-width_m, width_m), surface, 1)
    plan.ribbon(path, (-width_m - 0.2, width_m + 0.2), kit.surfaces.concrete(), 0)
    beside = path + (width_m + 1.5) * left_of(path)
    if rng.random() < 0.6:
        plan.fence(beside)
    else:
        _add_plants(plan, kit, beside, 0.1)
    _add_plants(plan, kit, centre + half * rng.uniform(-1, 1, (int(half.prod() / 40), 2)), 0.6)
    plan.put(kit.pick(props.mast), centre + half * rng.uniform(-1, 1, 2), 0)


def copse(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Leave a lot to trees or to scrub."""
    kind = Kind.WOOD if kit.rng.random() < 0.65 else Kind.SCRUB
    plan.paint.append((rectangle(centre, half, 0.5 * half.min()), kind, None))


def farm(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Lay out a house, a barn and some stock, which need 44 by 36 m."""
    rng = kit.rng
    plan.paint.append((rectangle(centre, half, 6), Kind.GRAVEL, None))
    plan.put(kit.pick(buildings.house, 3), centre + (-12, 9), rng.choice(2) * math.pi / 2)
    barn = buildings.shed(
        kit.surfaces, (rng.uniform(12, 22), rng.uniform(7, 13), rng.uniform(3, 7))
    )
    plan.put(barn, centre + (9, 9), 0)
    for place in _grid(centre - (0, 10), half * (1, 0.1), (10, 8)):
        plan.put(kit.pick(_STOCK[rng.integers(len(_STOCK))], 1), place, rng.normal(0, 0.3))
    plan.put(kit.pick(props.car), centre - (5, 2), rng.uniform(0, math.tau))


def tree_row(plan: Layout, kit: Catalogue, centre: np.ndarray, half: np.ndarray) -> None:
    """Plant one kind of tree along x."""
    rng, tree, height_m = kit.rng, kit.tree(), kit.rng.uniform(5, 15)
    for place in _grid(centre, half, (0.55 * height_m, 999)):
        plan.put(
            tree, rng.normal(place, 0.8), rng.uniform(0, math.tau), height_m * rng.uniform(0.7, 1.2)
        )
