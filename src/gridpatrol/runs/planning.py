"""From scenarios to a manifest, checking that the parts fit before the first episode."""

from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from gridpatrol.config.user_code import package_of
from gridpatrol.errors import InputError
from gridpatrol.perception.inspection.inspectors import unreported_notes
from gridpatrol.perception.segmenters import find_card
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor, LocalExecutor
from gridpatrol.runs.inputs import InputFile, merge_inputs
from gridpatrol.runs.records import CellPlan, Manifest, ScenarioPlan, by_dotted_key
from gridpatrol.runs.versions import installed_versions
from gridpatrol.scenarios.assembly import check_parts_fit
from gridpatrol.scenarios.assets import assets_of, factories_of
from gridpatrol.scenarios.bisection import TO_RUN_THE_GRID
from gridpatrol.scenarios.scenario import Cell, Scenario

MAX_SHARDS = 1000


def _inactive_notes(cell: Cell, required: Container[str]) -> Iterator[str]:
    """Name the required metrics and the settings that come to nothing, whatever the ranges draw."""
    usual, *others = map(cell.task.env.inactive, cell.template.extremes())
    kinds = [kind for kind in cell.task.defects if f"defect_recall.{kind}" not in usual]
    yield from unreported_notes(getattr(cell.template.usual, "inspector", None), kinds, required)
    for name, reason in usual.items():
        if any(other.get(name) != reason for other in others):
            continue
        if name in required:
            yield f'"{name}" is required, but will have no value and stay undecided: {reason}.'
        elif name in cell.task.keys:
            yield f'"{name}" does nothing: {reason}.'


def cell_plan(cell: Cell, required: Container[str] = ()) -> CellPlan:
    card, factories = find_card(cell.template.usual.perception), factories_of(cell.template)
    source = cell.task.source
    for settings in cell.template.extremes():
        cell.task.check(settings)
    assets = {k: a.with_file_hashes() for k, a in assets_of(cell.task, cell.template).items()}
    return CellPlan(
        settings=cell.varied,
        resolved=cell.template.resolved() | ({"task": source} if source else {}),
        given=list(by_dotted_key(cell.template.usual.model_dump(exclude_unset=True), assets)),
        assets=assets,
        notes=[*cell.task.notes(cell.template.usual), *_inactive_notes(cell, required)],
        runs_user_code=bool(factories),
        own_packages=list(filter(None, map(package_of, factories))),
        not_predicted=card.not_predicted(cell.task.classes.names) if card else [],
    )


def _system_of(cell: CellPlan) -> str:
    """Summarise the settings that decide whether a cell's parts fit together."""
    settings = cell.identity().items()
    return str([v for k, v in settings if "." not in k or "_args." in k or "size_px" in k])


def _rehearse(plan: ScenarioPlan, executor: Executor) -> list[InputFile]:
    """Make each system once, and give the files that the user's code used meanwhile.

    That code is tried in a worker. If it crashes or hangs there, each episode will record that.
    """
    systems = {_system_of(cell): index for index, cell in enumerate(plan.cells)}
    inputs = []
    for index in systems.values():
        case = Case.of(plan, index, "", plan.seed).dry_run()
        if not case.cell.runs_user_code:
            check_parts_fit(case.load_cell())
            continue
        (record,) = executor.run([case])
        if record.cause == InputError.__name__:
            raise InputError(record.traceback)
        inputs += [file.model_copy(update={"is_for_setup": True}) for file in record.inputs]
    return inputs


def _plan(scenario: Scenario) -> ScenarioPlan:
    task = scenario.task
    return ScenarioPlan(
        name=scenario.name,
        task=task.name,
        task_version=task.version,
        seed=scenario.seeds.start,
        episodes=len(scenario.seeds),
        least_episodes=scenario.least_episodes,
        bisect=scenario.header.bisect,
        cells=[cell_plan(cell, scenario.require) for cell in scenario.cells],
        require=scenario.require,
        classes=task.classes,
        metrics=task.metrics,
        **scenario.header.options(),
    )


def plan_run(scenarios: Sequence[Scenario], shard: tuple[int, int] = (1, 1)) -> Manifest:
    if not scenarios:
        raise InputError("there is no suite to run.")
    if not 1 <= shard[0] <= shard[1] <= MAX_SHARDS:
        raise InputError(
            f"--shard {shard[0]}/{shard[1]}: expected I/N, with I from 1 to N, "
            f"and N at most {MAX_SHARDS}."
        )
    for scenario in scenarios:
        if scenario.header.bisect and shard[1] > 1:
            raise InputError(
                f'"{scenario.name}" bisects, which cannot be combined with --shard: a shard does '
                f"not see the others' results. {TO_RUN_THE_GRID}"
            )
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
    with closing(LocalExecutor(1)) as executor:
        inputs = merge_inputs(*(_rehearse(plan, executor) for plan in plans.values()))
    return Manifest(
        versions=installed_versions(),
        scenarios=list(plans.values()),
        shards=[shard[0]],
        shard_count=shard[1],
        inputs=inputs,
        working_folder=str(Path.cwd()),
    )
