"""The run folder, from which a run resumes and every report is drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
from pydantic import ValidationError

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming, check_empty, write_atomically, write_json
from gridpatrol.runs.records import EpisodeRecord, Manifest


def _identity(manifest: Manifest, of_the_plan_too: bool) -> dict[str, object]:
    plans = manifest.scenarios
    settings: dict[str, list[object]] = {}
    for cell in (cell for plan in plans for cell in plan.cells):
        for key, value in cell.identity().items():
            changed = ", or its files have changed" * (key in cell.assets)
            settings.setdefault(f'"{key}"{changed}', []).append(value)
    of_the_plan = {
        '"episodes"': [(plan.least_episodes, plan.episodes) for plan in plans],
        '"require"': [plan.require for plan in plans],
        "number of shards": manifest.shard_count,
    }
    return {
        "list of scenarios": [(plan.name, plan.task) for plan in plans],
        **{f"version of {k}": v for k, v in manifest.versions.items() if k != "python"},
        "version of a task": [plan.task_version for plan in plans],
        '"seed"': [plan.seed for plan in plans],
        '"fixed_views"': [plan.fixed_views for plan in plans],
        '"vary"': [len(plan.cells) for plan in plans],
        **settings,
        **(of_the_plan if of_the_plan_too else {}),
    }


def first_difference(
    first: Manifest, second: Manifest, of_the_plan_too: bool = False
) -> str | None:
    """In what episodes depend on; and if asked, in which are run and how they are judged."""
    before, now = _identity(first, of_the_plan_too), _identity(second, of_the_plan_too)
    return next((name for name in now | before if now.get(name) != before.get(name)), None)


class RunFolder:
    def __init__(self, path: Path, manifest_name: str = "manifest.json") -> None:
        """Under another name for its manifest, no command takes it for a run."""
        self.path, self._manifest_path = path, path / manifest_name

    def manifest(self) -> Manifest:
        path = self._manifest_path
        with blaming(self.path):
            if not path.exists():
                raise InputError(f"{self.path}: not a run folder: it has no {path.name}.")
        try:
            with blaming(path):
                return Manifest.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{path}: it is damaged, or from a later version of gridpatrol. "
                "Upgrade, or use a new folder."
            ) from error

    def check_free_for(self, manifest: Manifest) -> None:
        with blaming(self.path):
            is_new = not self._manifest_path.exists()
        if is_new:
            check_empty(self.path)
        elif difference := first_difference(self.manifest(), manifest):
            raise InputError(
                f"{self.path}: it holds a run with another {difference}. Choose a new folder."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, however that happens."""
        lock = filelock.FileLock(self.path / ".lock", timeout=0)
        with blaming(self.path):
            try:
                lock.acquire()
            except filelock.Timeout:
                raise InputError(f"{self.path}: another run is writing to this folder.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def writing(self, manifest: Manifest) -> Iterator[None]:
        """Claim an empty folder, or take up one that holds the same run."""
        self.check_free_for(manifest)  # first, so that a folder which is refused gains no lock
        with blaming(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with self.locked():
            self.check_free_for(manifest)
            for leftover in (*self.path.glob(".*.partial"), *self.path.glob("episodes/.*.partial")):
                leftover.unlink()
            write_json(self._manifest_path, manifest.model_dump(mode="json"))
            yield

    def record_path(self, key: str) -> Path:
        return self.path / "episodes" / f"{key}.json"

    def replay_path(self, key: str) -> Path:
        return self.path / "replays" / f"{key}.webm"

    def record(self, key: str) -> EpisodeRecord | None:
        """None if the episode has not run, or if its file is damaged or another's."""
        path = self.record_path(key)
        try:
            with blaming(path):
                found = path.exists() and EpisodeRecord.model_validate_json(path.read_bytes())
        except ValidationError:
            return None
        is_whole = found and found.episode == key and (found.confusion or found.status == "error")
        return found if found and is_whole else None

    def records(self, manifest: Manifest) -> dict[str, EpisodeRecord]:
        keys = (key for plan, index in manifest.cells() for key in plan.keys_of(index))
        return {key: record for key in keys if (record := self.record(key))}

    def store(self, record: EpisodeRecord) -> None:
        write_atomically(self.record_path(record.episode), record.model_dump_json() + "\n")
