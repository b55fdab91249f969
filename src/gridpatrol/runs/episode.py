"""The episode loop."""

import zlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from gridpatrol.core.documents import node_of
from gridpatrol.core.episode import Observation
from gridpatrol.core.seeds import Seed
from gridpatrol.envs.base import Info, TaskEnv
from gridpatrol.runs.clock import Clock
from gridpatrol.runs.evidence import Witness
from gridpatrol.runs.records import CellPlan, EpisodeRecord, ScenarioPlan
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.assets import assets_of
from gridpatrol.scenarios.ranges import read_template
from gridpatrol.scenarios.scenario import Cell, EpisodeOptions
from gridpatrol.scenarios.tasks import TASKS

TRACE_DIGITS = 4


class Case(EpisodeOptions):
    """One episode to run, as plain data that can go to another process or machine."""

    key: str
    task: str
    task_version: int
    cell: CellPlan
    seed: int
    is_rehearsal: bool = False  # only to see whether the parts fit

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
        """Top-level keys are replaced whole."""
        cell = self.cell.model_copy(update={"resolved": {**self.cell.resolved, **changes}})
        return self.model_copy(update={"cell": cell})

    def assembled(self) -> Cell:
        task, document = TASKS[self.task], node_of(self.cell.resolved, "the manifest")
        return Cell(task, {}, read_template(task.settings, document))

    def change(self) -> str | None:
        """A file may be edited during a run, and a cluster's worker may have another version."""
        if TASKS[self.task].version != self.task_version:
            return "The task's version is not the one that the run began with."
        for key, asset in assets_of(TASKS[self.task], self.assembled().template).items():
            if key not in self.cell.assets or asset.sha256 != self.cell.assets[key].sha256:
                return f'The files of "{key}" are not those that the run began with.'
        return None

    def error(self, cause: str, traceback: str) -> EpisodeRecord:
        """An error is neither a success nor a failure."""
        return EpisodeRecord(
            episode=self.key, seed=self.seed, status="error", cause=cause, traceback=traceback
        )


@dataclass(frozen=True)
class Moment:
    env: TaskEnv[Any]
    observation: Observation
    reward: float
    info: Info


def play(case: Case, watch: Callable[[Moment], None]) -> EpisodeRecord:
    """`watch` is shown every step, from the reset on."""
    cell, clock, seed = case.assembled(), Clock(), Seed(case.seed)
    with ExitStack() as stack:
        with clock.timing("controller"):
            controller = assemble_controller(cell.task, cell.template.draw(seed))
        stack.callback(getattr(controller, "close", lambda: None))
        env = stack.enter_context(assemble_env(cell, "test", around=clock.around))
        bare, witness, trace = env.unwrapped, Witness(cell.task.classes), ""
        assert isinstance(bare, TaskEnv)
        (observation, info), reward = env.reset(seed=case.seed), 0.0
        confusion = 0 * info["confusion"]
        with clock.timing("controller"):
            controller.reset(info["briefing"], seed.own("controller"))
        while True:
            confusion += info.get("confusion", 0)
            place_m = bare.whereabouts_m()
            trace += f"{zlib.crc32(place_m.tobytes()) % 16**TRACE_DIGITS:0{TRACE_DIGITS}x}"
            witness.see(place_m, observation, info["labels"], reward)
            watch(Moment(bare, observation, reward, info))
            if "outcome" in info:
                break
            with clock.timing("controller"):
                action = np.asarray(controller.act(observation))
            observation, reward, _, _, info = env.step(action)  # type: ignore[assignment]
        outcome, report = info["outcome"], getattr(controller, "report", lambda: None)()
        stills = islice(cell.task.stills(bare.settings, seed, "fixed"), case.fixed_views)
        fixed_confusion = env.get_wrapper_attr("still_confusion")(stills)
        return EpisodeRecord(
            episode=case.key,
            seed=case.seed,
            drawn=cell.template.drawn(seed),
            status="success" if outcome.success else "failure",
            cause=outcome.cause,
            metrics={**outcome.metrics, **bare.scores_of(report)},
            confusion=confusion.tolist(),
            fixed_confusion=fixed_confusion.tolist() if case.fixed_views else None,
            trace=trace,
            evidence=None if outcome.success else witness.evidence(bare.outline_m()),
            wall_s={module: round(seconds, 3) for module, seconds in clock.seconds.items()},
        )
