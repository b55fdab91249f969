"""The files that a cell's episodes depend on: models, code, meshes, weather, calibrations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gridpatrol.bridges.policy import card_path, read_policy_card
from gridpatrol.config.user_code import code_files, is_factory
from gridpatrol.scenarios.ranges import Template
from gridpatrol.scenarios.system import CODE_KEYS
from gridpatrol.scenarios.tasks.task import System, Task
from gridpatrol.storage.files import digest


class Asset(BaseModel):
    """The files behind one setting, with their hashes."""

    files: list[str]
    sha256: str
    file_sha256: list[str] = []  # of each file, to find it by on another machine

    @classmethod
    def of(cls, paths: Sequence[Path], sha256: str | None = None) -> "Asset":
        return cls(files=list(map(str, paths)), sha256=sha256 or digest(paths))

    def with_file_hashes(self) -> "Asset":
        return self.model_copy(update={"file_sha256": [digest([Path(f)]) for f in self.files]})


def _code_by_key(system: System) -> dict[str, str]:
    """The user's task, controller and localizer, each as `file.py:NAME` or `module:NAME`."""
    names = {"task": system.TASK.source} | {key: getattr(system, key, "") for key in CODE_KEYS}
    return {key: name for key, name in names.items() if isinstance(name, str) and is_factory(name)}


def assets_of(task: Task, template: Template[Any]) -> dict[str, Asset]:
    usual, files = template.usual, dict[str, list[Path]]()
    for settings in template.extremes():
        for key, paths in settings.files_by_key():
            files[key] = list(dict.fromkeys([*files.get(key, []), *paths]))
    files |= {key: code_files(name) for key, name in _code_by_key(usual).items()}
    assets = {key: Asset.of(paths) for key, paths in files.items()}
    for key, card in usual.cards().items():
        assets[key] = Asset.of([card.path, *card.settings.files()], card.digest())
    if path := card_path(usual.controller, task.compact):
        policy = read_policy_card(path, task.compact, task.pixels).policy
        assets["controller"] = Asset.of([path, policy], digest([policy]))
    return assets


def factories_of(template: Template[Any]) -> list[str]:
    """List the user's code that runs in the worker's own process."""
    models = (card.settings.model for card in template.usual.cards().values())
    return [*filter(is_factory, models), *_code_by_key(template.usual).values()]


def replace_paths(value: Any, changed: dict[str, str]) -> Any:
    """Replace each of these paths in a nested value, also where it begins `file.py:NAME`."""
    if isinstance(value, dict):
        return {key: replace_paths(item, changed) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_paths(item, changed) for item in value]
    if not isinstance(value, str):
        return value
    source, colon, factory = value.rpartition(":")
    return changed.get(value) or changed.get(source, source) + colon + factory


def mentions(value: Any, path: str) -> bool:
    """Whether a setting names a file itself, and not through a card, an import or a built-in."""
    return bool(replace_paths(value, {path: "?"}) != value)
