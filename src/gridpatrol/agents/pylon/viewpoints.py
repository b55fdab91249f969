"""Choosing where to photograph a string from, by trying the photo rule against the map."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import MAX_HEIGHT_SHARE, Tuning
from gridpatrol.geometry.transforms import UP, unit


def _aways(step_deg: float) -> np.ndarray:
    """Give directions from a string, from as far below as a gimbal might look up."""
    yaws, pitches = np.radians(np.mgrid[0:360:step_deg, -38:46:step_deg]).reshape(2, -1)
    return np.column_stack(
        [np.cos(yaws) * np.cos(pitches), np.sin(yaws) * np.cos(pitches), np.sin(pitches)]
    )


_AWAYS, _CLOSE_AWAYS = _aways(8), _aways(4)
SHARES = np.array([0.56, 0.47, 0.42, 0.38, 0.34, 0.31, 0.29, 0.275])  # of the picture, to try
BACKDROP_RAD = 0.15  # to each side of a string, within which steel counts as behind it
IN_LINE_M = 0.55  # another string hides this one; within twice that, a hot clamp behind misleads
BODY_IN_STRINGS = 0.9  # half the width of a tower's body at its arms
SHORTLIST = 200
SKY_DEG = 14.0  # looking up this steeply, a string stands against the sky
MIN_HEIGHT_M = 4.0
# What each flaw of a view costs. One is about a detour of 15 m.
SMALL, CRAMPED, HIDDEN, ON_STEEL, ON_LAND = 700.0, 1.8, 8.0, 2.0, 0.7
FAR, FAR_M = 0.15, 16.0  # for each metre of range beyond this, where the compass misleads
ZOOM_AMONG_WIRES = 4.0  # more, since a zoom camera seldom needs to go there
OBLIQUE, BEHIND_TWIN = 7.0, 8.0  # for stills, in which single discs are read
TIGHT = 12.0  # for each metre inside the usual margin
BETWEEN_WIRES = 1.5  # more, since the way in may be a squeeze
UNSEEN, AMONG_WIRES, TRIED, PER_M = 0.4, 0.8, 4.0, 0.065


def _hidden_shares(
    scout: Scout, string: String, eyes_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the share of a string that is hidden from each eye, and that has steel behind it."""
    space, points_m = scout.space, string.points_m(7)[1:-1]
    offsets_m = eyes_m[:, None] - points_m
    ranges_m = np.linalg.norm(offsets_m, axis=2)
    ways = offsets_m / ranges_m[..., None]
    before_m = points_m + np.linspace(0.8, ranges_m - 2, 20)[..., None] * ways
    # The fan is widened, since the drone will not be exactly at the eye.
    wide = ways + np.linspace(-BACKDROP_RAD, BACKDROP_RAD, len(points_m))[:, None] * np.cross(
        ways, UP
    )
    behind_m = points_m - np.arange(1, 14, 1.0)[:, None, None, None] * wide
    is_blocked = (space.steel_at(before_m) >= 1) | space.is_solid(before_m)
    hidden = np.minimum(is_blocked.sum(axis=0) / 3, 1)
    backed = np.minimum((space.steel_at(behind_m) >= 1).sum(axis=0) / 2, 1)
    if others := [s.points_m(9) for s in scout.strings if s is not string]:
        to_others_m = np.concatenate(others) - points_m[:, None]
        along_m = np.einsum("epk,pok->epo", ways, to_others_m)
        squares = (to_others_m**2).sum(axis=2) - along_m**2
        hidden = np.maximum(hidden, ((squares < IN_LINE_M**2) & (along_m > 0)).any(axis=2))
        backed = np.maximum(backed, ((squares < (2 * IN_LINE_M) ** 2) & (along_m < 0)).any(axis=2))
    return hidden.mean(axis=1), backed.mean(axis=1)


def _is_before_body(line: LineModel, string: String, ways: np.ndarray) -> np.ndarray:
    """Whether the tower's body stands behind a hanging string, which the map may not show."""
    to_axis_m, plans = line.axis_m - string.centre_m[:2], unit(ways[:, :2])
    is_in_line = np.abs(plans @ (to_axis_m[::-1] * (1, -1))) < BODY_IN_STRINGS * string.length_m
    return is_in_line & (plans @ to_axis_m < 0) & string.is_hanging


def _unreadable(line: LineModel, string: String, ways: np.ndarray) -> np.ndarray:
    """Give the cost of each way of looking that hides discs, behind their neighbours or a twin."""
    to_twin = line.along if string.is_hanging else line.across
    oblique, in_line = np.abs(ways @ string.axis) - 0.17, np.abs(ways @ to_twin) - 0.75
    return OBLIQUE * np.maximum(oblique, 0) + BEHIND_TWIN * np.maximum(in_line, 0)


