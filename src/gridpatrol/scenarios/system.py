"""Finding what a scenario names as the parts of its system. Runs no code."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from gridpatrol.bridges.policy import card_path, read_policy_card, shipped_cards
from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import Node
from gridpatrol.config.settings import existing_file
from gridpatrol.config.user_code import is_factory, locate_factory
from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.inspection.inspectors import locate_inspector
from gridpatrol.perception.segmenters import MODELS, find_card, locate
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.scenarios.tasks.task import System, Task
from gridpatrol.scenarios.wrappers.localizer import LOCALIZERS

CODE_KEYS = ("controller", "localizer")  # each has its arguments under KEY_args


def built_in_names(task: Task) -> dict[str, Collection[str]]:
    controllers = [*task.controllers, *shipped_cards(task.compact)]
    return {"controller": controllers} | (
        {"localizer": LOCALIZERS} if task.localizer_wrapper else {}
    )


def _locate_code(name: str, built_in: Collection[str]) -> str:
    if name.strip().lower() in built_in:
        return name.strip().lower()
    if not is_factory(name):
        hint = suggestion(name, built_in)
        raise InputError(f'"{name}" is neither built in nor FILE.py:FACTORY. {hint}')
    return locate_factory(name)


def _locate_controller(name: str, task: Task) -> str:
    suffix = Path(name).suffix.lower()
    if suffix == ".onnx":
        raise InputError(f"{name}: give the policy's card, the YAML file that training wrote.")
    if suffix not in YAML_SUFFIXES:
        own, key = built_in_names(task)["controller"], name.strip().lower()
        others = [] if key in own else TASKS.values()
        if owners := [t.name for t in others if key in built_in_names(t)["controller"]]:
            raise InputError(
                f'"{name}" is built in for {" and ".join(owners)}, but not for {task.name}. '
                f"Choose from: {', '.join(own)}."
            )
        return _locate_code(name, own)
    read_policy_card(path := existing_file(name), task.compact, task.pixels)
    return str(path)


def check_goal_is_compact(settings: System, task: Task, user: str = "a compact env") -> None:
    """`user` names what asks for the goal."""
    if task.compact is None:
        raise InputError(f"{task.name} has no compact observation.")
    if getattr(settings, "goal", None) != task.compact.GOAL:
        raise InputError(f'{user} for {task.name} needs "goal: {task.compact.GOAL}".')


def _locate_perception(name: str, task: Task) -> str:
    if card := find_card(found := locate(name)):
        if found in MODELS.paths() and set(card.settings.classes) - set(task.classes.names):
            raise InputError(f'"{found}" is a model for another task than {task.name}.')
        card.check_classes(task.classes.names)
    return found


def check_arguments_are_used(settings: Node, task: Task) -> None:
    for key in built_in_names(task):
        given = settings.entry(f"{key}_args")
        if given and given.value and settings.entry(key) is None:
            raise given.error(f'"{key}_args" are for your own {key}, and "{key}" names none.')


def locate_system(document: Node, task: Task) -> Node:
    """Put the system's built-in names in lower case, and give its files their full paths."""
    built_in = built_in_names(task)
    finders = {
        "perception": partial(_locate_perception, task=task),
        "inspector": partial(locate_inspector, kinds=task.defects, others=task.classes.names),
        "controller": partial(_locate_controller, task=task),
        "localizer": partial(_locate_code, built_in=LOCALIZERS),
    }
    for key in ("perception", *(["inspector"] if task.defects else []), *built_in):
        node = document.entry(key)
        if node is None or not isinstance(node.value, str | int | float):
            continue
        name = node.value if isinstance(node.value, str) else str(node.value)
        try:
            found = finders[key](name)
        except InputError as error:
            raise node.error(f'"{key}": {error}') from error
        document = document.with_entry(key, Node(found, node.place))
    for key, names in built_in.items():  # so that one's own can be varied against a built-in
        if (
            (node := document.entry(key)) is None
            or str(node.value) in names
            or card_path(node.value, task.compact)
        ):
            document = document.with_entry(f"{key}_args", Node({}, document.place))
    return document
