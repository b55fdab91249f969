"""Arriving at a later tower: its briefing, and making sure that it is there."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from gridpatrol.agents.patrol.tower_inspection import TowerInspection
from gridpatrol.agents.pylon.navigator import Leg
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import TypeSheet

LOOK_S, LOOKS, CONFIRM_MPS = 5.0, 3, 5.0
HEAD_M, MIN_STEEL_SHARE = 6.0, 0.01  # half the size of a tower's head; how much of it must show
TOP_ERROR_M, AXIS_ERROR_M = 4.0, 1.0  # of a tower, as it was seen from the span
HEIGHT_SHARE = 0.9  # the first tower may stand on a body extension, which the next ones lack


def _sheet(tower: TowerInspection) -> TypeSheet:
    """Describe a tower, since a line's are alike. The strings' length stays a guess."""
    centres_m = np.array([string.centre_m for string in tower.scout.strings])
    across_m, up_m = tower.section_m(centres_m).T
    return TypeSheet(
        string_m=(tower.tuning.usual_string_m,) * 2,
        arm_m=(float(np.abs(across_m).min()), float(np.abs(across_m).max())),
        below_top_m=(-float(up_m.max()), -float(up_m.min())),
        string_gap_m=float(pdist(centres_m).min(initial=10)),
        is_suspension=not tower.is_tension,
        has_wires=True,
        base_radius_m=tower.scout.line.reach_m,
    )


def briefing_like(first: TowerInspection, top_m: np.ndarray, yaw_rad: float) -> PatrolBriefing:
    """Write the briefing for a later tower, from the first one and from where its top was seen."""
    line = first.scout.line
    height_m = HEIGHT_SHARE * (line.top_m - line.foot_m)
    return replace(
        first.briefing,
        tower_m=(top_m[0], top_m[1]),
        foot_m=top_m[2] - height_m,
        height_m=height_m,
        line_yaw_rad=yaw_rad,
        sheet=first.briefing.sheet or _sheet(first),
    )


def _steel_share(pilot: Pilot, head_m: np.ndarray) -> float | None:
    """Give the share of steel in a new mask about a point, if that is well in the picture."""
    view = pilot.view
    centre_px, depth_m = view.project(head_m)
    is_aside = (np.abs(centre_px / view.lens.centre_px - 1) > 0.6).any()
    if not pilot.has_new_mask or depth_m < HEAD_M or is_aside:
        return None
    half_px = HEAD_M * view.lens.focal_px / depth_m
    left, top = np.maximum(centre_px - half_px, 0).astype(int)
    right, bottom = (centre_px + half_px).astype(int) + 1
    return float((pilot.mask[top:bottom, left:right] == Outdoor.PYLON.value).mean())


def confirm(tower: TowerInspection) -> Leg:
    """Fly aside, to see if the steel stays where it was placed. If not, come back."""
    line, pilot, go = tower.scout.line, tower.pilot, tower.navigator.go
    tower.sighted_top_m, start_m, shares = line.top_m, pilot.position_m, list[float]()
    line.axis_error_m = AXIS_ERROR_M  # the span's bearings are better than a first, smeared map
    line.top_range_m = line.top_m - TOP_ERROR_M, line.top_range_m[1]  # a thin peak may not show
    station_m, head_m = tower.station_over_m(), line.place_m(0, 0, line.top_m - HEAD_M)

    def at_head() -> tuple[float, float]:
        return yaw_and_pitch(head_m - pilot.position_m)

    def look() -> Flight:
        yield from go(station_m.copy, at_head, 6, 3, CONFIRM_MPS)
        place_m, deadline_s = pilot.position_m, pilot.time_s + LOOK_S
        while pilot.time_s < deadline_s and len(shares) < LOOKS:
            yield pilot.steer(place_m, *at_head())
            if (share := _steel_share(pilot, head_m)) is not None:
                shares.append(share)

    yield from tower.watched(tower.closely(look()))
    tower.scout.review()
    # A road that is taken for steel leaves a column in the map too, but none in the last looks.
    if max(shares, default=0) > MIN_STEEL_SHARE / (10 if line.is_found else 1):
        return True
    yield from tower.watched(go(start_m.copy, at_head, 3, 2))
    return False
