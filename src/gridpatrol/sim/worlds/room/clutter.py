"""Obstacles that are not on the plan: what people have left standing in the aisles."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import UP
from gridpatrol.interfaces.floor_plan import DRIVABLE_M, distance_to_discs_m
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity
from gridpatrol.sim.shapes import box, boxes, lathe, tubes
from gridpatrol.sim.worlds.cabinet.panel import CHROME, Panel, plastic
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.room.layout import Layout

Rng = np.random.Generator
FROM_START_M, FROM_STAND_M = 2.2, 1.5
PASSAGE_M = DRIVABLE_M + 0.1  # the clearance of the way that is left
# The camera loses a low thing as it comes near, so one stands only where it shows from this far.
SEEN_FROM_M, TALL_M = 2.6, 1.3
TRIES = 200
_PAINTS = [(0.45, 0.03, 0.02), (0.05, 0.12, 0.35), (0.45, 0.3, 0.14), (0.06, 0.06, 0.06)]
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)])


def _crates(thing: Panel, radius_m: float, height_m: float, paint: Material) -> None:
    size_m = 1.4 * radius_m, 1.4 * radius_m, height_m / 4 - 0.01
    thing.add(boxes(np.outer((np.arange(4) + 0.5) * height_m / 4, UP), size_m), paint)


def _locker(thing: Panel, radius_m: float, height_m: float, paint: Material) -> None:
    thing.add(box((0, 0, height_m / 2), (1.6 * radius_m, 1.2 * radius_m, height_m)), paint)


def _drum(thing: Panel, radius_m: float, height_m: float, paint: Material) -> None:
    profile_m = [(0, radius_m), (height_m, radius_m), (height_m, 0)]
    thing.add(lathe(np.zeros(3), UP, profile_m, 16), paint)


def _trolley(thing: Panel, radius_m: float, height_m: float, paint: Material) -> None:
    half_m = radius_m * np.array([0.8, 0.55, 0])
    feet_m = _CORNERS * (half_m - 0.015)
    thing.add(tubes(np.stack([feet_m, feet_m + height_m * UP], 1), np.full(4, 0.015), 6), CHROME)
    shelves_m = np.outer([0.15, height_m / 2, height_m - 0.04], UP)
    thing.add(boxes(shelves_m, 2 * half_m + 0.08 * UP), paint)


# Each kind, with the least and the greatest of its height.
_KINDS: list[tuple[Callable[[Panel, float, float, Material], None], float, float]] = [
    (_crates, TALL_M, 1.8),
    (_locker, TALL_M, 1.9),
    (_drum, 0.6, 0.95),
    (_trolley, 0.75, 1.05),
]


class Clutter(NamedTuple):
    entities: tuple[Entity, ...] = ()
    discs_m: np.ndarray = np.zeros((0, 3))  # round each: x, y, radius


def _leaves_a_way(layout: Layout, discs_m: np.ndarray, ends: list[int]) -> bool:
    roadmap = layout.roadmap
    is_open = np.zeros(roadmap.grid.shape, np.uint8)
    is_open[roadmap.cells] = distance_to_discs_m(roadmap.places_m, discs_m) > PASSAGE_M
    pieces = cv2.connectedComponents(is_open)[1][roadmap.cells]
    return bool(0 < pieces[ends[0]] == pieces[ends[1]])


def _is_in_plain_sight(layout: Layout, place_m: np.ndarray) -> bool:
    eyes_m = layout.roadmap.places_m[::5]
    eyes_m = eyes_m[np.linalg.norm(eyes_m - place_m, axis=1) < SEEN_FROM_M]
    return bool((layout.plan.room_m(np.linspace(place_m, eyes_m, 20)) > 0).all())


def draw_clutter(layout: Layout, count: int, start: int, stand: int, rng: Rng) -> Clutter:
    """Leave things about, between two nodes of the roadmap. A room with no place gets fewer.

    The first, and every second one after it, stands on the best way if there is a place there.
    """
    if not count:
        return Clutter()
    places_m, route_m = layout.roadmap.places_m, layout.route_m(start, stand)
    entities, discs_m = list[Entity](), np.zeros((0, 3))
    for attempt in range(TRIES * count):
        is_in_the_way = len(entities) % 2 == 0 and attempt < TRIES * count / 2
        place_m = rng.normal(rng.choice(route_m if is_in_the_way else places_m), 0.45)
        build, *heights_m = _KINDS[rng.integers(len(_KINDS))]
        radius_m, height_m = rng.uniform(0.22, 0.42), rng.uniform(heights_m[0], heights_m[1])
        with_it_m = np.vstack([discs_m, (*place_m, radius_m)])
        ends_m = distance_to_discs_m(places_m[[start, stand]], with_it_m)
        if (
            min(layout.plan.room_m(place_m), distance_to_discs_m(place_m, discs_m)) > radius_m + 0.1
            and (ends_m > (FROM_START_M, FROM_STAND_M)).all()
            and (height_m >= TALL_M or _is_in_plain_sight(layout, place_m))
            and _leaves_a_way(layout, with_it_m, [start, stand])
        ):
            build(thing := Panel(), radius_m, height_m, plastic(varied(_PAINTS, rng)))
            pose = se2_to_se3(np.append(place_m, rng.uniform(0, np.pi)))
            entities, discs_m = [*entities, Entity(thing.model(), pose)], with_it_m
        if len(entities) == count:
            break
    return Clutter(tuple(entities), discs_m)
