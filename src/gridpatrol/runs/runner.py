"""Running the episodes that a folder still lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gridpatrol.progress import Progress
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.photos import spare_successes
from gridpatrol.runs.records import EpisodeRecord, Manifest
from gridpatrol.runs.results import cell_result


def all_cases(manifest: Manifest) -> Iterator[Case]:
    for plan, index in manifest.cells():
        for seed, key in enumerate(plan.keys_of(index), plan.seed):
            yield Case.of(plan, index, key, seed)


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
) -> set[str]:
    """In rounds, so that when a cell stops cannot depend on which worker finished first.

    An episode that ended in an error before is run again, once. Gives the episodes that were kept.
    """
    cell_of = {key: at for at in manifest.cells() for key in at[0].keys_of(at[1])}
    records = folder.finished(cell_of)
    kept, tally = set(records), Counter(record.status for record in records.values())

    def show(total: int) -> None:
        progress(tally.total(), total, ", ".join(f"{name} {n}" for name, n in tally.items()))

    while cases := _wanted(manifest, records):
        total = tally.total() + len(cases)
        show(total)
        for record in executor.run(cases):
            key = record.episode
            records[key] = record
            if record.photos and key in spare_successes(*cell_of[key], records):
                record.photos = {}
            records[key] = folder.store(record).model_copy(update={"evidence": None})
            tally[records[key].status] += 1
            show(total)
    folder.prune_photos(records)
    return kept


def run_cases(
    cases: Sequence[Case], folder: RunFolder, executor: Executor, progress: Progress
) -> list[EpisodeRecord]:
    """In their order. Those that the folder holds, but for errors, are not run again."""
    records = folder.finished(case.key for case in cases)
    for record in executor.run([case for case in cases if case.key not in records]):
        records[record.episode] = folder.store(record)
        progress(len(records), len(cases), "")
    return [records[case.key] for case in cases]
