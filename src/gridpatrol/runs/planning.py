"""From scenarios to a manifest, checking that the parts fit before the first episode."""

import platform
from collections.abc import Sequence
from contextlib import closing
from importlib import metadata

from gridpatrol.core.errors import InputError
from gridpatrol.perception.segmenters import card_of
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.sandbox import Sandbox
from gridpatrol.runs.records import CellPlan, Manifest, ScenarioPlan
from gridpatrol.scenarios.assembly import rehearse
from gridpatrol.scenarios.assets import assets_of, runs_user_code
from gridpatrol.scenarios.scenario import Cell, Scenario

# The packages whose version can change an episode.
_PACKAGES = (
    "gridpatrol",
    "numpy",
    "numba",
    "scipy",
    "pybullet",
    "onnxruntime",
    "onnxruntime-gpu",
    "opencv-python-headless",
    "linerate",
    "pvlib",
    "pycollada",
    "trimesh",
)
MOST_SHARDS = 1000


def _versions() -> dict[str, str]:
    """A conda build may go by another name, and is then left out."""
    installed = {
        found.name.lower(): found.version for found in metadata.distributions() if found.name
    }
    return {"python": platform.python_version()} | {
        k: installed[k] for k in _PACKAGES if k in installed
    }


def changed_library(manifest: Manifest) -> str | None:
    now, then = _versions(), manifest.versions
    name = next((name for name in _PACKAGES if now.get(name) != then.get(name)), None)
    return name and f"it was run with {name} {then.get(name)}, and this is {now.get(name)}"


def cell_plan(cell: Cell) -> CellPlan:
    card = card_of(cell.template.usual.perception)
    for settings in cell.template.extremes():
        cell.task.check(settings)
    return CellPlan(
        settings=cell.varied,
        resolved=cell.template.resolved(),
        assets=assets_of(cell.task, cell.template),
        notes=cell.task.notes(cell.template.usual),
        runs_user_code=runs_user_code(cell.template),
        not_predicted=card.not_predicted(cell.task.classes.names) if card else [],
    )


def _rehearse(plan: ScenarioPlan) -> None:
    """Once for each system. A user's code may crash, so it is tried in a worker.

    If it does crash or hang there, the episodes will record that, each with its traceback.
    """
    systems = {
        str(
            [
                v
                for k, v in cell.identity().items()
                if "." not in k or "_args." in k or "size_px" in k
            ]
        ): i
        for i, cell in enumerate(plan.cells)
    }
    with closing(Sandbox()) as sandbox:
        for index in systems.values():
            case = Case.of(plan, index, "", plan.seed).model_copy(update={"is_rehearsal": True})
            if not case.cell.runs_user_code:
                rehearse(case.assembled())
            elif (record := sandbox.run(case)).cause == InputError.__name__:
                raise InputError(record.traceback)


def _plan(scenario: Scenario) -> ScenarioPlan:
    task = scenario.task
    return ScenarioPlan(
        name=scenario.name,
        task=task.name,
        task_version=task.version,
        seed=scenario.seeds.start,
        episodes=len(scenario.seeds),
        least_episodes=scenario.least_episodes,
        cells=list(map(cell_plan, scenario.cells)),
        require=scenario.require,
        classes=task.classes,
        metrics=task.metrics,
        **scenario.header.options(),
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
    for plan in plans.values():
        _rehearse(plan)
    return Manifest(
        versions=_versions(),
        scenarios=list(plans.values()),
        shards=[shard[0]],
        shard_count=shard[1],
    )
