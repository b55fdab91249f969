"""Where strings that have not been found may be, since most have a twin in a mirror."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.transforms import UP

V_SINE = 0.4  # a hanging string that leans more than this across the line is a leg of a V
PAIR_M = 0.8  # by which two strings may differ and still mirror each other
MIN_GAP = 2.0  # between two phases, in strings
AXIS_ERROR_M = 2.5
SEEN_EMPTY = -0.3  # the evidence for steel on and over a string, under which no arm holds it


def _mirrored(string: String, normal: np.ndarray, offset_m: float) -> String:
    return String(string.ends_m - 2 * np.outer(string.ends_m @ normal - offset_m, normal))


def _plane_m(strings: Sequence[String], normal: np.ndarray, guess_m: float) -> float:
    """Place a mirror plane by the pairs that it already has, or else where the axis is."""
    middles_m = [
        (first.centre_m + second.centre_m) @ normal / 2
        for first, second in combinations(strings, 2)
        if np.linalg.norm(np.cross(apart_m := first.centre_m - second.centre_m, normal))
        < PAIR_M + 0.1 * abs(apart_m @ normal)
    ]
    near_m = [m for m in middles_m if abs(m - guess_m) < AXIS_ERROR_M]
    return float(np.median(near_m)) if near_m else guess_m


def hoped_strings(strings: Sequence[String], line: LineModel, space: VoxelMap) -> list[String]:
    """Give a V's other leg, a level string's partner, the other side's strings and the middle's."""
    axis_m, level = line.place_m(0, 0, 0), [s for s in strings if not s.is_hanging]
    legs = [s for s in strings if s.is_hanging and abs(s.axis @ line.across) > V_SINE]
    along_m = _plane_m(level, line.along, axis_m @ line.along)
    across_m = _plane_m(strings, line.across, axis_m @ line.across)
    # Three phases abreast have one in the middle.
    outer = [s for s in strings if abs(s.centre_m @ line.across - across_m) > MIN_GAP * s.length_m]
    is_flat = bool(outer) and np.ptp([s.centre_m[2] for s in outer]) < 2 * PAIR_M
    twins = [
        *(_mirrored(s, line.across, s.ends_m[s.ends_m[:, 2].argmin()] @ line.across) for s in legs),
        *(_mirrored(s, line.along, along_m) for s in level),
        *(_mirrored(s, line.across, across_m) for s in strings),
        *(
            String(s.ends_m + (across_m - s.centre_m @ line.across) * line.across)
            for s in outer
            if is_flat
        ),
    ]
    hoped = list[String]()
    for twin in twins:
        points_m = twin.points_m(5)
        is_known = any(
            math.dist(twin.centre_m, other.centre_m) < PAIR_M + 0.6 * twin.length_m
            and abs(twin.axis @ other.axis) > 0.8
            for other in (*strings, *hoped)
        )
        arm_m = points_m + np.arange(0, 2, 0.5)[:, None, None] * UP
        is_open = space.wire_at(points_m).max() > 0 or space.steel_at(arm_m).max() > SEEN_EMPTY
        if is_open and not is_known:
            hoped.append(twin)
    return hoped[: max(line.wanted - len(strings), 0)]
