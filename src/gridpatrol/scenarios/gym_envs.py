"""What `gymnasium.make` calls: a scenario's env, as a learner asks for it."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import gymnasium

from gridpatrol.agents.images import MAX_SIDE_PX, MIN_SIDE_PX, SOURCES, ImageSet, usual_size_px
from gridpatrol.config.documents import Node
from gridpatrol.envs.base import Draw, Fidelity, Info, TaskEnv
from gridpatrol.errors import InputError
from gridpatrol.perception.segmenters import BASELINES
from gridpatrol.scenarios.assembly import (
    EPISODES_PER_WORLD,
    assemble_compact_env,
    assemble_controller,
    assemble_gym_env,
    assemble_pixel_env,
    observed_keys,
    parse_split,
)
from gridpatrol.scenarios.ranges import FIXED_KEYS
from gridpatrol.scenarios.scenario import Cell, Header, read_scenario
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.tasks import load_task
from gridpatrol.scenarios.tasks.task import Task

Overrides = Mapping[str, Node]
ANY_CONTROLLER, ANY_POLICY = "", "policy.yaml"  # stand-ins, for checking a job
_UNCHANGEABLE = (*FIXED_KEYS, *Header.model_fields, "controller_args", "inspector")


def _first_cell(task: Task, scenario: str | Path | None, overrides: Overrides) -> Cell:
    """Without a scenario, read the task's first, or else take its defaults."""
    if not scenario:
        overrides = {**as_overrides(task=task.reference), **overrides}
    if scenario := scenario or next(iter(task.scenarios), None):
        found = read_one_scenario(scenario, overrides)
    else:
        found = read_scenario(Node({}, task.name), task.name, overrides)
    if found.task.name != task.name:
        raise InputError(
            f'{scenario}: its task is "{found.task.name}", and this env\'s "{task.name}".'
        )
    return found.cells[0]


def check_job(cell: Cell, controller: object) -> None:
    """Refuse a job that cannot be done, with this controller in place of the scenario's."""
    for settings in cell.template.extremes():
        cell.task.check(settings.model_copy(update={"controller": controller}))


class _Curriculum:
    """Reads the settings that `reset(options=...)` lays over an env's own."""

    def __init__(
        self, cell: Cell, scenario: str | Path | None, given: Overrides, driver: str
    ) -> None:
        self._cell, self._scenario, self._given, self._driver = cell, scenario, given, driver
        self._last: tuple[Overrides, Draw] = {}, cell.template.draw

    def _spaces(self, cell: Cell) -> tuple[gymnasium.Space, ...]:
        env = cell.task.env(cell.template.draw, "train")
        return env.observation_space, env.action_space

    def _read(self, changes: Overrides) -> Draw:
        for key in changes:
            if any(f"{key}.".startswith(f"{fixed}.") for fixed in _UNCHANGEABLE):
                raise InputError(f'"{key}" cannot change at a reset. Give it to gymnasium.make.')
        cell = _first_cell(self._cell.task, self._scenario, {**self._given, **changes})
        check_job(cell, self._driver)
        if self._spaces(cell) != self._spaces(self._cell):
            raise InputError(
                f"the options {', '.join(changes)} would change the observation or the action. "
                "Give them to gymnasium.make."
            )
        return cell.template.draw

    def __call__(self, options: Info) -> Draw:
        if not isinstance(options, Mapping) or not isinstance(options.get("settings", {}), Mapping):
            raise InputError(f"a reset's options are a dict of settings, not {options!r}.")
        own = {key: value for key, value in options.items() if key != "settings"}
        changes = as_overrides({**options.get("settings", {}), **own})
        if changes != self._last[0]:
            self._last = changes, self._read(changes)
        return self._last[1]


