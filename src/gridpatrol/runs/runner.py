"""Running the episodes that a folder still lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gridpatrol.progress import Progress
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.photos import surplus_successes
from gridpatrol.runs.records import EpisodeRecord, Manifest
from gridpatrol.runs.results import cell_result


def all_cases(manifest: Manifest) -> Iterator[Case]:
    for plan, index in manifest.cells():
        for seed, key in enumerate(plan.keys_of(index), plan.seed):
            yield Case.of(plan, index, key, seed)


def _pending_cases(manifest: Manifest, records: dict[str, EpisodeRecord]) -> list[Case]:
    """List the episodes that each cell still lacks, up to its next look."""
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
) -> set[str]:
    """Run in rounds, so that when a cell stops cannot depend on which worker finished first.

    An episode that ended in an error before is run again, once. Returns the keys of those reused.
    """
    cell_refs = {key: at for at in manifest.cells() for key in at[0].keys_of(at[1])}
    records = folder.finished(cell_refs)
    kept, tally = set(records), Counter(record.status for record in records.values())

    def report_progress(total: int) -> None:
        progress(tally.total(), total, ", ".join(f"{name} {n}" for name, n in tally.items()))

    while cases := _pending_cases(manifest, records):
        total = tally.total() + len(cases)
        report_progress(total)
        for record in executor.run(cases):
            key = record.episode
            records[key] = record
            if record.photos and key in surplus_successes(*cell_refs[key], records):
                record.photos = {}
            records[key] = folder.store(record).model_copy(update={"evidence": None})
            tally[records[key].status] += 1
            report_progress(total)
    folder.prune_photos(records)
    return kept


def run_cases(
    cases: Sequence[Case], folder: RunFolder, executor: Executor, progress: Progress
) -> list[EpisodeRecord]:
    """Give each case's record, in order. Only those that the folder lacks, or errors, are run."""
    records = folder.finished(case.key for case in cases)
    for record in executor.run([case for case in cases if case.key not in records]):
        records[record.episode] = folder.store(record)
        progress(len(records), len(cases), "")
    return [records[case.key] for case in cases]
