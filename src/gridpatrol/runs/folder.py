"""The run folder, from which a run resumes and every report is drawn."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from gridpatrol.errors import InputError
from gridpatrol.runs import baselines
from gridpatrol.runs.episode import version_change
from gridpatrol.runs.frames import (
    BASELINE_FRAMES,
    FRAMES,
    MAX_FILMED_SUCCESSES,
    copy_frames,
    remove_frames,
)
from gridpatrol.runs.identity import edited_assets, first_difference, other_file
from gridpatrol.runs.inputs import InputFile, first_conflict, first_edited, merge_inputs
from gridpatrol.runs.photos import (
    read_photos,
    remove_photos,
    successes,
    successes_with_photos,
    write_photos,
)
from gridpatrol.runs.records import EpisodeRecord, Manifest
from gridpatrol.storage.files import (
    check_empty,
    read_json,
    reporting_os_errors,
    write_atomically,
    write_json,
)
from gridpatrol.storage.folders import locked


class RunFolder:
    def __init__(self, path: Path, manifest_name: str = "manifest.json") -> None:
        """With another `manifest_name`, as a search has, no command takes it for a run."""
        self.path, self._manifest_path = path, path / manifest_name
        self.inputs: list[InputFile] = []  # of the run that is being written or checked

    def manifest(self) -> Manifest:
        path = self._manifest_path
        remedy = "Or it is from a later version of gridpatrol: upgrade, or use a new folder."
        if (manifest := read_json(path, Manifest, remedy)) is None:
            raise InputError(f"{self.path}: not a run folder: it has no {path.name}.")
        return manifest

    def _mismatch_error(self, difference: str, edited: Sequence[str] = ()) -> InputError:
        text = f"{self.path}: it holds a run with another {difference}."
        if edited:
            text += f" Changed since then: {', '.join(edited)}."
        if difference == '"keep_photos"':
            text += " `gridpatrol replay FOLDER EPISODE` makes any stored episode's photographs."
        return InputError(f"{text} Choose a new folder.")

    def edited_error(self, path: str) -> InputError:
        return self._mismatch_error(other_file(path))

    def held(self) -> Manifest | None:
        """Read the manifest, if any. Its inputs are dropped if no episode depends on them."""
        with reporting_os_errors(self.path):
            if not self._manifest_path.exists():
                return None
        keys = (path.stem for path in self.path.glob("episodes/*.json"))
        has_episodes = any(self.finished([key]) for key in keys)
        return self.manifest().model_copy(update={} if has_episodes else {"inputs": []})

    def check_free_for(self, manifest: Manifest) -> None:
        """Refuse a folder that holds anything but this run, and take note of the run's inputs."""
        if (held := self.held()) is None:
            check_empty(self.path)
        elif difference := first_difference(held, manifest):
            changes = (version_change(plan.task, plan.task_version) for plan in held.scenarios)
            if change := next(filter(None, changes), None):
                raise InputError(f"{self.path}: {change}")
            raise self._mismatch_error(difference, edited_assets(held, manifest))
        self.inputs = merge_inputs(
            held.with_paths_of(manifest).inputs if held else [], manifest.inputs
        )

    def check_resumable(self, manifest: Manifest) -> None:
        """As `check_free_for`, and refuse if a file that its episodes read has been edited."""
        self.check_free_for(manifest)
        if path := first_edited(self.inputs):
            raise self.edited_error(path)

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path)

    @contextmanager
    def writing(
        self, manifest: Manifest, check: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Claim an empty folder, or take up one that holds the same run.

        `check` may refuse it too. It is called under the lock, before anything has changed.
        """
        self.check_free_for(manifest)  # first, so that a folder which is refused gains no lock
        with self.locked():
            self.check_free_for(manifest)
            check()
            with reporting_os_errors(self.path):
                for leftover in self.path.glob("*/.*.partial"):
                    leftover.unlink()
            now = datetime.now(UTC).isoformat(timespec="seconds")
            started = (self.held() or manifest).started or now
            here = {"folder": str(self.path.resolve()), "started": started}
            self._open_manifest = manifest.model_copy(update=here)
            self._write_manifest()
            yield

    def _write_manifest(self) -> None:
        manifest = self._open_manifest.model_copy(update={"inputs": self.inputs})
        write_json(self._manifest_path, manifest.model_dump(mode="json"))

    def _add_inputs(self, inputs: Sequence[InputFile]) -> None:
        if inputs and (more := merge_inputs(self.inputs, inputs)) != self.inputs:
            self.inputs = more
            self._write_manifest()

    def photos_path(self, key: str) -> Path:
        return self.path / "photos" / key

    def record_path(self, key: str) -> Path:
        return self.path / "episodes" / f"{key}.json"

    def replay_path(self, key: str) -> Path:
        return self.path / "replays" / f"{key}.webm"

    def record(self, key: str) -> EpisodeRecord | None:
        """Read a record. Give None if it is missing, damaged or another episode's."""
        path = self.record_path(key)
        with reporting_os_errors(path):
            text = path.read_bytes() if path.exists() else b""
        try:
            found = EpisodeRecord.from_json(text)
        except ValueError:
            return None
        is_whole = found.episode == key and (found.confusion or found.status == "error")
        return found if is_whole else None

    def records(self, manifest: Manifest) -> dict[str, EpisodeRecord]:
        keys = (key for plan, index in manifest.cells() for key in plan.keys_of(index))
        return {key: record for key in keys if (record := self.record(key))}

    def finished(self, keys: Iterable[str]) -> dict[str, EpisodeRecord]:
        """Read the records of these episodes that need not be run again: all but errors."""
        return {k: found for k in keys if (found := self.record(k)) and found.status != "error"}

    def store(self, record: EpisodeRecord) -> EpisodeRecord:
        """Write the record last, so that a stored episode always has its inputs and pictures.

        Returns what was stored: an error, if the episode read another file than the others did.
        """
        if path := first_conflict(self.inputs, record.inputs):
            change = f"{path} is not the file that the run began with."
            record = EpisodeRecord(
                episode=record.episode,
                seed=record.seed,
                status="error",
                cause="Changed",
                traceback=change,
            )
        self._add_inputs([f for f in record.inputs if record.status != "error" or not f.sha256])
        write_photos(self.photos_path(record.episode), record.photo_files())
        for name, text in record.frames.items():
            write_atomically(self.path / FRAMES / name, base64.b64decode(text))
        return self._write_record(record)

    def _write_record(self, record: EpisodeRecord) -> EpisodeRecord:
        text = record.to_json(exclude={"inputs", "photos", "frames"})
        write_atomically(self.record_path(record.episode), text + "\n")
        return record.model_copy(update={"inputs": [], "photos": {}, "frames": {}})

    def prune_pictures(self, records: Mapping[str, EpisodeRecord]) -> None:
        """Remove the photographs and frames of successes that earlier seeds have displaced."""
        unfilmed = set()
        for plan, index in self._open_manifest.cells():
            keys = successes(plan, index, records)
            unfilmed |= set(keys[MAX_FILMED_SUCCESSES:])
            for key in keys[len(successes_with_photos(plan, index, records)) :]:
                remove_photos(self.photos_path(key))
        remove_frames(self.path / FRAMES, unfilmed)

    def merge_shards(self, shards: Sequence["RunFolder"]) -> None:
        """Copy in the shards' episodes, pictures and inputs. Call it within `writing`."""
        for shard in shards:
            whole = self._open_manifest.model_copy(update={"inputs": self.inputs})
            inputs = shard.manifest().with_paths_of(whole).inputs
            if path := first_conflict(self.inputs, inputs):
                raise shard.edited_error(path)
            self._add_inputs(inputs)
        best = self.records(self._open_manifest)
        for shard in shards:
            for name in (FRAMES, BASELINE_FRAMES):
                copy_frames(sorted(shard.path.glob(f"{name}/[!.]*")), self.path / name)
            for key, record in shard.records(self._open_manifest).items():
                if key not in best or best[key].status == "error":
                    write_photos(self.photos_path(key), read_photos(shard.photos_path(key)))
                    best[key] = self._write_record(record)
            with reporting_os_errors(baseline := shard.path / baselines.FILE):
                if baseline.exists():
                    write_atomically(self.path / baselines.FILE, baseline.read_bytes())
        self.prune_pictures(best)
