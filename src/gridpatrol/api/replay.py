"""`gridpatrol.replay`."""

import json
import os
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from gridpatrol.api.report import load_results
from gridpatrol.compute.batching import connected, serving
from gridpatrol.compute.workers import single_threaded
from gridpatrol.config.user_code import fresh_imports
from gridpatrol.errors import InputError, suggestion
from gridpatrol.progress import Progress, silent
from gridpatrol.report.mcap import McapWriter
from gridpatrol.report.page.writer import write_page
from gridpatrol.report.video import VideoWriter
from gridpatrol.runs.episode import TRACE_DIGITS, Case, Timestep, play
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.inputs import first_edited
from gridpatrol.runs.photos import write_photos
from gridpatrol.runs.records import EpisodeRecord, Manifest, ScenarioPlan
from gridpatrol.runs.relocation import relocate_manifest
from gridpatrol.runs.results import Results
from gridpatrol.sim.bullet import gui_window


@dataclass(frozen=True)
class Replay:
    stored: EpisodeRecord
    replayed: EpisodeRecord
    diverged_at: int | None  # the first step that differs, counting the reset as 0
    changed: str | None  # what is known to differ from the run
    video: Path | None
    mcap: Path | None = None


def _divergence(stored: EpisodeRecord, replayed: EpisodeRecord, steps: int) -> int | None:
    if "error" in (stored.status, replayed.status):
        return None if stored.cause == replayed.cause else steps
    shared = sum(1 for _ in takewhile(bool, map(eq, stored.trace, replayed.trace))) // TRACE_DIGITS
    if stored.trace != replayed.trace:
        return shared
    return (
        None if (stored.cause, stored.metrics) == (replayed.cause, replayed.metrics) else shared - 1
    )


def reported_results(run: RunFolder) -> Results:
    """Judge a folder as its reports last did: as one shard, or as an unfinished whole."""
    manifest, path = run.manifest(), run.path / "results.json"
    results = load_results(run, is_shard=len(manifest.shards) == 1 < manifest.shard_count)
    with suppress(OSError, ValueError, KeyError):
        if results.is_shard and json.loads(path.read_bytes())["verdict"] != results.verdict:
            return load_results(run)
    return results


def _find(
    folder: RunFolder, manifest: Manifest, episode: str
) -> tuple[ScenarioPlan, Case, EpisodeRecord]:
    key, known = Path(episode).name.removesuffix(".json"), []
    for plan, index in manifest.cells():
        known += (keys := plan.keys_of(index))[:5]
        if key in keys:
            if (stored := folder.record(key)) is None:
                raise InputError(f'{folder.path}: the episode "{key}" has not been run.')
            return plan, Case.of(plan, index, key, stored.seed), stored
    raise InputError(f'{folder.path}: there is no episode "{key}". {suggestion(key, known[:10])}')


def replay(
    folder: str | Path,
    episode: str,
    gui: bool = False,
    progress: Progress = silent,
    mcap: bool = False,
) -> Replay:
    """Run a stored episode again in this process, check it step by step, and write its video.

    With `mcap`, it is also written as ROS 2 topics.
    """
    run = RunFolder(Path(folder))
    manifest = relocate_manifest(run.manifest(), run.path)
    plan, case, stored = _find(run, manifest, episode)
    case.check_playable(run.path)
    if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("--gui needs a display, and DISPLAY is not set.")
    if stored.cause in ("Hang", "WorkerDied"):
        raise InputError(
            f"{case.key} hung or took its worker down, and a replay runs in this process. Run the "
            f"suite again to retry it.\n{stored.traceback}"
        )
    edited = first_edited(manifest.inputs)
    changed = case.change() or (edited and f"{edited} is not the file that the run began with.")
    video_path, case = run.replay_path(case.key), case.model_copy(update={"keep_photos": "all"})
    bag_path, replayed = video_path.with_suffix(".mcap") if mcap else None, None

    def watch(moment: Timestep) -> None:
        for writer in writers:
            writer.add(moment)
        progress(video.steps, max(len(stored.trace) // TRACE_DIGITS, video.steps), "")
        if gui:
            moment.env.follow_in_window()
            time.sleep(max(started + moment.observation["time_s"].item() - time.monotonic(), 0))

    def close(writer: VideoWriter | McapWriter) -> None:
        writer.close(keep=replayed is not None)

    with serving(manifest.device) as server, connected(server), ExitStack() as exits:
        video, started = VideoWriter(video_path, plan.classes), time.monotonic()
        writers: list[Any] = [video]
        exits.callback(close, video)
        if bag_path:
            writers.append(McapWriter(bag_path))
            exits.callback(close, writers[-1])
        try:
            with gui_window(gui), fresh_imports(case.cell.own_packages), single_threaded():
                replayed = play(case, watch)
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError) and stored.status != "error":
                raise
            replayed = case.error(type(error).__name__, traceback.format_exc())
    with run.locked():
        write_photos(video_path.with_suffix(""), replayed.photo_files())
        write_page(reported_results(run))
    paths = (video_path, bag_path) if video.steps else (None, None)
    return Replay(stored, replayed, _divergence(stored, replayed, video.steps), changed, *paths)
