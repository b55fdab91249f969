"""Finding what a scenario names as its perception, controller and localizer. Runs no code."""

from collections.abc import Collection

from gridpatrol.core.documents import Node
from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.user_code import is_factory, locate_factory
from gridpatrol.perception.segmenters import MODELS, card_of, locate
from gridpatrol.scenarios.localizing import LOCALIZERS
from gridpatrol.scenarios.tasks import Task

CODE_KEYS = ("controller", "localizer")  # each has its arguments under KEY_args


def built_in_names(task: Task) -> dict[str, Collection[str]]:
    return {"controller": task.controllers} | ({"localizer": LOCALIZERS} if task.localizing else {})


def _locate_code(name: str, built_in: Collection[str]) -> str:
    if name.strip().lower() in built_in:
        return name.strip().lower()
    if not is_factory(name):
        hint = suggestion(name, built_in)
        raise InputError(f'"{name}" is neither built in nor FILE.py:FACTORY. {hint}')
    return locate_factory(name)


def _locate_perception(name: str, task: Task) -> str:
    if card := card_of(found := locate(name)):
        if found in MODELS.paths() and set(card.settings.classes) - set(task.classes.names):
            raise InputError(f'"{found}" is a model for another task than {task.name}.')
        card.check_classes(task.classes.names)
    return found


def check_arguments_are_used(settings: Node, task: Task) -> None:
    for key in built_in_names(task):
        given = settings.entry(f"{key}_args")
        if given and given.value and settings.entry(key) is None:
            raise given.error(f'"{key}_args" are for your own {key}, and "{key}" names none.')


def with_system_located(document: Node, task: Task) -> Node:
    """Built-in names in lower case, and files by their full paths."""
    built_in = built_in_names(task)
    for key in ("perception", *built_in):
        node = document.entry(key)
        if node is None or not isinstance(node.value, str | int | float):
            continue
        name = node.value if isinstance(node.value, str) else str(node.value)
        try:
            found = (
                _locate_code(name, built_in[key])
                if key in built_in
                else _locate_perception(name, task)
            )
        except InputError as error:
            raise node.error(f'"{key}": {error}') from error
        document = document.with_entry(key, Node(found, node.place))
    for key, names in built_in.items():  # so that one's own can be varied against a built-in
        if (node := document.entry(key)) is None or str(node.value) in names:
            document = document.with_entry(f"{key}_args", Node({}, document.place))
    return document
