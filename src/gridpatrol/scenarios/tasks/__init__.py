"""Loading a task: a built-in one, an installed one, or `file.py:NAME`."""

import functools
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace

import gymnasium

from gridpatrol.compute.collector import collector_paused
from gridpatrol.config.documents import Node
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.config.user_code import import_module_of, is_factory, locate_factory
from gridpatrol.errors import InputError, suggestion
from gridpatrol.registry import BUILT_IN, plug_ins, register_env
from gridpatrol.scenarios.tasks.task import System as System
from gridpatrol.scenarios.tasks.task import Task as Task


def _import_task(source: str) -> Task:
    module, (place, _, attribute) = import_module_of(source), source.rpartition(":")
    tasks = {key: value for key, value in vars(module).items() if isinstance(value, Task)}
    if attribute not in tasks:
        hint = suggestion(attribute, tasks) if tasks else "Write NAME = Task(...) in it."
        raise InputError(f'{place}: it has no Task "{attribute}". {hint}')
    return tasks[attribute]


class _BuiltInTasks(Mapping[str, Task]):
    """Each is imported when it is first asked for, so that a run starts with its own alone."""

    def __getitem__(self, name: str) -> Task:
        with collector_paused():
            return _import_task(BUILT_IN[name])

    def __iter__(self) -> Iterator[str]:
        return iter(BUILT_IN)

    def __len__(self) -> int:
        return len(BUILT_IN)


TASKS = _BuiltInTasks()


@functools.lru_cache(maxsize=32)
def _with_source(task: Task, source: str) -> Task:
    if task.name in BUILT_IN:
        raise InputError(f'{source}: "{task.name}" is a built-in task. Give yours another name.')
    return replace(task, source=source)


def _load_plug_in(name: str, sources: list[str]) -> Task:
    try:
        if len(claims := ["gridpatrol", *sources] if name in BUILT_IN else sources) > 1:
            raise InputError(f"{' and '.join(claims)} each claim that name. Rename a plug-in.")
        if not is_factory(sources[0]):
            raise InputError(f'its entry point must be MODULE:NAME, and not "{sources[0]}".')
        if (task := load_task(sources[0])).name != name:
            raise InputError(f'its Task is named "{task.name}". Give both the same name.')
    except InputError as error:
        raise InputError(f'the plug-in task "{name}" cannot be used: {error}') from error
    return task


def load_task(reference: str) -> Task:
    """Load what a scenario may give as its `task`. That imports a user's code."""
    if (name := reference.strip().lower()) in BUILT_IN:
        return TASKS[name]
    if is_factory(reference):
        source = locate_factory(reference)
        with seeded_globals():  # so that every process gets the same module
            return _with_source(_import_task(source), source)
    installed = plug_ins()
    for known, sources in installed.items():
        if known.lower() == name:
            return _load_plug_in(known, sources)
    hint = "Write FILE.py:NAME." if ".py" in name else suggestion(name, [*BUILT_IN, *installed])
    raise InputError(f'"task" cannot be "{reference.strip()}". {hint}')


def installed_tasks() -> Iterator[Task]:
    """Load every plug-in. One that cannot be used gives a warning, and is left out."""
    for name, sources in plug_ins().items():
        try:
            yield _load_plug_in(name, sources)
        except InputError as error:
            warnings.warn(str(error), stacklevel=1)


def register_task(reference: str) -> str:
    """Register the task `file.py:NAME` with Gymnasium, and give its id."""
    task = load_task(reference)
    spec = gymnasium.registry.get(task.gym_id)
    if spec is None or spec.kwargs["task"] not in (reference, task.reference):
        register_env(task.name, task.reference)
    return task.gym_id


def task_of(document: Node) -> Task:
    """Load the task that a scenario or a recipe names."""
    keys = document.mapping("the file")
    if "task" not in keys:
        for key, node in keys.items():
            if suggestion(key, ["task"]).startswith("Did"):
                raise node.error(f'unknown key "{key}". Did you mean "task"?')
        raise document.error(f'the key "task" is missing. Choose from: {", ".join(TASKS)}.')
    node = keys["task"]
    try:
        task = load_task(node.value if isinstance(node.value, str) else str(node.plain() or ""))
    except InputError as error:
        raise node.error(str(error)) from error
    if not task.source and (rivals := plug_ins().get(task.name)):
        warnings.warn(
            f'"{task.name}" is the built-in task, and not the plug-in {rivals[0]}. Rename that.',
            stacklevel=1,
        )
    return task