def choose_viewpoint(
    scout: Scout,
    pilot: Pilot,
    tuning: Tuning,
    string: String,
    tried_m: Sequence[np.ndarray],
    apart_rad: float = 0.5,
    is_tight: bool = False,
    stretch: float = 1.0,
    is_wary: bool = True,
) -> np.ndarray | None:
    """Give the best place for a string's photograph, or None if no place is safe.

    It prefers to look from `apart_rad` or more away from where it has tried. If it `is_tight`,
    the search is finer, the map's own thickness is the only margin, and even a zoom camera may
    stand between the wires. It takes the string to be `stretch` times as long as it was fitted.
    If it `is_wary`, it keeps out of the parts of the line whose strings have not all been found.
    """
    ways = _CLOSE_AWAYS if is_tight else _AWAYS
    lens, robot, space, line = pilot.lens, pilot.robot, scout.space, scout.line
    filling_m = tuning.filling * stretch * string.length_m * np.sqrt(1 - (ways @ string.axis) ** 2)
    farthest_m = np.array([0.7, 0.8, 0.85, 0.9, 1, 1, 1.05, 1.1]) * tuning.max_range_m
    ranges_m = np.minimum(filling_m[:, None] / SHARES, farthest_m) + 1e-6
    eyes_m = (string.centre_m + ranges_m[..., None] * ways[:, None]).reshape(-1, 3)
    shares = (filling_m[:, None] / ranges_m).ravel()
    pitches_deg = np.degrees(np.arcsin(-ways[:, 2])).repeat(len(SHARES))
    usual_m, wanted_m = tuning.least_gap_m, tuning.wanted_gap_m
    least_m = tuning.keep_out_m if is_tight else usual_m
    obstacles_m = space.obstacles_m(string.centre_m, ranges_m.max() + wanted_m)
    tree = KDTree(obstacles_m, 32, compact_nodes=False, balanced_tree=False)
    gaps_m = np.minimum(tree.query(eyes_m, distance_upper_bound=wanted_m)[0], ranges_m.ravel())
    off_axis_deg = lens.vertical_fov_deg / 13  # that the rule's middle third easily allows
    is_fit = (gaps_m >= least_m) & (shares < MAX_HEIGHT_SHARE)
    is_fit &= pitches_deg <= robot.max_gimbal_deg + off_axis_deg
    is_fit &= pitches_deg >= robot.min_gimbal_deg - off_axis_deg
    is_fit &= eyes_m[:, 2] > line.ground_m(*eyes_m.T[:2]) + MIN_HEIGHT_M
    if is_wary:
        is_fit &= ~line.may_hide_wire(*eyes_m.T)
    is_among, is_between = line.is_among_wires(*eyes_m.T), line.is_between_wires(*eyes_m.T)
    if robot.still and not is_tight:
        is_fit &= ~is_between
    short = np.maximum(tuning.photo_height_share - string.least_share * shares, 0)
    costs = SMALL * short**2
    costs += 5 * np.maximum(ranges_m.ravel() / tuning.max_range_m - 1, 0)
    costs += TIGHT * np.maximum(usual_m - gaps_m, 0)
    costs += FAR * np.maximum(ranges_m.ravel() - FAR_M, 0)
    costs += CRAMPED * np.maximum(wanted_m - gaps_m, 0) ** 2
    costs += ON_LAND * (1 + scout.is_dark) * np.clip(1 - pitches_deg / SKY_DEG, 0, 1.5)
    costs += UNSEEN * ~space.is_seen(eyes_m) + AMONG_WIRES * is_among
    costs += BETWEEN_WIRES * is_between
    costs += PER_M * np.linalg.norm(eyes_m - pilot.position_m, axis=1)
    costs += ON_STEEL / 2 * _is_before_body(line, string, ways).repeat(len(SHARES))
    if robot.still:
        costs += _unreadable(line, string, ways).repeat(len(SHARES))
        costs += ZOOM_AMONG_WIRES * is_among
    for place_m in tried_m:
        apart = np.linalg.norm(
            unit(eyes_m - string.centre_m) - unit(place_m - string.centre_m), axis=1
        )
        costs += TRIED * np.maximum(1 - apart / apart_rad, 0)
    best = np.flatnonzero(is_fit)
    if not len(best := best[np.argsort(costs[best], kind="stable")[:SHORTLIST]]):
        return None
    hidden, backed = _hidden_shares(scout, string, eyes_m[best])
    return eyes_m[best[(costs[best] + HIDDEN * hidden + ON_STEEL * backed).argmin()]]
