"""Whether two manifests describe the same run, and how they differ if not."""

from pathlib import Path

from gridpatrol.runs.inputs import first_conflict
from gridpatrol.runs.records import Manifest


def _identity(manifest: Manifest, include_plan: bool) -> dict[str, object]:
    plans = manifest.scenarios
    settings: dict[str, list[object]] = {}
    for cell in (cell for plan in plans for cell in plan.cells):
        for key, value in cell.identity().items():
            changed = ", or its files have changed" if key in cell.assets else ""
            settings.setdefault(f'"{key}"{changed}', []).append(value)
    plan_identity = {
        '"episodes"': [(plan.least_episodes, plan.episodes) for plan in plans],
        '"bisect"': [plan.bisect for plan in plans],
        '"require"': [plan.require for plan in plans],
        "number of shards": manifest.shard_count,
    }
    return {
        "list of scenarios": [(plan.name, plan.task) for plan in plans],
        **{f"version of {k}": v for k, v in manifest.versions.items() if k != "python"},
        "--device": manifest.device,
        "version of a task": [plan.task_version for plan in plans],
        '"seed"': [plan.seed for plan in plans],
        '"fixed_views"': [plan.fixed_views for plan in plans],
        '"keep_photos"': [plan.keep_photos for plan in plans],
        '"vary"': [len(plan.cells) for plan in plans],
        **settings,
        **(plan_identity if include_plan else {}),
    }


def first_difference(first: Manifest, second: Manifest, include_plan: bool = False) -> str | None:
    """Name a difference in what two runs' episodes depend on, or also in their plans."""
    first = first.with_paths_of(second)
    before, now = _identity(first, include_plan), _identity(second, include_plan)
    if name := next((name for name in now | before if now.get(name) != before.get(name)), None):
        return name
    path = first_conflict(first.inputs, second.inputs)
    return path and other_file(path)


def other_file(path: str) -> str:
    return f"file in place of {path}, which your code reads"


def edited_assets(held: Manifest, manifest: Manifest) -> list[str]:
    """List the files behind the settings that have kept their names, but not their content."""
    before, now = (
        {
            (key, Path(file).name, sha256): file
            for plan, index in run.cells()
            for key, asset in plan.cells[index].assets.items()
            for file, sha256 in zip(asset.files, asset.file_sha256, strict=False)
        }
        for run in (held, manifest)
    )
    gone = {entry[:2] for entry in before.keys() - now.keys()}
    return sorted(
        {file for entry, file in now.items() if entry not in before and entry[:2] in gone}
    )
