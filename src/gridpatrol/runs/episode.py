"""The episode loop."""

import base64
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gridpatrol.config.documents import to_node
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.config.seeds import Seed
from gridpatrol.config.user_code import import_module_of
from gridpatrol.envs.base import Info, TaskEnv
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Observation
from gridpatrol.runs.clock import Clock
from gridpatrol.runs.evidence import EvidenceRecorder, Seen
from gridpatrol.runs.records import CellPlan, EpisodeRecord, ScenarioPlan, Stored
from gridpatrol.runs.story import Story
from gridpatrol.scenarios.assembly import (
    assemble_controller,
    assemble_env,
    inspect_album,
    inspector_of,
)
from gridpatrol.scenarios.assets import assets_of, factories_of
from gridpatrol.scenarios.ranges import read_template
from gridpatrol.scenarios.scenario import Cell, EpisodeOptions
from gridpatrol.scenarios.tasks import TASKS, load_task

TRACE_DIGITS = 4


def version_change(task: str, version: int) -> str | None:
    """Say why episodes of this version of a built-in task cannot be played here.

    A change to a user's task shows in the hashes of its files.
    """
    if task not in TASKS or TASKS[task].version == version:
        return None
    return (
        f"Its episodes are of version {version} of {task}, and this gridpatrol has version "
        f"{TASKS[task].version}, whose worlds or judge differ. It still reports, but it cannot be "
        "played again. Run its scenario into a new folder."
    )


class Case(EpisodeOptions, Stored):
    """One episode to run, as plain data that can go to another process or machine."""

    key: str
    task: str
    task_version: int
    cell: CellPlan
    seed: int
    is_dry_run: bool = False  # only to see whether the parts fit
    keep_frames: Literal["always", "if it fails", "never"] = "always"
    checked: tuple[str, ...] = ()  # settings whose files were compared with their hashes, and sent

    @classmethod
    def of(cls, plan: ScenarioPlan, cell: int, key: str, seed: int) -> "Case":
        return cls(
            key=key,
            task=plan.task,
            task_version=plan.task_version,
            cell=plan.cells[cell],
            seed=seed,
            **plan.options(),
        )

    def with_settings(self, changes: Mapping[str, Any]) -> "Case":
        """Copy the case, with these top-level settings replaced whole."""
        cell = self.cell.model_copy(update={"resolved": {**self.cell.resolved, **changes}})
        return self.model_copy(update={"cell": cell})

    def brief(self) -> "Case":
        """Copy the case without its fixed views, photographs and frames."""
        changes = {"fixed_views": 0, "keep_photos": "none", "keep_frames": "never"}
        return self.model_copy(update=changes)

    def dry_run(self) -> "Case":
        """Copy the case as one that only checks whether its parts fit."""
        return self.model_copy(update={"is_dry_run": True})

    def keeps_frames(self, is_success: bool) -> bool:
        return self.keep_frames == "always" or (self.keep_frames != "never" and not is_success)

    def load_cell(self) -> Cell:
        task = load_task(self.cell.resolved.get("task", self.task))
        document = to_node(self.cell.resolved, "the manifest").without("task")
        return Cell(task, {}, read_template(task.settings, document))

    def check_playable(self, folder: Path) -> None:
        """Raise `InputError` for a stored episode of another version, or whose files are gone."""
        if change := version_change(self.task, self.task_version):
            raise InputError(f"{folder}: {change}")
        for key in self.cell.assets:
            for file in self.cell.named_files(key):
                if not os.path.lexists(file):
                    raise InputError(
                        f'{folder}: "{key}" needs {file}. It is not there, and no file of that '
                        "name and content was found around the run folder or the working folder. "
                        "Run the command in a checkout of the commit that made the run."
                    )

    def change(self) -> str | None:
        """Say which setting's files have been edited since the run began, if any."""
        cell = self.load_cell()
        for key, asset in assets_of(cell.task, cell.template).items():
            is_same = key in self.cell.assets and asset.sha256 == self.cell.assets[key].sha256
            if not is_same and key not in self.checked:
                return f'The files of "{key}" are not those that the run began with.'
        return None

    def error(self, cause: str, traceback: str) -> EpisodeRecord:
        """Record an error, which is neither a success nor a failure."""
        return EpisodeRecord(
            episode=self.key, seed=self.seed, status="error", cause=cause, traceback=traceback
        )


