"""`gridpatrol.replay`."""

import os
import sys
import time
import traceback
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from pathlib import Path

from gridpatrol.api.reporting import stored_results
from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.progress import Progress, silent
from gridpatrol.core.workers import on_one_thread
from gridpatrol.report.page.writer import write_page
from gridpatrol.report.video import VideoWriter
from gridpatrol.runs.episode import TRACE_DIGITS, Case, Moment, play
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.sim.bullet import in_a_window


@dataclass(frozen=True)
class Replay:
    stored: EpisodeRecord
    replayed: EpisodeRecord
    diverged_at: int | None  # the first step that differs, counting the reset as 0
    changed: str | None  # what is known to differ from the run
    video: Path | None


def _divergence(stored: EpisodeRecord, replayed: EpisodeRecord, steps: int) -> int | None:
    if "error" in (stored.status, replayed.status):
        return None if stored.cause == replayed.cause else steps
    shared = sum(1 for _ in takewhile(bool, map(eq, stored.trace, replayed.trace))) // TRACE_DIGITS
    if stored.trace != replayed.trace:
        return shared
    return (
        None if (stored.cause, stored.metrics) == (replayed.cause, replayed.metrics) else shared - 1
    )


def _find(folder: RunFolder, episode: str) -> tuple[ScenarioPlan, Case, EpisodeRecord]:
    key, known = Path(episode).name.removesuffix(".json"), []
    for plan, index in folder.manifest().cells():
        known += (keys := plan.keys_of(index))[:5]
        if key in keys:
            if (stored := folder.record(key)) is None:
                raise InputError(f'{folder.path}: the episode "{key}" has not been run.')
            return plan, Case.of(plan, index, key, stored.seed), stored
    raise InputError(f'{folder.path}: there is no episode "{key}". {suggestion(key, known[:10])}')


def replay(
    folder: str | Path, episode: str, gui: bool = False, progress: Progress = silent
) -> Replay:
    """Run a stored episode again in this process, check it step by step, and write its video."""
    run = RunFolder(Path(folder))
    plan, case, stored = _find(run, episode)
    if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("--gui needs a display, and DISPLAY is not set.")
    if stored.cause in ("Hang", "WorkerDied"):
        raise InputError(
            f"{case.key} hung or took its worker down, and a replay runs in this process. Run the "
            f"suite again to retry it.\n{stored.traceback}"
        )
    changed = case.change()
    video, started = VideoWriter(run.replay_path(case.key), plan.classes), time.monotonic()

    def watch(moment: Moment) -> None:
        video.add(moment)
        progress(video.steps, max(len(stored.trace) // TRACE_DIGITS, video.steps), "")
        if gui:
            moment.env.follow_in_window()
            time.sleep(max(started + moment.observation["time_s"].item() - time.monotonic(), 0))

    replayed = None
    try:
        with in_a_window(gui):
            replayed = on_one_thread(lambda found: play(found, watch), case)
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and stored.status != "error":
            raise
        replayed = case.error(type(error).__name__, traceback.format_exc())
    finally:
        video.close(keep=replayed is not None)
    with run.locked():
        write_page(stored_results(run))
    path = run.replay_path(case.key) if video.steps else None
    return Replay(stored, replayed, _divergence(stored, replayed, video.steps), changed, path)
