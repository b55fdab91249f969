"""Walls, floor and ceiling, and what hangs on them or stands about."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.interfaces.floor_plan import FloorPlan, TwoRowPlan
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box, boxes
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, WHITE, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.world import CEILING_M, DOOR
from gridpatrol.sim.worlds.colours import varied

Rng = np.random.Generator
STRIP_HEIGHT_M, STRIP_SPACING_M, MAX_STRIPS = 3.1, 3.6, 8
LAMPS_OUT_M = 1.27  # from a door, where it gets the stated illuminance


def _notice(wall: Panel, x_m: float, rng: Rng) -> None:
    size_m = rng.uniform(0.35, 0.8), rng.uniform(0.4, 0.8)
    wall.slab((x_m, rng.uniform(1.3, 1.8)), size_m, 0.01, printed(printing.notice(rng)))


def _sign(wall: Panel, x_m: float, rng: Rng) -> None:
    wall.slab((x_m, rng.uniform(1.3, 2.1)), (0.3, 0.38), 0.005, printed(printing.warning(rng)))


def _box(wall: Panel, x_m: float, rng: Rng) -> None:
    """A small distribution board, and its conduit."""
    height_m, size_m = rng.uniform(1.2, 1.7), (rng.uniform(0.3, 0.5), rng.uniform(0.35, 0.6))
    wall.slab(
        (x_m, height_m), size_m, 0.1, plastic(varied([(0.5, 0.5, 0.48), (0.4, 0.05, 0.04)], rng))
    )
    wall.slab(
        (x_m, height_m),
        (0.6 * size_m[0], 0.5 * size_m[1]),
        0.101,
        printed(printing.notice(rng)),
        0.1,
    )
    wall.slab((x_m, (height_m + CEILING_M) / 2), (0.03, CEILING_M - height_m), 0.03, CHROME)


def _door(wall: Panel, rng: Rng) -> None:
    paint = replace(plastic((0.2, 0.25, 0.3)), texture=printing.worn_paint(1.0, rng, 128))
    wall.slab((0, 1.1), (1.64, 2.2), 0.02, DARK)
    for side in (-1, 1):
        wall.slab((0.385 * side, 1.08), (0.76, 2.13), 0.03, paint)
        wall.slab((0.385 * side, 1.55), (0.4, 0.5), 0.032, printed(printing.notice(rng)), 0.03)
        wall.slab((0.07 * side, 1.05), (0.03, 0.2), 0.06, CHROME)
    wall.slab((0, 2.38), (0.4, 0.15), 0.04, printed(printing.label(rng, (20, 110, 60), "EXIT"), 60))


def _wall(length_m: float, has_door: bool, paint: Material, rng: Rng) -> Panel:
    wall = Panel()
    wall.add(box((0, CEILING_M / 2, -0.005), (length_m, CEILING_M + 0.2, 0.01)).textured(), paint)
    wall.add(box((0, 0.06, 0.005), (length_m, 0.12, 0.01)), DARK)
    if has_door:
        _door(wall, rng)
    for x_m in np.arange(0.7 - length_m / 2, length_m / 2 - 0.5, 1.0):
        if not (has_door and abs(x_m) < 1.4) and rng.random() < 0.8:
            (_notice, _notice, _box, _sign)[rng.integers(4)](
                wall, x_m + rng.uniform(-0.1, 0.1), rng
            )
    return wall


def _obstacle(radius_m: float, rng: Rng) -> Panel:
    """A fire-extinguisher cabinet or a tool chest."""
    thing, side_m, height_m = Panel(), radius_m * math.sqrt(2), rng.uniform(0.6, 1.1)
    thing.add(
        box((0, 0, height_m / 2), (side_m, side_m, height_m)),
        plastic(varied([(0.45, 0.03, 0.02), (0.05, 0.12, 0.35)], rng)),
    )
    return thing


def strips_m(plan: FloorPlan) -> np.ndarray:
    """Give the middle of each strip of lamps. They run along x: over the aisles, or else evenly."""
    (_, low_m), (_, high_m) = bounds_m = plan.bounds_m
    if isinstance(plan, TwoRowPlan):
        across_m = plan.loop_corners_m(1)[2, 1] * np.array([0, 1, -1])
    else:
        count = min(math.ceil((high_m - low_m) / STRIP_SPACING_M), MAX_STRIPS)
        across_m = np.linspace(low_m, high_m, 2 * count + 1)[1::2]
    return np.array([(bounds_m[:, 0].mean(), y, STRIP_HEIGHT_M) for y in across_m])


def _add_walls(builder: SceneBuilder, plan: FloorPlan, rng: Rng) -> None:
    """A generated room has a door at each end."""
    colour = varied([(0.7, 0.7, 0.66), (0.55, 0.62, 0.58)], rng, 0.08)
    paints = [
        replace(plastic(colour, 5), texture=printing.worn_paint(rng.uniform(0.3, 1), rng))
        for _ in range(4)
    ]
    pieces = (piece for ring in plan.walls_m for piece in pairwise([*ring, ring[0]]))
    for index, (start_m, end_m) in enumerate(pieces):
        east, north = np.subtract(end_m, start_m)
        facing = np.append(np.add(start_m, end_m) / 2, math.atan2(-east, north))
        has_door = isinstance(plan, TwoRowPlan) and index % 2 == 0
        wall = _wall(math.hypot(east, north), has_door, paints[index % len(paints)], rng)
        builder.pose(wall, se2_to_se3(facing) @ DOOR)


def furnish(builder: SceneBuilder, plan: FloorPlan, rng: Rng) -> None:
    _add_walls(builder, plan, rng)
    level, middle_m, size_m = Panel(), plan.bounds_m.mean(axis=0), np.ptp(plan.bounds_m, axis=0)
    floor = replace(
        plastic(varied([(0.08, 0.22, 0.14), (0.25, 0.25, 0.25)], rng)),
        texture=printing.worn_paint(1.0, rng),
    )
    level.slab(middle_m, tuple(size_m + 0.4), 0.0, floor, -0.002)
    ceiling = box((*middle_m, CEILING_M + 0.05), (*size_m + 0.4, 0.1))
    level.add(ceiling, plastic((0.7, 0.7, 0.7), 5))
    if isinstance(plan, TwoRowPlan):
        for y_m in (plan.middle_aisle_m / 2 - 0.6, 0.6 - plan.middle_aisle_m / 2):
            level.slab((0, y_m), (2 * plan.row_half_m, 0.08), 0.001, plastic((0.7, 0.55, 0.03)))
    alongs_m = np.outer(np.arange(1.2 - size_m[0] / 2, size_m[0] / 2 - 1, 1.6), (1, 0, 0))
    lamps_m = strips_m(plan)[:, None] + alongs_m + (0, 0, 0.06)
    level.add(boxes(lamps_m, (1.2, 0.12, 0.06)), replace(WHITE, glow_cd_m2=150))
    builder.pose(level, np.eye(4))
    for *place_m, radius_m in plan.obstacles_m:
        builder.place(_obstacle(radius_m, rng), 0.0, np.array([*place_m, 0]))
