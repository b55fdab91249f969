"""Scoring reported defects against those that are there, and that a photograph proves."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import Metric
from gridpatrol.interfaces.inspection import Box, DefectFinding
from gridpatrol.sim.worlds.pylon.defects import Defect

MATCH_M = 2.5  # about three times the navigation's usual error
MAX_BOX_M = 1.0  # by which a box's side may exceed the defect: a whole string's box says too little
MAX_MISS_M = 0.08  # by which a box may miss the defect's centre: half of a disc's pitch


class Ruling(NamedTuple):
    """`unproved` is true, but of a defect that no accepted photograph shows."""

    verdict: Literal["found", "repeat", "unproved", "false"]
    defect: int | None = None  # its index


class TrueView(NamedTuple):
    """A photograph's true camera, and the defects where they hung at its shutter."""

    camera: Camera
    defects: Sequence[Defect]


def defect_metrics(kinds: Sequence[str]) -> tuple[Metric, ...]:
    return (
        Metric("defects", "count", is_news=True),
        Metric("defects_missed", "count", is_news=True),
        Metric("defects_photographed", "mean", is_share=True),
        Metric("defect_recall", "mean", is_share=True),
        *(Metric(f"defect_recall.{kind}", "mean", is_share=True) for kind in kinds),
        Metric("false_defects", "count", is_news=True),
        Metric("defect_place_error_m", "mean"),
    )


def _box_gap_m(box_px: Box, defect: Defect, camera: Camera) -> float:
    """Give the distance from a box's centre to a defect that it marks, or else infinity."""
    centre_px, depth_m = camera.project(defect.place_m)
    corners_m = (np.reshape(box_px, (2, 2)) - 0.5 - centre_px) * depth_m / camera.lens.focal_px
    reach_m = max(MAX_MISS_M, defect.radius_m / 2)
    holds_it = corners_m[0].max() <= reach_m and corners_m[1].min() >= -reach_m
    is_tight = np.diff(corners_m, axis=0).max() <= MAX_BOX_M + 2 * defect.radius_m
    is_marked = depth_m > 0 and holds_it and is_tight
    return float(np.linalg.norm(corners_m.mean(axis=0))) if is_marked else np.inf


def _meant_defect(
    finding: DefectFinding,
    defects: Sequence[Defect],
    views: Mapping[int, TrueView],
    launch_m: np.ndarray,
) -> int | None:
    """Find the defect of its kind that a finding's box marks, or with no box, that is near."""
    view, gaps_m = views.get(finding.photo or 0), {}
    for index, defect in enumerate(defects):
        if defect.kind != finding.kind:
            continue
        if finding.box_px is None:
            gap_m = float(np.linalg.norm(defect.place_m - launch_m - finding.place_m))
            gaps_m[index] = gap_m if gap_m <= MATCH_M else np.inf
        elif view:
            gaps_m[index] = _box_gap_m(finding.box_px, view.defects[index], view.camera)
    return min((i for i in gaps_m if gaps_m[i] < np.inf), key=gaps_m.__getitem__, default=None)


def _rank(finding: DefectFinding) -> tuple[float, float]:
    """Put the surest first, and of those that are about as sure, the one that shows largest."""
    left, top, right, bottom = finding.box_px or (0, 0, 0, 0)
    return -round(finding.confidence, 2), -max(right - left, bottom - top)


def rule_on(
    findings: Sequence[DefectFinding],
    defects: Sequence[Defect],
    views: Mapping[int, TrueView],
    photographed: Collection[int],
    launch_m: np.ndarray,
) -> list[Ruling]:
    """Rule on each finding. Of several for one defect, the surest has found it."""
    rulings, found = [Ruling("false")] * len(findings), set()
    for number in sorted(range(len(findings)), key=lambda n: _rank(findings[n])):
        if (index := _meant_defect(findings[number], defects, views, launch_m)) is None:
            continue
        if index not in photographed:
            rulings[number] = Ruling("unproved", index)
        else:
            rulings[number] = Ruling("repeat" if index in found else "found", index)
            found.add(index)
    return rulings


def defect_scores(
    findings: Sequence[DefectFinding],
    rulings: Sequence[Ruling],
    defects: Sequence[Defect],
    photographed: Collection[int],
    launch_m: np.ndarray,
) -> dict[str, float]:
    """Give the values of `defect_metrics`. A share with nothing to count has none."""
    places_m = {
        ruling.defect: finding.place_m
        for finding, ruling in zip(findings, rulings, strict=True)
        if ruling.verdict == "found" and ruling.defect is not None
    }
    each: dict[str, list[float]] = {
        "defects_photographed": [index in photographed for index in range(len(defects))],
        "defect_recall": [index in places_m for index in range(len(defects))],
        "defect_place_error_m": [
            float(np.linalg.norm(defects[index].place_m - launch_m - place_m))
            for index, place_m in places_m.items()
        ],
    }
    for index, defect in enumerate(defects):
        each.setdefault(f"defect_recall.{defect.kind}", []).append(index in places_m)
    return {
        "defects": len(defects),
        "defects_missed": len(defects) - len(places_m),
        "false_defects": sum(ruling.verdict == "false" for ruling in rulings),
    } | {name: fmean(values) for name, values in each.items() if values}
