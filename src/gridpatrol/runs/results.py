"""A run's results, worked out from its stored episodes alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gridpatrol.interfaces.episode import Metric
from gridpatrol.runs.bisection import sweeps_of
from gridpatrol.runs.blames import Blame
from gridpatrol.runs.comparison import Comparison
from gridpatrol.runs.intervals import (
    TAIL,
    Counted,
    Estimate,
    estimate_mean,
    estimate_proportion,
    estimate_segmentation_scores,
)
from gridpatrol.runs.records import CellPlan, EpisodeRecord, Manifest, ScenarioPlan
from gridpatrol.runs.verdicts import EXIT_STATUS, Verdict, episodes_to_settle, judge, worst_verdict
from gridpatrol.scenarios.requirements import FIXED_MIOU


@dataclass(frozen=True)
class RequirementResult:
    metric: str
    min: float | None
    max: float | None
    verdict: Verdict
    episodes_needed: int | None  # to settle it, if it is undecided and its value holds


@dataclass(frozen=True)
class CellResult:
    scenario: str
    settings: dict[str, Any]
    planned: int  # 0 where a bisection passed the cell by
    episodes: int  # with the errors, which count in no metric
    errors: int
    confidence: float  # of each interval; above 0.95 where the cell could stop early
    verdict: Verdict
    metrics: dict[str, Counted | Estimate]
    causes: dict[str, int]
    requirements: list[RequirementResult]
    oracles: list[str]  # the modules that were given the truth
    not_predicted: list[str]  # the classes that the model lacks, and that no mask held
    records: list[EpisodeRecord] = field(repr=False)
    notes: list[str] = field(default_factory=list)  # on what was made of the user's files
    shares: list[str] = field(default_factory=list)  # the metrics that reports give in percent

    @property
    def missing(self) -> int:
        return self.planned - self.episodes

    @property
    def own_verdict(self) -> Verdict:
        """Its verdict without any baseline."""
        completeness: Verdict = "error" if self.errors else "undecided" if self.missing else "pass"
        return worst_verdict([completeness, *(found.verdict for found in self.requirements)])


@dataclass(frozen=True)
class Results:
    folder: Path
    manifest: Manifest
    cells: list[CellResult]
    is_shard: bool = False  # and so not expected to be whole
    comparison: Comparison | None = None
    blames: Mapping[str, Blame] = field(default_factory=dict)  # by episode
    reused: int = 0  # episodes that the folder already held, and that were not run again

    @property
    def missing(self) -> int:
        return sum(cell.missing for cell in self.cells)

    @property
    def records(self) -> list[EpisodeRecord]:
        """The episodes of all the cells."""
        return [record for cell in self.cells for record in cell.records]

    @property
    def tried_cells(self) -> list[CellResult]:
        """The cells, without those that a bisection passed by."""
        return [cell for cell in self.cells if cell.planned]

    def cells_of(self, plan: ScenarioPlan) -> list[CellResult]:
        return [cell for cell in self.tried_cells if cell.scenario == plan.name]

    @property
    def lacks_comparison(self) -> bool:
        """Whether the run was given a baseline, and ended before it was compared."""
        return self.manifest.baseline is not None and self.comparison is None

    @property
    def verdict(self) -> Verdict:
        verdicts: list[Verdict] = [self.comparison.verdict] if self.comparison else []
        for cell in self.cells:
            is_for_other_shards = (
                self.is_shard and not cell.requirements and cell.verdict == "undecided"
            )
            verdicts.append("pass" if is_for_other_shards else cell.verdict)
        return worst_verdict([*verdicts, "undecided"] if self.lacks_comparison else verdicts)

    @property
    def is_unjudged(self) -> bool:
        """Whether it passes only because it has neither requirements nor a baseline."""
        is_gated = self.comparison or any(cell.requirements for cell in self.cells)
        return self.verdict == "pass" and not is_gated

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]


def _aggregate(metric: Metric, records: list[EpisodeRecord], tail: float) -> Counted | Estimate:
    values = [record.metrics[metric.name] for record in records if metric.name in record.metrics]
    if metric.summary == "mean":
        return (estimate_proportion if metric.is_share else estimate_mean)(
            np.array(values, float), tail
        )
    if metric.summary == "count":
        return Counted(sum(values) if values else None)
    return Counted((min if metric.summary == "least" else max)(values, default=None))


def _metrics(
    plan: ScenarioPlan, judged: list[EpisodeRecord], tail: float
) -> dict[str, Counted | Estimate]:
    side, successes = len(plan.classes.names), np.array([r.status == "success" for r in judged])

    def segmentation(matrices: list[Any]) -> dict[str, Estimate]:
        return estimate_segmentation_scores(
            np.array(matrices, np.int64).reshape(-1, side, side), plan.classes, tail
        )

    found: dict[str, Counted | Estimate] = {
        "success_rate": estimate_proportion(successes, tail),
        "failures": Counted(len(judged) - int(successes.sum())),
        **{metric.name: _aggregate(metric, judged, tail) for metric in plan.metrics},
        **segmentation([record.confusion for record in judged]),
    }
    if plan.fixed_views:
        found[FIXED_MIOU] = segmentation([m for r in judged if (m := r.fixed_confusion)])["miou"]
    return found


def _not_predicted(cell: CellPlan, metrics: Mapping[str, Counted | Estimate]) -> list[str]:
    """List the classes that the model lacks, unless an oracle or `degrade` supplied them."""
    given = cell.resolved.get("oracle_classes") or ()
    return [
        name
        for name in cell.not_predicted
        if name not in given and metrics[f"precision.{name}"].value is None
    ]


def _interim_result(
    plan: ScenarioPlan, index: int, stored: Mapping[str, EpisodeRecord], count: int, tail: float
) -> CellResult:
    """Judge a cell on its first episodes."""
    records = [stored[key] for key in plan.keys_of(index)[:count] if key in stored]
    judged = [record for record in records if record.status != "error"]
    metrics, kinds = _metrics(plan, judged, tail), {metric.name: metric for metric in plan.metrics}
    requirements = []
    for name, bounds in plan.require.items():
        is_falling = name in kinds and kinds[name].summary == "least"
        verdict = judge(
            metrics[name], bounds, len(judged) == count, len(judged) == plan.episodes, is_falling
        )
        is_rate = name == "success_rate" or (name in kinds and kinds[name].is_share)
        needed = (
            episodes_to_settle(metrics[name], bounds, len(judged), is_rate, tail)
            if verdict == "undecided"
            else None
        )
        requirements.append(RequirementResult(name, bounds.min, bounds.max, verdict, needed))
    cell = CellResult(
        scenario=plan.name,
        settings=plan.cells[index].settings,
        planned=count,
        episodes=len(records),
        errors=len(records) - len(judged),
        confidence=1 - 2 * tail,
        verdict="pass",
        metrics=metrics,
        causes=dict(Counter(record.cause for record in judged if record.cause).most_common()),
        requirements=requirements,
        oracles=plan.cells[index].oracles,
        not_predicted=_not_predicted(plan.cells[index], metrics),
        records=records,
        notes=plan.cells[index].notes,
        shares=["success_rate", *(metric.name for metric in plan.metrics if metric.is_share)],
    )
    return replace(cell, verdict=cell.own_verdict)


def cell_result(plan: ScenarioPlan, index: int, stored: Mapping[str, EpisodeRecord]) -> CellResult:
    """Judge a cell at the first look that decides it or that still lacks episodes.

    The looks share the 5% (Bonferroni).
    """
    for count in plan.looks:
        result = _interim_result(plan, index, stored, count, TAIL / len(plan.looks))
        # No interval says how sure a count is, so counts alone cannot pass before the last look.
        kinds = {type(result.metrics[name]) for name in plan.require}
        is_open = result.verdict == "undecided" or (result.verdict == "pass" and kinds == {Counted})
        if result.missing or not is_open:
            break
    return result


def _bisected_looks(
    plan: ScenarioPlan, stored: Mapping[str, EpisodeRecord]
) -> list[tuple[int, int, float]]:
    """List each cell's index, with the episodes and the tail of its latest look."""
    return sorted(
        (index, count, sweep.test.tail)
        for sweep in sweeps_of(plan)
        for index, count in zip(sweep.cells, sweep.search(plan, stored).planned, strict=True)
    )


def _cell_results(plan: ScenarioPlan, stored: Mapping[str, EpisodeRecord]) -> list[CellResult]:
    if plan.bisect:
        looks = _bisected_looks(plan, stored)
        return [_interim_result(plan, index, stored, count, tail) for index, count, tail in looks]
    return [cell_result(plan, index, stored) for index in range(len(plan.cells))]


def planned_episodes(plan: ScenarioPlan, stored: Mapping[str, EpisodeRecord]) -> list[int]:
    """Count the episodes that each cell needs, up to its next look."""
    if plan.bisect:
        return [count for _, count, _ in _bisected_looks(plan, stored)]
    if plan.least_episodes:
        return [cell.planned for cell in _cell_results(plan, stored)]
    return [plan.episodes] * len(plan.cells)


def compute_results(
    folder: Path, manifest: Manifest, stored: Mapping[str, EpisodeRecord], is_shard: bool = False
) -> Results:
    cells = [cell for plan in manifest.scenarios for cell in _cell_results(plan, stored)]
    # A shard with nothing to run has shown nothing.
    return Results(folder, manifest, cells, is_shard and any(cell.episodes for cell in cells))
