"""`gridpatrol.rebuild`, `gridpatrol.merge` and `gridpatrol.compare`."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.report.page.writer import write_page
from gridpatrol.report.report_files import COMPARISON_PAGE, remove_reports, write_reports
from gridpatrol.runs.blames import load_blames, store_blames
from gridpatrol.runs.comparison import (
    Comparison,
    changed_files,
    changed_versions,
    compare_records,
    copy_baseline_frames,
    load_comparison,
    store_comparison,
)
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.identity import first_difference
from gridpatrol.runs.pairing import pair_cells
from gridpatrol.runs.records import Manifest
from gridpatrol.runs.results import Results, compute_results
from gridpatrol.runs.verdicts import worst_verdict


def _with_comparison(results: Results, comparison: Comparison) -> Results:
    cells = [
        replace(cell, verdict=worst_verdict([cell.own_verdict, against.verdict]))
        for cell, against in zip(results.cells, comparison.cells, strict=True)
    ]
    return replace(results, cells=cells, comparison=comparison)


def load_results(folder: RunFolder, is_shard: bool = False) -> Results:
    """Judge a folder's stored episodes, and add its blames and its baseline comparison."""
    manifest = folder.manifest()
    results = compute_results(folder.path, manifest, folder.records(manifest), is_shard)
    results = replace(results, blames=load_blames(folder.path))
    comparison = load_comparison(folder.path) if manifest.baseline else None
    return _with_comparison(results, comparison) if comparison else results


def load_finished_results(folder: str | Path) -> Results:
    results = load_results(RunFolder(Path(folder)))
    if results.missing:
        raise InputError(
            f"{folder}: {results.missing:,} of its episodes are missing. "
            "Finish the run, or merge its shards, first."
        )
    return results


def compare_results(baseline: Results, results: Results) -> Comparison:
    partners = pair_cells(baseline.manifest, results.manifest)
    paired = zip(partners, results.manifest.cells(), strict=True)
    unpaired = len(baseline.cells) - len({(plan.name, index) for plan, index in partners})
    before, now = ({r.episode: r for r in run.records} for run in (baseline, results))
    cells, overall = compare_records(list(paired), before, now)
    manifests = baseline.manifest, results.manifest
    changes = changed_versions(*manifests), changed_files(*manifests)
    return Comparison(baseline.folder, results.folder, cells, unpaired, overall, *changes)


def rebuild_reports(folder: RunFolder, is_shard: bool = False) -> Results:
    results = load_results(folder, is_shard)
    write_reports(results)
    return results


def compare(baseline: str | Path, folder: str | Path) -> Comparison:
    """Pair two finished runs' episodes by world. A significant regression fails its `verdict`.

    It writes `comparison.html` into `folder`, and leaves the run's own reports as they are. Like
    the verdict, that page leaves the run's requirements out.
    """
    before, results = load_finished_results(baseline), load_finished_results(folder)
    comparison = compare_results(before, results)
    results = replace(results, cells=[replace(cell, requirements=[]) for cell in results.cells])
    try:
        copy_baseline_frames(results.folder, comparison)
        write_page(_with_comparison(results, comparison), before.records, COMPARISON_PAGE)
    except InputError as error:  # the folder may be read-only
        warnings.warn(f"The page was not written: {error}", stacklevel=2)
    return comparison


def _merged_manifest(shards: Sequence[RunFolder]) -> Manifest:
    first, *others = manifests = [shard.manifest() for shard in shards]
    for shard, manifest in zip(shards[1:], others, strict=True):
        if difference := first_difference(first, manifest, include_plan=True):
            raise InputError(
                f"{shard.path}: it is no shard of the same run as {shards[0].path}: "
                f"it has another {difference}."
            )
    return first.model_copy(
        update={
            "shards": sorted({n for manifest in manifests for n in manifest.shards}),
            "baseline": next(filter(None, (manifest.baseline for manifest in manifests)), None),
        }
    )


def rebuild(folder: str | Path) -> Results:
    """Write a folder's reports anew from its stored episodes."""
    run = RunFolder(Path(folder))
    run.manifest()
    with run.locked():
        return rebuild_reports(run)


def merge(*folders: str | Path, out: str | Path | None) -> Results:
    """Gather the episodes of a run's shards in one folder, and judge them."""
    if not folders or out is None:
        raise InputError("to merge shards, give their folders, and --out for the whole.")
    shards, merged = [RunFolder(Path(folder)) for folder in folders], RunFolder(Path(out))
    manifest = _merged_manifest(shards)
    comparison = load_comparison(shards[0].path) if len(shards) == 1 else None
    with merged.writing(manifest):
        remove_reports(merged.path)
        store_comparison(merged.path, comparison)
        merged.merge_shards(shards)
        blames = {k: v for run in (merged, *shards) for k, v in load_blames(run.path).items()}
        if blames:
            store_blames(merged.path, blames)
        return rebuild_reports(merged)
