"""How good perception has to be: success against measured MIoU, for each kind of error."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gridpatrol.report.wording import settings_text
from gridpatrol.runs.records import CellPlan
from gridpatrol.runs.results import CellResult, Results

_OF_PERCEPTION = ("perception", "degrade.")


@dataclass(frozen=True)
class Budget:
    """Cells that differ in nothing but their masks."""

    title: str
    curves: dict[str, list[tuple[float, CellResult]]]  # by the kind of error, from its least amount
    models: dict[str, CellResult]  # those that are not spoiled, but for the oracle


def _errors(plan: CellPlan) -> dict[str, float]:
    return {kind: amount for kind, amount in plan.resolved["degrade"].items() if amount}


def _budget(title: str, members: list[tuple[CellPlan, CellResult]]) -> Budget:
    clean = {plan.resolved["perception"]: cell for plan, cell in members if not _errors(plan)}
    cards = [name for plan, _ in members if "/" in (name := plan.resolved["perception"])]
    shared = os.path.commonpath(map(os.path.dirname, cards)) + "/" if cards else ""
    curves: dict[str, list[tuple[float, CellResult]]] = {}
    for plan, cell in members:
        if len(errors := _errors(plan)) == 1 and dict not in map(type, errors.values()):
            ((kind, amount),), spoiled = errors.items(), plan.resolved["perception"]
            name = kind + f" on {spoiled.removeprefix(shared)}" * (spoiled != "oracle")
            start = [(0.0, clean[spoiled])] if spoiled in clean else []
            curves.setdefault(name, start).append((amount, cell))
    return Budget(
        title,
        {name: sorted(points, key=lambda point: point[0]) for name, points in curves.items()},
        {name.removeprefix(shared): cell for name, cell in clean.items() if name != "oracle"},
    )


def budgets_of(results: Results) -> Iterator[Budget]:
    """One for each job of the run in which masks are spoiled. A title tells it from the others."""
    jobs: dict[str, list[tuple[CellPlan, CellResult]]] = defaultdict(list)
    for (scenario, index), cell in zip(results.manifest.cells(), results.cells, strict=True):
        plan = scenario.cells[index]
        job = {k: v for k, v in plan.identity().items() if not k.startswith(_OF_PERCEPTION)}
        if cell.metrics["miou"].value is not None:
            jobs[json.dumps({"task": scenario.task, "seed": scenario.seed, **job})].append(
                (plan, cell)
            )
    spoiled = [
        (json.loads(job), members)
        for job, members in jobs.items()
        if any(_errors(p) for p, _ in members)
    ]
    for job, members in spoiled:
        alike = [other for other, _ in spoiled if other["task"] == job["task"]]
        own = {k: v for k, v in job.items() if any(other.get(k) != v for other in alike)}
        if (
            budget := _budget(", ".join(filter(None, [job["task"], settings_text(own)])), members)
        ).curves:
            yield budget
