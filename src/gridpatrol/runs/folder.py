"""The run folder, from which a run resumes and every report is drawn."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming, claim_empty_folder, write_json
from gridpatrol.runs.records import EpisodeRecord, Manifest


def _identity(manifest: Manifest) -> dict[str, object]:
    """What stored episodes depend on. The number of episodes and the requirements may change."""
    plans = manifest.scenarios
    cells = [cell for plan in plans for cell in plan.cells]
    settings: dict[str, list[object]] = {}
    for cell in cells:
        for key, value in _leaves(
            cell.resolved | {"perception": cell.model_sha256 or cell.resolved["perception"]}
        ):
            settings.setdefault(key, []).append(value)
    return {
        "list of scenarios": [(plan.name, plan.task) for plan in plans],
        "version of gridpatrol": (
            manifest.versions.get("gridpatrol"),
            [plan.task_version for plan in plans],
        ),
        '"seed"': [plan.seed for plan in plans],
        '"vary"': [len(plan.cells) for plan in plans],
        **{f'"{key}"': values for key, values in settings.items()},
    }


def _leaves(settings: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        yield from (
            ((f"{name}.{k}", v) for k, v in value.items())
            if isinstance(value, dict)
            else [(name, value)]
        )


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def manifest(self) -> Manifest | None:
        path = self.path / "manifest.json"
        try:
            with blaming(path):
                return Manifest.model_validate_json(path.read_bytes()) if path.exists() else None
        except ValidationError as error:
            cause = "it is damaged, or not from this version of gridpatrol"
            raise InputError(f"{path}: {cause}. Choose a new folder.") from error

    def begin(self, manifest: Manifest) -> None:
        """Claim an empty folder, or take up one that holds the same run."""
        if (stored := self.manifest()) is None:
            claim_empty_folder(self.path)
        else:
            before, now = _identity(stored), _identity(manifest)
            if differences := [name for name in now if now[name] != before.get(name)]:
                raise InputError(
                    f"{self.path}: it holds a run with another {differences[0]}. "
                    "Choose a new folder."
                )
        write_json(self.path / "manifest.json", manifest.model_dump(mode="json"))

    def record_path(self, key: str) -> Path:
        return self.path / "episodes" / f"{key}.json"

    def record(self, key: str) -> EpisodeRecord | None:
        """None if the episode has not run, or if its file did not survive a crash."""
        path = self.record_path(key)
        try:
            with blaming(path):
                return (
                    EpisodeRecord.model_validate_json(path.read_bytes()) if path.exists() else None
                )
        except ValidationError:
            return None

    def store(self, record: EpisodeRecord) -> None:
        write_json(self.record_path(record.episode), record.model_dump(mode="json"))
