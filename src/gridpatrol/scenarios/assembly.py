"""Putting an env, a segmenter and a controller together."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import gymnasium

from gridpatrol.agents.program import Program, ProgramController
from gridpatrol.core.episode import Controller
from gridpatrol.core.errors import InputError
from gridpatrol.core.frames import made_up_frame
from gridpatrol.core.seeds import Split
from gridpatrol.core.settings import keywords
from gridpatrol.core.user_code import check_no_clash, make
from gridpatrol.perception.models.outputs import NotANumberError
from gridpatrol.perception.segmenters import card_of, load_segmenter
from gridpatrol.scenarios.localizing import new_localizer
from gridpatrol.scenarios.perceiving import Perceiving
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.system import CODE_KEYS
from gridpatrol.scenarios.tasks import System, Task

_CONTROLLER_METHODS = {"reset": ("briefing", "seed"), "act": ("observation",)}
Around = Callable[[gymnasium.Env, str], gymnasium.Env]  # wraps each module's layer, given its name


def assemble_env(
    cell: Cell, split: Split, render_mode: str | None = None, around: Around = lambda env, _: env
) -> gymnasium.Env:
    task, usual = cell.task, cell.template.usual
    segmenter = load_segmenter(usual.perception, task.classes)
    env = around(task.env(cell.template.draw, split, render_mode), "simulation")
    if task.localizing:
        env = around(task.localizing(env), "localizer")
    return around(Perceiving(env, segmenter, task.classes), "perception")


def assemble_controller(task: Task, system: System) -> Controller:
    if isinstance(system.controller, Program):
        return ProgramController(system.controller, task.name, keywords(system.controller_args))
    if system.controller in task.controllers:
        return task.controllers[system.controller]()
    return make(system.controller, system.controller_args, "controller_args", _CONTROLLER_METHODS)


def rehearse(cell: Cell) -> None:
    """Raise `InputError` if the parts do not fit. It imports the user's code and runs a model."""
    task, usual = cell.task, cell.template.usual
    card, names = card_of(usual.perception), [getattr(usual, key, None) for key in CODE_KEYS]
    check_no_clash([n for n in (*names, card and card.settings.model) if isinstance(n, str)])
    getattr(assemble_controller(task, usual), "close", lambda: None)()
    if task.localizing:
        new_localizer(usual)
    if card:
        segmenter = load_segmenter(usual.perception, task.classes)
        with suppress(NotANumberError):  # which each episode will record as its own error
            segmenter(made_up_frame(usual.cameras.size_px, task.has_thermal))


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
