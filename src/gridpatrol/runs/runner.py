"""Running the episodes that a folder still lacks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from gridpatrol.progress import Progress
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.frames import MAX_FILMED_SUCCESSES
from gridpatrol.runs.photos import successes, successes_with_photos
from gridpatrol.runs.records import EpisodeRecord, Manifest, ScenarioPlan
from gridpatrol.runs.results import planned_episodes


def all_cases(manifest: Manifest) -> Iterator[Case]:
    for plan, index in manifest.cells():
        for seed, key in enumerate(plan.keys_of(index), plan.seed):
            yield Case.of(plan, index, key, seed)


def _pending_cases(manifest: Manifest, records: dict[str, EpisodeRecord]) -> list[Case]:
    """List the episodes that each cell still lacks, up to its next look.

    All scenarios' first episodes come first. So the workers of a cold start need different
    kernels, and each compiles some for the others.
    """
    counts = [count for plan in manifest.scenarios for count in planned_episodes(plan, records)]
    cases = [
        (episode, Case.of(plan, index, key, plan.seed + episode))
        for number, (plan, index) in enumerate(manifest.cells())
        for episode, key in enumerate(plan.keys_of(index)[: counts[number]])
        if key not in records and manifest.holds(number, episode)
    ]
    return [case for _, case in sorted(cases, key=lambda numbered: numbered[0])]


def _spare_frames(
    plan: ScenarioPlan, cell: int, records: Mapping[str, EpisodeRecord], waiting: Mapping[str, Case]
) -> None:
    """Once a cell has enough successes, tell its later cases to draw no frames of another."""
    if len(filmed := successes(plan, cell, records, MAX_FILMED_SUCCESSES)) == MAX_FILMED_SUCCESSES:
        keys = plan.keys_of(cell)
        for key in keys[keys.index(filmed[-1]) + 1 :]:
            if key in waiting:
                waiting[key].keep_frames = "if it fails"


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
        total, waiting = tally.total() + len(cases), {case.key: case for case in cases}
        report_progress(total)
        for plan, index in manifest.cells():
            _spare_frames(plan, index, records, waiting)
        for record in executor.run(cases):
            key, is_success = record.episode, record.status == "success"
            records[key], (plan, index) = record, cell_refs[key]
            may_lose_photos = is_success and plan.keep_photos != "all"
            if may_lose_photos and key not in successes_with_photos(plan, index, records):
                record.photos = {}
            if not waiting.pop(key).keeps_frames(is_success):
                record.frames = {}
            elif is_success:
                _spare_frames(plan, index, records, waiting)
            records[key] = folder.store(record).model_copy(update={"evidence": None, "story": None})
            tally[records[key].status] += 1
            report_progress(total)
    folder.prune_pictures(records)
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
