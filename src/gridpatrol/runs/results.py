"""A run's results, worked out from its stored episodes alone."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gridpatrol.core.episode import Metric
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.intervals import Counted, Estimate, mean_of, segmentation_of, share_of
from gridpatrol.runs.records import EpisodeRecord, Manifest, ScenarioPlan
from gridpatrol.runs.verdicts import EXIT_STATUS, Verdict, gravest, judge


@dataclass(frozen=True)
class RequirementResult:
    metric: str
    min: float | None
    max: float | None
    verdict: Verdict


@dataclass(frozen=True)
class CellResult:
    scenario: str
    settings: dict[str, Any]
    episodes: int  # with the errors, which count in no metric
    errors: int
    verdict: Verdict
    metrics: dict[str, Counted | Estimate]
    causes: dict[str, int]
    requirements: list[RequirementResult]
    records: list[EpisodeRecord]


@dataclass(frozen=True)
class Results:
    folder: Path
    manifest: Manifest
    cells: list[CellResult]

    @property
    def verdict(self) -> Verdict:
        return gravest(cell.verdict for cell in self.cells)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]


def _summed_up(metric: Metric, records: list[EpisodeRecord]) -> Counted | Estimate:
    values = [record.metrics[metric.name] for record in records if metric.name in record.metrics]
    if metric.summary == "mean":
        return (share_of if metric.is_share else mean_of)(np.array(values, float))
    if metric.summary == "count":
        return Counted(sum(values) if values else None)
    return Counted((min if metric.summary == "least" else max)(values, default=None))


def _cell_result(plan: ScenarioPlan, index: int, folder: RunFolder) -> CellResult:
    records = [record for key, _ in plan.keys_of(index) if (record := folder.record(key))]
    judged = [record for record in records if record.status != "error"]
    causes = Counter(record.cause for record in judged if record.cause)
    side = len(plan.classes.names)
    matrices = np.array([record.confusion for record in judged], np.int64).reshape(-1, side, side)
    metrics: dict[str, Counted | Estimate] = {
        "success_rate": share_of(np.array([record.status == "success" for record in judged])),
        "failures": Counted(causes.total()),
        **{metric.name: _summed_up(metric, judged) for metric in plan.metrics},
        **segmentation_of(matrices, plan.classes),
    }
    requirements = [
        RequirementResult(
            name, bounds.min, bounds.max, judge(metrics[name], bounds) if judged else "undecided"
        )
        for name, bounds in plan.require.items()
    ]
    verdicts = [requirement.verdict for requirement in requirements]
    return CellResult(
        scenario=plan.name,
        settings=plan.cells[index].settings,
        episodes=len(records),
        errors=len(records) - len(judged),
        verdict=gravest(verdicts) if len(judged) == plan.episodes else "error",
        metrics=metrics,
        causes=dict(causes.most_common()),
        requirements=requirements,
        records=records,
    )


def results_of(manifest: Manifest, folder: RunFolder) -> Results:
    cells = [
        _cell_result(plan, i, folder) for plan in manifest.scenarios for i in range(len(plan.cells))
    ]
    return Results(folder.path, manifest, cells)
