"""`gridpatrol.blame`."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.api.reporting import rebuild_reports, stored_results
from gridpatrol.api.running import check_machines, executor_for
from gridpatrol.core.errors import InputError, resumable
from gridpatrol.core.progress import Progress, silent
from gridpatrol.runs.blames import Blame, store_blames
from gridpatrol.runs.episode import Case
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.planning import changed_library
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results
from gridpatrol.runs.runner import run_cases
from gridpatrol.stress.blame import Failure, Inquiry


@dataclass(frozen=True)
class Blamed:
    results: Results
    blames: dict[str, Blame]  # by episode
    errors: list[EpisodeRecord]  # among the reruns


def _failures(results: Results) -> list[Failure]:
    """Refuses if a rerun would not be of the system that failed."""
    failures = []
    if change := changed_library(results.manifest):
        raise InputError(f"{results.folder}: {change}, so its episodes may not repeat.")
    for (plan, index), cell in zip(results.manifest.cells(), results.cells, strict=True):
        cases = [
            Case.of(plan, index, r.episode, r.seed) for r in cell.records if r.status == "failure"
        ]
        if cases and (change := cases[0].change()):
            raise InputError(f"{results.folder}: {change}")
        failures += [Failure(case, plan.classes.names[1:]) for case in cases]
    return failures


@resumable("Finished episodes are kept, and the same command resumes.")
def blame(
    folder: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Blamed:
    """Find the part to blame for each of a run's failures, and add that to its reports."""
    check_machines(scheduler, workers)
    run, reruns = RunFolder(Path(folder)), RunFolder(Path(folder, "blame"))
    manifest = run.manifest()
    is_shard = len(manifest.shards) == 1 < manifest.shard_count
    with run.locked(), closing(executor_for(scheduler, workers)) as executor:
        inquiry = Inquiry(lambda cases: run_cases(cases, reruns, executor, progress))
        store_blames(run.path, blames := inquiry.blames(_failures(stored_results(run))))
        return Blamed(rebuild_reports(run, is_shard), blames, inquiry.errors)
