"""What a land must leave clear for a line, and for the drone that inspects it."""

import numpy as np

from gridpatrol.geometry.transforms import transform_points
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.worlds.land.land import Corridor
from gridpatrol.sim.worlds.land.layout import resampled
from gridpatrol.sim.worlds.land.placing import keep_clear
from gridpatrol.sim.worlds.pylon.line import Line

UNDER_WIRES_M = {110: 4.0, 220: 4.5, 500: 7.0}  # by voltage: to the top of a tree or a roof
SWAY_M = 3.0  # more than that, to each side
ROUND_STRINGS_M, UNDER_HANGERS_M = 12.0, 11.0  # room for the drone to photograph a string
ROUND_LAUNCH_M, ROUND_STEEL_M = 6.5, 2.5
STEP_M = 4.0


def _every_few_metres(points_m: np.ndarray) -> np.ndarray:
    """Thin some points to one in each cube of 2 m."""
    return 2 * np.unique(np.round(points_m.reshape(-1, 3) / 2), axis=0)


def line_corridor(line: Line, launches_m: np.ndarray, others: Geometry) -> Corridor:
    """`launches_m` are where the drone takes off or lands. `others` is what else was built."""
    under_m = UNDER_WIRES_M[line.towers[0].design.voltage_kv]
    clear = [
        keep_clear(resampled(path, STEP_M), under_m + SWAY_M, under_m) for path in line.wires_m
    ]
    clear.append(keep_clear(launches_m, ROUND_LAUNCH_M))
    for tower in line.towers:
        design = tower.design
        feet_m = np.outer(np.linspace(-0.6, 0.6, 5), (design.reach_m, 0, 0))
        hangers_m = transform_points(design.arm_tips_m.reshape(-1, 3), tower.pose)
        clear += [
            keep_clear(tower.foot_m, 0.71 * design.base_side_m + ROUND_STEEL_M),
            keep_clear(transform_points(feet_m, tower.pose), ROUND_STEEL_M),
            keep_clear(hangers_m, ROUND_STRINGS_M, UNDER_HANGERS_M),
        ]
    if not line.towers[0].design.phases:  # a mesh's own strings, which no wind moves
        centres_m = [string.centre_m for string in line.strings]
        clear.append(keep_clear(centres_m, ROUND_STRINGS_M, UNDER_HANGERS_M))
    for points_m in (others.corners, others.rod_ends):
        clear.append(keep_clear(_every_few_metres(points_m), 2 * ROUND_STEEL_M, 2 * ROUND_STEEL_M))
    route_m = np.array([tower.foot_m[:2] for tower in line.towers])
    flown_m = route_m[[tower.is_detailed for tower in line.towers]]
    return Corridor(route_m, flown_m, np.reshape(launches_m, (-1, 3))[:, :2], np.vstack(clear))
