"""A scenario file, checked and expanded into its cells."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from gridpatrol.bridges.policy import SHIPPED
from gridpatrol.bridges.program import Program
from gridpatrol.config.documents import Node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import refuse_unknown_keys, validate
from gridpatrol.errors import InputError, suggestion
from gridpatrol.scenarios.bisection import Bisection, check_bisection
from gridpatrol.scenarios.ranges import Template, is_range, read_template
from gridpatrol.scenarios.requirements import FIXED_MIOU, Bounds, read_requirements
from gridpatrol.scenarios.system import (
    check_arguments_are_used,
    check_goal_is_compact,
    locate_system,
)
from gridpatrol.scenarios.tasks import TASKS, task_of
from gridpatrol.scenarios.tasks.task import Task

MAX_CELLS = 1000
MAX_EPISODES = 100_000  # of a scenario, over all its cells
MAX_HANG_S = 86_400
REST_OF_STEP_S = 30.0  # that a step may take beside the answer of a program


Count = Annotated[int, Field(ge=1, le=MAX_EPISODES)]


class EpisodeRange(Settings):
    min: Count
    max: Count


class EpisodeOptions(BaseModel):
    """What a scenario says about how each episode is played, whatever its task."""

    hang_limit_s: float = Field(60.0, ge=1, le=MAX_HANG_S)
    """An episode ends in an error if one step takes longer than this on the clock. If it is not
    given, it grows to allow for the `timeout_s` and `start_timeout_s` of a program."""
    fixed_views: int = Field(0, ge=0, le=1000)
    """How many stills of each episode's world to score as `fixed_miou`."""
    keep_photos: Literal["some", "all", "none"] = "some"
    """Which episodes keep their photographs. `some` is every failure, and the first three successes
    of each cell."""

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in EpisodeOptions.model_fields}


class Header(Settings, EpisodeOptions):
    task: str
    """`pylon-inspection`, `line-patrol`, `knob-turn`, `room-navigation` or `switchover`. Your own
    is `file.py:NAME`, `package.module:NAME` or an installed task's name."""
    extends: str | None = None
    """A scenario to build on: a file or a built-in name."""
    name: str | None = Field(None, min_length=1, max_length=200)
    """Names the scenario in results and in episodes' files. By default it is the file's name."""
    episodes: Count = 10
    """How many episodes each cell has. `{min: 10, max: 200}` lets a cell stop early."""
    seed: int = Field(0, ge=0, le=2**53)
    """Episode i of every cell runs in test world `seed + i`."""
    vary: Any = None
    """Settings, each with a list of values. Every combination is a cell."""
    bisect: Bisection | None = None
    """Search one varied setting for its [envelope](stress.md#bisection), in place of running every
    cell."""
    require: Any = None
    """Metrics, each with a `min`, a `max` or both. They are checked in every cell."""


@dataclass(frozen=True)
class Cell:
    """One combination of the varied settings."""

    task: Task
    varied: dict[str, Any]
    template: Template[Any]


@dataclass(frozen=True)
class Scenario:
    name: str
    task: Task
    seeds: range  # the worlds that every cell gets
    least_episodes: int | None  # if a cell may stop early
    header: Header
    cells: tuple[Cell, ...]
    require: dict[str, Bounds]


def _axes(section: Node, task: Task, prefix: str = "") -> Iterator[tuple[str, list[Node]]]:
    for name, node in section.mapping('"vary"').items():
        key, known = prefix + name, task.keys
        group = key.partition(".")[0]
        is_known = key in known or (group in known and group.endswith("_args"))
        if isinstance(node.value, dict) and node.value and not is_range(node):
            yield from _axes(node, task, f"{key}.")
        elif not is_known:
            _refuse_other_tasks_key(key, node, task)
            raise node.error(f'"{key}" is not a setting that can vary. {suggestion(key, known)}')
        elif not isinstance(node.value, list) or not node.value:
            raise node.error(f'under "vary", "{key}" takes a list of values in square brackets.')
        else:
            yield key, node.value


def _refuse_other_tasks_key(key: str, node: Node, task: Task) -> None:
    if any(key in (own, own.rpartition(".")[0]) for own in task.keys):  # or one of its sections
        return
    if owners := " and ".join(other.name for other in TASKS.values() if key in other.keys):
        raise node.error(f'"{key}" belongs to {owners}. This task is {task.name}.')


def _refuse_other_tasks_keys(document: Node, task: Task) -> None:
    for key in dict.fromkeys(key for other in TASKS.values() for key in other.keys):
        if node := document.entry(key):
            _refuse_other_tasks_key(key, node, task)


def _unique_axes(axes: Iterator[tuple[str, list[Node]]]) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for key, values in axes:
        if found.setdefault(key, values) is not values:
            raise values[0].error(f'"{key}" is varied twice; it is also at {found[key][0].place}.')
    return found


