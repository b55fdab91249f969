"""Walls, floor and ceiling, and what hangs on them or stands about."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, WHITE, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.world import CEILING_M, DOOR
from gridpatrol.sim.worlds.colours import varied

Rng = np.random.Generator
STRIP_HEIGHT_M = 3.1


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


def _wall(length_m: float, has_door: bool, colour: tuple[float, float, float], rng: Rng) -> Panel:
    wall = Panel()
    paint = replace(plastic(colour, 5), texture=printing.worn_paint(rng.uniform(0.3, 1), rng))
    wall.slab((0, CEILING_M / 2), (length_m + 0.4, CEILING_M + 0.2), 0.0, paint, -0.1)
    wall.slab((0, 0.06), (length_m, 0.12), 0.01, DARK)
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
    """The middle of the strip of lamps over each of the three long aisles."""
    rear_m = plan.loop_corners_m(1)[2, 1]
    return np.array([(0, y, STRIP_HEIGHT_M) for y in (0, rear_m, -rear_m)])


def furnish(builder: SceneBuilder, plan: FloorPlan, rng: Rng) -> None:
    (x_m, y_m), colour = plan.half_m, varied([(0.7, 0.7, 0.66), (0.55, 0.62, 0.58)], rng, 0.08)
    for quarter in range(4):
        out_m, length_m = (x_m, 2 * y_m) if quarter % 2 == 0 else (y_m, 2 * x_m)
        facing = se2_to_se3(np.array([0, 0, quarter * math.pi / 2])) @ pose_of(
            position_m=(out_m, 0, 0)
        )
        builder.pose(_wall(length_m, quarter % 2 == 0, colour, rng), facing @ DOOR)
    level = Panel()
    floor = replace(
        plastic(varied([(0.08, 0.22, 0.14), (0.25, 0.25, 0.25)], rng)),
        texture=printing.worn_paint(1.0, rng),
    )
    level.slab((0, 0), (2 * x_m + 0.4, 2 * y_m + 0.4), 0.0, floor, -0.002)
    level.add(
        box((0, 0, CEILING_M + 0.05), (2 * x_m + 0.4, 2 * y_m + 0.4, 0.1)),
        plastic((0.7, 0.7, 0.7), 5),
    )
    for side in (1, -1):
        level.slab(
            (0, side * (plan.middle_aisle_m / 2 - 0.6)),
            (2 * plan.row_half_m, 0.08),
            0.001,
            plastic((0.7, 0.55, 0.03)),
        )
    for strip_m in strips_m(plan):
        for along_m in np.arange(1.2 - x_m, x_m - 1, 1.6):
            level.add(
                box(strip_m + np.array([along_m, 0, 0.06]), (1.2, 0.12, 0.06)),
                replace(WHITE, glow_cd_m2=150),
            )
    builder.pose(level, np.eye(4))
    for *place_m, radius_m in plan.obstacles_m:
        builder.place(_obstacle(radius_m, rng), 0.0, np.array([*place_m, 0]))
