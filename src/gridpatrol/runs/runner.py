"""Running the episodes that a folder still lacks."""

from collections import Counter
from collections.abc import Sequence

from gridpatrol.core.progress import Progress
from gridpatrol.core.workers import run_jobs
from gridpatrol.runs.episode import Case, run_episode
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import Manifest
from gridpatrol.scenarios.scenario import Scenario


def run_missing(
    scenarios: Sequence[Scenario],
    manifest: Manifest,
    folder: RunFolder,
    workers: int | None,
    progress: Progress,
) -> None:
    """An episode that ended in an error is run again."""
    cases = [
        Case(key, cell, seed)
        for scenario, plan in zip(scenarios, manifest.scenarios, strict=True)
        for index, cell in enumerate(scenario.cells)
        for key, seed in plan.keys_of(index)
    ]
    tally: Counter[str] = Counter()
    missing = []
    for case in cases:
        if (record := folder.record(case.key)) and record.status != "error":
            tally[record.status] += 1
        else:
            missing.append(case)

    def show() -> None:
        progress(tally.total(), len(cases), ", ".join(f"{name} {n}" for name, n in tally.items()))

    show()
    for record in run_jobs(run_episode, missing, workers):
        folder.store(record)
        tally[record.status] += 1
        show()
