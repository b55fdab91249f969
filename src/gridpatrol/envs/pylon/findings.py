"""Reading a controller's report, and scoring its hot clamps against those that are there."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from gridpatrol.envs.defect_scores import defect_metrics
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.errors import suggestion
from gridpatrol.interfaces.drone import Finding
from gridpatrol.interfaces.episode import Metric
from gridpatrol.interfaces.inspection import DEFECT_KINDS, DefectFinding
from gridpatrol.sim.heat import fault_rise_k
from gridpatrol.sim.worlds.pylon.world import PylonWorld

MATCH_M = 3.5  # three times the navigation's usual error, and less than from one phase to the next
# The least rise of each size that recall is also given for.
RISES_K = {"1_to_4k": 1.0, "4_to_15k": 4.0, "15_to_30k": 15.0, "over_30k": 30.0}
METRICS = (
    Metric("faults", "count", is_news=True),
    Metric("faults_missed", "count", is_news=True),
    Metric("fault_recall", "mean", is_share=True),
    *(Metric(f"fault_recall.{size}", "mean", is_share=True) for size in RISES_K),
    Metric("false_alarms", "count", is_news=True),
    Metric("false_alarm_rate", "mean", is_share=True),
    Metric("severity_accuracy", "mean", is_share=True),
    Metric("rise_error_k", "mean"),
    Metric("place_error_m", "mean"),
    *defect_metrics(DEFECT_KINDS),
)
_ENTRIES = TypeAdapter(list[Finding | DefectFinding], config=ConfigDict(allow_inf_nan=False))


def _check_defect(defect: DefectFinding, photos: int) -> None:
    if defect.kind not in DEFECT_KINDS:
        hint = suggestion(defect.kind, DEFECT_KINDS)
        raise ValueError(f'a report has "{defect.kind}", which is no kind of defect. {hint}')
    if (defect.photo is not None or defect.box_px) and defect.photo not in range(1, photos + 1):
        raise ValueError(f'a defect\'s "photo" runs from 1 to {photos}, in {defect}')
    if defect.box_px and np.diff(np.reshape(defect.box_px, (2, 2)), axis=0).min() < 0:
        raise ValueError(f'a defect\'s "box_px" is [left, top, right, bottom], in {defect}')


def read_report(report: Any, photos: int) -> tuple[list[Finding], list[DefectFinding]]:
    """Validate a controller's report, and part its hot clamps from its defects."""
    try:
        entries = _ENTRIES.validate_python([] if report is None else report)
    except ValidationError as error:
        raise ValueError(
            'a report lists hot clamps, each as {"place_m": [east, north, up], "rise_k": 20}, and '
            'defects, each as {"kind": "nest", "place_m": [east, north, up]} with any of "photo", '
            f'"box_px" and "confidence". It has nothing more, and is not {report!r:.200}'
        ) from error
    defects = [entry for entry in entries if isinstance(entry, DefectFinding)]
    for defect in defects:
        _check_defect(defect, photos)
    return [entry for entry in entries if isinstance(entry, Finding)], defects


def severity(rise_k: float, bands: Mapping[str, float]) -> str | None:
    """Name the gravest band that a temperature rise reaches."""
    reached = [name for name, min_k in bands.items() if rise_k >= min_k]
    return max(reached, key=bands.__getitem__, default=None)


class ClampMatch(NamedTuple):
    phase: int  # of the nearest clamp, among the world's
    place_m: np.ndarray  # that clamp's, in the world
    gap_m: float
    is_right: bool  # the clamp is near enough, and hot


def match_clamp(place_m: np.ndarray, world: PylonWorld) -> ClampMatch | None:
    """Find the clamp nearest to a place in the world that was reported as hot, if it has any."""
    gaps = (
        (math.dist(own_m, place_m), phase, own_m)
        for phase, clamps in enumerate(world.clamps)
        for own_m in clamps.places_m
    )
    if (nearest := min(gaps, key=lambda gap: gap[0], default=None)) is None:
        return None
    gap_m, phase, own_m = nearest
    rise_k = fault_rise_k(world.clamps[phase].material, world.weather, world.current_a)
    return ClampMatch(phase, own_m, gap_m, bool(gap_m <= MATCH_M and rise_k > 0))


def finding_scores(
    findings: list[Finding], world: PylonWorld, launch_m: np.ndarray, rules: PylonRules
) -> dict[str, float]:
    """Score the findings. Each goes to the nearest phase, where the hottest one counts."""
    rises_k = [fault_rise_k(c.material, world.weather, world.current_a) for c in world.clamps]
    reported_k: dict[int, float] = {}
    false_alarms, misses_m = 0, list[float]()
    for place_m, rise_k in sorted((f for f in findings if f.rise_k > 0), key=lambda f: f.rise_k):
        match = match_clamp(launch_m + place_m, world)
        misses_m += [match.gap_m] if match else []
        if match and match.is_right:
            reported_k[match.phase] = rise_k
        else:
            false_alarms += 1
    found = [n in reported_k for n, true_k in enumerate(rises_k) if true_k >= rules.least_fault_k]
    pairs_k = [(rise_k, rises_k[phase]) for phase, rise_k in reported_k.items()]
    bands, sizes = rules.severity_k, [severity(true_k, RISES_K) for true_k in rises_k]
    each: dict[str, Sequence[float]] = {
        "fault_recall": found,
        **{
            f"fault_recall.{size}": [n in reported_k for n, own in enumerate(sizes) if own == size]
            for size in RISES_K
        },
        "severity_accuracy": [severity(a, bands) == severity(b, bands) for a, b in pairs_k],
        "rise_error_k": [abs(a - b) for a, b in pairs_k],
        "place_error_m": misses_m,
    }
    return {
        "faults": len(found),
        "faults_missed": found.count(False),
        "false_alarms": false_alarms,
        "false_alarm_rate": int(false_alarms > 0),
    } | {name: fmean(values) for name, values in each.items() if values}
