"""What passes overhead, where the gimbal cannot look.

Wires and jibs are long, straight and nearly level. So one that passes overhead is also seen
farther off, and is followed back from there.
"""

import numpy as np

from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.transforms import UP

HEADROOM_M = 16.0  # above the drone, that a turn on the spot examines
YAWS_RAD = np.radians(np.arange(0, 360, 6))
SLOPES = -0.12, 0.0, 0.12
OFFSETS_M = np.arange(-3.75, 4, 0.75)  # of a line, to the side of the drone
ALONG_M = np.arange(4.0, 21, 1.5)
MIN_MARKED_SHARE, MIN_SHARE = 0.4, 0.7  # of all the points along a line; of those that were seen
MIN_WAY_SHARE = 0.25  # of those to either way
NEAR_POINTS = 4
ASIDE_M, MAX_BESIDE_SHARE = 3.5, 0.6  # of its marked points, on the emptier side of a line
LOWEST_M, LOWEST_JIB_M = 7.0, 13.0  # above the ground
DRAWN_M = np.arange(-8, 8.1, 1.0)


def overhead_m(
    space: VoxelMap, place_m: np.ndarray, ground_m: float, tower_m: np.ndarray
) -> np.ndarray:
    """Give points along each wire or jib that may pass over a place, each with where it shows."""
    heights_m = np.arange(max(place_m[2] + 2, ground_m + LOWEST_M), place_m[2] + 11, 0.75)
    ways = np.column_stack([np.cos(YAWS_RAD), np.sin(YAWS_RAD), 0 * YAWS_RAD])
    sides = ways[:, [1, 0, 2]] * (-1, 1, 0)
    way, offset, height = np.indices((len(ways), len(OFFSETS_M), len(heights_m))).reshape(3, -1)
    starts_m = place_m * (1, 1, 0) + OFFSETS_M[offset, None] * sides[way]
    starts_m[:, 2] = heights_m[height]
    # Seen from one place, the tower's silhouette reaches all the way to the camera.
    to_tower = (tower_m - place_m[:2]) / np.linalg.norm(tower_m - place_m[:2])
    may_be_jib = ways[way, :2] @ to_tower < 0.85
    may_be_jib &= starts_m[:, 2] > ground_m + LOWEST_JIB_M
    found = [np.zeros((0, 2, 3))]
    # A wire must show both ways. A jib may end overhead.
    searches = [
        (space.wire_at, s, np.append(ALONG_M, -ALONG_M), way < len(ways) / 2) for s in SLOPES
    ]
    for evidence_at, slope, along_m, chosen in [
        *searches,
        (space.steel_at, 0, ALONG_M, may_be_jib),
    ]:
        firsts_m, steps = starts_m[chosen], ways[way[chosen]] + (0, 0, slope)
        is_likely = (evidence_at(firsts_m + along_m[4::6, None, None] * steps) > 0).any(axis=0)
        firsts_m, steps = firsts_m[is_likely], steps[is_likely]
        evidence = evidence_at(firsts_m + along_m[:, None, None] * steps)
        marked, looked = (evidence > 0).sum(axis=0), (evidence != 0).sum(axis=0)
        is_line = (marked >= MIN_MARKED_SHARE * len(along_m)) & (marked >= MIN_SHARE * looked)
        each_way = evidence.reshape(len(along_m) // len(ALONG_M), len(ALONG_M), -1)
        is_line &= (each_way > 0).mean(axis=1).min(axis=0) >= MIN_WAY_SHARE
        # Trees low in the picture mark the far points, but leave the near ones against the sky.
        is_line &= (each_way[:, :NEAR_POINTS] < 0).sum(axis=1).max(axis=0) <= NEAR_POINTS / 2
        firsts_m, steps, marked = firsts_m[is_line], steps[is_line], marked[is_line]
        # Bare branches are marked as wires too, but as much to both sides of any line.
        aside_m = np.array([-1, 1])[:, None, None, None] * ASIDE_M * np.cross(steps, UP)
        beside = (evidence_at(firsts_m + along_m[:, None, None] * steps + aside_m) > 0).sum(axis=1)
        is_thin = beside.min(axis=0) < MAX_BESIDE_SHARE * marked
        firsts_m, steps = firsts_m[is_thin], steps[is_thin]
        points_m = firsts_m + DRAWN_M[:, None, None] * steps
        shown_m = np.broadcast_to(firsts_m + ALONG_M.mean() * steps, points_m.shape)
        found.append(np.stack([points_m, shown_m], axis=2)[evidence_at(points_m) > -0.5])
    return np.concatenate(found)
