"""Routes through the map: well clear of what is occupied, and by seen space where there is any."""

import numpy as np

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.path_search import NODE_M, STRIDE, cheapest_path, clearances_m
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.agents.pylon.voxel_map import VoxelMap

DETOUR_M = 9.0  # beyond the keep-out: how far from its two ends a route may stray
# What a metre costs beyond its length: unseen, among the line's wires, low, and a metre too near.
UNSEEN, AMONG_WIRES, LOW, CRAMPED = 0.6, 3.0, 2.5, 4.0
UNFOUND_WIRES, BETWEEN_WIRES = 9.0, 7.0  # more: where strings are missing; not under the wires
# The map may be out by a voxel, so each metre of room short of this costs far more.
SQUEEZE, SQUEEZE_M = 100.0, 0.7
LOW_FADE_M = 6.0  # the cost of being low fades, so that a detour is made as high as it can be
MIN_HEIGHT_M = 3.0
ESCAPE_M = 4.0  # this near to the start, a route may be inside the keep-out, so as to leave it


def plan_route(
    space: VoxelMap,
    line: LineModel,
    tuning: Tuning,
    start_m: np.ndarray,
    goal_m: np.ndarray,
    slack_m: float,
    least_m: float,
) -> np.ndarray | None:
    """Give points about a metre apart, to the goal or to a roomier place within `slack_m` of it."""
    margin_m, wanted_m = tuning.keep_out_m + DETOUR_M, tuning.wanted_gap_m
    low_m, high_m = np.minimum(start_m, goal_m) - margin_m, np.maximum(start_m, goal_m) + margin_m
    box = space.box(np.floor(low_m), high_m)
    gaps_m, corner_m = clearances_m(space.occupied(box), wanted_m), space.corner_m(box)
    is_seen = np.ascontiguousarray(space.seen(box)[::STRIDE, ::STRIDE, ::STRIDE])
    steps = np.indices(gaps_m.shape, sparse=True)
    x, y, z = ((corner_m[n] + NODE_M * steps[n]).astype(np.float32) for n in range(3))

    def squares_to(place_m: np.ndarray) -> np.ndarray:
        east, north, up = place_m.tolist()
        return (x - east) ** 2 + (y - north) ** 2 + (z - up) ** 2

    heights_m = z - line.ground_m(x, y)
    costs = 1 + CRAMPED * np.maximum(wanted_m - gaps_m, 0) ** 2
    costs += SQUEEZE * np.maximum(tuning.keep_out_m + SQUEEZE_M - gaps_m, 0)
    costs += np.float32(UNSEEN) * ~is_seen + np.float32(AMONG_WIRES) * line.is_among_wires(x, y, z)
    costs += LOW * np.clip(1 + (tuning.low_m - heights_m) / LOW_FADE_M, 0, 2)
    costs += np.float32(UNFOUND_WIRES) * line.may_hide_wire(x, y, z)
    costs += np.float32(BETWEEN_WIRES) * line.is_between_wires(x, y, z)
    from_start, from_goal = squares_to(start_m), squares_to(goal_m)
    is_barred = (gaps_m < least_m) | (heights_m < MIN_HEIGHT_M)
    start = np.array(np.unravel_index(from_start.argmin(), costs.shape))
    is_escape = (from_start < ESCAPE_M**2) & (gaps_m >= gaps_m[tuple(start)] - 0.5)
    costs[is_barred & ~is_escape] = np.inf
    is_near = from_goal <= max(slack_m, 1.5 * NODE_M) ** 2
    misfits = np.where(
        is_near & ~is_barred, np.sqrt(from_goal) + (2 * costs if slack_m else 0), np.inf
    )
    if np.isinf(misfits.min()):
        return None
    goal = np.array(np.unravel_index(misfits.argmin(), costs.shape))
    if (path := cheapest_path(costs.astype(np.float32), is_seen, start, goal)) is None:
        return None
    route_m = corner_m + NODE_M * path
    return route_m if slack_m else np.vstack([route_m, goal_m])
