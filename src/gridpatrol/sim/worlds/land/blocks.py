"""Blocks of town and country. A land draws a few, and lays them side by side over its map."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.worlds.land import lots, props
from gridpatrol.sim.worlds.land.catalogue import Catalogue
from gridpatrol.sim.worlds.land.covers import Kind
from gridpatrol.sim.worlds.land.layout import Layout, left_of, rectangle, resampled

Use = Callable[[Layout, Catalogue, np.ndarray, np.ndarray], None]


@dataclass(frozen=True)
class Road:
    """The style that all of a land's roads share, so that they meet."""

    half_m: float
    surface: Material
    centre_line: Material
    edge_line: Material
    line_m: float
    is_dashed: bool
    sway_m: float  # of a country road, to either side


def draw_road(kit: Catalogue, half_m: tuple[float, float]) -> Road:
    rng, surfaces = kit.rng, kit.surfaces
    paints = surfaces.asphalt(), surfaces.marking(), surfaces.marking()
    width_m, line_m, sway_m = rng.uniform((half_m[0], 0.1, 2), (half_m[1], 0.2, 14))
    return Road(width_m, *paints, line_m, rng.random() < 0.5, sway_m)


def _add_centre_line(plan: Layout, road: Road, path: np.ndarray) -> None:
    points = resampled(path, 3.0)
    if road.is_dashed:
        plan.lines(np.stack([points[:-1:2], points[1::2]], axis=1), road.line_m, road.centre_line)
        return
    for side in (1, -1):
        plan.ribbon(points, (0.06 * side, (0.06 + road.line_m) * side), road.centre_line, 1)


def _add_traffic(
    plan: Layout, kit: Catalogue, path: np.ndarray, offset_m: float, share: float
) -> None:
    normals = left_of(path)
    for index in np.flatnonzero(kit.rng.random(len(path)) < share):
        (x, y), place = normals[index], path[index] + offset_m * normals[index]
        plan.put(kit.pick(props.car, 6), place, math.atan2(-x, y))


def _add_streets(plan: Layout, kit: Catalogue, road: Road, half: np.ndarray) -> np.ndarray:
    """Lay half a street on each side of a block, with its pavement. Give the half-size within."""
    rng, surfaces, inner = kit.rng, kit.surfaces, half - road.half_m
    kerb = resampled(rectangle((0, 0), inner, rng.uniform(4, 8)), 5.5)
    normals, verge_m = left_of(kerb), rng.choice([0.3, rng.uniform(1, 2)])
    plan.pave_between(kerb, (kerb - 3 * road.half_m * normals).clip(-half, half), road.surface, 0)
    plan.paint += [(rectangle((0, 0), half), Kind.PAVED, road.surface.albedo)]
    plan.paint += [(rectangle((0, 0), inner + 0.6, 6), Kind.GRASS, None)]
    plan.ribbon(kerb, (-0.45, 0), surfaces.concrete(), 1)
    plan.ribbon(kerb, (0.06, 0.3), surfaces.concrete(), 3)
    plan.ribbon(kerb, (verge_m, verge_m + 1.8), surfaces.concrete(), 2)
    if rng.random() < 0.6:
        plan.ribbon(kerb, (-0.9, -0.9 + road.line_m), road.edge_line, 1)
    for corner in ((-1, 1), (1, -1)):
        start, end = half * corner, half * (1, 1)
        _add_centre_line(plan, road, np.linspace(start, end, 11)[[1, -2]])
    stripes = np.arange(0.7, road.half_m - 0.5, 1.0)[:, None, None] * (0, -1)
    crossing = stripes + half - [(10, 0), (7, 0)]
    plan.lines(np.concatenate([crossing, crossing * (1, -1)]), 0.5, road.edge_line, 2)
    _add_traffic(plan, kit, kerb[::2], -2.0, rng.uniform(0.03, 0.25))
    for index in range(2, len(kerb), 7):
        (x, y), make = normals[index], props.lamp_post if index % 3 else props.sign
        plan.put(kit.pick(make), kerb[index] + 0.6 * normals[index], math.atan2(x, -y))
    if rng.random() < 0.6:
        plan.pole_line(np.linspace((8 - inner[0], inner[1] - 1), inner - (8, 1), 4))
    return inner - verge_m - 2.2


def town_block(kit: Catalogue, half: np.ndarray, road: Road, uses: Mapping[Use, float]) -> Layout:
    """Draw streets round two rows of lots, whose uses have these weights."""
    rng, plan = kit.rng, Layout(kit.surfaces)
    inner, shares = _add_streets(plan, kit, road, half), np.array(list(uses.values()))
    for side in (1, -1):
        cut_m = rng.uniform(-0.35, 0.35) * inner[0]
        for west_m, east_m in ((-inner[0], cut_m - 0.7), (cut_m + 0.7, inner[0])):
            centre = np.array([west_m + east_m, side * inner[1]]) / 2
            use = list(uses)[rng.choice(len(uses), p=shares / shares.sum())]
            use(plan, kit, centre, np.array([east_m - west_m, inner[1] - 1.4]) / 2)
    return plan


def _add_lane(plan: Layout, kit: Catalogue, road: Road, half: np.ndarray) -> None:
    """Lay a road along x, which bends so that it meets the next block's."""
    rng, along = kit.rng, np.linspace(-1, 1, 33)
    bends = road.sway_m * rng.uniform(-1, 1) * np.cos(along * math.pi / 2) ** 2
    path = np.column_stack([half[0] * along, bends])
    normals = left_of(path)
    for width_m, kind, albedo in ((3.5, Kind.GRASS, None), (-0.6, Kind.PAVED, road.surface.albedo)):
        edges = (road.half_m + width_m) * normals
        plan.paint.append((np.vstack([path + edges, (path - edges)[::-1]]), kind, albedo))
    for side in (1, -1):
        plan.ribbon(path, (0, side * road.half_m), road.surface, 0)
        edge_m = side * (road.half_m - 0.3)
        plan.ribbon(path, (edge_m, edge_m - side * road.line_m), road.edge_line, 1)
    _add_centre_line(plan, road, path)
    _add_traffic(plan, kit, path[::2], -road.half_m / 2, 0.1)
    if rng.random() < 0.6:
        plan.fence(path + (road.half_m + 2.5) * normals)
    if rng.random() < 0.6:
        plan.pole_line((path - (road.half_m + 2) * normals)[1::10])


def country_block(kit: Catalogue, half: np.ndarray, road: Road | None, is_busy: bool) -> Layout:
    """Draw a farm or rows of trees, beside a lane if there is one. Busy ones have more."""
    rng, plan = kit.rng, Layout(kit.surfaces)
    if road:
        _add_lane(plan, kit, road, half)
    for side in (1, -1):
        centre, kind = rng.uniform((-40, 38), (40, 50)) * (1, side), rng.random()
        if kind < 0.25:
            lots.farm(plan, kit, centre, np.array([23.0, 18.0]))
        elif kind < 0.6 or not is_busy:
            lots.tree_row(plan, kit, centre, rng.uniform((12, 1), (30, 2)))
        else:
            plan.fence(rectangle(centre, rng.uniform((15, 10), (28, 18))))
            plan.put(kit.pick(props.log_pile), centre, rng.uniform(0, math.tau))
            plan.put(kit.hut(), np.add(centre, (9, 4)), 0)
            plan.put(kit.pick(props.mast), centre - (10, 3), 0)
    return plan
