"""Finding a controller: a built-in name, `package.module:factory` or `file.py:factory`."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from gridpatrol.core.episode import Controller
from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.files import read_text
from gridpatrol.scenarios.tasks import Task


def file_of(controller: str) -> Path | None:
    source = controller.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def locate_controller(name: str, folder: Path, task: Task) -> str:
    """A built-in's name in lower case, or a factory with its file's full path. Runs no code."""
    source, colon, factory = name.strip().rpartition(":")
    if name.strip().lower() in task.controllers:
        return name.strip().lower()
    if not (colon and source and factory.isidentifier()):
        raise InputError(
            f'"{name}" is neither built in nor FILE.py:FACTORY. '
            f"{suggestion(name, task.controllers)}"
        )
    if path := file_of(name.strip()):
        read_text(folder / path)
        return f"{(folder / path).resolve()}:{factory}"
    package = source.partition(".")[0]
    if not package.isidentifier() or importlib.util.find_spec(package) is None:
        raise InputError(f'there is no module "{source}". For a file, write FILE.py:{factory}.')
    return name.strip()


def controller_digest(controller: str) -> str | None:
    """Of a file's own text and its factory's name, but not of what it imports."""
    path = file_of(controller)
    return (
        path and sha256(f"{read_text(path)}\n{controller.rpartition(':')[2]}".encode()).hexdigest()
    )


def controller_factory(controller: str, task: Task) -> Callable[[], Controller]:
    if controller in task.controllers:
        return task.controllers[controller]
    source, _, factory = controller.rpartition(":")
    if (path := file_of(controller)) is None:
        return getattr(importlib.import_module(source), factory)
    name = f"gridpatrol_controller_{controller_digest(controller)}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.path.append(str(path.parent))  # so that it can import the files beside it
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return getattr(sys.modules[name], factory)
