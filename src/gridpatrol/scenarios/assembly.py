"""Putting an env, a segmenter and a controller together."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

import gymnasium

from gridpatrol.core.episode import Controller
from gridpatrol.core.errors import InputError
from gridpatrol.core.seeds import Split
from gridpatrol.perception.segmenters import load_segmenter
from gridpatrol.scenarios.controllers import controller_factory
from gridpatrol.scenarios.perceiving import Perceiving
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

Around = Callable[[gymnasium.Env, str], gymnasium.Env]  # wraps each module's layer, given its name


def assemble_env(
    cell: Cell, split: Split, render_mode: str | None = None, around: Around = lambda env, _: env
) -> gymnasium.Env:
    task, usual = cell.task, cell.template.usual
    segmenter = load_segmenter(usual.perception, task.classes)
    env = around(task.env(cell.template.draw, split, render_mode), "simulation")
    if task.localizing:
        env = around(task.localizing(env, usual), "localizer")
    return around(Perceiving(env, segmenter, task.classes), "perception")


def assemble_controller(cell: Cell) -> Controller:
    return controller_factory(cell.template.usual.controller, cell.task)()


def checked_split(split: str) -> Split:
    for known in get_args(Split):
        if split.lower() == known:
            return known
    raise InputError(f'the split is "train" or "test", not "{split}".')


def make_env(
    task: str,
    scenario: str | Path | None = None,
    perception: str | Path | None = None,
    split: str = "train",
    settings: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> gymnasium.Env:
    """What `gymnasium.make` calls: the scenario's first cell, in training worlds by default."""
    found = read_one_scenario(scenario or task, as_overrides(settings, perception=perception))
    if found.task.name != task:
        raise InputError(f'{scenario}: its task is "{found.task.name}", and this env\'s "{task}".')
    return assemble_env(found.cells[0], checked_split(split), render_mode)
