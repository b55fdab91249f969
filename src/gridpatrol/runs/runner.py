"""Running the episodes that a folder still lacks."""

from collections import Counter
from collections.abc import Sequence

from gridpatrol.core.progress import Progress
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord, Manifest
from gridpatrol.runs.results import cell_result


def _wanted(manifest: Manifest, records: dict[str, EpisodeRecord]) -> list[Case]:
    """Each cell's episodes up to its next look that are still to run."""
    cases = []
    for number, (plan, index) in enumerate(manifest.cells()):
        count = cell_result(plan, index, records).planned if plan.least_episodes else plan.episodes
        cases += [
            Case.of(plan, index, key, plan.seed + episode)
            for episode, key in enumerate(plan.keys_of(index)[:count])
            if key not in records and manifest.holds(number, episode)
        ]
    return cases


def run_missing(
    manifest: Manifest, folder: RunFolder, executor: Executor, progress: Progress
) -> None:
    """In rounds, so that when a cell stops cannot depend on which worker finished first.

    An episode that ended in an error before is run again, once.
    """
    records = {
        key: found for key, found in folder.records(manifest).items() if found.status != "error"
    }
    tally = Counter(record.status for record in records.values())

    def show(total: int) -> None:
        progress(tally.total(), total, ", ".join(f"{name} {n}" for name, n in tally.items()))

    while cases := _wanted(manifest, records):
        total = tally.total() + len(cases)
        show(total)
        for record in executor.run(cases):
            folder.store(record)
            records[record.episode] = record.model_copy(update={"evidence": None})
            tally[record.status] += 1
            show(total)


def run_cases(
    cases: Sequence[Case], folder: RunFolder, executor: Executor, progress: Progress
) -> list[EpisodeRecord]:
    """In their order. Those that the folder holds, but for errors, are not run again."""
    records = {
        case.key: found
        for case in cases
        if (found := folder.record(case.key)) and found.status != "error"
    }
    for record in executor.run([case for case in cases if case.key not in records]):
        folder.store(record)
        records[record.episode] = record
        progress(len(records), len(cases), "")
    return [records[case.key] for case in cases]
