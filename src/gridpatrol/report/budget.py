"""How good perception has to be: success against measured MIoU, for each kind of error."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gridpatrol.report.wording import name_with_settings
from gridpatrol.runs.records import CellPlan
from gridpatrol.runs.results import CellResult, Results

_PERCEPTION_KEYS = ("perception", "degrade.")


@dataclass(frozen=True)
class Budget:
    """The curves of a group of cells that differ in nothing but their masks."""

    title: str
    curves: dict[str, list[tuple[float, CellResult]]]  # by corruption, in rising amounts
    models: dict[str, CellResult]  # the cells with uncorrupted masks, except the oracle's


def _corruptions(plan: CellPlan) -> dict[str, float]:
    return {kind: amount for kind, amount in plan.resolved["degrade"].items() if amount}


def _budget(title: str, members: list[tuple[CellPlan, CellResult]]) -> Budget:
    clean = {plan.resolved["perception"]: cell for plan, cell in members if not _corruptions(plan)}
    cards = [name for plan, _ in members if "/" in (name := plan.resolved["perception"])]
    prefix = os.path.commonpath(map(os.path.dirname, cards)) + "/" if cards else ""
    curves: dict[str, list[tuple[float, CellResult]]] = {}
    for plan, cell in members:
        if len(corruptions := _corruptions(plan)) == 1 and dict not in map(
            type, corruptions.values()
        ):
            ((kind, amount),), model = corruptions.items(), plan.resolved["perception"]
            name = kind if model == "oracle" else f"{kind} on {model.removeprefix(prefix)}"
            start = [(0.0, clean[model])] if model in clean else []
            curves.setdefault(name, start).append((amount, cell))
    return Budget(
        title,
        {name: sorted(points, key=lambda point: point[0]) for name, points in curves.items()},
        {name.removeprefix(prefix): cell for name, cell in clean.items() if name != "oracle"},
    )


def budgets_of(results: Results) -> Iterator[Budget]:
    """Yield a budget for each job with corrupted masks, titled by what sets it apart."""
    jobs: dict[str, list[tuple[CellPlan, CellResult]]] = defaultdict(list)
    for (scenario, index), cell in zip(results.manifest.cells(), results.cells, strict=True):
        plan = scenario.cells[index]
        job = {k: v for k, v in plan.identity().items() if not k.startswith(_PERCEPTION_KEYS)}
        if cell.metrics["miou"].value is not None:
            key = json.dumps({"task": scenario.task, "seed": scenario.seed, **job})
            jobs[key].append((plan, cell))
    corrupted = [(json.loads(k), v) for k, v in jobs.items() if any(_corruptions(p) for p, _ in v)]
    for job, members in corrupted:
        same_task = [other for other, _ in corrupted if other["task"] == job["task"]]
        distinct = {k: v for k, v in job.items() if any(other.get(k) != v for other in same_task)}
        if (budget := _budget(name_with_settings(job["task"], distinct), members)).curves:
            yield budget
