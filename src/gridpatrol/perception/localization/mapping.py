"""From a recorded lap to a keyframe map, with its loops closed.

One cabinet looks like the next, so their features are trusted only between frames whose relative
pose is already known to well under a cabinet's width. Loops are closed on the room around them.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import dead_reckoning, se2_apply, se2_between, se2_compose
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import RoomBriefing, camera_view
from gridpatrol.perception.localization.hypotheses import Hypotheses
from gridpatrol.perception.localization.keyframe_map import KeyframeMap
from gridpatrol.perception.localization.landmarks import FeatureCloud, detect_landmarks
from gridpatrol.perception.localization.pose_graph import Edge, optimise
from gridpatrol.perception.localization.registration import register
from gridpatrol.perception.localization.scan_matching import ScanMatcher, level_scan
from gridpatrol.perception.places.keyframes import choose_keyframes
from gridpatrol.perception.places.vocabulary import Vocabulary, learn_vocabulary

WORDS = 512
DOCK_SIGMAS = np.array([0.01, 0.01, 0.002])
MIN_ROW_DISTANCE_M = 0.45
TRACKING_FRAMES = 1  # apart, for the edges that measure scale
TRACKING_SEARCH_RADIUS = 0.12, math.radians(3)
LOOP_SEARCH_RADIUS = 1.2, math.radians(15)
CLOSED_SEARCH_RADIUS = 0.2, math.radians(2)
LOOP_SIGMA_M = 0.08  # a loop that is less certain than this is not worth its risk
LOOP_FRAMES = 30  # the least between a frame and its return
LOOP_REACH = np.array([2.0, 2.0, math.radians(35)])  # by the drifting poses
LOOP_STEP_M = 0.8
CANDIDATES = 2
AGREEMENT = np.array([0.15, 0.15, math.radians(2.5)])
PLACE_M, PLACE_RAD = 2.0, 1.0  # frames this far apart are other places, however alike they look
KEYFRAME_SHARE = 0.195  # of the lap: the map's budget, which the clustering spends


def drop_cabinet_features(cloud: FeatureCloud, pose: np.ndarray, plan: FloorPlan) -> FeatureCloud:
    return cloud.select(
        plan.distance_to_rows_m(se2_apply(pose, cloud.points_m)) > MIN_ROW_DISTANCE_M
    )


def _tracking_edges(
    clouds: Sequence[FeatureCloud], poses: np.ndarray, camera_m: np.ndarray
) -> list[Edge]:
    edges = []
    for start, end in enumerate(range(TRACKING_FRAMES, len(clouds))):
        guess = se2_between(poses[start], poses[end])
        if found := register(clouds[end], clouds[start], guess, TRACKING_SEARCH_RADIUS, camera_m):
            edges.append(Edge(start, end, found.step, found.information))
    return edges


def _find_loops(
    clouds: Sequence[FeatureCloud],
    poses: np.ndarray,
    similarities: np.ndarray,
    search_radius: tuple[float, float],
    camera_m: np.ndarray,
) -> list[Edge]:
    """Find loop closures, and keep those that a loop at a neighbouring frame agrees with."""
    loops = []
    for frame in range(LOOP_FRAMES, len(clouds)):
        guesses = se2_between(poses[: frame - LOOP_FRAMES], poses[frame])
        near = np.flatnonzero((np.abs(guesses) < LOOP_REACH).all(axis=1))
        candidates = near[np.argsort(-similarities[frame, near], kind="stable")[:CANDIDATES]]
        for earlier in candidates.tolist():
            fit = register(
                clouds[frame], clouds[earlier], guesses[earlier], search_radius, camera_m
            )
            if fit and np.linalg.norm(fit.step[:2]) < LOOP_STEP_M and fit.sigma_m < LOOP_SIGMA_M:
                loops.append(Edge(earlier, frame, fit.step, fit.information))
                break

    def agree(first: Edge, second: Edge) -> bool:
        onward = se2_between(poses[first.end], poses[second.end])
        by_first = se2_compose(se2_compose(poses[first.start], first.step), onward)
        gap = se2_between(by_first, se2_compose(poses[second.start], second.step))
        return 0 < abs(first.end - second.end) <= 2 and bool((np.abs(gap) < AGREEMENT).all())

    return [
        loop
        for i, loop in enumerate(loops)
        if any(agree(near, loop) for near in loops[max(i - 2, 0) : i + 3])
    ]


def _fit_to_plan(briefing: RoomBriefing, steps: np.ndarray, view: Camera) -> np.ndarray:
    """Follow the lap from its dock, and keep each frame's depth on the plan's solids."""
    lap, matcher = briefing.lap, ScanMatcher(briefing.plan)
    track, poses = Hypotheses.at(lap.start[None].copy(), DOCK_SIGMAS), [lap.start]
    for step, depth_m in zip(steps, lap.depth_m[1:], strict=True):
        track.predict(step)
        if scan := level_scan(depth_m, view):
            track.poses, track.covariances = matcher.correct(track.poses, track.covariances, scan)
        poses.append(track.poses[0])
    return np.array(poses)


class Survey(NamedTuple):
    """All that a lap gives before any two frames are compared by their words."""

    clouds: list[FeatureCloud]
    words: Vocabulary
    vectors: csr_array
    tracking: list[Edge]
    open_poses: np.ndarray  # by odometry and tracking
    plan_poses: np.ndarray  # the same, fitted to the floor plan


def survey_lap(briefing: RoomBriefing) -> Survey:
    lap, view = briefing.lap, camera_view(briefing.lens, briefing.robot)
    clouds = [detect_landmarks(*frame, view) for frame in zip(lap.rgb, lap.depth_m, strict=True)]
    words = learn_vocabulary(clouds, WORDS)
    tracking = _tracking_edges(clouds, dead_reckoning(lap.start, lap.steps), view.position_m)
    poses = optimise(lap.start, lap.steps, tracking)
    fitted = _fit_to_plan(briefing, se2_between(poses[:-1], poses[1:]), view)
    return Survey(clouds, words, words.vectors(clouds), tracking, poses, fitted)


def build_map(
    briefing: RoomBriefing, survey: Survey, similarities: np.ndarray
) -> tuple[KeyframeMap, dict[str, Any]]:
    """Close the lap's loops and choose its keyframes. Also return a localizer's `report()`."""
    lap, view = briefing.lap, camera_view(briefing.lens, briefing.robot)
    clouds, words, vectors, tracking, open_poses, plan_poses = survey
    distinctive = [
        drop_cabinet_features(cloud, pose, briefing.plan)
        for cloud, pose in zip(clouds, plan_poses, strict=True)
    ]
    loops, poses = (
        _find_loops(distinctive, open_poses, similarities, LOOP_SEARCH_RADIUS, view.position_m),
        open_poses,
    )
    if loops:  # the poses are now near enough for the cabinets' own features to be trusted
        closed = optimise(lap.start, lap.steps, tracking + loops)
        loops = (
            _find_loops(clouds, closed, similarities, CLOSED_SEARCH_RADIUS, view.position_m)
            or loops
        )
        poses = optimise(lap.start, lap.steps, tracking + loops)
    steps = se2_between(poses[None], poses[:, None])
    apart = np.linalg.norm(steps / (PLACE_M, PLACE_M, PLACE_RAD), axis=2)
    keyframes = choose_keyframes(similarities - apart, KEYFRAME_SHARE)
    report = {
        "keyframes": keyframes,
        "loops": [(edge.end, edge.start, edge.step.tolist()) for edge in loops],
        "poses": poses.tolist(),
        "open_poses": open_poses.tolist(),
    }
    kept = [clouds[frame] for frame in keyframes]
    return KeyframeMap(words, plan_poses[keyframes], vectors[keyframes], kept), report
