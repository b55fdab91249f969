"""From scenarios to a manifest, checking each model before the first episode."""

import platform
from collections.abc import Sequence
from importlib import metadata

import numpy as np

from gridpatrol.core.errors import InputError
from gridpatrol.core.frames import Frame
from gridpatrol.perception.segmenters import card_of, load_segmenter
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import CellPlan, Manifest, ScenarioPlan
from gridpatrol.scenarios.controllers import controller_digest
from gridpatrol.scenarios.scenario import Scenario
from gridpatrol.scenarios.tasks import TASKS, Task

# The packages whose version can change an episode.
_PACKAGES = (
    "gridpatrol",
    "numpy",
    "numba",
    "scipy",
    "pybullet",
    "onnxruntime",
    "opencv-python-headless",
)
MOST_SHARDS = 1000


class ChangedError(RuntimeError):
    """What would run is not what the manifest says."""


def _versions() -> dict[str, str]:
    """A conda build may go by another name, and is then left out."""
    installed = {
        found.name.lower(): found.version for found in metadata.distributions() if found.name
    }
    return {"python": platform.python_version()} | {
        k: installed[k] for k in _PACKAGES if k in installed
    }


def _checked_digest(perception: str, size_px: tuple[int, int], task: Task) -> str | None:
    card = card_of(perception)
    if card is None:
        return None
    grey = np.full(size_px[::-1], 128, np.uint8)
    load_segmenter(perception, task.classes)(
        Frame(np.dstack([grey] * 3), thermal=grey if task.has_thermal else None)
    )
    return card.digest()


def _plan(scenario: Scenario) -> ScenarioPlan:
    task = scenario.task
    models = [
        (c.template.usual.perception, c.template.usual.cameras.size_px) for c in scenario.cells
    ]
    digests = {model: _checked_digest(*model, task) for model in dict.fromkeys(models)}
    return ScenarioPlan(
        name=scenario.name,
        task=task.name,
        task_version=task.version,
        seed=scenario.seeds.start,
        episodes=len(scenario.seeds),
        least_episodes=scenario.least_episodes,
        hang_limit_s=scenario.hang_limit_s,
        cells=[
            CellPlan(
                settings=cell.varied,
                resolved=cell.template.resolved(),
                model_sha256=digests[model],
                controller_sha256=controller_digest(cell.template.usual.controller),
            )
            for cell, model in zip(scenario.cells, models, strict=True)
        ],
        require=scenario.require,
        classes=task.classes,
        metrics=task.metrics,
    )


def plan_run(scenarios: Sequence[Scenario], shard: tuple[int, int] = (1, 1)) -> Manifest:
    if not scenarios:
        raise InputError("there is no suite to run.")
    if not 1 <= shard[0] <= shard[1] <= MOST_SHARDS:
        raise InputError(
            f"--shard {shard[0]}/{shard[1]}: expected I/N, with I from 1 to N, "
            f"and N at most {MOST_SHARDS}."
        )
    for scenario in scenarios:
        if scenario.least_episodes and shard[1] > 1:
            raise InputError(
                f'"{scenario.name}" may stop early, which cannot be combined with --shard: a shard '
                "does not see the others' results. Give it a fixed number with --episodes N."
            )
    plans: dict[str, ScenarioPlan] = {}
    for plan in map(_plan, scenarios):
        if plans.setdefault(plan.slug, plan) is not plan:
            raise InputError(
                f'the scenarios "{plans[plan.slug].name}" and "{plan.name}" would share their '
                'episodes\' file names. Give one another "name".'
            )
    return Manifest(
        versions=_versions(),
        scenarios=list(plans.values()),
        shards=[shard[0]],
        shard_count=shard[1],
    )


def check_unchanged(case: Case) -> None:
    """A file may be edited during a run, and a cluster's worker may have another version."""
    cell, card = case.cell, card_of(case.cell.resolved["perception"])
    differences = {
        "task's version": TASKS[case.task].version != case.task_version,
        "model": (card and card.digest()) != cell.model_sha256,
        "controller's file": controller_digest(cell.resolved["controller"])
        != cell.controller_sha256,
    }
    for name, differs in differences.items():
        if differs:
            raise ChangedError(f"The {name} is not the one that the run began with.")
