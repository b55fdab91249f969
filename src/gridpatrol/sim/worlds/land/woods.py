"""Planting what the map shows: trees in its woods, and bushes and thickets in its scrub."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.sim.scene import Entity, Geometry, Model, merge
from gridpatrol.sim.worlds.land.catalogue import Catalogue
from gridpatrol.sim.worlds.land.covers import Kind
from gridpatrol.sim.worlds.land.placing import Placer

TREES_WITHIN_M, STANDS_WITHIN_M, UNDERGROWTH_WITHIN_M = 140.0, 520.0, 95.0  # of the flight
STAND_M, STAND_ROWS = 36.0, 4  # farther off, one model is a square of wood
OUTLINE_TRIANGLES, OUTLINE_BELOW_PX = 6, 42  # of each of its trees; of their height
MIXED_PICKS = 12  # from the catalogue, among which a planting is shared


def cells_near(points_m: np.ndarray, reach_m: float, pitch_m: float | np.ndarray) -> np.ndarray:
    """Give the indices of the cells of a grid whose centres may lie within reach of any point."""
    halves = np.ceil(reach_m / np.broadcast_to(pitch_m, 2)).astype(int)
    around = np.dstack(np.meshgrid(*(np.arange(-h, h + 1) for h in halves))).reshape(-1, 2)
    cells = (np.round(points_m / pitch_m)[:, None] + around).reshape(-1, 2)
    return np.unique(cells.view(complex)).view(float).reshape(-1, 2).astype(int)


def _scattered(
    placer: Placer,
    flown_m: np.ndarray,
    band_m: tuple[float, float],
    pitch_m: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Give a jittered grid of places whose distance from the flight lies in a band."""
    cells = cells_near(flown_m, band_m[1], pitch_m)
    places_m = pitch_m * (cells + rng.uniform(-0.4, 0.4, cells.shape))
    gaps_m = placer.from_flight_m(places_m)
    return places_m[(band_m[0] <= gaps_m) & (gaps_m < band_m[1])]


def _plant(
    placer: Placer,
    pick: Callable[[], Model],
    places_m: np.ndarray,
    heights_m: np.ndarray,
    rng: np.random.Generator,
    leans: bool = False,
) -> None:
    """Plant each place whose height is not 0.

    Every place takes its draws, so that a clearing leaves the plants round it as they were.
    """
    rows = np.column_stack([places_m, rng.uniform(0, math.tau, len(places_m)), heights_m])
    shares = defaultdict[Model, list[np.ndarray]](list)
    for share in np.array_split(rng.permutation(rows), MIXED_PICKS) if heights_m.any() else ():
        shares[pick()].append(share[share[:, 3] > 0])
    for model, own in shares.items():
        placer.stand(model, np.concatenate(own), is_plant=True, leans=leans)


def _outline(tree: Geometry) -> Geometry:
    """Keep a tree's largest triangles."""
    edges = tree.corners[:, 1:] - tree.corners[:, :1]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    return tree.only(areas.argsort()[-OUTLINE_TRIANGLES:], np.zeros(0, int))


def _stand_of_trees(kit: Catalogue, height_m: float) -> Model:
    """Merge the coarsest trees into a square of wood, in units of their height."""
    rng, near, far = kit.rng, [], []
    for cell in np.ndindex(STAND_ROWS, STAND_ROWS):
        place = (np.array(cell) + rng.uniform(0.1, 0.9, 2)) / STAND_ROWS - 0.5
        turn = rng.uniform(0.75, 1.15) * yaw_matrix(rng.uniform(0, math.tau)) * (1.3, 1.3, 1)
        pose, tree = pose_of(turn, (*place * STAND_M / height_m, -0.08)), kit.tree().levels[-1]
        near.append(Entity(Model((tree,)), pose))
        far.append(Entity(Model((_outline(tree),)), pose))
    levels = (
        replace(own, triangle_parts=0 * own.triangle_parts) for own in map(merge, (near, far))
    )
    return Model(tuple(levels), (1 / OUTLINE_BELOW_PX,))


def plant_woods(placer: Placer, kit: Catalogue, flown_m: np.ndarray) -> None:
    rng, cover_at = kit.rng, placer.ground.cover_at
    height_m = rng.uniform(13, 26)
    places_m = _scattered(placer, flown_m, (0, TREES_WITHIN_M), 2.8 + 0.26 * height_m, rng)
    heights_m = height_m * rng.uniform(0.6, 1.15, len(places_m))
    _plant(placer, kit.tree, places_m, heights_m * (cover_at(places_m) == Kind.WOOD), rng)
    places_m = _scattered(placer, flown_m, (TREES_WITHIN_M + 10, STANDS_WITHIN_M), STAND_M, rng)
    if (is_wood := cover_at(places_m) == Kind.WOOD).any():
        stands = [_stand_of_trees(kit, height_m) for _ in range(2)]
        heights_m = height_m * rng.uniform(0.85, 1.1, len(places_m)) * is_wood
        _plant(placer, lambda: stands[rng.integers(2)], places_m, heights_m, rng, leans=True)


def plant_undergrowth(
    placer: Placer, kit: Catalogue, flown_m: np.ndarray, tallest_m: float
) -> None:
    rng = kit.rng
    places_m = _scattered(placer, flown_m, (0, UNDERGROWTH_WITHIN_M), rng.uniform(4, 8), rng)
    odds = np.zeros(len(Kind))
    odds[[Kind.SCRUB, Kind.WOOD, Kind.GRASS]] = 0.9, 0.3, 0.03
    luck, kinds = rng.random((2, len(places_m)))
    is_grown, is_thicket = luck < odds[placer.ground.cover_at(places_m)], kinds < 0.7
    heights_m = rng.uniform(0.7, min(tallest_m, 1.9), len(places_m))
    _plant(placer, kit.thicket, places_m, heights_m * (is_grown & is_thicket), rng, leans=True)
    heights_m = rng.uniform(0.8, tallest_m, len(places_m))
    _plant(placer, kit.bush, places_m, heights_m * (is_grown & ~is_thicket), rng)