def _image_set(cell: Cell, fidelity: Fidelity, pixels: Any, has_size: bool) -> ImageSet:
    usual = cell.template.usual
    size_px = usual.cameras.size_px if pixels is True else pixels
    if pixels is True and (not has_size or min(size_px) < MIN_SIDE_PX):
        size_px = usual_size_px(size_px)
    is_pair = isinstance(size_px, Sequence) and len(size_px) == 2
    if not is_pair or not all(
        isinstance(side, Integral) and MIN_SIDE_PX <= int(side) <= MAX_SIDE_PX for side in size_px
    ):
        raise InputError(
            f'"pixels" is True, or a width and a height from {MIN_SIDE_PX} to {MAX_SIDE_PX}, '
            f"and not {size_px!r}."
        )
    observed = observed_keys(cell, fidelity)
    names = tuple(name for name, source in SOURCES.items() if source in observed)
    return ImageSet(names, (int(size_px[0]), int(size_px[1])), len(cell.task.classes.names))


def _env_cell(
    task: Task, scenario: str | Path | None, given: Overrides, fast: bool
) -> tuple[Cell, Overrides]:
    """Read an env's cell. Also give the overrides, to which the fast mode may add one."""
    cell = _first_cell(task, scenario, given)
    if fast and "perception" not in given and cell.template.usual.perception == task.perception:
        given = as_overrides(perception="oracle") | dict(given)
        cell = _first_cell(task, scenario, given)
    if fast and not (cell.task.compact or cell.task.env.has_fast_mode):
        raise InputError(f"{task.name} has no fast mode.")
    if fast and cell.template.usual.perception not in BASELINES:
        raise InputError(
            'the fast mode draws no pictures, so its "perception" is oracle or blank. '
            'Spoil its masks with "degrade".'
        )
    return cell, given


def make_env(
    task: str,
    scenario: str | Path | None = None,
    perception: str | Path | None = None,
    split: str = "train",
    settings: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
    fast: bool = False,
    compact: bool = False,
    pixels: bool | tuple[int, int] = False,
    episodes_per_world: int | None = None,
) -> gymnasium.Env:
    """Make the env of a scenario's first cell."""
    side, given = parse_split(split), as_overrides(settings, perception=perception)
    cell, overrides = _env_cell(load_task(task), scenario, given, fast)
    if episodes_per_world is None:
        episodes_per_world = EPISODES_PER_WORLD if fast or (pixels and side == "train") else 1
    if not isinstance(episodes_per_world, Integral) or episodes_per_world < 1:
        raise InputError(f'"episodes_per_world" is 1 or more, not {episodes_per_world!r}.')
    if compact and pixels:
        raise InputError('"compact" and "pixels" are two kinds of observation. Choose one.')
    check_job(cell, driver := ANY_POLICY if compact or pixels else ANY_CONTROLLER)
    fidelity = Fidelity(fast, episodes_per_world)
    assemble: Any = assemble_compact_env if compact else assemble_gym_env
    if pixels:
        images = _image_set(cell, fidelity, pixels, "cameras.size_px" in given)
        assemble = partial(assemble_pixel_env, images=images)
    env = assemble(cell, side, render_mode=render_mode, fidelity=fidelity)
    task_env = env.task_env if pixels else env.unwrapped
    task_env.draw_with = _Curriculum(cell, scenario, overrides, driver)
    return env


# Gymnasium offers a mode such as `rgb_array_list` only if the entry point lists the modes itself.
make_env.metadata = TaskEnv.metadata  # type: ignore[attr-defined]


def controller(
    task: str, name: str | Path = "default", args: Mapping[str, Any] | None = None
) -> Any:
    """Make a controller of a task: a built-in one, a policy's card, or `file.py:FACTORY`.

    It has `reset(briefing, seed)` and `act(observation)`, for the task's plain env.
    """
    found = load_task(task)
    goal = found.compact and found.compact.GOAL  # which a compact policy's card needs
    given = as_overrides(controller=name, controller_args=args, goal=goal, perception="oracle")
    return assemble_controller(found, _first_cell(found, None, given).template.usual)