@dataclass(frozen=True)
class Timestep:
    env: TaskEnv[Any]
    observation: Observation
    reward: float
    info: Info
    action: np.ndarray | None = None  # that led to this step; None after the reset


def _in_base64(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: base64.b64encode(data).decode() for name, data in files.items()}


def play(case: Case, watch: Callable[[Timestep], None], shows_labels: bool = True) -> EpisodeRecord:
    """Play one episode, and show `watch` every step from the reset on."""
    cell, clock, seed = case.load_cell(), Clock(), Seed(case.seed)
    with ExitStack() as stack:
        # Importing is the same in every episode, and a seed that it sets does not last beyond it.
        reseed = stack.enter_context(seeded_globals())
        for factory in factories_of(cell.template):
            import_module_of(factory)
        reseed(seed.own("global generators"))
        with clock.timing("controller"):
            controller = assemble_controller(cell.task, cell.template.draw(seed))
        stack.callback(getattr(controller, "close", lambda: None))
        env = stack.enter_context(
            assemble_env(cell, "test", around=clock.around, controller=controller)
        )
        task_env, recorder, trace = env.unwrapped, EvidenceRecorder(cell.task.classes), ""
        assert isinstance(task_env, TaskEnv)
        task_env.labels_are_read = shows_labels
        (observation, info), reward = env.reset(seed=case.seed), 0.0
        confusion, actions_crc, action = 0 * info["confusion"], 0, None
        with clock.timing("controller"):
            controller.reset(info["briefing"], seed.own("controller"))
        while True:
            confusion += info.get("confusion", 0)
            place_m = task_env.robot_position_m()
            trace += f"{zlib.crc32(place_m.tobytes()) % 16**TRACE_DIGITS:0{TRACE_DIGITS}x}"
            seen = Seen(observation, task_env.last_pictures, task_env.last_labels)
            own_mask = info.get("own_mask")
            recorder.see(place_m, seen, info.get("violation", False), own_mask)
            watch(Timestep(task_env, observation, reward, info, action))
            if "outcome" in info:
                break
            with clock.timing("controller"):
                action = np.asarray(controller.act(observation))
            observation, reward, _, _, info = env.step(action)  # type: ignore[assignment]
            actions_crc = zlib.crc32(action.astype(float).tobytes(), actions_crc)
        outcome, report = info["outcome"], getattr(controller, "report", lambda: None)()
        if (album := task_env.album) and (inspector := inspector_of(task_env.settings, album)):
            with clock.timing("inspector"):
                inspect_album(album, inspector, cell.task)
        scores = task_env.scores_of(report)
        photos = {} if case.keep_photos == "none" else task_env.deliverables(report)
        story, frames = Story.of(outcome), dict[str, bytes]()
        evidence = recorder.evidence(
            task_env.outline_m(), story.reason.time_s if story.reason else None
        )
        if case.keeps_frames(outcome.success):
            evidence.frames, frames = recorder.frames(case.key)
        has_fixed = case.fixed_views and own_mask is None  # a controller segments no stills
        stills = islice(cell.task.stills(task_env.settings, seed, "fixed"), case.fixed_views)
        score_stills = env.get_wrapper_attr("still_confusion")
        return EpisodeRecord(
            episode=case.key,
            seed=case.seed,
            drawn=cell.template.drawn(seed),
            status="success" if outcome.success else "failure",
            cause=outcome.cause,
            metrics={**outcome.metrics, **scores},
            confusion=confusion.tolist(),
            fixed_confusion=score_stills(stills).tolist() if has_fixed else None,
            trace=trace,
            actions_crc=actions_crc,
            photos=_in_base64(photos),
            frames=_in_base64(frames),
            story=story,
            evidence=evidence,
            wall_s={module: round(seconds, 3) for module, seconds in clock.seconds.items()},
        )