def _cell(task: Task, base: Node, choices: dict[str, Node]) -> Cell:
    given = base.with_entries(choices)
    template = read_template(task.settings, locate_system(given, task))
    card = task.policy_card(template.usual.controller)
    if card and (card.compact or template.usual.controller in SHIPPED):
        try:
            check_goal_is_compact(template.usual, task, "this policy")
        except InputError as error:
            node = given.entry("goal") or given.entry("controller") or base
            raise node.error(str(error)) from error

    def label(key: str, node: Node) -> Any:
        """Label a varied value as it was typed, but a built-in name in lower case."""
        if not isinstance(node.value, str):
            return node.plain()
        value = str(node.value) if "_args." in key else template.value_of(key)
        is_built_in = not isinstance(value, str) or value == node.value.strip().lower()
        return value if is_built_in else str(node.value)

    return Cell(task, {key: label(key, node) for key, node in choices.items()}, template)


def _read_header(document: Node) -> tuple[Header, int | None]:
    """Read the header, and the least number of episodes if `episodes` is a range."""
    node = document.entry("episodes")
    if node is None or not isinstance(node.value, dict):
        return validate(Header, document), None
    span = validate(EpisodeRange, node)
    if span.min > span.max:
        raise node.error('the "min" of "episodes" is above its "max".')
    header = validate(Header, document.with_entry("episodes", Node(span.max, node.place)))
    return header, span.min if span.min < span.max else None


def _with_patience(header: Header, cells: Sequence[Cell]) -> Header:
    """Unless the scenario sets `hang_limit_s`, let a program's own time-outs come first."""
    controllers = (cell.template.usual.controller for cell in cells)
    limits_s = [
        max(program.timeout_s + REST_OF_STEP_S, program.start_timeout_s)
        for program in controllers
        if isinstance(program, Program)
    ]
    if "hang_limit_s" in header.model_fields_set:
        return header
    limit_s = min(max([header.hang_limit_s, *limits_s]), MAX_HANG_S)
    return header.model_copy(update={"hang_limit_s": limit_s})


def read_scenario(document: Node, default_name: str, overrides: Mapping[str, Node]) -> Scenario:
    """Check a scenario. An override ends a key's variation, or as `vary.KEY` replaces it."""
    if node := overrides.get("extends"):
        raise node.error('"extends" can only be given in a file.')
    lists = {
        key.removeprefix("vary."): n for key, n in overrides.items() if key.startswith("vary.")
    }
    document = document.with_entries(
        {k: n for k, n in overrides.items() if not k.startswith("vary.")}
    )
    task = task_of(document)
    if taken := sorted(set(task.settings.model_fields) & set(Header.model_fields)):
        raise document.error(f'"{taken[0]}" is a key of every scenario. Rename it in {task.name}.')
    if any(map(document.entry, task.unused_keys)):
        _refuse_other_tasks_keys(document, task)
    try:
        return _scenario_of(document, task, default_name, overrides, lists)
    except InputError:
        _refuse_other_tasks_keys(document, task)  # the clearer message, but it loads every task
        raise


def _scenario_of(
    document: Node,
    task: Task,
    default_name: str,
    overrides: Mapping[str, Node],
    lists: dict[str, Node],
) -> Scenario:
    refuse_unknown_keys(document, Header, task.settings)
    header, least = _read_header(document.only(Header.model_fields))
    nothing = Node(None, document.place)
    axes = _unique_axes(_axes(document.entry("vary") or nothing, task))
    axes |= _unique_axes(_axes(Node(lists, document.place), task))
    axes = {key: values for key, values in axes.items() if key not in overrides}
    if header.bisect and header.bisect.setting in overrides:  # nothing is left to search
        header = header.model_copy(update={"bisect": None})
    if header.bisect:
        check_bisection(header.bisect, axes, document)
    count = math.prod(map(len, axes.values()))
    if count > MAX_CELLS or count * header.episodes > MAX_EPISODES:
        raise (document.entry("vary") or nothing).error(
            f"{count:,} cells of {header.episodes:,} episodes are past the limit of "
            f"{MAX_CELLS:,} cells or {MAX_EPISODES:,} episodes in all."
        )
    base = document.only(task.settings.model_fields)
    firsts = {key: values[0] for key, values in axes.items()}
    check_arguments_are_used(base.with_entries(firsts), task)
    # A mistake in a value that `vary` replaces is still a mistake.
    _cell(task, base, {key: node for key, node in firsts.items() if not base.entry(key)})
    for key, values in axes.items():
        labels = [_cell(task, base, firsts | {key: value}).varied[key] for value in values]
        if repeated := [label for index, label in enumerate(labels) if label in labels[:index]]:
            raise values[0].error(f'under "vary", "{key}" lists {repeated[0]} twice.')
    combinations = (
        dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())
    )
    require = read_requirements(document.entry("require") or nothing, task)
    if FIXED_MIOU in require and not header.fixed_views:
        raise document.value["require"].error(f'"{FIXED_MIOU}" needs views. Add "fixed_views: 4".')
    cells = tuple(_cell(task, base, choices) for choices in combinations)
    return Scenario(
        name=header.name or os.fsencode(default_name).decode(errors="backslashreplace"),
        task=task,
        seeds=range(header.seed, header.seed + header.episodes),
        least_episodes=least,
        header=_with_patience(header, cells),
        cells=cells,
        require=require,
    )
