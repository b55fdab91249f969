"""`gridpatrol.blame`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.api.replay import reported_results
from gridpatrol.api.report import rebuild_reports
from gridpatrol.api.run import check_machines, executor_for
from gridpatrol.errors import InputError, resumable
from gridpatrol.progress import Progress, silent
from gridpatrol.runs.blames import Blame, store_blames
from gridpatrol.runs.episode import Case
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.inputs import first_edited
from gridpatrol.runs.records import EpisodeRecord, Manifest
from gridpatrol.runs.relocation import relocate_manifest
from gridpatrol.runs.repeats import check_repeats
from gridpatrol.runs.results import Results
from gridpatrol.runs.runner import run_cases
from gridpatrol.runs.versions import installed_versions, version_difference
from gridpatrol.stress.blame import Failure, FaultIsolator


@dataclass(frozen=True)
class BlameResult:
    results: Results
    blames: dict[str, Blame]  # by episode
    errors: list[EpisodeRecord]  # among the reruns
    reused: int = 0  # reruns that the folder already held


def _collect_failures(results: Results, manifest: Manifest) -> list[Failure]:
    """List the failed episodes, or refuse if a rerun would not be of the system that failed."""
    failures = []
    for (plan, index), cell in zip(manifest.cells(), results.cells, strict=True):
        records = [record for record in cell.records if record.is_to_blame]
        cases = [Case.of(plan, index, r.episode, r.seed) for r in records]
        for case in cases[:1]:
            case.check_playable(results.folder)
            if change := case.change():
                raise InputError(f"{results.folder}: {change}")
        failures += [
            Failure(case, plan.classes.names[1:], r) for case, r in zip(cases, records, strict=True)
        ]
    if difference := version_difference(manifest.versions, installed_versions()):
        name, then, now = difference
        raise InputError(
            f"{results.folder}: it was run with {name} {then}, and this is {now}, so its episodes "
            "may not repeat."
        )
    if path := first_edited(manifest.inputs):
        raise InputError(f"{results.folder}: {path} is not the file that the run began with.")
    return failures


@resumable("Finished episodes are kept, and the same command resumes.")
def blame(
    folder: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> BlameResult:
    """Find the part to blame for each failure and each wrong list of defects, and report it."""
    run, reruns = RunFolder(Path(folder)), RunFolder(Path(folder, "blame"), "reruns.json")
    manifest, reused = relocate_manifest(run.manifest(), run.path), set[str]()
    check_machines(scheduler, workers, manifest.device)
    run.inputs = manifest.inputs
    with run.locked(), closing(executor_for(scheduler, workers, manifest.device)) as executor:
        results = reported_results(run)
        failures = _collect_failures(results, manifest)
        check_repeats((failure.case for failure in failures), run, executor)

        def play(cases: Sequence[Case]) -> list[EpisodeRecord]:
            reused.update(reruns.finished(case.key for case in cases))
            return run_cases(cases, reruns, executor, progress)

        isolator, blames = FaultIsolator(play), {}
        if failures:
            reruns.check_resumable(manifest)
            with reruns.writing(manifest):
                blames = isolator.blames(failures)
        store_blames(run.path, blames)
        return BlameResult(
            rebuild_reports(run, results.is_shard), blames, isolator.errors, len(reused)
        )
