"""What the briefing does not mention: a tower crane, and a lower line passing underneath."""

import math
from itertools import pairwise

import numpy as np

from gridpatrol.geometry.transforms import UP, direction, transform_points
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box, lathe
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.pylon.lattice import SQUARE, Lattice
from gridpatrol.sim.worlds.pylon.line import Line, Tower
from gridpatrol.sim.worlds.pylon.mesh_site import CONCRETE
from gridpatrol.sim.worlds.pylon.spans import sagging
from gridpatrol.sim.worlds.pylon.tower import Heights

CRANE_FROM_START_M = 8.0
UNDER_LINE_M, MIN_POLE_M = 3.5, 6.0  # of a crossing line


def add_crane(
    builder: SceneBuilder,
    tower: Tower,
    start_m: np.ndarray,
    ground_m: Heights,
    rng: np.random.Generator,
) -> None:
    """Beside the line, 14-26 m out from the arms, with its jib slewed away from the wires."""
    side = rng.choice([1, -1])
    foot = start_m * (1, 1, 0)
    while np.linalg.norm((foot - start_m)[:2]) < CRANE_FROM_START_M:
        out_m = tower.design.reach_m + rng.uniform(14, 26)
        foot = transform_points(np.array([side * out_m, rng.uniform(-25, 25), 0.0]), tower.pose)
    foot[2] = ground_m(foot) - 0.5
    height_m, width_m, jib_m = rng.uniform(22, 42), rng.uniform(1.5, 2.0), rng.uniform(22, 35)
    lattice = Lattice()
    mast = [[(*xy, z) for xy in SQUARE * width_m] for z in np.arange(0, height_m + 3, width_m)]
    lattice.truss(np.array(mast), 0.15, 0.08, crossed=False)
    jib = [[(x, y, height_m + z) for y, z in SQUARE * 1.1] for x in np.arange(-7, jib_m, 1.4)]
    lattice.truss(np.array(jib), 0.11, 0.06, crossed=False)
    colour = varied([(0.7, 0.45, 0.03), (0.5, 0.06, 0.04), (0.65, 0.65, 0.62)], rng)
    crane = SceneBuilder()
    lattice.build(crane, [Material(Outdoor.PYLON, colour, gloss=0.05, shininess=40, evenness=0.8)])
    crane.add(box((-6, 0, height_m - 1.2), (1.6, 1.0, 1.8)), CONCRETE)
    builder.place(crane, tower.yaw_rad + (side < 0) * math.pi + rng.uniform(-1.2, 1.2), foot)


def add_crossing_line(
    builder: SceneBuilder, line: Line, ground_m: Heights, rng: np.random.Generator
) -> None:
    """Three wires on concrete poles, crossing 28-45 m from the tower, well under its wires."""
    tower, finishes, design = line.towers[1], line.finishes, line.towers[1].design
    crossing = rng.choice([1, -1]) * rng.uniform(28, 45) * tower.pose[:3, 1]
    yaw = tower.yaw_rad + rng.uniform(-0.7, 0.7)
    along, across = direction(yaw), direction(yaw + math.pi / 2)
    height_m = float(
        np.clip(design.arm_tips_m[:, 2].min(initial=design.height_m) - rng.uniform(8, 11), 10.5, 18)
    )
    feet = crossing + np.arange(-245, 246, 98)[:, None] * along
    feet[:, 2] = ground_m(feet)
    wires_m = line.wires_m.reshape(-1, 3)
    overhead_m = wires_m[np.linalg.norm((wires_m - crossing)[:, :2], axis=1) < 25, 2].min(
        initial=np.inf
    )
    height_m = max(min(height_m, overhead_m - UNDER_LINE_M - feet[2:4, 2].mean()), MIN_POLE_M)
    seats = height_m * UP + np.array([-1.1 * across, 0.7 * UP, 1.1 * across])
    for foot in feet:
        builder.add(lathe(foot, UP, [(-0.5, 0.2), (height_m + 0.7, 0.1)], 8), CONCRETE)
        builder.add_path(foot + seats[::2] - 0.05 * UP, 0.04, finishes.hardware)
    for near, far in pairwise(feet):
        for seat in seats:
            builder.add_path(sagging(near + seat, far + seat, 1.2), 0.009, finishes.earth_wire)
