"""Scoring a localizer's map against the truth."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from gridpatrol.geometry.planar import dead_reckoning, se2_between
from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.episode import Metric
from gridpatrol.interfaces.mobile_base import RoomBriefing, camera_view

LOOP_ERROR = np.array([0.3, 0.3, math.radians(10)])  # well under a cabinet's width
RETURN_M, RETURN_RAD, RETURN_FRAMES = 0.5, math.radians(20), 30
LEGIBLE_M = 6.0
MAP_METRICS = (
    Metric("false_loops", "count"),
    Metric("loop_precision", "mean", is_share=True),
    Metric("loop_recall", "mean", is_share=True),
    Metric("trajectory_error_m", "mean"),
    Metric("open_trajectory_error_m", "mean"),
    Metric("odometry_error_m", "mean"),
    Metric("keyframes", "mean"),
    Metric("keyframe_share", "most"),
    Metric("cabinets_in_keyframes", "least"),
)


class Loop(NamedTuple):
    frame: NonNegativeInt
    earlier_frame: int
    step: Vec  # from the earlier frame's pose to the later one's


class MapReport(BaseModel):
    """A localizer's `report()`, validated. docs/your-controller.md describes it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    keyframes: list[NonNegativeInt]
    loops: list[Loop]
    poses: list[Vec]
    open_poses: list[Vec]  # before the loops were closed


def read_report(report: object, frames: int) -> MapReport:
    """Validate a localizer's report on a lap of this many frames."""
    try:
        parsed = MapReport.model_validate(report)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(
            'a localizer\'s report is a dict of "keyframes", "loops", "poses" and "open_poses". '
            f"{'.'.join(map(str, first['loc'])) or 'The report'}: {first['msg']}."
        ) from error
    last = max([*parsed.keyframes, *(loop.frame for loop in parsed.loops)], default=0)
    if last >= frames or not len(parsed.poses) == len(parsed.open_poses) == frames:
        raise ValueError(
            f"the lap has {frames} frames, so a localizer's report has that many poses and "
            f"open poses, and names no frame past {frames - 1}."
        )
    return parsed


def _cabinets_shown(briefing: RoomBriefing, pose: np.ndarray) -> np.ndarray:
    """Say for each cabinet whether its doors' centre is in view, near, and not hidden."""
    plan, lens = briefing.plan, briefing.lens
    view = camera_view(lens, briefing.robot, pose)
    doors_m = np.insert(plan.before_doors_m(0.08), 2, 1.5, axis=1)
    pixels, depths_m = view.project(doors_m)
    rays_m = np.linspace(view.position_m, doors_m, 100)
    is_clear = (plan.distance_field_m[plan.grid.cells(rays_m)] > 0).all(axis=0)
    is_in_frame = (np.abs(pixels - lens.centre_px) < lens.centre_px).all(axis=1)
    return is_clear & is_in_frame & (depths_m > 0) & (depths_m < LEGIBLE_M)


def _is_true_loop(loop: Loop, truth: np.ndarray) -> bool:
    """Say whether a loop closure's measured step is right, not just its pair of frames.

    It must also be a return: odometry alone would give the step to a frame just before.
    """
    if not 0 <= loop.earlier_frame <= loop.frame - RETURN_FRAMES:
        return False
    true_step = se2_between(truth[loop.earlier_frame], truth[loop.frame])
    return bool((np.abs(se2_between(true_step, np.array(loop.step))) < LOOP_ERROR).all())


def map_scores(given: object, briefing: RoomBriefing, truth: np.ndarray) -> dict[str, float]:
    """Score a localizer's report against the true pose of each of the lap's frames."""

    def error_m(poses: np.ndarray | list[Vec]) -> float:
        return float(np.sqrt(((poses - truth)[:, :2] ** 2).sum(axis=1).mean()))

    report, lap = read_report(given, len(truth)), briefing.lap
    true_loops = [loop for loop in report.loops if _is_true_loop(loop, truth)]
    apart = se2_between(truth[None], truth[:, None])
    is_near = (np.linalg.norm(apart[..., :2], axis=2) < RETURN_M) & (
        np.abs(apart[..., 2]) < RETURN_RAD
    )
    returns = set(np.flatnonzero(np.tril(is_near, -RETURN_FRAMES).any(axis=1)).tolist())
    closed = returns & {loop.frame for loop in true_loops}
    shown = [_cabinets_shown(briefing, truth[frame]) for frame in report.keyframes]
    return {
        "false_loops": len(report.loops) - len(true_loops),
        **({"loop_precision": len(true_loops) / len(report.loops)} if report.loops else {}),
        **({"loop_recall": len(closed) / len(returns)} if returns else {}),
        "trajectory_error_m": error_m(report.poses),
        "open_trajectory_error_m": error_m(report.open_poses),
        "odometry_error_m": error_m(dead_reckoning(lap.start, lap.steps)),
        "keyframes": len(report.keyframes),
        "keyframe_share": len(report.keyframes) / len(truth),
        "cabinets_in_keyframes": float(np.any(shown, axis=0).mean()),
    }
