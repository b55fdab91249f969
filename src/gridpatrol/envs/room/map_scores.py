"""Scoring a localizer's map against the truth."""

import math

import numpy as np

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.planar import dead_reckoning, se2_between
from gridpatrol.interfaces.episode import Metric
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import Lap, MapReport, camera_view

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


def _cabinets_shown(plan: FloorPlan, lens: Intrinsics, pose: np.ndarray) -> np.ndarray:
    """Whether the middle of each one's doors is in the picture, near, and not behind a row."""
    view, doors_m = camera_view(lens, pose), plan.fronts * (1, 0.99, 0) + (0, 0, 1.5)
    pixels, depths_m = view.project(doors_m)
    is_clear = (plan.from_rows_m(np.linspace(view.position_m, doors_m, 30)) > 0).all(axis=0)
    return (
        is_clear
        & (depths_m > 0)
        & (depths_m < LEGIBLE_M)
        & (np.abs(pixels - lens.centre_px) < lens.centre_px).all(axis=1)
    )


def map_scores(
    report: MapReport, lap: Lap, truth: np.ndarray, plan: FloorPlan, lens: Intrinsics
) -> dict[str, float]:
    """A loop is true only if the step that it measured is right, not just its pair of frames.

    It must also be a return: odometry alone would give the step to a frame just before.
    """

    def error_m(poses: np.ndarray) -> float:
        return float(np.sqrt(((poses - truth)[:, :2] ** 2).sum(axis=1).mean()))

    true_loops = [
        loop
        for loop in report.loops
        if 0 <= loop.earlier_frame <= loop.frame - RETURN_FRAMES
        and (
            np.abs(
                se2_between(se2_between(truth[loop.earlier_frame], truth[loop.frame]), loop.step)
            )
            < LOOP_ERROR
        ).all()
    ]
    apart = se2_between(truth[None], truth[:, None])
    is_near = (np.linalg.norm(apart[..., :2], axis=2) < RETURN_M) & (
        np.abs(apart[..., 2]) < RETURN_RAD
    )
    returns = set(np.flatnonzero(np.tril(is_near, -RETURN_FRAMES).any(axis=1)).tolist())
    shown = [_cabinets_shown(plan, lens, truth[frame]) for frame in report.keyframes]
    return {
        "false_loops": len(report.loops) - len(true_loops),
        **({"loop_precision": len(true_loops) / len(report.loops)} if report.loops else {}),
        "loop_recall": len(returns & {loop.frame for loop in true_loops}) / len(returns),
        "trajectory_error_m": error_m(report.poses),
        "open_trajectory_error_m": error_m(report.open_poses),
        "odometry_error_m": error_m(dead_reckoning(lap.start, lap.steps)),
        "keyframes": len(report.keyframes),
        "keyframe_share": len(report.keyframes) / len(truth),
        "cabinets_in_keyframes": float(np.any(shown, axis=0).mean()),
    }
