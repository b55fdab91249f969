"""From a recorded lap to a keyframe map, with its loops closed.

One cabinet looks like the next, so their features are trusted only between frames whose relative
pose is already known to well under a cabinet's width. Loops are closed on the room around them.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.planar import dead_reckoning, se2_apply, se2_between, se2_compose
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import Lap, Loop, MapReport
from gridpatrol.perception.localization.keyframe_map import KeyframeMap
from gridpatrol.perception.localization.pose_graph import Edge, optimise
from gridpatrol.perception.localization.registration import Cloud, cloud_of, register
from gridpatrol.perception.places.features import find_features
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.perception.places.keyframes import choose_keyframes
from gridpatrol.perception.places.vocabulary import learn_vocabulary

OFF_THE_ROWS_M = 0.45
TRACKING_FRAMES = 2  # apart, for the edges that measure scale
TRACKING_DOUBT = 0.12, math.radians(3)
LOOP_DOUBT = 1.2, math.radians(15)
CLOSED_DOUBT = 0.2, math.radians(2)
LOOP_SIGMA_M = 0.08  # a loop that is less certain than this is not worth its risk
LOOP_FRAMES = 30  # the least between a frame and its return
LOOP_REACH = np.array([2.0, 2.0, math.radians(35)])  # by the drifting poses
LOOP_STEP_M = 0.8
CANDIDATES = 2
AGREEMENT = np.array([0.15, 0.15, math.radians(2.5)])
PLACE_M, PLACE_RAD = 2.0, 1.0  # frames this far apart are other places, however alike they look
KEYFRAME_SHARE = 0.195  # of the lap: the map's budget, which the clustering spends


def off_the_rows(cloud: Cloud, pose: np.ndarray, plan: FloorPlan) -> Cloud:
    return cloud.only(plan.from_rows_m(se2_apply(pose, cloud.points_m)) > OFF_THE_ROWS_M)


def _tracking_edges(clouds: Sequence[Cloud], poses: np.ndarray) -> list[Edge]:
    edges = []
    for start in range(len(clouds) - TRACKING_FRAMES):
        end = start + TRACKING_FRAMES
        if found := register(
            clouds[end], clouds[start], se2_between(poses[start], poses[end]), TRACKING_DOUBT
        ):
            edges.append(Edge(start, end, found.step, found.information))
    return edges


def _loop_edge(
    frame: int,
    clouds: Sequence[Cloud],
    poses: np.ndarray,
    similarities: np.ndarray,
    doubt: tuple[float, float],
) -> Edge | None:
    guesses = se2_between(poses[: frame - LOOP_FRAMES], poses[frame])
    near = np.flatnonzero((np.abs(guesses) < LOOP_REACH).all(axis=1))
    for earlier in near[
        np.argsort(-similarities[frame, near], kind="stable")[:CANDIDATES]
    ].tolist():
        found = register(clouds[frame], clouds[earlier], guesses[earlier], doubt)
        if found and np.linalg.norm(found.step[:2]) < LOOP_STEP_M and found.sigma_m < LOOP_SIGMA_M:
            return Edge(earlier, frame, found.step, found.information)
    return None


def _loops(
    clouds: Sequence[Cloud], poses: np.ndarray, similarities: np.ndarray, doubt: tuple[float, float]
) -> list[Edge]:
    """Only those that ask for the same correction as a loop at a neighbouring frame."""
    found = (
        _loop_edge(frame, clouds, poses, similarities, doubt)
        for frame in range(LOOP_FRAMES, len(clouds))
    )
    loops = [edge for edge in found if edge]

    def agree(first: Edge, second: Edge) -> bool:
        by_first = se2_compose(
            se2_compose(poses[first.start], first.step),
            se2_between(poses[first.end], poses[second.end]),
        )
        gap = se2_between(by_first, se2_compose(poses[second.start], second.step))
        return 0 < abs(first.end - second.end) <= 2 and bool((np.abs(gap) < AGREEMENT).all())

    return [
        loop
        for i, loop in enumerate(loops)
        if any(agree(near, loop) for near in loops[max(i - 2, 0) : i + 3])
    ]


def build_map(
    lap: Lap,
    plan: FloorPlan,
    lens: Intrinsics,
    similarities_of: Callable[[InvertedIndex, csr_array], np.ndarray] = InvertedIndex.similarities,
) -> tuple[KeyframeMap, MapReport]:
    features = [find_features(rgb) for rgb in lap.rgb]
    clouds = [
        cloud_of(found, depth_m, lens) for found, depth_m in zip(features, lap.depth_m, strict=True)
    ]
    words = learn_vocabulary(features)
    vectors = words.vectors(features)
    similarities = similarities_of(InvertedIndex(vectors), vectors)
    tracking = _tracking_edges(clouds, dead_reckoning(lap.start, lap.steps))
    drifting = optimise(lap.start, lap.steps, tracking)
    telling = [
        off_the_rows(cloud, pose, plan) for cloud, pose in zip(clouds, drifting, strict=True)
    ]
    loops, poses = _loops(telling, drifting, similarities, LOOP_DOUBT), drifting
    if loops:  # the poses are now near enough for the cabinets' own features to be trusted
        closed = optimise(lap.start, lap.steps, tracking + loops)
        loops = _loops(clouds, closed, similarities, CLOSED_DOUBT) or loops
        poses = optimise(lap.start, lap.steps, tracking + loops)
    apart = np.linalg.norm(
        se2_between(poses[None], poses[:, None]) / (PLACE_M, PLACE_M, PLACE_RAD), axis=2
    )
    keyframes = choose_keyframes(similarities - apart, KEYFRAME_SHARE)
    return (
        KeyframeMap(
            words, poses[keyframes], vectors[keyframes], [clouds[frame] for frame in keyframes]
        ),
        MapReport(
            keyframes, [Loop(edge.end, edge.start, edge.step) for edge in loops], poses, drifting
        ),
    )
